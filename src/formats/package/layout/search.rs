//! Where to look for definitions: where a plugin's manifest says, or where people usually put them.

use std::collections::BTreeSet;

use super::command_map::MappedCommand;
use super::files::{self, is_boilerplate, is_skill_file, nested_name, stem, top_directory};
use super::findings::PackageLayout;
use super::skill_files;
use crate::base::diagnostic::Result;
use crate::base::path::RelPath;
use crate::base::tree::Tree;
use crate::formats::definition::Kind;
use crate::formats::package::placement::Placement;
use crate::formats::package::plugin::Plugin;

/// A search of one package, which adds what it finds to a layout.
pub(super) struct DefinitionSearch<'a> {
    tree: &'a Tree,
    layout: &'a mut PackageLayout,
}

/// What the agent `name` is called if its file is in the subdirectory `sub`.
#[derive(Clone, Copy)]
enum AgentNaming {
    /// `name`
    Flat,
    /// `sub:name`
    Nested,
}

impl<'a> DefinitionSearch<'a> {
    /// Prepares a search of `tree`.
    pub(super) fn new(tree: &'a Tree, layout: &'a mut PackageLayout) -> Self {
        Self { tree, layout }
    }

    /// Finds what Claude Code would load from a plugin with this manifest.
    pub(super) fn follow_manifest(&mut self, plugin: &Plugin) -> Result<()> {
        self.add_plugin_skills(plugin)?;

        // Listed agents and commands replace the default directory. Listed skills add to it.
        match self.listed_paths(plugin, "agents") {
            Some(listed) => {
                for path in &listed {
                    self.add_agents(path, AgentNaming::Flat)?;
                }
            }
            None => self.add_agents(&top_directory(self.tree, "agents"), AgentNaming::Nested)?,
        }

        let command_paths = self
            .listed_paths(plugin, "commands")
            .unwrap_or_else(|| vec![top_directory(self.tree, "commands")]);
        for path in &command_paths {
            self.add_commands(path)?;
        }
        for (key, entry) in plugin.command_map() {
            MappedCommand { key, entry }.load(self.tree, self.layout)?;
        }
        Ok(())
    }

    /// Finds the definitions of a package that has no manifest.
    ///
    /// They may be at any depth, and a directory that only groups agents or skills is no part of
    /// their names.
    pub(super) fn follow_convention(&mut self, placement: &Placement) -> Result<()> {
        let mut skills = skill_files::below(self.tree, &top_directory(self.tree, "skills"));
        if skills.is_empty() {
            skills = skill_files::below(self.tree, &RelPath::default());
        }
        self.add_skills(skills)?;

        // Beside a root SKILL.md, `agents/` and the like are that skill's supporting files.
        let mut found = self.layout.found.iter();
        if let Some(root_skill) = found.find(|skill| skill.path.parent().is_root()) {
            let name = root_skill.name.clone();
            self.add_sibling_skills(&name);
            return Ok(());
        }

        self.add_agents(&self.usual_directory("agents"), AgentNaming::Flat)?;
        self.add_commands(&self.usual_directory("commands"))?;
        if self.layout.found.is_empty() {
            self.add_loose_markdown(placement)?;
        }
        Ok(())
    }

    fn add_plugin_skills(&mut self, plugin: &Plugin) -> Result<()> {
        if !plugin.selects_skills() {
            let directory = top_directory(self.tree, "skills");
            let mut skills = skill_files::below(self.tree, &directory);
            skills.retain(|path| path.parent().parent() == directory);
            self.add_skills(skills)?;
        }

        for listed in self.listed_paths(plugin, "skills").unwrap_or_default() {
            let directory = if is_skill_file(&listed) {
                listed.parent()
            } else {
                listed
            };
            self.add_skills(skill_files::below(self.tree, &directory))?;
        }

        if self.layout.found.is_empty()
            && let Some((root_skill, _)) = self.tree.find("SKILL.md")
        {
            self.add_skills(vec![root_skill])?;
        }
        Ok(())
    }

