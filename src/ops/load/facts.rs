//! Finding out the facts that a link's rules read. Each costs a run of git, so no other is sought.

use super::request::{Branch, LanguagePin, LinkRequest};
use crate::base::diagnostic::Result;
use crate::base::language::Language;
use crate::base::name::Scope;
use crate::link::{LanguageUse, Linked, SymbolTable};
use crate::project::{Project, change, facts};

/// The language of `project`: that of its manifest, else that of its lock, else the detected one.
///
/// The last two are sought only if the language can affect at least `needed_for`.
pub(super) fn language(
    project: &Project,
    symbols: &SymbolTable,
    needed_for: LanguageUse,
    pin: LanguagePin,
) -> Result<Option<Language>> {
    let manifest = &symbols.inputs().layer(project.scope).manifest;
    if let Some(declared) = &manifest.project.language {
        return Ok(Some(declared.clone()));
    }
    // The user scope has no source files to detect a language in.
    if project.scope == Scope::User || symbols.language_use() < needed_for {
        return Ok(None);
    }

    if pin == LanguagePin::Keep
        && let Some(lock) = project.lockfile()?
        && let Some(pinned) = lock.language
    {
        return Ok(Some(pinned));
    }
    Ok(facts::language(project))
}

/// `linked` on the branch that `project` is on, if `request` asks for that and it can matter.
pub(super) fn with_branch(
    project: &Project,
    linked: Linked,
    request: &LinkRequest,
) -> Result<Linked> {
    let is_needed = match &request.branch {
        Branch::Ignore => false,
        Branch::Read => linked.reads_changes(),
        Branch::ReadFor { namespace, name } => linked.resolve(*namespace, name, None).varies(),
    };

    // The user scope has no branch.
    if is_needed && project.scope != Scope::User {
        let changes = change::branch_changes(&project.checkout(), request.base.as_deref())
            .map_err(|error| error.context("an override depends on the branch's changes"))?;
        Ok(linked.on_branch(changes))
    } else {
        Ok(linked)
    }
}
