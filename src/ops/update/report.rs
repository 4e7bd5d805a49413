//! What the report of an update says.

use std::sync::Arc;

use super::altered::Altered;
use super::newer::NewerRelease;
use crate::base::diagnostic::Severity;
use crate::base::path::RelPath;
use crate::formats::package::{Package, code, lean};
use crate::ops::sync::{ChangeAction, PackageChange, ReportedEdit, SyncReport};
use crate::report::changed_package::{ChangedFile, ChangedPackage, FileRole};
use crate::report::update::{Remark, UpdateReport};

/// Returns the report of the change `sync`, which leaves the `newer` releases untaken.
pub(super) fn of(sync: &SyncReport, newer: &[NewerRelease]) -> UpdateReport {
    let mut report = UpdateReport {
        is_dry_run: sync.dry_run,
        newer: newer.iter().map(NewerRelease::label).collect(),
        ..UpdateReport::default()
    };
    for change in &sync.packages {
        report.capabilities.extend(capabilities(change));
        report.packages.push(changed_package(change));
        report.customisations.extend(overrides_and_patches(change));
    }

    for edit in &sync.edits {
        if let ReportedEdit::MergeEdit { file } = edit {
            let label = "Your saved edit is merged with the new text";
            report.customisations.push(Remark::new(label, file));
        } else if let ReportedEdit::RetireEdit { file } = edit {
            let label = "Your saved edit now changes nothing, and is dropped";
            report.customisations.push(Remark::new(label, file));
        }
    }
    for conflict in &sync.edit_conflicts {
        let label = "**Your saved edit conflicts, which stops the update**";
        report
            .customisations
            .push(Remark::new(label, &conflict.message));
    }

    for diagnostic in sync.edit_conflicts.iter().chain(&sync.diagnostics) {
        if diagnostic.severity > Severity::Note {
            report.problems.push(diagnostic.clone());
        }
    }
    report
}

/// Returns a remark for each change in what the package may do.
fn capabilities(change: &PackageChange) -> Vec<Remark> {
    let name = &change.name;
    let mut remarks = Vec::new();
    let altered = match change.before().zip(change.after()) {
        Some((before, after)) => Altered::between(before, after),
        None => Altered::default(),
    };
    for gained in change.capabilities_gained.iter().chain(&change.widened) {
        if !altered.lines.contains(gained) {
            remarks.push(Remark::new("**Gains**", format!("{name}: {gained}")));
        }
    }
    for description in &altered.descriptions {
        remarks.push(Remark::new("**Changes**", format!("{name}: {description}")));
    }
    for agent in &change.definitions {
        if !agent.tools_gained.is_empty() {
            let text = format!("{name}:{}: {}", agent.name, agent.tools_gained.join(", "));
            remarks.push(Remark::new("**An agent gains tools**", text));
        }
    }
    for path in &change.changed_code {
        let label = if change.deletes(path) {
            "**Code that may be run is deleted**"
        } else {
            "**Code that may be run changes**"
        };
        remarks.push(Remark::new(label, format!("{name}: {path}")));
    }

    if change.moves_pin && change.before().is_none() {
        let label = "**The old files are gone, so tools and scripts cannot be compared**";
        remarks.push(Remark::new(label, name));
    }
    for lost in &change.capabilities_lost {
        if !altered.lines.contains(lost) {
            remarks.push(Remark::new("Loses", format!("{name}: {lost}")));
        }
    }
    remarks
}

fn changed_package(change: &PackageChange) -> ChangedPackage {
    let verb = match change.action {
        ChangeAction::Add => "Adds",
        ChangeAction::Update => "Updates",
        ChangeAction::Remove => "Removes",
    };
    let sides = change.from.iter().chain(&change.to);
    let labels: Vec<_> = sides.map(|side| side.label.as_str()).collect();
    let mut package = ChangedPackage {
        name: change.name.to_string(),
        verb,
        versions: labels.join(" -> "),
        files: Vec::new(),
        not_installed: Vec::new(),
    };

    let Some(after) = change.after() else {
        return package;
    };
    let installed = lean::installed_paths(change.before().map(Arc::as_ref), after);
    for diff in change.file_diffs() {
        if installed.contains(&diff.path) {
            let role = role_of(&diff.path, change, after);
            package.files.push(ChangedFile { role, diff });
        } else {
            package.not_installed.push(diff);
        }
    }
    package
}

fn role_of(path: &RelPath, change: &PackageChange, after: &Package) -> FileRole {
    let is_script = !code::is_manifest(path) && code::is_always_code(path, &after.tree);
    if is_script || change.changed_code.contains(path) {
        FileRole::Code
    } else if change.has_definition_at(path) {
        FileRole::Definition
    } else {
        FileRole::Other
    }
}

/// Returns a remark for each override or patch whose original changes or goes, and for each name
/// that is bound anew.
fn overrides_and_patches(change: &PackageChange) -> Vec<Remark> {
    const OVERRIDDEN: &str = "Your override does not get this change";

    let name = &change.name;
    let mut remarks = Vec::new();
    for rebinding in &change.rebound {
        let label = "**A name now means something else**";
        remarks.push(Remark::new(label, format!("{name}: {rebinding}")));
    }
    for orphan in &change.orphans {
        let label = "**A customization no longer matches anything**";
        remarks.push(Remark::new(label, format!("{name}: {orphan}")));
    }
    for definition in &change.definitions {
        let original = format!("{name}:{}", definition.name);
        if let Some(other) = &definition.overridden_by {
            let text = format!("{original}, overridden by {other}");
            remarks.push(Remark::new(OVERRIDDEN, text));
        }
        if definition.patched {
            let label = "Your patch applies on top of new text";
            remarks.push(Remark::new(label, original));
        }
    }
    for file in &change.overridden_files {
        let text = format!("{name}:{}, overridden by {}", file.path, file.overridden_by);
        remarks.push(Remark::new(OVERRIDDEN, text));
    }
    remarks
}
