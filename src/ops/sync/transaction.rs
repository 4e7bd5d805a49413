//! A scope that is locked for one command, as that command found it.

use std::sync::Arc;

use super::edits::Edits;
use crate::apply;
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Result, bail};
use crate::base::digest::Digest;
use crate::formats::lockfile::Lockfile;
use crate::formats::package::Package;
use crate::formats::saved_edit::SavedEdits;
use crate::link::{Layer, Linked};
use crate::ops::load::{self, LinkRequest};
use crate::ops::resolve::{self, ResolvedPackages, UpgradePolicy};
use crate::ops::reviews;
use crate::project::{Project, fingerprint, layer, saved_edits};
use crate::source::Sources;
use crate::sys::lock::{Access, Lock};

/// The flags that every command that changes a scope has.
#[derive(Clone, Copy, Default)]
pub(crate) struct SyncOptions {
    /// Whether to fail if the lock would change.
    pub(crate) locked: bool,
    /// Whether the plan is only to be looked at.
    pub(crate) dry_run: bool,
    /// Whether to replace what is in the way.
    pub(crate) force: bool,
}

impl SyncOptions {
    /// The options of a plan that is never committed.
    pub(crate) const DRY_RUN: Self = Self {
        locked: false,
        dry_run: true,
        force: false,
    };
}

/// A scope as a command found it, locked against other processes until this is dropped.
///
/// It never changes. What the command wants is in its [`Edits`].
pub(crate) struct Transaction<'a> {
    pub(crate) project: &'a Project,
    pub(crate) options: SyncOptions,
    pub(crate) sources: Sources<'a>,
    /// The lockfile on disk, which is empty if there is none.
    pub(crate) old_lockfile: Lockfile,
    /// The error for the conflict markers in that lockfile, if it had any. Its sides have been merged.
    pub(super) lock_conflict: Option<Diagnostic>,
    /// The saved edits on disk.
    pub(super) old_saved_edits: SavedEdits,
    /// The state of the scope's files before any was read. A dry run commits nothing, and has none.
    fingerprint: Option<Digest>,
    _os_lock: Lock,
}

impl<'a> Transaction<'a> {
    /// Locks and reads the scope, and returns it with edits that change nothing yet.
    pub(crate) fn begin(project: &'a Project, options: SyncOptions) -> Result<(Self, Edits)> {
        if project.overlaps_user_scope() {
            bail!(
                Code::InvalidPath,
                "this folder's `.claude` is your user scope, so it cannot be a project";
                "pass `-g`, or go to a project's folder"
            );
        }

        let os_lock = project.lock(Access::Exclusive)?;
        let fingerprint = if options.dry_run {
            None
        } else {
            apply::recover(project)?;
            Some(fingerprint::of(project, []))
        };

        let old_saved_edits = saved_edits::read(project)?;
        let edits = Edits::new(project.editor()?, old_saved_edits.clone());
        let (old_lockfile, lock_conflict) = project.lockfile_with_conflict()?.unwrap_or_default();
        let transaction = Self {
            project,
            options,
            sources: load::sources(project)?,
            old_lockfile,
            lock_conflict,
            old_saved_edits,
            fingerprint,
            _os_lock: os_lock,
        };
        Ok((transaction, edits))
    }

    /// Returns the packages that the scope would have after `edits`.
    pub(crate) fn resolve(&self, edits: &Edits) -> Result<ResolvedPackages> {
        // A command that upgrades is let try, and fails later if the lock does change.
        let upgrade = if self.options.locked && edits.upgrade == UpgradePolicy::Needed {
            &UpgradePolicy::Frozen
        } else {
            &edits.upgrade
        };
        let manifest = edits.editor.manifest()?;
        let reviews = if edits.only_reviewed {
            Some(reviews::load(self.project)?)
        } else {
            None
        };
        let resolved = resolve::resolve_among(
            self.project,
            &self.sources,
            &manifest,
            &self.old_lockfile,
            upgrade,
            reviews.as_ref(),
        )?;

        if !edits.keeps_unreachable
            && let Some(error) = resolved.unreachable.values().next()
        {
            return Err(error.clone());
        }
        Ok(resolved)
    }

    /// Returns every scope, linked as `edits` would leave this one.
    pub(crate) fn preview(&self, edits: &Edits) -> Result<Linked> {
        let layer = self.layer(edits, &self.resolve(edits)?.packages)?;
        load::link_all_scopes(self.project, layer, &LinkRequest::default())
    }

    /// Returns what the scope would bring to a link after `edits`, if it had `packages`.
    pub(super) fn layer(&self, edits: &Edits, packages: &[Arc<Package>]) -> Result<Layer> {
        let mut layer = layer::read_edited(self.project, &edits.editor)?;
        for new in &edits.new_definitions {
            layer.own.retain(|own| !new.is(own));
        }
        layer.own.extend(edits.new_definitions.iter().cloned());
        for (path, file) in &edits.new_files {
            layer.unwritten.insert(path.clone(), file.bytes.clone());
        }
        layer.packages = packages.to_vec();
        layer.saved_edits = edits.saved_edits.clone();
        Ok(layer)
    }

    /// Fails if a file of the scope has changed since the transaction began.
    pub(super) fn require_unchanged(&self) -> Result<()> {
        if self.fingerprint != Some(fingerprint::of(self.project, [])) {
            bail!(
                Code::ConcurrentChange,
                "files of this scope changed while the command was running, so it changed nothing";
                "run it again"
            );
        }
        Ok(())
    }
}
