//! `commands` as a map in `plugin.json`: each entry names a command, and gives its file or its text.

use serde_json::Value;

use super::files::{self, is_skill_file};
use super::findings::PackageLayout;
use crate::base::code::Code;
use crate::base::diagnostic::Result;
use crate::base::path::RelPath;
use crate::base::tree::Tree;
use crate::formats::definition::document::Document;
use crate::formats::definition::{Field, Kind};
use crate::formats::package::plugin;

/// The keys of an entry, each with the frontmatter field that it replaces.
const FIELDS: [(&str, Field); 4] = [
    ("description", Field::Description),
    ("argumentHint", Field::ArgumentHint),
    ("model", Field::Model),
    ("allowedTools", Field::AllowedTools),
];

/// One entry of the map.
pub(super) struct MappedCommand<'a> {
    pub(super) key: &'a str,
    pub(super) entry: &'a Value,
}

/// Where a mapped command's text is.
enum CommandText<'a> {
    /// In this file. A directory gives its commands under their own names.
    Source(&'a str),
    /// In the entry itself.
    Content(&'a str),
}

impl<'a> MappedCommand<'a> {
    /// Adds the command to `layout`, or a warning that says why not.
    pub(super) fn load(&self, tree: &Tree, layout: &mut PackageLayout) -> Result<()> {
        let document = match self.text() {
            Some(CommandText::Content(text)) => {
                Document::parse_any(text.as_bytes(), &plugin::FILE)?
            }
            Some(CommandText::Source(written)) => {
                let Some(source) = layout.listed_path(tree, written, "commands") else {
                    return Ok(());
                };
                if tree.get(source.as_str()).is_none() {
                    return load_directory(&source, tree, layout);
                }
                read_source(&source, tree, layout)?
            }
            None => {
                self.warn_not_loaded("it needs one of `source` and `content`", layout);
                return Ok(());
            }
        };

        match self.name() {
            Some(name) => add(name, self.set_fields(document), tree, layout),
            None => self.warn_not_loaded("no file can have its name", layout),
        }
        Ok(())
    }

    /// Returns `None` unless the entry has exactly one of `source` and `content`.
    fn text(&self) -> Option<CommandText<'a>> {
        let source = self.entry["source"].as_str().or(self.entry.as_str());
        match (source, self.entry["content"].as_str()) {
            (Some(source), None) => Some(CommandText::Source(source)),
            (None, Some(content)) => Some(CommandText::Content(content)),
            (None, None) | (Some(_), Some(_)) => None,
        }
    }

    /// Returns the name that it has once installed below `commands/`, if a file there can give it one.
    fn name(&self) -> Option<String> {
        let written = self.key.replace(':', "/");
        let path = RelPath::new(&format!("commands/{written}")).ok()?;
        if path.as_str().strip_prefix("commands/")? != written {
            return None;
        }
        Some(written.replace('/', ":"))
    }

    /// Returns `document` with the fields that the entry sets.
    fn set_fields(&self, mut document: Document) -> Document {
        for (key, field) in FIELDS {
            if !self.entry[key].is_null() && document.defect().is_none() {
                document = document.with(field, self.entry[key].clone());
            }
        }
        document
    }

    fn warn_not_loaded(&self, reason: &str, layout: &mut PackageLayout) {
        let problem = format!("the command `{}` is not loaded: {reason}", self.key);
        layout.warn(Code::DefinitionNotLoaded, problem);
    }
}

/// Adds the commands in `directory`, which Claude Code names after their files.
///
/// It takes a skill's directory for one command.
fn load_directory(directory: &RelPath, tree: &Tree, layout: &mut PackageLayout) -> Result<()> {
    let paths = files::markdown(tree, directory);
    let skill = paths
        .iter()
        .find(|path| is_skill_file(path) && path.parent() == *directory);
    if let Some(skill) = skill {
        let name = if directory.is_root() {
            layout.package.clone()
        } else {
            directory.file_name().to_owned()
        };
        add(name, read_source(skill, tree, layout)?, tree, layout);
        return Ok(());
    }

    for path in paths {
        let name = files::command_name(path, directory);
        add(name, read_source(path, tree, layout)?, tree, layout);
    }
    Ok(())
}

fn read_source(source: &RelPath, tree: &Tree, layout: &mut PackageLayout) -> Result<Document> {
    layout.mapped_sources.insert(source.clone());
    files::read(tree, source)
}

fn add(name: String, document: Document, tree: &Tree, layout: &mut PackageLayout) {
    let path = files::mapped_command_path(&name, tree);
    layout.add(Kind::Command, name, &path, document);
}
