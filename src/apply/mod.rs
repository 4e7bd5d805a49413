//! Making the disk match what the hosts need, replacing only what skillpm wrote and nobody has changed.
//!
//! [`Changes::survey`] only reads. [`Changes::commit`] stages every folder before it moves any, so a
//! full disk changes nothing and a kill at any point is mended by the same command.

mod backup;
mod folder;
mod stage;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use self::folder::FolderChange;
pub(crate) use self::stage::recover;
use crate::base::diagnostic::{Diagnostic, Result, bail};
use crate::base::path::resolved;
use crate::base::{atomic, text};
use crate::host::{Area, Output};
use crate::instructions::Instructions;
use crate::project::Project;
use crate::record;

/// What may be replaced though skillpm cannot vouch for it.
#[derive(Clone, Default)]
pub(crate) struct Permission {
    /// Anything, after a backup.
    pub(crate) force: bool,
    /// Files whose text is safe elsewhere.
    pub(crate) released: BTreeSet<PathBuf>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Verb {
    Create,
    Update,
    Delete,
}

#[derive(Default)]
pub(crate) struct Changes {
    folders: Vec<FolderChange>,
    /// Each file's new text, or `None` to delete it.
    files: BTreeMap<PathBuf, Option<String>>,
    backups: Vec<PathBuf>,
    /// Whether a package leaves, whose folder a killed command may have removed already.
    pub(crate) is_removal: bool,
    /// What is in the way. Nothing may be committed while there is any.
    pub(crate) conflicts: Vec<Diagnostic>,
    /// Hand edits that nothing needs to replace, and which therefore stay.
    pub(crate) edits: Vec<Diagnostic>,
    pub(crate) warnings: Vec<Diagnostic>,
}

struct Survey<'a> {
    project: &'a Project,
    permission: &'a Permission,
    changes: Changes,
}

impl Changes {
    /// `instructions` stands in for CLAUDE.md, if the command has itself edited that.
    pub(crate) fn survey(
        project: &Project,
        output: &Output,
        permission: &Permission,
        instructions: Option<&str>,
    ) -> Result<Self> {
        // Two areas are one folder when a user has linked them, so everything is keyed by its real path.
        let areas: BTreeMap<_, _> = Area::all().map(|area| (area, resolved(&project.area(area)))).collect();
        let children = |area: &Area| {
            std::fs::read_dir(&areas[area]).into_iter().flatten().flatten().map(|entry| entry.path())
        };
        let (mut folders, mut files) = (BTreeMap::new(), BTreeMap::new());
        for area in areas.keys() {
            match area {
                Area::Agents(_) => {
                    let agents = children(area).filter(|path| path.is_file() && !atomic::is_staged(path));
                    files.extend(agents.map(|path| (path, None)));
                }
                _ => folders.extend(
                    children(area).filter(|path| path.join(record::FILE).exists()).map(|path| (path, None)),
                ),
            }
        }
        for ((area, name), tree) in &output.folders {
            if folders.insert(areas[area].join(name), Some(tree)).flatten().is_some() {
                bail!(
                    "two hosts need `{}`, since their skill folders are linked", project.show(&areas[area].join(name));
                    "install the package under another name with `--as`, or remove the link"
                );
            }
        }
        files.extend(
            output
                .files
                .iter()
                .map(|((area, name), text)| (areas[area].join(name), Some(record::mark(name, text)))),
        );

        let new = || Survey { project, permission, changes: Self::default() };
        let surveyed = folders.into_par_iter().map(|(place, tree)| {
            let mut survey = new();
            survey.folder(&place, tree).map(|()| survey.changes)
        });
        let mut survey = new();
        for part in surveyed.collect::<Vec<_>>() {
            survey.changes.absorb(part?);
        }
        files.into_iter().try_for_each(|(path, text)| survey.file(path, text))?;
        survey.block(output.block.as_ref(), instructions)?;
        Ok(survey.changes)
    }

    fn absorb(&mut self, other: Self) {
        self.folders.extend(other.folders);
        self.backups.extend(other.backups);
        self.conflicts.extend(other.conflicts);
        self.edits.extend(other.edits);
        self.warnings.extend(other.warnings);
    }

    /// Leaves alone a generated file that is about to become the user's.
    pub(crate) fn spare(&mut self, path: &Path) {
        self.files.remove(&resolved(path));
    }

    /// Each path that would change, and whether it is a folder.
    pub(crate) fn summary(&self) -> Vec<(Verb, &Path, bool)> {
        let verb = |path: &Path, stays: bool| match (stays, path.exists()) {
            (false, _) => Verb::Delete,
            (true, true) => Verb::Update,
            (true, false) => Verb::Create,
        };
        let folders = self
            .folders
            .iter()
            .map(|change| (verb(&change.place, !change.tree.is_empty()), &*change.place, true));
        folders
            .chain(self.files.iter().map(|(path, text)| (verb(path, text.is_some()), &**path, false)))
            .collect()
    }

