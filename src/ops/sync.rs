//! The one way in which a scope changes: edit the manifest, plan, and commit.
//!
//! Planning writes nothing outside the cache. Committing writes the manifest last, so that after a kill
//! the same command still has its work to do.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::Arc;

use semver::Version;
use serde::Serialize;

pub(crate) use super::approve::Consent;
use super::approve::PendingApproval;
pub(crate) use super::catalogue::UpgradePolicy;
use super::catalogue::stale;
use super::difference::{Action, Change};
use super::inventory::Inventory;
use super::load::{LanguagePin, LinkRequest};
use super::resolve::{Resolved, resolve};
use super::{enabled_plugins, load, notes, policy, stamp};
use crate::apply::{self, DiskChanges, LocalSources, Overwrite, Verb, WantedState};
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Error, Result, bail};
use crate::base::digest::Digest;
use crate::base::name::PackageName;
use crate::base::text;
use crate::formats::definition::Definition;
use crate::formats::lockfile::{Lockfile, Pin};
use crate::formats::manifest::edit::Editor;
use crate::formats::manifest::range::Range;
use crate::formats::package::{Package, capability};
use crate::host;
use crate::host::claude::listing;
use crate::link::{LanguageUse, Layer, Linked, report};
use crate::project::layer;
use crate::project::{Project, fingerprint};
use crate::source::Sources;
use crate::sys::atomic;
use crate::sys::fs::{self, canonicalize_lenient};
use crate::sys::lock::{Access, Lock};
use crate::sys::parallel;

#[derive(Clone, Copy, Default)]
pub(crate) struct Options {
    /// Fail if the lock would change.
    pub(crate) locked: bool,
    pub(crate) dry_run: bool,
    pub(crate) force: bool,
}

/// A scope, locked against other processes, and what a command wants changed in it.
pub(crate) struct Transaction<'a> {
    pub(super) project: &'a Project,
    pub(super) options: Options,
    pub(super) sources: Sources<'a>,
    pub(super) editor: Editor,
    pub(super) old: Lockfile,
    pub(super) moving: UpgradePolicy,
    /// The packages that the user asked for, whose capabilities a yes approves.
    pub(super) named: BTreeSet<PackageName>,
    /// Dependencies that are to get a range from whichever version is chosen.
    pub(super) unversioned: BTreeSet<PackageName>,
    pub(super) language_pin: LanguagePin,
    /// Files that become the user's own, and the definitions in them.
    pub(super) created: BTreeMap<PathBuf, NewFile>,
    pub(super) definitions: Vec<Arc<Definition>>,
    /// Installed files whose hand edits are safe in `created`.
    pub(super) released: BTreeSet<PathBuf>,
    /// CLAUDE.md, if the command has edited it.
    pub(super) instructions: Option<String>,
    pub(super) report: Report,
    conflict: Option<Diagnostic>,
    /// The state of the scope's files before any was read. A dry run commits nothing, and has none.
    state: Option<Digest>,
    _lock: Lock,
}

/// A file that a command makes for the user.
pub(super) struct NewFile {
    pub(super) bytes: Vec<u8>,
    /// That of the file that it is a copy of, if it is one.
    pub(super) mode: Option<std::fs::Permissions>,
}

/// What a command did, or would do.
#[derive(Default, Serialize)]
pub(crate) struct Report {
    pub(crate) dry_run: bool,
    pub(crate) packages: Vec<Change>,
    pub(crate) files: Vec<FileChange>,
    pub(crate) diagnostics: Vec<Diagnostic>,
    /// Edits of the manifest other than to its dependencies, each as a verb and its object.
    #[serde(skip)]
    pub(crate) edits: Vec<(&'static str, String)>,
    /// How many packages the scope has afterwards.
    #[serde(skip)]
    pub(crate) total: usize,
    /// Versions that are higher than the manifest allows.
    #[serde(skip)]
    pub(crate) newer: BTreeMap<PackageName, Version>,
}

impl Report {
    pub(crate) fn is_removal(&self) -> bool {
        !self.packages.is_empty()
            && self
                .packages
                .iter()
                .all(|change| change.action == Action::Remove)
    }
}

#[derive(Serialize)]
pub(crate) struct FileChange {
    pub(crate) action: Verb,
    pub(crate) path: String,
}

/// A change that is settled, and not yet made.
pub(crate) struct Plan<'a> {
    pub(crate) report: Report,
    pub(super) changes: DiskChanges,
    pub(super) linked: Linked,
    /// The lock and the manifest, where they change, in the order of writing.
    records: Vec<(PathBuf, String)>,
    /// What every sync of this state has to say, and not only this one.
    standing: Vec<Diagnostic>,
    pub(crate) approvals: Vec<PendingApproval>,
    /// False if the result rests on what no stamp covers: a live folder, or a language yet to be pinned.
    /// False too with a hand edit, of which every run must warn.
    may_stamp: bool,
    transaction: Transaction<'a>,
}

