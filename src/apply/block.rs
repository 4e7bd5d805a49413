//! Where the override map goes, and comparing that file with what it should hold.
//!
//! Claude Code reads no AGENTS.md, at any depth, once a project has a CLAUDE.md. So a project that has
//! an AGENTS.md and no CLAUDE.md of its own gets the map as a rules file, which hides nothing.

use std::path::{Path, PathBuf};

use super::change::{Cause, FileChange};
use super::gate::Gate;
use super::links;
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Result, bail};
use crate::base::name::Scope;
use crate::formats::claude_md::Instructions;
use crate::formats::install_record;
use crate::project::Project;
use crate::sys::fs;

/// What a CLAUDE.md that skillpm creates ends with, for an AGENTS.md that is written after it.
const IMPORTS: &str = "\n@AGENTS.md\n@.claude/AGENTS.md\n";

/// The rules file that holds the map where CLAUDE.md does not.
pub(crate) fn rules_path(project: &Project) -> PathBuf {
    project.claude_dir().join("rules").join("skillpm.md")
}

/// The changes that put the map `wanted` in one of the two files, and take it out of the other.
/// `edited` stands in for CLAUDE.md, if the command has itself edited that.
pub(super) fn survey(
    project: &Project,
    wanted: Option<&str>,
    edited: Option<&str>,
    gate: &mut Gate,
) -> Result<Vec<FileChange>> {
    let main = BlockFile::read(project, project.instructions_path(), edited)?;
    let rules = BlockFile::read(project, rules_path(project), None)?;

    let is_in_rules = rules
        .as_ref()
        .is_some_and(|file| file.content.block.is_some());
    let main_will_do = main
        .as_ref()
        .is_some_and(|file| file.is_the_users() || wanted.is_none() || !has_agents_md(project));
    let (for_main, for_rules) = if is_in_rules || !main_will_do {
        (None, wanted)
    } else {
        (wanted, None)
    };
    if for_rules.is_some() && rules.is_none() {
        let path = rules_path(project);
        if let Err(error) = links::require_inside(project, &path) {
            gate.obstacles
                .conflicts
                .extend_from_slice(error.diagnostics());
            return Ok(Vec::new());
        }
        bail!(Code::Todo, "`{}` is not UTF-8 text, so the override map cannot be added to it", project.show(&path); "save it as UTF-8");
    }

    let is_moving = for_rules.is_some() && main.as_ref().is_some_and(|file| file.holds(for_rules));
    let mut changes = Vec::new();
    if let Some(file) = main {
        let block = for_main.map(|map| {
            format!(
                "{map}{}",
                if file.needs_imports(project) {
                    IMPORTS
                } else {
                    ""
                }
            )
        });
        changes.extend(file.change(block, gate));
    }
    if let Some(file) = rules {
        changes.extend(file.change(for_rules.map(str::to_owned), gate));
    }
    if is_moving {
        for change in &mut changes {
            change.cause = Cause::HidesInstructions;
        }
    }
    Ok(changes)
}

/// Whether Claude Code could read an AGENTS.md for this project: in it, or in a folder above it.
fn has_agents_md(project: &Project) -> bool {
    let in_folder = |folder: &Path| folder.join("AGENTS.md").is_file();
    if project.scope == Scope::User {
        return false;
    }
    if project.root.ancestors().any(in_folder) || in_folder(&project.claude_dir()) {
        return true;
    }
    let mut walk = ignore::WalkBuilder::new(&project.root);
    walk.git_global(false)
        .require_git(false)
        .filter_entry(|entry| !entry.path().join(install_record::FILE).exists());
    walk.build()
        .flatten()
        .any(|entry| entry.file_name() == "AGENTS.md")
}

/// A file that has our block, or could have it.
struct BlockFile {
    path: PathBuf,
    content: Instructions,
    /// Whether the command has edited the text around the block.
    is_changed: bool,
}

impl BlockFile {
    /// `None` if the file cannot take a block: it is not text, or a repository's link takes it elsewhere.
    fn read(project: &Project, path: PathBuf, edited: Option<&str>) -> Result<Option<Self>> {
        if links::require_inside(project, &path).is_err() || (path.exists() && !path.is_file()) {
            return Ok(None);
        }
        let bytes = fs::read_bytes(&path)?;
        let Ok(found) = bytes.as_deref().map(std::str::from_utf8).transpose() else {
            return Ok(None);
        };
        let content = match edited.or(found) {
            Some(text) => Instructions::parse(text, &project.show(&path))?,
            None => Instructions::default(),
        };
        Ok(Some(Self {
            path,
            content,
            is_changed: edited.is_some(),
        }))
    }

    /// Whether the file would be there without skillpm.
    fn is_the_users(&self) -> bool {
        self.content.rest.is_some() || self.path.is_symlink()
    }

    /// Imports stay once they are there, since the team may have come to count on them.
    fn needs_imports(&self, project: &Project) -> bool {
        let has_them = self
            .content
            .block
            .as_ref()
            .is_some_and(|block| block.contains("@AGENTS.md"));
        let is_the_first = !self.is_the_users() && !project.claude_dir().join("CLAUDE.md").exists();
        project.scope == Scope::Project && (has_them || is_the_first)
    }

    /// Whether its block is `map`, with or without the imports.
    fn holds(&self, map: Option<&str>) -> bool {
        let words = |text: &'_ str| -> Vec<String> {
            let words = text
                .split_whitespace()
                .filter(|word| !IMPORTS.lines().any(|import| import == *word));
            words.map(str::to_owned).collect()
        };
        self.content.block.as_deref().map(words) == map.map(words)
    }

    fn change(mut self, wanted: Option<String>, gate: &mut Gate) -> Option<FileChange> {
        let is_same = match (&self.content.block, &wanted) {
            (Some(found), Some(wanted)) => found.split_whitespace().eq(wanted.split_whitespace()),
            (found, wanted) => found == wanted,
        };
        if is_same && !self.is_changed {
            return None;
        }

        // After a merge the seal is stale, though every line is one that is still wanted.
        let is_wanted = |line: &str| {
            wanted
                .as_ref()
                .is_some_and(|wanted| wanted.lines().any(|it| it == line))
        };
        let loses_nothing = self
            .content
            .block
            .iter()
            .flat_map(|block| block.lines())
            .all(is_wanted);
        if self.content.edited && !loses_nothing {
            let message = format!(
                "the skillpm block in `{}` was edited by hand",
                gate.project.show(&self.path)
            );
            let conflict = Diagnostic::error(Code::Todo, message)
                .hint("move your text out of the block, and delete the block");
            if !gate.may_replace(&self.path, conflict) {
                return None;
            }
        }

        let cause = if self.holds(wanted.as_deref()) {
            Cause::EarlierRelease
        } else {
            Cause::Content
        };
        self.content.block = wanted;
        let mut text = self.content.render();
        // A link stays a link, even when all that its file held was our block.
        if self.path.is_symlink() {
            text.get_or_insert_default();
        }
        Some(FileChange {
            path: self.path,
            text,
            replaces_link: false,
            cause,
        })
    }
}
