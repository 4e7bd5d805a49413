//! What each command does, as functions that return reports. Nothing here prints or prompts.
//!
//! Every command that changes a scope opens a [`sync::Transaction`], edits the manifest in it, and then
//! goes through the one plan and commit.

mod approve;
pub(crate) mod bind;
pub(crate) mod cache;
mod catalogue;
pub(crate) mod check;
pub(crate) mod difference;
pub(crate) mod eject;
mod enabled_plugins;
pub(crate) mod finder;
pub(crate) mod hook;
pub(crate) mod import;
pub(crate) mod inspect;
pub(crate) mod install;
pub(crate) mod inventory;
mod lint;
pub(crate) mod load;
mod notes;
mod origins;
pub(crate) mod patch;
mod policy;
pub(crate) mod publish;
pub(crate) mod registries;
mod resolve;
pub(crate) mod scaffold;
pub(crate) mod stamp;
pub(crate) mod sync;
pub(crate) mod via;

use self::load::LinkRequest;
use self::sync::{Consent, Options, Transaction};
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Result, bail};
use crate::link::Linked;
use crate::project::Project;

impl Project {
    /// Brings the lock and the installed files into line with the manifest, and returns any warnings.
    ///
    /// It fails, and changes nothing, rather than move a locked package or grant a new capability:
    /// those are for the user to decide, with `skillpm install` or `skillpm update`.
    pub fn sync(&self) -> Result<Vec<Diagnostic>> {
        self.forget_policies();
        if !self.manifest_path().exists()
            || self.overlaps_user_scope()
            || stamp::read(self).is_some()
        {
            return Ok(Vec::new());
        }
        let plan = Transaction::begin(self, Options::default())?.plan()?;
        if let Some(change) = plan
            .report
            .packages
            .iter()
            .find(|change| change.moves_pin || change.needs_consent)
        {
            bail!(Code::Todo,
                "the lock does not cover `{}` as the project now has it", change.name;
                "review the change with `skillpm install{}`", self.flag()
            );
        }
        // A run reads the store, so a file that is in a client's way need not stop it.
        match plan.require_clear() {
            Ok(()) => plan.commit(Consent::NotGiven).map(|_| plan.hand_edits()),
            Err(error) => Ok(error.into_warnings().collect()),
        }
    }

    /// Settles every name, over the managed, project and user scopes, for the branch as it is now.
    pub fn link(&self) -> Result<Linked> {
        self.forget_policies();
        load::for_run(self, &LinkRequest::on_branch())
    }
}
