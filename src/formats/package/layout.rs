//! Finding the definitions in a package's files, under the names that Claude Code would give them.

use std::collections::{BTreeMap, BTreeSet};

use super::plugin::Plugin;
use super::{command_map, leftovers, skill_files};
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::path::RelPath;
use crate::base::tree::Tree;
use crate::formats::definition::Kind;
use crate::formats::definition::document::{self, Document};

/// Markdown that a repository has for people.
const BOILERPLATE: [&str; 9] = [
    "readme",
    "license",
    "changelog",
    "contributing",
    "security",
    "code_of_conduct",
    "claude",
    "agents",
    "notice",
];

/// One definition, where it was found.
pub(super) struct Found {
    pub(super) kind: Kind,
    pub(super) name: String,
    pub(super) path: RelPath,
    pub(super) document: Document,
}

impl Found {
    /// Its path for a person to read. That of a mapped command is where it is installed.
    pub(super) fn shown(&self) -> String {
        if command_map::is_mapped(&self.path) {
            format!("commands/{}.md", self.name.replace(':', "/"))
        } else {
            self.path.to_string()
        }
    }
}

/// What was found in one package, and what there is to say of it.
#[derive(Default)]
pub(super) struct Layout {
    pub(super) package: String,
    pub(super) found: Vec<Found>,
    /// Files that a client would load by default, though the package does not select them.
    pub(super) unselected: Vec<RelPath>,
    /// The files whose text is in a mapped command.
    pub(super) mapped_sources: BTreeSet<RelPath>,
    /// The names of the skills that were found beside a skill at the root.
    pub(super) sibling_skills: BTreeSet<String>,
    pub(super) warnings: Vec<Diagnostic>,
}

impl Layout {
    /// Records one definition.
    pub(super) fn add(&mut self, kind: Kind, name: String, path: &RelPath, document: Document) {
        self.found.push(Found {
            kind,
            name,
            path: path.clone(),
            document,
        });
    }

    /// Records a warning about the package.
    pub(super) fn warn(&mut self, problem: String) {
        self.warnings.push(Diagnostic::warning(
            Code::Todo,
            format!("`{}`: {problem}", self.package),
        ));
    }

    /// The file or folder that the manifest lists as `written` under `key`. A missing one gets a warning.
    pub(super) fn existing(&mut self, tree: &Tree, written: &str, key: &str) -> Option<RelPath> {
        if let Ok(path) = RelPath::new(written.trim_start_matches("${CLAUDE_PLUGIN_ROOT}/"))
            && (tree.get(path.as_str()).is_some() || tree.within(&path).next().is_some())
        {
            return Some(path);
        }
        self.warn(format!(
            "its manifest lists `{written}` under `{key}`, which is not in the package"
        ));
        None
    }

    /// Of two definitions of one name, the one whose file bears the name wins, else the first.
    fn settle_twins(&mut self) {
        let mut all = std::mem::take(&mut self.found);
        all.sort_by_key(|found| (stem(&found.path) != found.name, found.path.clone()));
        let mut kept = BTreeMap::<(Kind, String), Found>::new();
        for found in all {
            match kept.get(&(found.kind, found.name.clone())) {
                None => drop(kept.insert((found.kind, found.name.clone()), found)),
                Some(winner) if winner.path == found.path => {}
                Some(winner) => {
                    let Found {
                        kind, name, path, ..
                    } = found;
                    self.warn(format!(
                        "the {kind} `{name}` is defined twice; `{}` is used and `{path}` is not",
                        winner.path
                    ));
                    self.unselected.push(path);
                }
            }
        }
        self.found = kept.into_values().collect();
    }
}

struct Search<'a> {
    tree: &'a Tree,
    layout: Layout,
}

/// `plain_markdown_is_commands` says that the user named this very folder, so its plain Markdown files are commands.
pub(super) fn find(
    tree: &Tree,
    package: &str,
    plugin: Option<&Plugin>,
    plain_markdown_is_commands: bool,
) -> Result<Layout> {
    let mut search = Search {
        tree,
        layout: Layout {
            package: package.to_owned(),
            ..Layout::default()
        },
    };
    match plugin {
        Some(plugin) => search.plugin(plugin)?,
        None => search.bare(plain_markdown_is_commands)?,
    }

    let mut layout = search.layout;
    layout.settle_twins();
    leftovers::account_for(tree, plugin, &mut layout);
    Ok(layout)
}

