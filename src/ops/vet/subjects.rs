//! Which releases a `vet` is about.

use std::path::Path;

use crate::base::diagnostic::Result;
use crate::formats::lockfile::Locked;
use crate::ops::install::{self, PackageSelection};
use crate::ops::resolve::UpgradePolicy;
use crate::ops::sync::{SyncOptions, Transaction};
use crate::ops::update;
use crate::project::Project;

/// What the user asked `vet` about.
pub(crate) struct VetTarget<'a> {
    /// A locked package's name, or a spec. `None` is every package.
    pub(crate) typed: Option<&'a str>,
    /// The entries of a marketplace that `--plugin` names.
    pub(crate) plugins: &'a [String],
    /// Whether it means what `update` would give.
    pub(crate) is_update: bool,
    /// Whether that is `update --latest`.
    pub(crate) is_latest: bool,
    pub(crate) cwd: &'a Path,
}

impl VetTarget<'_> {
    /// Returns the arguments with which `vet` shows `row`, which is among what this stands for.
    pub(super) fn arguments_for(&self, row: &Locked) -> String {
        let mut arguments =
            install::as_arguments(self.typed.unwrap_or(row.name.as_str()), self.plugins);
        if self.is_update {
            arguments += " --update";
        }
        if self.is_latest {
            arguments += " --latest";
        }
        arguments
    }
}

/// The releases that a target stands for.
#[derive(Default)]
pub(super) struct Subjects {
    pub(super) named: Vec<Locked>,
    /// Those that would arrive or change along with them.
    pub(super) brought: Vec<Locked>,
}

/// Returns the rows of the scope's lock, even if that has conflict markers.
pub(super) fn locked(project: &Project) -> Result<Vec<Locked>> {
    let (lock, _) = project.lockfile_with_conflict()?.unwrap_or_default();
    Ok(lock.packages.into_values().collect())
}

/// Returns the releases that `target` stands for. It writes only to the cache.
pub(super) fn find(project: &Project, target: &VetTarget) -> Result<Subjects> {
    let mut named = locked(project)?;
    if let Some(typed) = target.typed {
        named.retain(|row| row.name.as_str() == typed && target.plugins.is_empty());
    }
    if !target.is_update && (target.typed.is_none() || !named.is_empty()) {
        return Ok(Subjects {
            named,
            brought: Vec::new(),
        });
    }

    let (transaction, mut edits) = Transaction::begin(project, SyncOptions::DRY_RUN)?;
    let mut declared = edits.editor.manifest()?.dependencies.into_keys();
    let declared =
        declared.find(|name| Some(name.as_str()) == target.typed && target.plugins.is_empty());
    let known = named.first().map(|row| row.name.clone()).or(declared);
    match (target.typed, known) {
        (None, _) => edits.upgrade = UpgradePolicy::All,
        (Some(_), Some(name)) => {
            edits.requested.insert(name);
        }
        (Some(typed), None) => {
            let selection = PackageSelection {
                plugins: target.plugins.to_vec(),
                ..PackageSelection::default()
            };
            install::add_typed(&transaction, &mut edits, typed, &selection, target.cwd)?;
        }
    }
    if target.is_update {
        for name in &edits.requested {
            edits.upgrade.add(name.clone());
        }
    }
    if target.is_latest {
        update::ask_for_latest(&transaction, &mut edits)?;
    }

    let mut subjects = Subjects::default();
    for (name, row) in transaction.resolve(&edits)?.lock.packages {
        let old = transaction.old_lockfile.packages.get(&name);
        if target.typed.is_none() || edits.requested.contains(&name) {
            subjects.named.push(row);
        } else if !old.is_some_and(|old| old.has_same_files(&row)) {
            subjects.brought.push(row);
        }
    }
    Ok(subjects)
}
