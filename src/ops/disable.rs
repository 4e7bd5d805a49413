//! `disable`: leaving out a package's skill, agent, command or rule.

use super::sync::{self, ReportedEdit, SyncOptions, SyncPlan, Transaction};
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Result, bail};
use crate::base::name::is_same_name;
use crate::formats::manifest::file_key::FileKey;
use crate::formats::package::rules;
use crate::link::{Linked, report};
use crate::project::Project;

/// Plans to leave out the definitions `names`.
pub(crate) fn disable<'a>(
    project: &'a Project,
    options: SyncOptions,
    names: &[String],
) -> Result<SyncPlan<'a>> {
    let (transaction, mut edits) = Transaction::begin(project, options)?;
    let linked = transaction.preview(&edits)?;
    for typed in names {
        let name = find_name(&linked, typed)?;
        edits.editor.disable(&name);
        edits.reported.push(ReportedEdit::Disable { name });
    }
    sync::plan(transaction, edits)
}

/// Returns the name `typed` as its package spells it. The definition need not be readable.
fn find_name(linked: &Linked, typed: &str) -> Result<String> {
    let mut known = Vec::new();
    for member in linked.members() {
        let package = &member.package;
        for rule in rules::all(package) {
            let key = format!("{}:{}", package.name, rule.path);
            if rule.is_named(package, typed) {
                // It fails if `typed` could mean another file too.
                if let Some(file) = FileKey::parse(typed) {
                    report::lookup_file(linked, &file)?;
                }
                return Ok(key);
            }
            known.push(key);
        }
        for definition in package.definitions.iter().chain(&package.unreadable) {
            known.push(definition.name.clone());
            known.push(definition.qualified());
        }
    }
    if let Some(name) = known.iter().find(|name| is_same_name(name, typed)) {
        return Ok(name.clone());
    }

    if let Some(present) = report::renamed_keys(linked, typed).first()
        && known.contains(present)
    {
        return Ok(present.clone());
    }

    if linked.member(typed).is_some() {
        bail!(
            Code::InvalidArgument,
            "`{typed}` is a package, and `disable` leaves out a part of one";
            "run `skillpm remove {typed}`"
        );
    }
    let message = format!("no package has a skill, agent or command named `{typed}`");
    let hint = "`skillpm list` shows the names";
    let error = Diagnostic::error(Code::UnknownName, message);
    Err(error.suggest(typed, &known, hint).into())
}
