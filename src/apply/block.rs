//! Where the override map goes, and comparing that file with what it should hold.
//!
//! Claude Code reads no AGENTS.md, at any depth, once a project has a CLAUDE.md. So a project that
//! has an AGENTS.md and no CLAUDE.md of its own gets the map as a rules file, which hides nothing.

use std::path::{Path, PathBuf};

use super::change::{Cause, PlannedFile};
use super::links;
use super::overwrite_guard::OverwriteGuard;
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Result, bail};
use crate::base::name::Scope;
use crate::formats::claude_md::Instructions;
use crate::formats::install_record;
use crate::project::Project;
use crate::sys::fs;

/// What a CLAUDE.md that skillpm creates ends with, for an AGENTS.md that is written after it.
const IMPORTS: &str = "\n@AGENTS.md\n@.claude/AGENTS.md\n";

/// Returns the path of the rules file that holds the map where CLAUDE.md does not.
pub(crate) fn rules_path(project: &Project) -> PathBuf {
    project.claude_dir().join("rules").join("skillpm.md")
}

/// Returns the changes that put `map` in one of the two files, and take it out of the other.
///
/// `edited` stands in for CLAUDE.md, if the command has itself edited that.
pub(super) fn survey(
    project: &Project,
    map: Option<&str>,
    edited: Option<&str>,
    guard: &mut OverwriteGuard,
) -> Result<Vec<PlannedFile>> {
    let claude_md = BlockFile::read(project, project.instructions_path(), edited)?;
    let rules = BlockFile::read(project, rules_path(project), None)?;

    let mut changes = Vec::new();
    if let Some(map) = map
        && belongs_in_rules(project, claude_md.as_ref(), rules.as_ref())
    {
        let Some(rules) = rules else {
            report_unusable_rules(project, guard)?;
            return Ok(changes);
        };
        let is_moving = claude_md.as_ref().is_some_and(|file| file.holds(Some(map)));
        if let Some(claude_md) = claude_md {
            changes.extend(claude_md.change_to(None, guard));
        }
        changes.extend(rules.change_to(Some(map.to_owned()), guard));

        if is_moving {
            for change in &mut changes {
                change.cause = Cause::HidesInstructions;
            }
        }
        return Ok(changes);
    }

    if let Some(claude_md) = claude_md {
        let block = map.map(|map| claude_md.with_imports(map, project));
        changes.extend(claude_md.change_to(block, guard));
    }
    if let Some(rules) = rules {
        changes.extend(rules.change_to(None, guard));
    }
    Ok(changes)
}

/// Returns whether the map goes in the rules file. Once it is there, it stays there.
fn belongs_in_rules(
    project: &Project,
    claude_md: Option<&BlockFile>,
    rules: Option<&BlockFile>,
) -> bool {
    if rules.is_some_and(|file| file.content.block.is_some()) {
        return true;
    }
    match claude_md {
        Some(file) => !file.is_the_users() && has_agents_md(project),
        None => true,
    }
}

/// Says why the rules file cannot take the map: as a conflict if it is a link, and else by failing.
fn report_unusable_rules(project: &Project, guard: &mut OverwriteGuard) -> Result<()> {
    let path = rules_path(project);
    if let Err(error) = links::require_inside(project, &path) {
        guard.notes.add_conflicts(&error);
        return Ok(());
    }
    bail!(
        Code::NotText,
        "`{}` is not UTF-8 text, so the override map cannot be added to it", project.show(&path);
        "save it as UTF-8"
    )
}

/// Returns whether Claude Code could read an AGENTS.md for this project: in it, or above it.
fn has_agents_md(project: &Project) -> bool {
    if project.scope == Scope::User {
        return false;
    }
    if project.root.ancestors().any(holds_agents_md) || holds_agents_md(&project.claude_dir()) {
        return true;
    }

    let walk = ignore::WalkBuilder::new(&project.root)
        .git_global(false)
        .require_git(false)
        .filter_entry(|entry| !entry.path().join(install_record::FILE).exists())
        .build();
    walk.flatten().any(|entry| entry.file_name() == "AGENTS.md")
}

