//! Finding the definitions in a package's files, under the names that Claude Code would give them.

use std::collections::BTreeMap;

use super::definition::Kind;
use super::document::{self, Document};
use super::plugin::Plugin;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::path::RelPath;
use crate::base::tree::Tree;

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

pub(super) struct Found {
    pub(super) kind: Kind,
    pub(super) name: String,
    pub(super) path: RelPath,
    pub(super) document: Document,
}

#[derive(Default)]
pub(super) struct Layout {
    pub(super) found: Vec<Found>,
    /// Files that a client would load by default, though the package does not select them.
    pub(super) unselected: Vec<RelPath>,
    pub(super) warnings: Vec<Diagnostic>,
}

struct Search<'a> {
    tree: &'a Tree,
    package: &'a str,
    layout: Layout,
}

/// `pointed_at` says that the user named this very folder, so its plain Markdown files are commands.
pub(super) fn find(tree: &Tree, package: &str, plugin: Option<&Plugin>, pointed_at: bool) -> Result<Layout> {
    let mut search = Search { tree, package, layout: Layout::default() };
    match plugin {
        Some(plugin) => search.plugin(plugin)?,
        None => search.bare(pointed_at)?,
    }
    search.settle_twins();
    search.account_for_the_rest(plugin.is_some_and(Plugin::selects_skills));
    Ok(search.layout)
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
    inside.parent().parts().chain([last]).collect::<Vec<_>>().join(":")
}

impl<'a> Search<'a> {
    fn plugin(&mut self, plugin: &Plugin) -> Result<()> {
        if !plugin.selects_skills() {
            let skills = self.folder("skills");
            self.skills(
                self.skill_files(&skills).into_iter().filter(|path| path.parent().parent() == skills),
            )?;
        }
        for folder in self.listed(plugin, "skills").unwrap_or_default() {
            let folder = if is_skill_file(&folder) { folder.parent() } else { folder };
            self.skills(self.skill_files(&folder))?;
        }
        if self.layout.found.is_empty() {
            self.skills(self.tree.find("SKILL.md").map(|(path, _)| path))?;
        }
        match self.listed(plugin, "agents") {
            Some(listed) => listed.iter().try_for_each(|path| self.agents(path, false))?,
            None => self.agents(&self.folder("agents"), true)?,
        }
        let commands = self.listed(plugin, "commands").unwrap_or_else(|| vec![self.folder("commands")]);
        commands.iter().try_for_each(|path| self.commands(path))
    }

    /// No manifest: the usual folders at any depth, with category folders left out of names.
    fn bare(&mut self, pointed_at: bool) -> Result<()> {
        let root = RelPath::default();
        let usual = self.skill_files(&self.folder("skills"));
        self.skills(if usual.is_empty() { self.skill_files(&root) } else { usual })?;
        // Beside a root SKILL.md, `agents/` and the like are that skill's own material.
        if self.layout.found.iter().any(|found| found.path.parent().is_root()) {
            return Ok(());
        }
        let usual = |search: &Self, name: &str| {
            let folder = search.folder(name);
            if search.markdown(&folder).is_empty() {
                RelPath::trusted(format!(".claude/{name}"))
            } else {
                folder
            }
        };
        self.agents(&usual(self, "agents"), false)?;
        self.commands(&usual(self, "commands"))?;
        if self.layout.found.is_empty() {
            for path in self
                .markdown(&root)
                .into_iter()
                .filter(|path| !is_boilerplate(path) && !path.as_str().starts_with('.'))
            {
                let document = self.read(path)?;
                match document.string("name") {
                    Some(name) => self.add(Kind::Agent, name, path, document),
                    None if pointed_at => {
                        self.add(Kind::Command, nested_name(path, stem(path)), path, document)
                    }
                    None => {}
                }
            }
        }
        Ok(())
    }

    /// The top-level folder `name`, in whatever letter case it was saved.
    fn folder(&self, name: &str) -> RelPath {
        let saved = self
            .tree
            .paths()
            .filter_map(|path| path.parts().next())
            .find(|first| first.eq_ignore_ascii_case(name));
        RelPath::trusted(saved.unwrap_or(name))
    }

    /// The paths that the manifest lists under `key` and that exist. The others get a warning.
    fn listed(&mut self, plugin: &Plugin, key: &str) -> Option<Vec<RelPath>> {
        let mut paths = Vec::new();
        for written in plugin.paths(key)? {
            let path = RelPath::new(written.trim_start_matches("${CLAUDE_PLUGIN_ROOT}/")).ok();
            match path.filter(|path| {
                self.tree.get(path.as_str()).is_some() || self.tree.within(path).next().is_some()
            }) {
                Some(path) => paths.push(path),
                None => self.warn(format!(
                    "its manifest lists `{written}` under `{key}`, which is not in the package"
                )),
            }
        }
        Some(paths)
    }