pub(crate) fn is_skill_file(path: &RelPath) -> bool {
    path.file_name().eq_ignore_ascii_case("SKILL.md")
}

pub(crate) fn is_boilerplate(path: &RelPath) -> bool {
    let first_word = path.file_name().split('.').next().unwrap_or_default();
    BOILERPLATE.contains(&&*first_word.to_lowercase())
}

/// `sub:stem`, for a file at `sub/stem.md`.
pub(crate) fn nested_name(inside: &RelPath, last: &str) -> String {
    inside
        .parent()
        .parts()
        .chain([last])
        .collect::<Vec<_>>()
        .join(":")
}

impl<'a> Search<'a> {
    fn plugin(&mut self, plugin: &Plugin) -> Result<()> {
        if !plugin.selects_skills() {
            let skills = top_folder(self.tree, "skills");
            self.skills(
                skill_files::below(self.tree, &skills)
                    .into_iter()
                    .filter(|path| path.parent().parent() == skills),
            )?;
        }
        for folder in self.listed(plugin, "skills").unwrap_or_default() {
            let folder = if is_skill_file(&folder) {
                folder.parent()
            } else {
                folder
            };
            self.skills(skill_files::below(self.tree, &folder))?;
        }
        if self.layout.found.is_empty() {
            self.skills(self.tree.find("SKILL.md").map(|(path, _)| path))?;
        }
        match self.listed(plugin, "agents") {
            Some(listed) => listed
                .iter()
                .try_for_each(|path| self.agents(path, false))?,
            None => self.agents(&top_folder(self.tree, "agents"), true)?,
        }
        let commands = self
            .listed(plugin, "commands")
            .unwrap_or_else(|| vec![top_folder(self.tree, "commands")]);
        commands.iter().try_for_each(|path| self.commands(path))?;
        plugin
            .mapped_commands()
            .try_for_each(|command| command.load(self.tree, &mut self.layout))
    }

    /// No manifest: the usual folders at any depth, with category folders left out of names.
    fn bare(&mut self, plain_markdown_is_commands: bool) -> Result<()> {
        let root = RelPath::default();
        let usual = skill_files::below(self.tree, &top_folder(self.tree, "skills"));
        self.skills(if usual.is_empty() {
            skill_files::below(self.tree, &root)
        } else {
            usual
        })?;
        // Beside a root SKILL.md, `agents/` and the like are that skill's own material.
        if let Some(root_skill) = self
            .layout
            .found
            .iter()
            .find(|found| found.path.parent().is_root())
        {
            self.skills_beside(&root_skill.name.clone());
            return Ok(());
        }

        let usual = |search: &Self, name: &str| {
            let folder = top_folder(search.tree, name);
            if markdown(search.tree, &folder).is_empty() {
                RelPath::trusted(format!(".claude/{name}"))
            } else {
                folder
            }
        };
        self.agents(&usual(self, "agents"), false)?;
        self.commands(&usual(self, "commands"))?;
        if self.layout.found.is_empty() {
            for path in markdown(self.tree, &root)
                .into_iter()
                .filter(|path| !is_boilerplate(path) && !path.as_str().starts_with('.'))
            {
                let document = read(self.tree, path)?;
                match document.name().map(str::to_owned) {
                    Some(name) => self.layout.add(Kind::Agent, name, path, document),
                    None if plain_markdown_is_commands => self.layout.add(
                        Kind::Command,
                        nested_name(path, stem(path)),
                        path,
                        document,
                    ),
                    None => {}
                }
            }
        }
        Ok(())
    }

    /// The skills in the folders beside the skill `root_name`, whose file is at the root.
    fn skills_beside(&mut self, root_name: &str) {
        let mut files = skill_files::all(self.tree, &RelPath::default());
        // A hidden folder has copies for other clients, or the skills that the author works with.
        files.retain(|path| {
            !path.parent().is_root() && !path.parts().any(|part| part.starts_with('.'))
        });

        let files = skill_files::outermost(files);
        let folder_names: BTreeSet<_> = files
            .iter()
            .map(|path| path.parent().file_name().to_owned())
            .collect();

        for path in files {
            // A file past a limit costs only itself here, as the package does not say that it is a skill.
            let Ok(document) = read(self.tree, path) else {
                continue;
            };
            let name = path.parent().file_name().to_owned();
            // A link that keeps an old name alive arrives as a copy, and the client lists only the original.
            let is_copy = document
                .name()
                .is_some_and(|own| own != name && folder_names.contains(own));
            if name != root_name && !is_copy && !skill_files::is_material(path, &document) {
                self.layout.sibling_skills.insert(name.clone());
                self.layout.add(Kind::Skill, name, path, document);
            }
        }
    }

