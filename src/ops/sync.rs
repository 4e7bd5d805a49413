//! The one way in which a scope changes: edit the manifest, plan, and commit.
//!
//! Planning writes nothing outside the cache. Committing writes the manifest last, so that after a kill
//! the same command still has its work to do.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::Arc;

use semver::Version;
use serde::Serialize;

pub(crate) use super::catalogue::Moving;
use super::catalogue::stale;
use super::difference::{Action, Change};
use super::inventory::Inventory;
use super::resolve::{Resolved, resolve};
use super::{load, stamp};
use crate::apply::{self, Changes, Permission, Verb};
use crate::base::atomic;
use crate::base::diagnostic::{Diagnostic, Error, Result, bail};
use crate::base::lock::{Access, Lock};
use crate::base::name::{PackageName, Scope};
use crate::base::text::{self, count};
use crate::base::tree::File;
use crate::bundle::Package;
use crate::bundle::definition::Definition;
use crate::host::Output;
use crate::link::{Layer, Linked};
use crate::lockfile::{self, Lockfile, Pin};
use crate::manifest::Host;
use crate::manifest::edit::Editor;
use crate::manifest::range::Range;
use crate::project::Project;
use crate::project::trust::Subject;
use crate::source::Sources;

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
    pub(super) moving: Moving,
    /// The packages that the user asked for, whose capabilities they thereby approve.
    pub(super) named: BTreeSet<PackageName>,
    /// Dependencies that are to get a range from whichever version is chosen.
    pub(super) unversioned: BTreeSet<PackageName>,
    pub(super) refreshes_language: bool,
    /// Files that become the user's own, and the definitions in them.
    pub(super) created: BTreeMap<PathBuf, File>,
    pub(super) definitions: Vec<Arc<Definition>>,
    /// Installed files whose hand edits are safe in `created`.
    pub(super) released: BTreeSet<PathBuf>,
    /// CLAUDE.md, if the command has edited it.
    pub(super) instructions: Option<String>,
    pub(super) report: Report,
    conflict: Option<Diagnostic>,
    _lock: Lock,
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

#[derive(Serialize)]
pub(crate) struct FileChange {
    pub(crate) action: Verb,
    pub(crate) path: String,
}

/// A change that is settled, and not yet made.
pub(crate) struct Plan<'a> {
    pub(crate) report: Report,
    pub(super) changes: Changes,
    pub(super) linked: Linked,
    /// The lock and the manifest, where they change, in the order of writing.
    records: Vec<(PathBuf, String)>,
    /// What every sync of this state has to say, and not only this one.
    standing: Vec<Diagnostic>,
    approvals: Vec<Subject>,
    is_live: bool,
    transaction: Transaction<'a>,
}

impl<'a> Transaction<'a> {
    pub(crate) fn begin(project: &'a Project, options: Options) -> Result<Self> {
        if project.is_user_in_disguise() {
            bail!("this folder's `.claude` is your user scope, so it cannot be a project"; "pass `-g`, or go to a project's folder");
        }
        let lock = project.lock(Access::Exclusive)?;
        let (editor, (old, conflict)) = (project.editor()?, project.lockfile()?.unwrap_or_default());
        if !options.dry_run {
            apply::recover(project)?;
        }
        Ok(Self {
            sources: load::sources(project)?,
            moving: Moving::Needed,
            named: BTreeSet::new(),
            unversioned: BTreeSet::new(),
            refreshes_language: false,
            created: BTreeMap::new(),
            definitions: Vec::new(),
            released: BTreeSet::new(),
            instructions: None,
            report: Report { dry_run: options.dry_run, ..Report::default() },
            _lock: lock,
            project,
            options,
            editor,
            old,
            conflict,
        })
    }

    pub(super) fn resolve(&self) -> Result<Resolved> {
        let moving =
            if self.options.locked && self.moving == Moving::Needed { &Moving::Frozen } else { &self.moving };
        resolve(self.project, &self.sources, &self.editor.manifest()?, &self.old, moving)
    }

    fn layer(&self, packages: &[Arc<Package>]) -> Result<Layer> {
        let mut layer = self.project.layer(&self.editor)?;
        layer.own.retain(|own| !self.definitions.iter().any(|new| new.is(own)));
        layer.own.extend(self.definitions.iter().cloned());
        layer.packages = packages.to_vec();
        Ok(layer)
    }

