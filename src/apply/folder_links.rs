//! The links by which Claude Code, started in a listed folder, loads the plugins at the root.
//!
//! A folder with no skills directory gets one link to the root's. One that has its own gets a link
//! in it for each plugin. Nothing of the user's is ever replaced, even with `--force`.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::change::{Cause, PathChange, PlannedFile, Verb};
use super::links;
use super::overwrite_guard::OverwriteGuard;
use super::owner::{LinkOwner, owner_of_link};
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Result, bail};
use crate::base::path::RelPath;
use crate::base::text;
use crate::formats::link_record::{self, FolderLink};
use crate::formats::manifest::folders::FolderPattern;
use crate::host::{Area, HostOutput};
use crate::project::{Project, folders};
use crate::sys::fs::{self, canonicalize_lenient};

/// What must change among the links, and in their record.
#[derive(Default)]
pub(super) struct LinkChanges {
    /// The path of each link that is skillpm's afterwards, and of their record.
    pub(super) paths: Vec<PathBuf>,
    /// Each new link's path, with its target.
    created: Vec<(PathBuf, String)>,
    removed: Vec<PathBuf>,
    record: Option<PlannedFile>,
}

impl LinkChanges {
    /// Compares the links on disk with those that `patterns` ask for. It writes nothing.
    pub(super) fn survey(
        patterns: &[FolderPattern],
        output: &HostOutput,
        guard: &mut OverwriteGuard,
    ) -> Result<Self> {
        let project = guard.project;
        let record_path = record_path(project);
        let old_record = fs::read_text(&record_path)?.filter(|text| link_record::is_record(text));
        let recorded = link_record::parse(old_record.as_deref().unwrap_or_default());

        let mut changes = Self::default();
        let mut ours = BTreeSet::new();
        for link in wanted_links(patterns, output, guard) {
            let path = link.path().under(&project.root);
            match owner_of_link(project, &link, &recorded) {
                LinkOwner::Nobody => changes.created.push((path.clone(), link.target())),
                LinkOwner::Skillpm => {}
                LinkOwner::User => {
                    warn_unless_it_serves(&link, guard);
                    continue;
                }
            }
            changes.paths.push(path);
            ours.insert(link);
        }

        for link in &recorded {
            if is_outside_checkout(project, link, patterns) {
                ours.insert(link.clone());
            } else if !ours.contains(link)
                && owner_of_link(project, link, &recorded) == LinkOwner::Skillpm
            {
                changes.removed.push(link.path().under(&project.root));
            }
        }

        let new_record = link_record::render(&ours);
        if new_record.is_some() {
            changes.paths.push(canonicalize_lenient(&record_path));
        }
        changes.record = record_change(project, old_record.as_deref(), new_record)?;
        Ok(changes)
    }

    /// Returns each path that would change.
    pub(super) fn summary(&self) -> Vec<PathChange<'_>> {
        let removed = self.removed.iter().map(|path| (Verb::Delete, path));
        let created = self.created.iter().map(|(path, _)| (Verb::Create, path));

        let mut summary = Vec::from_iter(self.record.as_ref().map(PlannedFile::summary));
        for (verb, path) in removed.chain(created) {
            summary.push(PathChange {
                verb,
                path,
                is_folder: false,
                cause: Cause::Content,
            });
        }
        summary
    }

    /// Makes the changes, in an order by which every link of ours is on record at every moment.
    pub(super) fn commit(&self) -> Result<()> {
        for path in &self.removed {
            fs::remove_dir_link(path)?;
            if let Some(dir) = path.parent()
                && dir.ends_with(".claude")
            {
                // This fails for a directory that is not empty.
                drop(std::fs::remove_dir(dir));
            }
        }
        if let Some(record) = &self.record {
            record.commit()?;
        }
        for (path, target) in &self.created {
            fs_err::create_dir_all(path.parent().unwrap_or(path))?;
            fs::link_to_dir(Path::new(target), path)?;
        }
        Ok(())
    }
}