    /// The paths that the manifest lists under `key` and that exist. The others get a warning.
    fn listed(&mut self, plugin: &Plugin, key: &str) -> Option<Vec<RelPath>> {
        let written = plugin.paths(key)?;
        Some(
            written
                .iter()
                .filter_map(|path| self.layout.existing(self.tree, path, key))
                .collect(),
        )
    }

    fn skills(&mut self, files: impl IntoIterator<Item = &'a RelPath>) -> Result<()> {
        for path in files {
            let document = read(self.tree, path)?;
            let name = match path.parent().file_name() {
                "" => document
                    .name()
                    .map(str::to_owned)
                    .unwrap_or_else(|| self.layout.package.clone()),
                folder => folder.to_owned(),
            };
            self.layout.add(Kind::Skill, name, path, document);
        }
        Ok(())
    }

    fn agents(&mut self, folder: &RelPath, nested_names: bool) -> Result<()> {
        for path in markdown(self.tree, folder) {
            let document = read(self.tree, path)?;
            if is_boilerplate(path) && !document.has_frontmatter() && path != folder {
                continue;
            }
            let name = document
                .name()
                .map(str::to_owned)
                .unwrap_or_else(|| stem(path).to_owned());
            let inside = path
                .below(folder)
                .filter(|_| nested_names)
                .unwrap_or_default();
            self.layout
                .add(Kind::Agent, nested_name(&inside, &name), path, document);
        }
        Ok(())
    }

    fn commands(&mut self, folder: &RelPath) -> Result<()> {
        for path in markdown(self.tree, folder) {
            let name = nested_name(&path.below(folder).unwrap_or_default(), stem(path));
            self.layout
                .add(Kind::Command, name, path, read(self.tree, path)?);
        }
        Ok(())
    }
}

/// The top-level folder `name`, in whatever letter case it was saved.
pub(super) fn top_folder(tree: &Tree, name: &str) -> RelPath {
    let mut saved = tree.paths().filter_map(|path| path.parts().next());
    RelPath::trusted(
        saved
            .find(|first| first.eq_ignore_ascii_case(name))
            .unwrap_or(name),
    )
}

/// The Markdown file at `path`, or all those below it.
pub(super) fn markdown<'a>(tree: &'a Tree, path: &RelPath) -> Vec<&'a RelPath> {
    let files = tree
        .find(path.as_str())
        .into_iter()
        .chain(tree.within(path));
    files
        .map(|(path, _)| path)
        .filter(|path| path.markdown_stem().is_some())
        .collect()
}

/// The definition in the file at `path`. Only one that is over a limit fails.
pub(super) fn read(tree: &Tree, path: &RelPath) -> Result<Document> {
    let bytes = tree.get(path.as_str()).map_or(&[][..], |file| &file.bytes);
    Document::parse_any(&bytes[..bytes.len().min(document::MAX_BYTES + 1)], path)
}

/// The name that a file gives to its definition.
pub(super) fn stem(path: &RelPath) -> &str {
    path.markdown_stem()
        .unwrap_or_default()
        .trim_end_matches(".agent")
}

/// The top-level folders of `tree` whose Markdown reads like commands.
pub(crate) fn command_folders(tree: &Tree) -> Vec<RelPath> {
    let reads_like_one = |bytes: &[u8]| String::from_utf8_lossy(bytes).contains("$ARGUMENTS");
    let commands = tree.iter().filter(|(path, file)| {
        path.markdown_stem().is_some() && !is_boilerplate(path) && reads_like_one(&file.bytes)
    });
    let folders = commands
        .map(|(path, _)| path.parent())
        .filter(|folder| folder.parts().count() == 1);
    folders.collect::<BTreeSet<_>>().into_iter().collect()
}