    /// Each SKILL.md below `folder` that is not part of another skill.
    fn skill_files(&self, folder: &RelPath) -> Vec<&'a RelPath> {
        let files = self.tree.within(folder).map(|(path, _)| path);
        let all: Vec<_> = files
            .filter(|path| is_skill_file(path) && !path.parts().any(|part| part == "node_modules"))
            .collect();
        let folders: std::collections::BTreeSet<_> = all.iter().map(|path| path.parent()).collect();
        let above = |path: &RelPath| {
            std::iter::successors(Some(path.parent()), |at| (!at.is_root()).then(|| at.parent())).skip(1)
        };
        all.into_iter().filter(|path| !above(path).any(|folder| folders.contains(&folder))).collect()
    }

    /// The Markdown file at `path`, or all those below it.
    fn markdown(&self, path: &RelPath) -> Vec<&'a RelPath> {
        let exact = self.tree.find(path.as_str()).into_iter();
        exact
            .chain(self.tree.within(path))
            .map(|(path, _)| path)
            .filter(|path| path.markdown_stem().is_some())
            .collect()
    }

    fn skills(&mut self, files: impl IntoIterator<Item = &'a RelPath>) -> Result<()> {
        for path in files {
            let document = self.read(path)?;
            let name = match path.parent().file_name() {
                "" => document.string("name").unwrap_or_else(|| self.package.to_owned()),
                folder => folder.to_owned(),
            };
            self.add(Kind::Skill, name, path, document);
        }
        Ok(())
    }

    fn agents(&mut self, folder: &RelPath, nested_names: bool) -> Result<()> {
        for path in self.markdown(folder) {
            let document = self.read(path)?;
            if is_boilerplate(path) && !document.has_header() && path != folder {
                continue;
            }
            let name = document.string("name").unwrap_or_else(|| stem(path).to_owned());
            let inside = path.below(folder).filter(|_| nested_names).unwrap_or_default();
            self.add(Kind::Agent, nested_name(&inside, &name), path, document);
        }
        Ok(())
    }

    fn commands(&mut self, folder: &RelPath) -> Result<()> {
        for path in self.markdown(folder) {
            let name = nested_name(&path.below(folder).unwrap_or_default(), stem(path));
            self.add(Kind::Command, name, path, self.read(path)?);
        }
        Ok(())
    }

    fn read(&self, path: &RelPath) -> Result<Document> {
        let bytes = self.tree.get(path.as_str()).map_or(&[][..], |file| &file.bytes);
        Document::parse(&bytes[..bytes.len().min(document::MAX_BYTES + 1)], path)
    }

    fn add(&mut self, kind: Kind, name: String, path: &RelPath, document: Document) {
        self.layout.found.push(Found { kind, name, path: path.clone(), document });
    }

    fn warn(&mut self, problem: String) {
        self.layout.warnings.push(Diagnostic::warning(format!("`{}`: {problem}", self.package)));
    }

    /// Of two definitions of one name, the one whose file bears the name wins, else the first.
    fn settle_twins(&mut self) {
        let mut all = std::mem::take(&mut self.layout.found);
        all.sort_by_key(|found| (stem(&found.path) != found.name, found.path.clone()));
        let mut kept = BTreeMap::<(Kind, String), Found>::new();
        for found in all {
            match kept.get(&(found.kind, found.name.clone())) {
                None => drop(kept.insert((found.kind, found.name.clone()), found)),
                Some(winner) if winner.path == found.path => {}
                Some(winner) => {
                    let Found { kind, name, path, .. } = found;
                    self.warn(format!(
                        "the {kind} `{name}` is defined twice; `{}` is used and `{path}` is not",
                        winner.path
                    ));
                    self.layout.unselected.push(path);
                }
            }
        }
        self.layout.found = kept.into_values().collect();
    }

    /// Whatever else lies in the default folders is left out, and not in silence.
    fn account_for_the_rest(&mut self, entry_selects_skills: bool) {
        let taken: std::collections::BTreeSet<_> =
            self.layout.found.iter().map(|found| found.path.clone()).collect();
        if taken.iter().any(|path| is_skill_file(path) && path.parent().is_root()) {
            return;
        }
        let skills = self
            .skill_files(&self.folder("skills"))
            .into_iter()
            .chain(self.tree.find("SKILL.md").map(|(path, _)| path));
        let others = ["agents", "commands"].map(|folder| self.markdown(&self.folder(folder))).concat();
        for path in skills.chain(others).filter(|path| !taken.contains(*path)) {
            if self.layout.unselected.contains(path) {
                continue;
            }
            if entry_selects_skills && is_skill_file(path) && !path.parent().is_root() {
                self.layout.unselected.extend(self.tree.within(&path.parent()).map(|(path, _)| path.clone()));
                continue;
            }
            if !is_boilerplate(path) {
                self.warn(format!("`{path}` is not loaded, because the package's layout does not select it"));
            }
            self.layout.unselected.push(path.clone());
        }
    }
}

fn stem(path: &RelPath) -> &str {
    path.markdown_stem().unwrap_or_default().trim_end_matches(".agent")
}

/// The top-level folders of `tree` whose Markdown reads like commands.
pub(crate) fn command_folders(tree: &Tree) -> Vec<RelPath> {
    let reads_like_one = |bytes: &[u8]| String::from_utf8_lossy(bytes).contains("$ARGUMENTS");
    let commands = tree.iter().filter(|(path, file)| {
        path.markdown_stem().is_some() && !is_boilerplate(path) && reads_like_one(&file.bytes)
    });
    let folders = commands.map(|(path, _)| path.parent()).filter(|folder| folder.parts().count() == 1);
    folders.collect::<std::collections::BTreeSet<_>>().into_iter().collect()
}