impl<'a> Transaction<'a> {
    pub(crate) fn begin(project: &'a Project, options: Options) -> Result<Self> {
        if project.overlaps_user_scope() {
            bail!(Code::Todo,
                "this folder's `.claude` is your user scope, so it cannot be a project";
                "pass `-g`, or go to a project's folder"
            );
        }
        let lock = project.lock(Access::Exclusive)?;
        if !options.dry_run {
            apply::recover(project)?;
        }
        let state = (!options.dry_run).then(|| fingerprint::of(project, []));
        let (editor, (old, conflict)) = (
            project.editor()?,
            project.lockfile_with_conflict()?.unwrap_or_default(),
        );
        Ok(Self {
            sources: load::sources(project)?,
            moving: UpgradePolicy::Needed,
            named: BTreeSet::new(),
            unversioned: BTreeSet::new(),
            language_pin: LanguagePin::Keep,
            created: BTreeMap::new(),
            definitions: Vec::new(),
            released: BTreeSet::new(),
            instructions: None,
            report: Report {
                dry_run: options.dry_run,
                ..Report::default()
            },
            _lock: lock,
            project,
            options,
            editor,
            old,
            conflict,
            state,
        })
    }

    pub(super) fn resolve(&self) -> Result<Resolved> {
        let moving = if self.options.locked && self.moving == UpgradePolicy::Needed {
            &UpgradePolicy::Frozen
        } else {
            &self.moving
        };
        resolve(
            self.project,
            &self.sources,
            &self.editor.manifest()?,
            &self.old,
            moving,
        )
    }

    fn layer(&self, packages: &[Arc<Package>]) -> Result<Layer> {
        let mut layer = layer::read_edited(self.project, &self.editor)?;
        layer
            .own
            .retain(|own| !self.definitions.iter().any(|new| new.is(own)));
        layer.own.extend(self.definitions.iter().cloned());
        layer.packages = packages.to_vec();
        Ok(layer)
    }

    /// Every scope, linked as the edits so far would leave it.
    pub(super) fn preview(&self) -> Result<Linked> {
        let layer = self.layer(&self.resolve()?.packages)?;
        load::link_all_scopes(self.project, layer, &LinkRequest::default())
    }

    pub(crate) fn plan(mut self) -> Result<Plan<'a>> {
        let project = self.project;
        if let Some(conflict) = self.conflict.clone().filter(|_| self.options.locked) {
            return Err(conflict.into());
        }
        let Resolved {
            mut lock,
            packages,
            newer,
        } = self.resolve()?;
        self.record_versions(&lock)?;
        let is_upgraded = upgrade(&mut self.old, &lock, &packages);
        let request = LinkRequest {
            language: self.language_pin,
            ..LinkRequest::default()
        };
        let linked = load::link_one_scope(project, self.layer(&packages)?, &request)?;
        lock.language = linked.language_to_pin(project.scope).cloned();

        let mut report = Report {
            packages: self.differences(&lock, &linked),
            total: packages.len(),
            newer,
            ..std::mem::take(&mut self.report)
        };
        let records = self.records(&lock, &report, is_upgraded)?;
        let mut standing = policy::require_of_change(project, &self.old, &linked)?;
        let output = host::render(&linked, project.scope);
        let overwrite = Overwrite {
            force: self.options.force,
            released: self.released.clone(),
        };
        let wanted = WantedState {
            output: &output,
            instructions: self.instructions.as_deref(),
            sources: &LocalSources {
                before: self.local_sources(&self.old),
                after: self.local_sources(&lock),
            },
            locked_before: self.old.packages.keys().map(ToString::to_string).collect(),
        };
        let mut changes = DiskChanges::survey(project, &wanted, &overwrite)?;
        for path in self
            .created
            .keys()
            .chain(records.iter().map(|(path, _)| path))
        {
            apply::require_inside(project, path)?;
        }
        self.created.keys().for_each(|path| changes.spare(path));
        changes.is_removal = report
            .packages
            .iter()
            .any(|change| change.action == Action::Remove);
        standing.extend(
            report::problems(&linked, project.scope)
                .into_iter()
                .chain(enabled_plugins::shadowing(project, &linked))
                .chain(changes.edits.clone())
                .map(Diagnostic::tolerated),
        );
        standing.extend(
            output
                .warnings
                .into_iter()
                .chain(listing::overflow(&linked, project.scope))
                .chain(report::replacements(&linked)),
        );

