//! `remove`: taking dependencies out of the manifest.

use super::sync::{self, Edits, SyncOptions, SyncPlan, Transaction};
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Result, bail};
use crate::base::name::{Scope, is_same_name};
use crate::base::text::shell_word;
use crate::link::Linked;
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

    for (parent, locked) in &transaction.old_lockfile.packages {
        let mut needs = locked.dependencies.iter();
        if needs.any(|needed| needed.as_str() == name) {
            bail!(
                Code::InvalidArgument,
                "`{name}` is installed because `{parent}` needs it";
                "remove `{parent}`, and it goes too"
            );
        }
    }
    Err(not_installed(transaction, edits, name).into())
}

/// Returns the error for a package `name` that the scope does not have.
pub(super) fn not_installed(transaction: &Transaction, edits: &Edits, name: &str) -> Diagnostic {
    let scope = transaction.project.scope;
    if let Ok(linked) = transaction.preview(edits)
        && let Some(error) = part_of_package(&linked, scope, name)
    {
        return error;
    }

    let other_scope = if scope == Scope::User {
        "leave out `-g`"
    } else {
        "pass `-g`"
    };

    let message = format!("`{name}` is not installed in the {scope} scope");
    let hint = format!("list the packages with `skillpm list`; for the other scope, {other_scope}");
    let installed = transaction.old_lockfile.packages.keys();
    Diagnostic::error(Code::NotInstalled, message).suggest(name, installed, hint)
}

/// Returns the error for a `name` that is a definition in a package of `scope`, if it is one.
fn part_of_package(linked: &Linked, scope: Scope, name: &str) -> Option<Diagnostic> {
    for member in linked.members() {
        for definition in member.definitions() {
            let qualified = definition.qualified();
            let is_named = is_same_name(&definition.name, name) || is_same_name(&qualified, name);
            if !is_named || member.package.scope != scope {
                continue;
            }

            let (kind, package) = (definition.kind, member.name());
            let flag = if scope == Scope::User { " -g" } else { "" };
            let message =
                format!("`{name}` is not a package: it is one of the {kind}s of `{package}`");
            let hint = format!(
                "name `{package}` for the whole package, or turn off this {kind} with `skillpm disable{flag} {}`",
                shell_word(&qualified)
            );
            return Some(Diagnostic::error(Code::NotInstalled, message).hint(hint));
        }
    }
    None
}