    /// Returns the folder of backups, if any were made.
    pub(crate) fn commit(&self, project: &Project) -> Result<Option<PathBuf>> {
        let backups = backup::keep(&self.backups, project)?;
        stage::replace_folders(&self.folders)?;
        for (path, text) in &self.files {
            match text {
                Some(text) => atomic::replace(path, text.as_bytes())?,
                None => fs_err::remove_file(path)?,
            }
        }
        // Folders go only if this very change emptied them: an empty one that the user made is theirs.
        let gone = self
            .folders
            .iter()
            .map(|change| &change.place)
            .chain(self.files.keys())
            .filter(|path| !path.exists());
        for area in gone
            .filter_map(|path| path.parent())
            .filter(|area| area.ends_with("skills") || area.ends_with("agents"))
        {
            stage::remove_if_empty(area, project);
        }
        if self.is_removal {
            [Area::Plugins, Area::Skills]
                .iter()
                .for_each(|area| stage::remove_if_empty(&project.area(*area), project));
        }
        Ok(backups)
    }
}

impl Survey<'_> {
    /// Whether `path`, which skillpm cannot vouch for, may be replaced. If not, `conflict` is recorded.
    fn may_replace(&mut self, path: &Path, conflict: impl FnOnce(String) -> Diagnostic) -> bool {
        if self.permission.released.contains(&resolved(path)) {
            return true;
        }
        match self.permission.force {
            true => self.changes.backups.push(path.to_owned()),
            false => self
                .changes
                .conflicts
                .push(conflict(self.project.show(path)).hint("or pass `--force`, which keeps a backup")),
        }
        self.permission.force
    }

    fn file(&mut self, path: PathBuf, wanted: Option<String>) -> Result<()> {
        let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let is_due = match text::read_bytes(&path) {
            Ok(None) if !path.is_symlink() => wanted.is_some(),
            Ok(Some(bytes)) if record::is_marked(&bytes) => {
                let found =
                    text::lf(String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}')).into_owned();
                let same_marker =
                    wanted.as_ref().is_some_and(|wanted| wanted.lines().take(2).eq(found.lines().take(2)));
                if wanted.as_ref() == Some(&found) {
                    false
                } else if record::is_intact(&name, &found, &self.project.show(&path))?
                    || wanted.as_ref().is_some_and(|wanted| record::conflicts_in_marker_alone(&found, wanted))
                {
                    true
                } else {
                    self.edited(&path, same_marker)
                }
            }
            _ => wanted.is_some() && self.may_replace(&path, foreign),
        };
        if is_due {
            self.changes.files.insert(path, wanted);
        }
        Ok(())
    }

    /// Whether a file that was edited by hand is to be replaced. It can stay if our own text is `unchanged`.
    fn edited(&mut self, path: &Path, unchanged: bool) -> bool {
        let flag = self.project.flag();
        let edited = |shown: String| {
            let keep = format!("make it your own with `skillpm eject{flag} {}`", text::shell_word(&shown));
            Diagnostic::error(format!("`{shown}` was edited by hand")).hint(keep)
        };
        if unchanged && !self.permission.force && !self.permission.released.contains(&resolved(path)) {
            let restore = format!("or restore it with `skillpm install{flag} --force`, which keeps a backup");
            self.changes.edits.push(edited(self.project.show(path)).hint(restore));
            return false;
        }
        self.may_replace(path, edited)
    }

    fn block(&mut self, wanted: Option<&String>, edited: Option<&str>) -> Result<()> {
        let path = self.project.instructions_path();
        let shown = self.project.show(&path);
        let bytes = text::read_bytes(&path)?;
        let found = match bytes.as_deref().map(std::str::from_utf8).transpose() {
            Ok(found) => found,
            Err(_) if wanted.is_none() => return Ok(()),
            Err(_) => {
                bail!(
                    "`{shown}` is not UTF-8 text, so the override map cannot be added to it";
                    "save it as UTF-8"
                )
            }
        };
        let mut file =
            edited.or(found).map_or(Ok(Instructions::default()), |text| Instructions::parse(text, &shown))?;
        let is_same = |block: &String| {
            wanted.is_some_and(|wanted| wanted.split_whitespace().eq(block.split_whitespace()))
        };
        if edited.is_none() && file.block.as_ref().map_or(wanted.is_none(), is_same) {
            return Ok(());
        }
        let conflict = |shown| {
            Diagnostic::error(format!("the skillpm block in `{shown}` was edited by hand"))
                .hint("move your text out of the block, and delete the block")
        };
        // After a merge the seal is stale, though every line is one that is still wanted.
        let is_wanted = |line: &str| wanted.is_some_and(|wanted| wanted.lines().any(|it| it == line));
        let loses_nothing = file.block.iter().flat_map(|block| block.lines()).all(is_wanted);
        if !file.edited || loses_nothing || self.may_replace(&path, conflict) {
            file.block = wanted.cloned();
            // A link stays a link, even when all that its file held was our block.
            let text = file.render().or(path.is_symlink().then(String::new));
            self.changes.files.insert(path, text);
        }
        Ok(())
    }
}

fn foreign(shown: String) -> Diagnostic {
    Diagnostic::error(format!("`{shown}` is in the way, and skillpm did not write it"))
        .hint("move it, or install the package under another name with `--as NAME`")
}