    /// Returns the paths that the manifest lists under `key`, less the missing ones, which get a warning.
    fn listed_paths(&mut self, plugin: &Plugin, key: &str) -> Option<Vec<RelPath>> {
        let mut paths = Vec::new();
        for written in plugin.paths(key)? {
            paths.extend(self.layout.listed_path(self.tree, &written, key));
        }
        Some(paths)
    }

    /// Returns the top-level directory `name` if it has any Markdown, and else `.claude/name`.
    fn usual_directory(&self, name: &str) -> RelPath {
        let directory = top_directory(self.tree, name);
        if files::markdown(self.tree, &directory).is_empty() {
            RelPath::trusted(format!(".claude/{name}"))
        } else {
            directory
        }
    }

    /// Adds the skills in the directories beside the skill `root_name`, whose file is at the root.
    fn add_sibling_skills(&mut self, root_name: &str) {
        let mut paths = skill_files::all(self.tree, &RelPath::default());
        // A hidden directory has copies for other clients, or the skills that the author works with.
        paths.retain(|path| {
            !path.parent().is_root() && !path.parts().any(|part| part.starts_with('.'))
        });
        let paths = skill_files::outermost(paths);
        let directory_names: BTreeSet<_> = paths
            .iter()
            .map(|path| path.parent().file_name().to_owned())
            .collect();

        for path in paths {
            // A file past a limit does not fail the package, which never said that it is a skill.
            let Ok(document) = files::read(self.tree, path) else {
                continue;
            };
            let name = path.parent().file_name().to_owned();
            // A link that keeps an old name alive arrives as a copy. The client lists only the original.
            let is_copy = document
                .name()
                .is_some_and(|own| own != name && directory_names.contains(own));
            if name != root_name && !is_copy && !skill_files::is_example(path, &document) {
                self.layout.sibling_skills.insert(name.clone());
                self.layout.add(Kind::Skill, name, path, document);
            }
        }
    }

    /// Adds each Markdown file that has a `name` as an agent, and perhaps the others as commands.
    fn add_loose_markdown(&mut self, placement: &Placement) -> Result<()> {
        for path in files::markdown(self.tree, &RelPath::default()) {
            if is_boilerplate(path) || path.as_str().starts_with('.') {
                continue;
            }
            let document = files::read(self.tree, path)?;
            if let Some(name) = document.name() {
                self.layout
                    .add(Kind::Agent, name.to_owned(), path, document);
            } else if placement.plain_markdown_is_commands {
                let name = nested_name(path, stem(path));
                self.layout.add(Kind::Command, name, path, document);
            }
        }
        Ok(())
    }

    /// Adds the skills whose files are `paths`. Each is named after its directory, if it has one.
    fn add_skills(&mut self, paths: Vec<&RelPath>) -> Result<()> {
        for path in paths {
            let document = files::read(self.tree, path)?;
            let name = match path.parent().file_name() {
                "" => document.name().unwrap_or(&self.layout.package).to_owned(),
                directory => directory.to_owned(),
            };
            self.layout.add(Kind::Skill, name, path, document);
        }
        Ok(())
    }

    /// Adds the agent whose file is `place`, or all the agents below that directory.
    fn add_agents(&mut self, place: &RelPath, naming: AgentNaming) -> Result<()> {
        for path in files::markdown(self.tree, place) {
            let document = files::read(self.tree, path)?;
            let is_listed_itself = path == place;
            if is_boilerplate(path) && !document.has_frontmatter() && !is_listed_itself {
                continue;
            }

            let own_name = document.name().unwrap_or(stem(path));
            let name = match naming {
                AgentNaming::Flat => own_name.to_owned(),
                AgentNaming::Nested => {
                    nested_name(&path.below(place).unwrap_or_default(), own_name)
                }
            };
            self.layout.add(Kind::Agent, name, path, document);
        }
        Ok(())
    }

    /// Adds the command whose file is `place`, or all the commands below that directory.
    fn add_commands(&mut self, place: &RelPath) -> Result<()> {
        for path in files::markdown(self.tree, place) {
            let document = files::read(self.tree, path)?;
            let name = files::command_name(path, place);
            self.layout.add(Kind::Command, name, path, document);
        }
        Ok(())
    }
}