        let is_new = |package: &&Arc<Package>| {
            report
                .packages
                .iter()
                .any(|change| change.name == package.name)
        };
        let arrivals: Vec<_> = packages.iter().filter(is_new).collect();
        if let Some(hollow) = arrivals.iter().find(|package| package.is_empty()) {
            let left_out = self
                .sources
                .take_warnings()
                .into_iter()
                .map(|warning| warning.message);
            return Err(Diagnostic::error(
                Code::Todo,
                format!("`{}` has no skill, agent or command", hollow.name),
            )
            .detail(left_out)
            .hint("name the folder that has them, as in `OWNER/REPO/FOLDER`, or pass `--all`")
            .into());
        }
        let notes = self.sources.take_warnings().into_iter().chain(
            arrivals
                .iter()
                .flat_map(|package| notes::of_arrival(package)),
        );
        report.diagnostics.extend(
            notes
                .chain(changes.warnings.clone())
                .chain(standing.clone()),
        );
        report.diagnostics.extend(
            notes::of_clients(project, &linked)
                .filter(|_| self.old.packages.is_empty() && !packages.is_empty()),
        );

        let created = self
            .created
            .keys()
            .map(|path| (Verb::Create, path.as_path()));
        let installed = changes
            .summary()
            .into_iter()
            .map(|change| (change.verb, change.path));
        let recorded = records
            .iter()
            .map(|(path, _)| (Verb::of_writing(path), path.as_path()));
        report.files = created
            .chain(installed)
            .chain(recorded)
            .map(|(action, path)| FileChange {
                action,
                path: project.show(path),
            })
            .collect();

        let approvals = self.approvals(&packages, &report);
        let may_stamp = changes.edits.is_empty()
            && changes.warnings.is_empty()
            && !lock
                .packages
                .values()
                .any(|locked| matches!(locked.pin, Pin::Folder { .. }))
            && (linked.facts().language.is_some() || linked.language_use() < LanguageUse::Bindings);
        Ok(Plan {
            report,
            changes,
            linked,
            records,
            standing,
            approvals,
            may_stamp,
            transaction: self,
        })
    }

    /// The places on this machine that the packages of `lock` come from.
    fn local_sources(&self, lock: &Lockfile) -> Vec<PathBuf> {
        let mut paths = Vec::new();
        for locked in lock.packages.values() {
            let address = locked.pin.address().or(locked.registry());
            let Some(mut path) = address.and_then(|address| self.sources.local(address)) else {
                continue;
            };
            if let Pin::Folder { subdir, .. } = &locked.pin {
                path = subdir.under(&path);
            }
            paths.push(canonicalize_lenient(&path));
        }
        paths
    }

    fn record_versions(&mut self, lock: &Lockfile) -> Result<()> {
        for (name, mut dependency) in self
            .editor
            .manifest()?
            .dependencies
            .into_iter()
            .filter(|(name, _)| self.unversioned.contains(name))
        {
            dependency.version = lock
                .packages
                .get(&name)
                .and_then(|locked| locked.version.as_ref())
                .map(Range::compatible);
            self.editor.set_dependency(&name, &dependency);
        }
        Ok(())
    }

    fn differences(&self, lock: &Lockfile, linked: &Linked) -> Vec<Change> {
        let names: BTreeSet<_> = self
            .old
            .packages
            .keys()
            .chain(lock.packages.keys())
            .collect();
        let changed: Vec<_> = names
            .into_iter()
            .filter(|name| self.old.packages.get(*name) != lock.packages.get(*name))
            .collect();
        parallel::map(&changed, |name| {
            let (old, new) = (self.old.packages.get(*name), lock.packages.get(*name));
            let before = new.and_then(|_| self.as_locked(name));
            let after = linked.member(name.as_str()).map(|member| &*member.package);
            let mut change = Change::of(
                name,
                old.map(|old| (old, before.as_ref())),
                new.map(|new| (new, after)),
                linked,
            );
            if let (Some(from), Some(old), Some(new)) = (&mut change.from, old, new)
                && old.source == new.source
                && self.sources.is_yanked(old)
            {
                from.label.push_str(" (yanked)");
            }
            change
        })
    }

    /// The approvals of the packages that the user asked for or moves, and of all that comes with them.
    fn approvals(&self, packages: &[Arc<Package>], report: &Report) -> Vec<PendingApproval> {
        let asks_for_any = !self.named.is_empty() || self.moving == UpgradePolicy::All;
        let mut approvals = Vec::new();
        for package in packages {
            let change = report
                .packages
                .iter()
                .find(|change| change.name == package.name);
            let is_asked = self.named.contains(&package.name)
                || change.is_some_and(|change| change.needs_consent || asks_for_any);
            if is_asked {
                let before = change.and_then(|_| self.as_locked(&package.name));
                approvals.extend(PendingApproval::new(
                    package,
                    before.as_ref(),
                    change,
                    &self.project.settings,
                ));
            }
        }
        approvals
    }

    /// The package as the old lock pins it, if it does and the files are to be had.
    pub(super) fn as_locked(&self, name: &PackageName) -> Option<Package> {
        let old = self
            .old
            .packages
            .get(name)
            .filter(|old| old.digest.is_some())?;
        load::package(self.project, old, self.sources.restore(old).ok()?).ok()
    }

    /// The new text of the lock and of the manifest, where there is any.
    fn records(
        &self,
        lock: &Lockfile,
        report: &Report,
        is_upgraded: bool,
    ) -> Result<Vec<(PathBuf, String)>> {
        let (path, manifest) = (self.project.lock_path(), self.editor.changed());
        let is_missing =
            !path.exists() && (manifest.is_some() || self.project.manifest_path().exists());
        let is_due = *lock != self.old
            || self.conflict.is_some()
            || ((is_missing || is_upgraded) && !self.options.locked);
        if is_due && self.options.locked {
            return Err(stale(&match report.packages.first() {
                Some(change) if change.action == Action::Remove => {
                    format!("it has `{}`, which nothing needs", change.name)
                }
                Some(change) => format!("its entry for `{}` would change", change.name),
                None => "the language that it pins would change".to_owned(),
            }));
        }
        let lock = if is_due {
            Some(text::ending_like(
                &fs::read_text(&path)?.unwrap_or_default(),
                &lock.render(),
            ))
        } else {
            None
        };
        Ok([(path, lock), (self.project.manifest_path(), manifest)]
            .into_iter()
            .filter_map(|(path, text)| Some((path, text?)))
            .collect())
    }
}

