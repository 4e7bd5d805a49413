//! `remove`: taking dependencies out of the manifest.

use super::sync::{self, Edits, SyncOptions, SyncPlan, Transaction};
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Result, bail};
use crate::base::name::Scope;
use crate::project::Project;

/// Plans to remove the packages `names`, and what only they need.
pub(crate) fn remove<'a>(
    project: &'a Project,
    options: SyncOptions,
    names: &[String],
) -> Result<SyncPlan<'a>> {
    let (transaction, mut edits) = Transaction::begin(project, options)?;
    for typed in names {
        // People give what they gave to `install`, with its registry or its range.
        let name = typed.split('@').next().unwrap_or(typed);
        remove_dependency(&transaction, &mut edits, name)?;
    }
    sync::plan(transaction, edits)
}

fn remove_dependency(transaction: &Transaction, edits: &mut Edits, name: &str) -> Result<()> {
    if edits.editor.manifest()?.dependencies.contains_key(name) {
        edits.editor.remove(&["dependencies"], name);
        return Ok(());
    }

    for (parent, locked) in &transaction.old_lock.packages {
        let mut needs = locked.dependencies.iter();
        if needs.any(|needed| needed.as_str() == name) {
            bail!(
                Code::InvalidArgument,
                "`{name}` is installed because `{parent}` needs it";
                "remove `{parent}`, and it goes too"
            );
        }
    }
    Err(not_installed(transaction, name).into())
}

/// Returns the error for a package `name` that the scope does not have.
pub(super) fn not_installed(transaction: &Transaction, name: &str) -> Diagnostic {
    let scope = transaction.project.scope;
    let other_scope = if scope == Scope::User {
        "leave out `-g`"
    } else {
        "pass `-g`"
    };

    let message = format!("`{name}` is not installed in the {scope} scope");
    let hint = format!("see what is with `skillpm list`; for the other scope, {other_scope}");
    let installed = transaction.old_lock.packages.keys();
    Diagnostic::error(Code::NotInstalled, message).suggest(name, installed, hint)
}