/// Returns the paths whose coming or going changes which links `patterns` need.
pub(crate) fn link_inputs(project: &Project, patterns: &[FolderPattern]) -> Vec<PathBuf> {
    let mut paths = vec![record_path(project)];
    for folder in folders::matching(project, patterns) {
        let skills_dir = FolderLink::to_all(&folder).path().under(&project.root);
        if !skills_dir.is_symlink() {
            paths.extend(fs::children(&skills_dir));
        }
        paths.push(skills_dir);
    }
    paths
}

fn record_path(project: &Project) -> PathBuf {
    RelPath::trusted(link_record::FILE).under(&project.root)
}

/// Returns the links that the listed folders need, and warns of a pattern that names no folder.
fn wanted_links(
    patterns: &[FolderPattern],
    output: &HostOutput,
    guard: &mut OverwriteGuard,
) -> Vec<FolderLink> {
    let folders = folders::matching(guard.project, patterns);
    for pattern in patterns {
        if !folders.iter().any(|folder| pattern.matches(folder)) {
            let message = format!("`{pattern}` in `folders` matches no folder");
            let hint = "name it from the project's root; it cannot be hidden, a link, \
                        ignored by git, or have a `skillpm.toml` of its own";
            let warning = Diagnostic::warning(Code::UnusedRule, message).hint(hint);
            guard.notes.warnings.push(warning);
        }
    }

    let mut plugins = Vec::new();
    for (area, name) in output.folders.keys() {
        if *area == Area::Plugins {
            plugins.push(name);
        }
    }
    if plugins.is_empty() {
        return Vec::new();
    }

    let mut links = Vec::new();
    for folder in &folders {
        let to_all = FolderLink::to_all(folder);
        let skills_dir = to_all.path().under(&guard.project.root);
        if skills_dir.is_dir() && canonicalize_lenient(&skills_dir) == skills_dir {
            links.extend(plugins.iter().map(|&plugin| FolderLink {
                folder: folder.clone(),
                plugin: Some(plugin.clone()),
            }));
        } else {
            links.push(to_all);
        }
    }
    links
}

/// Warns of what the user has in the place of `link`, unless that leads where the link would.
fn warn_unless_it_serves(link: &FolderLink, guard: &mut OverwriteGuard) {
    let root = &guard.project.root;
    let reached = canonicalize_lenient(&link.path().under(root));
    if reached == canonicalize_lenient(&link.destination().under(root)) {
        return;
    }

    let message = format!(
        "`{}` is yours, so Claude Code started in `{}` does not load `{}`",
        link.path(),
        link.folder,
        link.destination()
    );
    let hint = "move it and run `skillpm install`, or take the folder out of `folders`";
    let warning = Diagnostic::warning(Code::InTheWay, message).hint(hint);
    guard.notes.warnings.push(warning);
}

/// Returns whether `link` is in a listed folder that is absent, as from a sparse checkout.
fn is_outside_checkout(project: &Project, link: &FolderLink, patterns: &[FolderPattern]) -> bool {
    let is_listed = patterns.iter().any(|pattern| pattern.matches(&link.folder));
    is_listed && !link.folder.under(&project.root).exists()
}

/// Returns the change that takes the record from `old` to `new`, if they differ.
fn record_change(
    project: &Project,
    old: Option<&str>,
    new: Option<String>,
) -> Result<Option<PlannedFile>> {
    if old.map(text::lf).as_deref() == new.as_deref() {
        return Ok(None);
    }

    let path = record_path(project);
    links::require_inside(project, &path)?;
    if path.is_symlink() || (old.is_none() && path.exists()) {
        bail!(
            Code::InTheWay,
            "`{}` is in the way, and skillpm did not write it", link_record::FILE;
            "move it"
        );
    }
    Ok(Some(PlannedFile {
        path: canonicalize_lenient(&path),
        text: new,
        replaces_link: false,
        cause: Cause::Content,
    }))
}
