//! What each command does, as functions that return reports. Nothing here prints or prompts.
//!
//! Each module is the command of its name (`override` is a keyword, so that one is `overrides`,
//! `patch PATH` is `patch_file`, and `outdated` is a dry run of `update`),
//! but for the five that the commands share:
//!
//! | Module | Job |
//! |---|---|
//! | [`sync`] | The one way in which a scope changes: edits, a plan, and its commit |
//! | [`resolve`] | From typed specs and a manifest to exact packages |
//! | [`load`] | The one way to make a [`Linked`] |
//! | [`reviews`] | The reviews that count in a scope, and what they let run |
//! | [`report`] | What `--report` says, and writing it |
//!
//! A command that changes a scope returns a [`sync::SyncPlan`], for its caller to show and commit.
//! One whose warnings must reach the user even if it then fails takes a `warn` function.

pub(crate) mod audit;
pub(crate) mod cache;
pub(crate) mod check;
pub(crate) mod definition;
pub(crate) mod disable;
pub(crate) mod doctor;
pub(crate) mod eject;
pub(crate) mod enable;
pub(crate) mod eval;
pub(crate) mod graph;
pub(crate) mod hook;
pub(crate) mod import;
pub(crate) mod info;
pub(crate) mod init;
pub(crate) mod install;
pub(crate) mod list;
mod load;
pub(crate) mod new;
pub(crate) mod offer;
pub(crate) mod overrides;
pub(crate) mod patch;
pub(crate) mod patch_file;
pub(crate) mod publish;
pub(crate) mod registry;
pub(crate) mod remove;
pub(crate) mod report;
mod resolve;
mod reviews;
pub(crate) mod run;
pub(crate) mod search;
pub(crate) mod sessions;
pub(crate) mod sync;
pub(crate) mod trust;
pub(crate) mod update;
pub(crate) mod vet;
pub(crate) mod why;
pub(crate) mod yank;

use self::load::LinkRequest;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::link::Linked;
use crate::project::Project;

impl Project {
    /// Brings the lock and the installed files into line with the manifest, and returns any warnings.
    ///
    /// It fails, and changes nothing, rather than move a locked package or grant a new capability:
    /// those are for the user to decide, with `skillpm install` or `skillpm update`.
    pub fn sync(&self) -> Result<Vec<Diagnostic>> {
        self.forget_policies();
        sync::sync_unattended(self)
    }

    /// Settles every name, over the managed, project and user scopes, for the branch as it is now.
    pub fn link(&self) -> Result<Linked> {
        self.forget_policies();
        load::link_for_run(self, load::locked_layer(self)?, &LinkRequest::on_branch())
    }
}