    /// Every scope, linked as the edits so far would leave it.
    pub(super) fn preview(&self) -> Result<Linked> {
        let mut linked =
            load::surrounded(self.project, self.layer(&self.resolve()?.packages)?, BTreeMap::new())?;
        load::measure(self.project, &mut linked, load::Branch::Ignore).map(|()| linked)
    }

    pub(crate) fn plan(mut self) -> Result<Plan<'a>> {
        let project = self.project;
        if let Some(conflict) = self.conflict.clone().filter(|_| self.options.locked) {
            return Err(conflict.into());
        }
        let Resolved { mut lock, packages, newer } = self.resolve()?;
        self.record_versions(&lock)?;
        let mut linked = load::alone(project.scope, self.layer(&packages)?);
        linked.facts.language = linked.layer(project.scope).manifest.project.language.clone();
        if project.scope == Scope::Project && linked.facts.language.is_none() && linked.reads_language() {
            lock.language =
                self.old.language.clone().filter(|_| !self.refreshes_language).or_else(|| project.language());
            linked.facts.language.clone_from(&lock.language);
        }

        let mut report = Report {
            packages: self.differences(&lock, &linked),
            total: packages.len(),
            newer,
            ..std::mem::take(&mut self.report)
        };
        let records = self.records(&lock, &report)?;
        let mut standing = self.obey_policy(&linked)?;
        let output = Output::of(&linked, project.scope);
        let permission = Permission { force: self.options.force, released: self.released.clone() };
        let mut changes = Changes::survey(project, &output, &permission, self.instructions.as_deref())?;
        self.created.keys().for_each(|path| changes.spare(path));
        changes.is_removal = report.packages.iter().any(|change| change.action == Action::Remove);
        standing.extend(
            linked
                .problems(project.scope)
                .into_iter()
                .chain(changes.edits.clone())
                .map(Diagnostic::tolerated),
        );
        standing.extend(
            output.warnings.into_iter().chain(linked.overflow(&[project.scope])).chain(linked.replacements()),
        );

        let is_new =
            |package: &&Arc<Package>| report.packages.iter().any(|change| change.name == package.name);
        let arrivals: Vec<_> = packages.iter().filter(is_new).collect();
        if let Some(hollow) = arrivals.iter().find(|package| package.is_hollow()) {
            bail!("`{}` has no skill, agent or command", hollow.name; "name the folder that has them, as in `OWNER/REPO/FOLDER`, or pass `--all`");
        }
        let notes = self
            .sources
            .take_warnings()
            .into_iter()
            .chain(arrivals.iter().flat_map(|package| arrival_notes(package)));
        report.diagnostics.extend(notes.chain(changes.warnings.clone()).chain(standing.clone()));
        report.diagnostics.extend(
            client_note(project, &linked).filter(|_| self.old.packages.is_empty() && !packages.is_empty()),
        );

        let created = self.created.keys().map(|path| (Verb::Create, path.as_path()));
        let installed = changes.summary().into_iter().map(|(verb, path, _)| (verb, path));
        let recorded = records
            .iter()
            .map(|(path, _)| (if path.exists() { Verb::Update } else { Verb::Create }, path.as_path()));
        report.files = created
            .chain(installed)
            .chain(recorded)
            .map(|(action, path)| FileChange { action, path: project.show(path) })
            .collect();