/// Gives a lock of skillpm 0.1 the capabilities that this release sees in the same files, so that they
/// count as no change. Returns whether the lock is worth writing again for that.
fn upgrade(old: &mut Lockfile, new: &Lockfile, packages: &[Arc<Package>]) -> bool {
    if !old.has_earlier_revision {
        return false;
    }
    old.has_earlier_revision = false;

    let mut is_worth_writing = false;
    for package in packages {
        let now = &new.packages[&package.name];
        if let Some(then) = old.packages.get_mut(&package.name)
            && then.has_same_files(now)
            && then.capabilities == capability::lines_in_v1(&package.capabilities())
        {
            // Until the revision is written, what a live folder gains would pass for something newly seen.
            is_worth_writing |= then.capabilities != now.capabilities || now.digest.is_none();
            then.capabilities.clone_from(&now.capabilities);
        }
    }
    is_worth_writing
}

impl Plan<'_> {
    /// Fails if a file that skillpm may not replace is in the way.
    pub(crate) fn require_clear(&self) -> Result<()> {
        Error::all(self.changes.conflicts.clone())
    }

    pub(super) fn hand_edits(&self) -> Vec<Diagnostic> {
        let unused = |edit: &Diagnostic| {
            edit.clone()
                .tolerated()
                .detail(["a run does not use the edit".to_owned()])
        };
        self.changes.edits.iter().map(unused).collect()
    }

    /// Returns the folder of backups, if any were made.
    pub(crate) fn commit(&self, consent: Consent) -> Result<Option<PathBuf>> {
        let project = self.transaction.project;
        self.require_clear()?;
        if let Some(change) = self
            .report
            .packages
            .iter()
            .find(|change| change.needs_consent)
            && consent == Consent::NotGiven
        {
            bail!(Code::Todo, "`{}` would be allowed to do more, which needs a yes", change.name; "run `skillpm install{}`", project.flag());
        }
        // A fetch or a question may have taken long, and the plan knows nothing of an edit made meanwhile.
        if Some(fingerprint::of(project, [])) != self.transaction.state {
            bail!(Code::Todo,
                "files of this scope changed while the command was at work, so it changed nothing";
                "run it again"
            );
        }
        for (path, file) in &self.transaction.created {
            atomic::replace_with_mode(path, &file.bytes, file.mode.clone())?;
        }
        let backups = self.changes.commit(project, jiff::Timestamp::now())?;
        for approval in &self.approvals {
            approval.record(consent, &project.settings)?;
        }
        self.records
            .iter()
            .try_for_each(|(path, text)| atomic::replace(path, text.as_bytes()))?;
        if self.may_stamp && project.lock_path().exists() {
            stamp::write(
                project,
                &self.linked,
                Inventory::of(&self.linked, project.scope),
                self.standing.clone(),
            );
        }
        Ok(backups)
    }
}
