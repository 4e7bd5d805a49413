//! The stage that holds a change against the reviews. It comes before any use of a package's text.

use std::collections::BTreeSet;
use std::path::PathBuf;

use super::edits::Edits;
use super::render::ScopeFile;
use super::transaction::Transaction;
use crate::apply::{DiskChanges, Verb};
use crate::base::diagnostic::{Diagnostic, Error, Result};
use crate::base::name::PackageName;
use crate::formats::lockfile::{Locked, Lockfile};
use crate::host::{self, HostOutput};
use crate::link::Linked;
use crate::ops::{load, reviews};
use crate::project::Project;
use crate::sys::fs::canonicalize_lenient;
use crate::vet::Reviews;

/// What the reviews say of a change.
#[derive(Default)]
pub(super) struct Vetting {
    /// An error for each package of the new lock that is rejected, or lacks a review that it needs.
    pub(super) refusals: Vec<Diagnostic>,
    refused: BTreeSet<PackageName>,
    /// Whether the change removes a refused package and adds none. That is let through, or two
    /// refused packages could never be removed one at a time.
    is_excused: bool,
    pub(super) warnings: Vec<Diagnostic>,
    /// The scope's review file with both sides of its merge conflict, if it has one.
    pub(super) merged_file: Option<ScopeFile>,
}

/// Judges each package of `lock`. It fails if one is refused, unless the plan is only to be read.
pub(super) fn vet(transaction: &Transaction, edits: &Edits, lock: &Lockfile) -> Result<Vetting> {
    let project = transaction.project;
    let mut vetting = Vetting::default();
    let (own, conflict) = project.review_file()?;
    if let Some(conflict) = conflict {
        if transaction.options.locked {
            return Err(conflict.into());
        }
        vetting.merged_file = Some(ScopeFile {
            path: project.reviews_path(),
            text: reviews::render(project, &own)?,
        });
    }
    if lock.packages.is_empty() {
        return Ok(vetting);
    }

    let reviews = reviews::combine(project, own, &edits.editor.manifest()?)?;
    let mut brings_refused = false;
    for locked in lock.packages.values() {
        let target = vet_target(locked, lock, &transaction.old_lockfile, edits);
        if let Some(refusal) = refusal(project, &reviews, locked, &target)? {
            vetting.refusals.push(refusal);
            vetting.refused.insert(locked.name.clone());
            brings_refused |= !has(&transaction.old_lockfile, locked);
        }
    }
    let mut old = transaction.old_lockfile.packages.values();
    // A folder that is dropped may be gone already.
    let drops_refused = old
        .any(|old| !has(lock, old) && matches!(refusal(project, &reviews, old, ""), Ok(Some(_))));
    vetting.is_excused = drops_refused && !brings_refused;
    vetting.warnings = reviews.warnings;

    if !vetting.is_excused && !transaction.options.dry_run {
        Error::all(vetting.refusals.clone())?;
    }
    Ok(vetting)
}

impl Vetting {
    /// Returns whether the next sync would come to the same, as long as no file here changes.
    pub(super) fn is_settled(&self, project: &Project) -> Result<bool> {
        let policies = project.policies()?;
        Ok(self.refused.is_empty() && policies.iter().all(|policy| policy.reviews.is_empty()))
    }

    /// Turns the refusals of an excused change into warnings, if it writes none of those packages.
    ///
    /// It fails if any refusal is left, unless the plan is only to be read.
    pub(super) fn check_writes(
        &mut self,
        transaction: &Transaction,
        linked: &Linked,
        output: &HostOutput,
        disk: &DiskChanges,
    ) -> Result<()> {
        if self.is_excused && !self.refusals.is_empty() {
            let barred = self.refused_paths(transaction.project, linked, output)?;
            let writes_refused = disk.summary().iter().any(|change| {
                change.verb != Verb::Delete && barred.contains(&canonicalize_lenient(change.path))
            });
            if !writes_refused {
                let excused = self.refusals.drain(..).map(Diagnostic::tolerated);
                self.warnings.extend(excused);
            }
        }

        if transaction.options.dry_run {
            return Ok(());
        }
        Error::all(self.refusals.clone())
    }

    /// Returns the paths of `output` that are there only because of the refused packages.
    fn refused_paths(
        &self,
        project: &Project,
        linked: &Linked,
        output: &HostOutput,
    ) -> Result<BTreeSet<PathBuf>> {
        let mut accepted = linked.layer(project.scope).packages.clone();
        accepted.retain(|package| !self.refused.contains(&package.name));
        let without = load::link_as_fetched(linked, project.scope, accepted)?;
        let without = host::render(&without, project.scope);

        let mut paths = BTreeSet::new();
        for key in output.folders.keys().chain(output.files.keys()) {
            if !without.folders.contains_key(key) && !without.files.contains_key(key) {
                let (area, name) = key;
                paths.insert(canonicalize_lenient(&project.area(*area).join(name)));
            }
        }
        Ok(paths)
    }
}

/// Returns the error for `locked` if it is refused. A live folder is read for that.
fn refusal(
    project: &Project,
    known: &Reviews,
    locked: &Locked,
    target: &str,
) -> Result<Option<Diagnostic>> {
    if !locked.is_live() || !known.refuse_anything() {
        return Ok(reviews::refusal(project, known, locked, target));
    }
    let files = load::sources(project)?.restore(locked)?.tree;
    let locked = reviews::with_digest(locked, &files);
    Ok(reviews::refusal(project, known, &locked, target))
}

/// Returns the arguments with which `vet` shows `locked`, which is a release in `lock`.
fn vet_target(locked: &Locked, lock: &Lockfile, old_lockfile: &Lockfile, edits: &Edits) -> String {
    if has(old_lockfile, locked) {
        return locked.name.to_string();
    }

    // A new dependency is shown with the package that brings it. The count ends any cycle.
    let mut name = &locked.name;
    for _ in 0..lock.packages.len() {
        let mut rows = lock.packages.values();
        if !old_lockfile.packages.contains_key(name)
            && !edits.typed_specs.contains_key(name)
            && let Some(parent) = rows.find(|row| row.dependencies.contains(name))
        {
            name = &parent.name;
        }
    }
    if let Some(spec) = edits.typed_specs.get(name) {
        return spec.clone();
    }
    let latest = if edits.takes_latest { " --latest" } else { "" };
    format!("{name} --update{latest}")
}

/// Returns whether `lock` has the same files as `locked`, under the same name.
fn has(lock: &Lockfile, locked: &Locked) -> bool {
    let namesake = lock.packages.get(&locked.name);
    namesake.is_some_and(|namesake| namesake.has_same_files(locked))
}