        // What comes in with a package that was asked for was shown with it.
        let is_approved = |package: &&Arc<Package>| {
            let change = report.packages.iter().find(|change| change.name == package.name);
            self.named.contains(&package.name)
                || change.is_some_and(|change| {
                    change.needs_consent || !self.named.is_empty() || self.moving == Moving::All
                })
        };
        let approvals =
            packages.iter().filter(is_approved).filter_map(|package| Subject::of_package(package)).collect();
        let is_live = lock.packages.values().any(|locked| matches!(locked.pin, Pin::Folder { .. }));
        Ok(Plan { report, changes, linked, records, standing, approvals, is_live, transaction: self })
    }

    fn record_versions(&mut self, lock: &Lockfile) -> Result<()> {
        for (name, mut dependency) in self
            .editor
            .manifest()?
            .dependencies
            .into_iter()
            .filter(|(name, _)| self.unversioned.contains(name))
        {
            dependency.version =
                lock.packages.get(&name).and_then(|locked| locked.version.as_ref()).map(Range::compatible);
            self.editor.set_dependency(&name, &dependency);
        }
        Ok(())
    }

    fn differences(&self, lock: &Lockfile, linked: &Linked) -> Vec<Change> {
        let names: BTreeSet<_> = self.old.packages.keys().chain(lock.packages.keys()).collect();
        let changed: Vec<_> = names
            .into_iter()
            .filter(|name| self.old.packages.get(*name) != lock.packages.get(*name))
            .collect();
        load::fetch_each(&changed, |name| {
            let (old, new) = (self.old.packages.get(*name), lock.packages.get(*name));
            let pinned = old.filter(|old| old.digest.is_some() && new.is_some());
            let before =
                pinned.and_then(|old| load::package(self.project, old, self.sources.restore(old).ok()?).ok());
            let after = linked.member(name.as_str()).map(|member| &*member.package);
            Change::of(name, old.map(|old| (old, before.as_ref())), new.map(|new| (new, after)), linked)
        })
    }

    /// The new text of the lock and of the manifest, where there is any.
    fn records(&self, lock: &Lockfile, report: &Report) -> Result<Vec<(PathBuf, String)>> {
        let (path, manifest) = (self.project.lock_path(), self.editor.changed());
        let is_missing = !path.exists() && (manifest.is_some() || self.project.manifest_path().exists());
        let is_due = *lock != self.old || self.conflict.is_some() || is_missing && !self.options.locked;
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
            Some(text::ending_like(&text::read(&path)?.unwrap_or_default(), &lock.render()))
        } else {
            None
        };
        Ok([(path, lock), (self.project.manifest_path(), manifest)]
            .into_iter()
            .filter_map(|(path, text)| Some((path, text?)))
            .collect())
    }

    /// A required package that is not there yet only warns, or nothing else could be installed first.
    fn obey_policy(&self, linked: &Linked) -> Result<Vec<Diagnostic>> {
        let (mut errors, mut warnings) = (Vec::new(), Vec::new());
        for policy in &self.sources.policies {
            errors.extend(linked.violations(policy));
            for (name, missing) in load::missing_required(policy, linked)
                .into_iter()
                .filter(|_| self.project.scope == Scope::Project)
            {
                if self.old.packages.contains_key(name) {
                    errors.push(missing)
                } else {
                    warnings.push(missing.tolerated())
                }
            }
        }
        Error::all(errors).map(|()| warnings)
    }
}

impl Plan<'_> {
    /// Fails if a file that skillpm may not replace is in the way.
    pub(crate) fn require_clear(&self) -> Result<()> {
        Error::all(self.changes.conflicts.clone())
    }

    pub(super) fn hand_edits(&self) -> Vec<Diagnostic> {
        self.changes.edits.iter().cloned().map(Diagnostic::tolerated).collect()
    }

    /// Returns the folder of backups, if any were made.
    pub(crate) fn commit(&self) -> Result<Option<PathBuf>> {
        let project = self.transaction.project;
        self.require_clear()?;
        for (path, file) in &self.transaction.created {
            atomic::replace_file(path, file)?;
        }
        let backups = self.changes.commit(project)?;
        self.approvals.iter().try_for_each(|subject| subject.approve(&project.settings))?;
        self.records.iter().try_for_each(|(path, text)| atomic::replace(path, text.as_bytes()))?;
        if !self.is_live && project.root.join(lockfile::FILE).exists() {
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

/// What to say of a package as it arrives. Its mended headers come as one warning.
fn arrival_notes(package: &Package) -> Vec<Diagnostic> {
    let mut flawed = package
        .definitions
        .iter()
        .filter_map(|definition| definition.flaws().max_by_key(|(misread, _)| *misread));
    let first = flawed.next().map(|(_, flaw)| {
        let others = Some(flawed.count())
            .filter(|others| *others > 0)
            .map(|others| format!("{} of `{}` had such a flaw", count(others, "more header"), package.name));
        Diagnostic { hints: Vec::new(), ..flaw }
            .detail(["it is installed as its author meant it".to_owned()].into_iter().chain(others))
    });
    package.warnings().into_iter().chain(first).collect()
}

fn client_note(project: &Project, linked: &Linked) -> Option<Diagnostic> {
    let hosts = &linked.layer(project.scope).manifest.project.hosts;
    let needs = [
        (
            Host::Claude,
            "Claude Code loads these once the folder is trusted and it starts at the root; in CI, pass `--plugin-dir .claude/skills`",
        ),
        (Host::Codex, "Codex loads the agents once the project is trusted"),
        (Host::Gemini, "Gemini CLI asks you to approve each agent"),
    ];
    let mut lines = needs
        .into_iter()
        .filter(|(host, _)| project.scope == Scope::Project && hosts.contains(host))
        .map(|(_, line)| line.to_owned());
    Some(Diagnostic::note(lines.next()?).detail(lines))
}
