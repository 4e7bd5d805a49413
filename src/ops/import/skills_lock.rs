//! Importing the skills of a `skills-lock.json`.

use serde_json::Value;

use super::entry::{self, ForeignGitEntry};
use crate::base::diagnostic::Result;
use crate::ops::sync::{Edits, Transaction};

/// Adds each skill in the project's `skills-lock.json`, if it has one.
pub(super) fn import(transaction: &Transaction, edits: &mut Edits) -> Result<()> {
    let project = transaction.project;
    let lock = entry::read_json(&project.root.join("skills-lock.json"), project)?;
    for (name, skill) in lock["skills"].as_object().into_iter().flatten() {
        entry::attempt(
            transaction,
            edits,
            &format!("the skill `{name}`"),
            |edits| add_skill(transaction, edits, skill),
        );
    }
    Ok(())
}

fn add_skill(transaction: &Transaction, edits: &mut Edits, skill: &Value) -> Result<()> {
    let file = skill["skillPath"].as_str().unwrap_or_default();
    let subdir = file.rsplit_once('/').map_or("", |(directory, _)| directory);
    let source = skill["source"].as_str();

    if skill["sourceType"] == "local"
        && let Some(path) = source
    {
        let directory = transaction.project.root.join(path);
        let typed = format!("{}/{subdir}", directory.display());
        return entry::add_typed(transaction, edits, &typed);
    }

    let in_git = ForeignGitEntry {
        repository: skill["sourceUrl"].as_str().or(source),
        reference: skill["ref"].as_str(),
        subdir,
    };
    in_git.add(transaction, edits)
}
