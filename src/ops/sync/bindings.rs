//! What a change of packages does to the rules that bind their names, and to the agents under them.

use std::sync::Arc;

use super::difference::{ChangeAction, PackageChange};
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::name::Scope;
use crate::formats::package::{Package, custom};
use crate::link::report::{self, Orphan};
use crate::link::{Layer, Linked};
use crate::ops::load;
use crate::project::Project;

/// Adds to `changes` the rules that they orphan and the tools that their baselines add, which need
/// a yes. Returns what is only to be said: of renames, and of directories, which change unasked.
pub(super) fn review(
    project: &Project,
    linked: &Linked,
    changes: &mut [PackageChange],
) -> Result<Vec<Diagnostic>> {
    let scope = project.scope;
    let layer = linked.layer(scope);
    let mut said = Vec::new();
    // A commit has no installed files to compare a directory with.
    let has_directory =
        project.commit().is_none() && layer.packages.iter().any(|package| package.is_live());
    if !has_rules(layer, changes) || (changes.is_empty() && !has_directory) {
        return Ok(said);
    }

    let mut new_packages = Vec::new();
    for package in &layer.packages {
        new_packages.push(custom::as_fetched(package).clone());
    }
    let old_packages = old_packages(project, &new_packages, changes);
    let before = load::link_as_fetched(linked, scope, old_packages)?;
    let after = load::link_as_fetched(linked, scope, new_packages)?;

    // Whoever removes a package means its names to go. An update may drop one unasked.
    let is_update = changes.iter().any(|change| change.moves_pin);
    for old in before.members() {
        let mut change = changes.iter_mut().find(|change| change.name == *old.name());
        let action = change.as_ref().map(|change| change.action);
        let is_directory = after
            .member(old.name().as_str())
            .is_some_and(|new| new.package.is_live());
        if (action.is_none() && !is_directory)
            || (action == Some(ChangeAction::Remove) && !is_update)
        {
            continue;
        }

        let lost = report::lost_names(&before, &after, scope, old.name());
        said.extend(lost.carried);
        match &mut change {
            Some(change) if change.moves_pin || !is_directory => change.add_orphans(lost.orphans),
            Some(_) | None => said.extend(
                lost.orphans
                    .iter()
                    .map(|orphan| warning(&old.package, orphan)),
            ),
        }
    }

    said.extend(add_idle_rules(&before, &after, changes));
    add_rebindings(&before, &after, scope, changes);
    for change in changes {
        if change.action != ChangeAction::Remove {
            change.add_widened(report::tools_widened(&before, &after, &change.name));
        }
    }
    Ok(said)
}

/// Adds to each updated baseline its rules that newly match nothing. Returns those of directories
/// as warnings.
fn add_idle_rules(
    before: &Linked,
    after: &Linked,
    changes: &mut [PackageChange],
) -> Vec<Diagnostic> {
    let mut warnings = Vec::new();
    for baseline in after.members() {
        let Some(old) = before.member(baseline.name().as_str()) else {
            continue;
        };
        let mut idle = report::idle_rules(after, &baseline.package);
        if idle.is_empty() {
            continue;
        }
        let old_idle = report::idle_rules(before, &old.package);
        let listed = changes.iter().flat_map(|change| &change.orphans);
        for known in old_idle.iter().chain(listed) {
            idle.retain(|orphan| orphan.rule != known.rule);
        }

        let mut updates = changes.iter_mut();
        match updates.find(|change| change.name == *baseline.name()) {
            Some(change) if change.moves_pin || !baseline.package.is_live() => {
                change.add_orphans(idle)
            }
            Some(_) | None if baseline.package.is_live() => {
                for orphan in idle {
                    warnings.push(Diagnostic::warning(Code::UnusedRule, orphan.to_string()));
                }
            }
            Some(_) | None => {}
        }
    }
    warnings
}

/// If any of `changes` is an update, adds to each the names whose winner it changes.
fn add_rebindings(before: &Linked, after: &Linked, scope: Scope, changes: &mut [PackageChange]) {
    if !changes
        .iter()
        .any(|change| change.action == ChangeAction::Update)
    {
        return;
    }
    let changed: Vec<_> = changes.iter().map(|change| change.name.clone()).collect();
    for (cause, rebinding) in report::rebindings(before, after, scope, &changed) {
        if let Some(change) = changes.iter_mut().find(|change| change.name == cause)
            && !change.rebound.contains(&rebinding)
        {
            change.rebound.push(rebinding);
        }
    }
}

/// Whether the scope has anything that could bind a package's name or file, or had before `changes`.
fn has_rules(layer: &Layer, changes: &[PackageChange]) -> bool {
    let manifest = &layer.manifest;
    let old_packages = changes.iter().filter_map(PackageChange::before);
    let mut packages = layer.packages.iter().chain(old_packages);

    !layer.own.is_empty()
        || !manifest.overrides.is_empty()
        || !manifest.file_overrides.is_empty()
        || !manifest.patches.is_empty()
        || !manifest.flows.is_empty()
        || !manifest.project.disable.is_empty()
        || packages.any(|package| package.baseline.is_in_force())
}

/// Returns the packages that the scope had before `changes` gave it `new_packages`.
///
/// Where the old files are not at hand, as those of a directory never are, the installed ones stand in.
fn old_packages(
    project: &Project,
    new_packages: &[Arc<Package>],
    changes: &[PackageChange],
) -> Vec<Arc<Package>> {
    let mut old = Vec::new();
    let mut missing = Vec::new();
    for change in changes {
        match change.before() {
            Some(before) => old.push(before.clone()),
            None if change.action == ChangeAction::Add => {}
            None => missing.push(&change.name),
        }
    }
    for package in new_packages {
        if changes.iter().any(|change| change.name == package.name) {
            continue;
        }
        if package.is_live() {
            missing.push(&package.name);
        } else {
            old.push(package.clone());
        }
    }
    if missing.is_empty() {
        return old;
    }

    // Installed files that cannot be read are for the survey to report.
    let installed = load::installed_layer(project).unwrap_or_default().packages;
    for name in missing {
        let mut known = installed.iter().chain(new_packages);
        old.extend(known.find(|package| package.name == *name).cloned());
    }
    old
}

fn warning(package: &Package, orphan: &Orphan) -> Diagnostic {
    let message = format!("in `{}`, {orphan}", package.name);
    let hint = "write it for the new name, or add the old one to the package's `[renamed]`";
    Diagnostic::warning(Code::UnusedRule, message).hint(hint)
}
