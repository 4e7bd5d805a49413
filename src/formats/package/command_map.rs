//! `commands` as a map in `plugin.json`: each entry names a command, and gives its file or its text.

use serde_json::Value;

use super::layout::{self, Layout, is_skill_file, nested_name};
use super::plugin;
use crate::base::diagnostic::Result;
use crate::base::name::slug;
use crate::base::path::RelPath;
use crate::base::tree::Tree;
use crate::formats::definition::document::Document;
use crate::formats::definition::{Field, Kind};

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
enum Body<'a> {
    /// In this file. A folder gives its commands under their own names.
    Source(&'a str),
    /// In the entry itself.
    Content(&'a str),
}

impl<'a> MappedCommand<'a> {
    /// Adds the command to `layout`, or a warning that says why not.
    pub(super) fn load(&self, tree: &Tree, layout: &mut Layout) -> Result<()> {
        let key = self.key;
        let document = match self.body() {
            Some(Body::Content(text)) => Document::parse_any(text.as_bytes(), &plugin::FILE)?,
            Some(Body::Source(written)) => {
                let Some(source) = layout.existing(tree, written, "commands") else {
                    return Ok(());
                };
                if tree.get(source.as_str()).is_none() {
                    return load_folder(&source, tree, layout);
                }
                read_source(&source, tree, layout)?
            }
            None => {
                layout.warn(format!(
                    "the command `{key}` is not loaded: it needs one of `source` and `content`"
                ));
                return Ok(());
            }
        };

        match self.name() {
            Some(name) => add(name, self.apply(document), tree, layout),
            None => layout.warn(format!(
                "the command `{key}` is not loaded: no file can have its name"
            )),
        }
        Ok(())
    }

    /// `None` unless the entry has exactly one of `source` and `content`.
    fn body(&self) -> Option<Body<'a>> {
        let source = self.entry["source"].as_str().or(self.entry.as_str());
        match (source, self.entry["content"].as_str()) {
            (Some(source), None) => Some(Body::Source(source)),
            (None, Some(content)) => Some(Body::Content(content)),
            (None, None) | (Some(_), Some(_)) => None,
        }
    }

    /// The name that it has once installed below `commands/`. `None` if no file there can give it one.
    fn name(&self) -> Option<String> {
        let written = self.key.replace(':', "/");
        let path = RelPath::new(&format!("commands/{written}")).ok()?;
        if path.as_str().strip_prefix("commands/")? != written {
            return None;
        }
        Some(written.replace('/', ":"))
    }

    /// `document` with the fields that the entry sets.
    fn apply(&self, mut document: Document) -> Document {
        for (key, field) in FIELDS {
            if !self.entry[key].is_null() && document.defect().is_none() {
                document = document.with(field, self.entry[key].clone());
            }
        }
        document
    }
}

/// Adds the commands in `folder`. Claude Code names them after their files, and takes a skill's folder for one.
fn load_folder(folder: &RelPath, tree: &Tree, layout: &mut Layout) -> Result<()> {
    let files = layout::markdown(tree, folder);
    if let Some(skill) = files
        .iter()
        .find(|path| is_skill_file(path) && path.parent() == *folder)
    {
        let name = if folder.is_root() {
            layout.package.clone()
        } else {
            folder.file_name().to_owned()
        };
        add(name, read_source(skill, tree, layout)?, tree, layout);
        return Ok(());
    }

    for path in files {
        let name = nested_name(&path.below(folder).unwrap_or_default(), layout::stem(path));
        add(name, read_source(path, tree, layout)?, tree, layout);
    }
    Ok(())
}

fn read_source(source: &RelPath, tree: &Tree, layout: &mut Layout) -> Result<Document> {
    layout.mapped_sources.insert(source.clone());
    layout::read(tree, source)
}

fn add(name: String, document: Document, tree: &Tree, layout: &mut Layout) {
    let path = path_of(&name, tree);
    layout.add(Kind::Command, name, &path, document);
}

/// The path that stands for the mapped command `name`. It is that of no file in `tree`, since the command
/// is more than any file holds, and its source may be another definition too.
fn path_of(name: &str, tree: &Tree) -> RelPath {
    let mut path = format!("{}#{}", plugin::FILE, slug(name));
    while tree.get(&path).is_some() {
        path.push('#');
    }
    RelPath::trusted(path)
}

/// Whether `path` came from `path_of`.
pub(super) fn is_mapped(path: &RelPath) -> bool {
    path.as_str()
        .strip_prefix(plugin::FILE)
        .is_some_and(|rest| rest.starts_with('#'))
}