fn holds_agents_md(dir: &Path) -> bool {
    dir.join("AGENTS.md").is_file()
}

/// A file that has skillpm's block, or could have it.
struct BlockFile {
    path: PathBuf,
    content: Instructions,
    /// Whether the command has edited the text around the block.
    is_edited_by_command: bool,
}

impl BlockFile {
    /// Reads the file, or takes `edited` for its text.
    ///
    /// `None` if it cannot take a block: it is not text, or a repository's link takes it elsewhere.
    fn read(project: &Project, path: PathBuf, edited: Option<&str>) -> Result<Option<Self>> {
        if links::require_inside(project, &path).is_err() || (path.exists() && !path.is_file()) {
            return Ok(None);
        }
        let Ok(on_disk) = fs::read_bytes(&path)?.map(String::from_utf8).transpose() else {
            return Ok(None);
        };

        let content = match edited.or(on_disk.as_deref()) {
            Some(text) => Instructions::parse(text, &project.show(&path))?,
            None => Instructions::default(),
        };
        Ok(Some(Self {
            path,
            content,
            is_edited_by_command: edited.is_some(),
        }))
    }

    /// Returns whether the file would be there without skillpm.
    fn is_the_users(&self) -> bool {
        self.content.rest.is_some() || self.path.is_symlink()
    }

    /// Returns `map`, followed by the imports if this is the project's first CLAUDE.md.
    ///
    /// Imports stay once they are there, since the team may have come to count on them.
    fn with_imports(&self, map: &str, project: &Project) -> String {
        let block = self.content.block.as_deref().unwrap_or_default();
        let has_imports = block.contains("@AGENTS.md");
        let is_first = !self.is_the_users() && !project.claude_dir().join("CLAUDE.md").exists();
        if project.scope == Scope::Project && (has_imports || is_first) {
            format!("{map}{IMPORTS}")
        } else {
            map.to_owned()
        }
    }

    /// Returns whether its block is `map`, with or without the imports.
    fn holds(&self, map: Option<&str>) -> bool {
        let block = self.content.block.as_deref();
        block.map(words_without_imports) == map.map(words_without_imports)
    }

    /// Returns the change that makes `wanted` the file's block, if one is needed and allowed.
    fn change_to(
        mut self,
        wanted: Option<String>,
        guard: &mut OverwriteGuard,
    ) -> Option<PlannedFile> {
        // A formatter may have wrapped the block's lines.
        let is_same = self.content.block.as_deref().map(words) == wanted.as_deref().map(words);
        if is_same && !self.is_edited_by_command {
            return None;
        }
        if self.would_lose_an_edit(wanted.as_deref()) {
            let shown = guard.project.show(&self.path);
            let message = format!("the skillpm block in `{shown}` was edited by hand");
            let conflict = Diagnostic::error(Code::HandEdit, message)
                .hint("move your text out of the block, and delete the block");
            if !guard.may_replace(&self.path, conflict) {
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
        if text.is_none() && self.path.is_symlink() {
            text = Some(String::new());
        }
        Some(PlannedFile {
            path: self.path,
            text,
            replaces_link: false,
            cause,
        })
    }

    /// Returns whether the block was edited, and has a line that `wanted` lacks.
    ///
    /// After a merge the block's checksum is stale too, though every line is still wanted.
    fn would_lose_an_edit(&self, wanted: Option<&str>) -> bool {
        let wanted_lines: Vec<_> = wanted.unwrap_or_default().lines().collect();
        let block = self.content.block.as_deref().unwrap_or_default();
        self.content.edited && block.lines().any(|line| !wanted_lines.contains(&line))
    }
}

fn words(text: &str) -> Vec<&str> {
    text.split_whitespace().collect()
}

fn words_without_imports(text: &str) -> Vec<&str> {
    let imports = words(IMPORTS);
    text.split_whitespace()
        .filter(|word| !imports.contains(word))
        .collect()
}
