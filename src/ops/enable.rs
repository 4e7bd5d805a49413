//! `enable`: undoing `disable`.

use super::sync::{self, Edits, ReportedEdit, SyncOptions, SyncPlan, Transaction};
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::name::{QualifiedName, is_same_name};
use crate::formats::manifest::file_key::FileKey;
use crate::link::report;
use crate::project::Project;

/// Plans to bring back the definitions `names`.
pub(crate) fn enable<'a>(
    project: &'a Project,
    options: SyncOptions,
    names: &[String],
) -> Result<SyncPlan<'a>> {
    let (transaction, mut edits) = Transaction::begin(project, options)?;
    for typed in names {
        enable_name(&transaction, &mut edits, typed)?;
    }
    sync::plan(transaction, edits)
}

/// Whether `entry` is a rule's, and `typed` has its package and the end of its path.
fn is_same_rule(entry: &str, typed: &str) -> bool {
    let keys = FileKey::parse(entry).zip(FileKey::parse(typed));
    keys.is_some_and(|(entry, typed)| {
        is_same_name(&entry.package, &typed.package) && typed.is_end_of(&entry.path)
    })
}

/// Removes each entry of `disable` that is `typed`, with or without a package before it.
fn enable_name(transaction: &Transaction, edits: &mut Edits, typed: &str) -> Result<()> {
    let disabled = edits.editor.manifest()?.project.disable;
    let mut matching = Vec::new();
    for entry in &disabled {
        if is_same_rule(entry, typed)
            || is_same_name(entry, typed)
            || is_same_name(QualifiedName::parse(entry).name, typed)
        {
            matching.push(entry.clone());
        }
    }
    if matching.is_empty()
        && let Ok(linked) = transaction.preview(edits)
    {
        let keys = report::renamed_keys(&linked, typed);
        matching.clone_from(&disabled);
        matching.retain(|entry| keys.iter().any(|key| is_same_name(key, entry)));
    }
    if matching.is_empty() {
        let error = Diagnostic::error(Code::UnknownName, format!("`{typed}` is not disabled"));
        let hint = "see `disable` in `skillpm.toml`";
        return Err(error.suggest(typed, &disabled, hint).into());
    }

    for name in matching {
        edits.editor.enable(&name);
        edits.reported.push(ReportedEdit::Enable { name });
    }
    Ok(())
}
