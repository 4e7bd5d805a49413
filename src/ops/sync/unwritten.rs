//! A scope as a sync would leave it, for a run that must write nothing there.

use std::sync::Arc;

use super::authorize::authorize;
use super::lock_change::LockChange;
use super::transaction::{SyncOptions, Transaction};
use super::unedited::require_locked;
use crate::base::diagnostic::Result;
use crate::formats::manifest::Manifest;
use crate::link::Layer;
use crate::ops::load::{self, LinkRequest, PackageFilter};
use crate::ops::resolve::{self, ResolvedPackages, UpgradePolicy};
use crate::project::Project;

/// Returns the scope of `project` with the packages that `filter` keeps. No other is fetched.
///
/// Like the sync before a run, it fails rather than move a locked package. With `locked`, it fails
/// if the lock is out of date for any of those packages.
pub(crate) fn unwritten_layer(
    project: &Project,
    filter: &PackageFilter,
    locked: bool,
) -> Result<Layer> {
    if !project.manifest_path().exists() || project.overlaps_user_scope() {
        return load::filtered_layer(project, filter);
    }
    let options = SyncOptions {
        locked,
        ..SyncOptions::DRY_RUN
    };
    let (mut transaction, edits) = Transaction::begin(project, options)?;
    if locked && let Some(conflict) = &transaction.lock_conflict {
        return Err(conflict.clone().into());
    }

    let mut manifest = edits.editor.manifest()?;
    filter.narrow_lock(&mut transaction.old_lockfile);
    let kept = &transaction.old_lockfile.packages;
    let dependencies = &mut manifest.dependencies;
    dependencies.retain(|name, _| filter.names(name) || kept.contains_key(name));

    let resolved = resolve_kept(&transaction, &manifest, filter)?;
    let layer = transaction.layer(&edits, &resolved.packages)?;
    let linked = load::link_one_scope(project, layer.clone(), &LinkRequest::default())?;

    let mut lock = LockChange::new(&transaction, &edits, &resolved, &linked);
    // The language may be pinned for a package that is left out.
    if !filter.keeps_all() {
        lock.must_be_written = !lock.changed_packages().is_empty();
    }
    let authorization = authorize(&transaction, &edits, &lock, &linked)?;
    require_locked(project, &authorization.changes)?;
    Ok(layer)
}

/// Resolves `manifest`, and adds what `filter` keeps of the dependencies of packages that it does not.
fn resolve_kept(
    transaction: &Transaction,
    manifest: &Manifest,
    filter: &PackageFilter,
) -> Result<ResolvedPackages> {
    let Transaction {
        project,
        sources,
        old_lockfile,
        ..
    } = transaction;
    let upgrade = if transaction.options.locked {
        UpgradePolicy::Frozen
    } else {
        UpgradePolicy::Needed
    };
    let mut resolved = resolve::resolve(project, sources, manifest, old_lockfile, &upgrade)?;
    if filter.keeps_all() {
        return Ok(resolved);
    }

    for (name, locked) in &old_lockfile.packages {
        if !resolved.lock.packages.contains_key(name) {
            let package = load::package(project, locked, sources.restore(locked)?)?;
            resolved.packages.push(Arc::new(package));
            resolved.lock.packages.insert(name.clone(), locked.clone());
        }
    }
    resolved.packages.sort_by(|a, b| a.name.cmp(&b.name));
    Ok(resolved)
}
