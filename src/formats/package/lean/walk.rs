//! Following what a package's files name, from its definitions and its programs outwards.
//!
//! A file is *used* if a definition or a program leads to it, and then so is all that it names. Any
//! other file that is *kept*, such as the author's build script, keeps just the files that it spells
//! out. Without that difference, one such script would bring back every test.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::authors;
use super::mention::{self, Style};
use super::named::{self, Need, PathEndings, Source};
use super::roles::{FileRoles, is_manifest};
use crate::base::path::RelPath;
use crate::base::tree::Tree;
use crate::base::{format, text};
use crate::formats::definition::{Definition, Kind, reference};
use crate::formats::manifest;
use crate::formats::manifest::dependency::PackageParts;
use crate::formats::package::{Package, custom, rules};

/// The files and directories from which a client starts programs.
const PROGRAM_PLACES: [&str; 7] = [
    "hooks",
    "bin",
    "monitors",
    ".mcp.json",
    "mcp.json",
    ".lsp.json",
    "settings.json",
];

/// The files and definitions of one package that have been found to be needed so far.
pub(super) struct Walk<'a> {
    package: &'a Package,
    /// What is asked for of it.
    parts: &'a PackageParts,
    roles: FileRoles<'a>,
    endings: PathEndings<'a>,
    /// The files that are not found by a word: instruction files, and those with odd names.
    special_files: Vec<&'a RelPath>,
    /// It may hold a path that is no file's, such as that of a command written in `plugin.json`.
    needs: BTreeMap<&'a RelPath, Need>,
    /// The files that nothing has needed so far.
    left_out: BTreeSet<&'a RelPath>,
    taken: Vec<&'a Arc<Definition>>,
    unread_files: Vec<&'a RelPath>,
    unread_definitions: Vec<&'a Definition>,
    /// Whether anything that is used could load a file without naming it.
    runs_programs: bool,
}

impl<'a> Walk<'a> {
    /// Starts a walk that has found nothing.
    pub(super) fn new(package: &'a Package, parts: &'a PackageParts) -> Self {
        let mut special_files: Vec<_> = package.tree.paths().collect();
        special_files.retain(|path| authors::is_instructions(path) || !mention::is_one_word(path));
        Self {
            package,
            parts,
            roles: FileRoles::new(package),
            endings: PathEndings::of(&package.tree),
            special_files,
            needs: BTreeMap::new(),
            left_out: package.tree.paths().collect(),
            taken: Vec::new(),
            unread_files: Vec::new(),
            unread_definitions: Vec::new(),
            runs_programs: false,
        }
    }

    /// Takes `definition`, and if it is a skill, the files in its directory.
    pub(super) fn take(&mut self, definition: &'a Arc<Definition>) {
        let Some(path) = definition.path() else {
            return;
        };
        if self.needs.contains_key(path) && self.taken.iter().any(|other| other.is(definition)) {
            return;
        }
        self.taken.push(definition);
        self.needs.insert(path, Need::Used);
        self.left_out.remove(path);
        self.unread_definitions.push(definition);

        if definition.kind == Kind::Skill {
            for (file, _) in self.package.tree.within(&path.parent()) {
                let is_own = self
                    .roles
                    .skill_of(file)
                    .is_none_or(|dir| *dir == path.parent());
                if is_own && (self.parts.whole || !self.roles.is_authors(file)) {
                    self.add(file, self.need_in_skill(file));
                }
            }
        }
    }

    /// Returns the files and the definitions that are installed along with those taken.
    pub(super) fn finish(mut self) -> (Tree, Vec<Arc<Definition>>) {
        self.add_programs_and_rules();
        // Under `only`, the rest depends on whether what is used runs programs.
        if !self.parts.only.is_empty() {
            self.read_all();
        }
        self.add_the_rest();
        self.read_all();

        let mut files = Tree::default();
        for (path, file) in self.package.tree.iter() {
            if self.needs.contains_key(path) {
                files.insert(path.clone(), file.clone());
            }
        }
        (files, self.taken.into_iter().cloned().collect())
    }

    /// Adds what is used besides definitions: hooks, servers, rules, and the scope's own changes.
    fn add_programs_and_rules(&mut self) {
        let package = self.package;
        let extensions = &package.extensions;
        // A server may be started by a build tool, which names no file.
        let has_servers = !extensions.servers.is_empty() || !extensions.language_servers.is_empty();
        let rules_directory = rules::directory(package);

        for path in package.tree.paths() {
            let top = path.parts().next().unwrap_or_default().to_lowercase();
            let is_rule = rules_directory
                .as_ref()
                .is_some_and(|directory| path.below(directory).is_some());
            let may_serve =
                has_servers && self.roles.is_program(path) && self.roles.is_in_doubt(path);
            if PROGRAM_PLACES.contains(&top.as_str()) || is_rule || may_serve {
                self.add(path, Need::Used);
            }
        }
        for path in custom::changed_files(package) {
            if self.roles.definition_at(path).is_none() {
                self.add(path, Need::Kept);
            }
        }

        if let Some(plugin) = &package.metadata.plugin {
            let mut fields = plugin.fields.clone();
            fields.retain(|key, _| !["skills", "agents", "commands"].contains(&key.as_str()));
            self.follow_manifest(&format::to_json(&fields));
        }
        if let Some((_, file)) = package.tree.find(manifest::FILE) {
            let text = String::from_utf8_lossy(&file.bytes);
            self.follow_manifest(&text);
            // Its slots, flows and overrides hold whichever skills are taken.
            for agent in package.of_kind(Kind::Agent) {
                if reference::find_word(&text, &agent.name).is_some() {
                    self.take(agent);
                }
            }
        }
    }

    /// Adds the manifests, the licence, and each file that nothing says is the author's.
    fn add_the_rest(&mut self) {
        let package = self.package;
        let parts = self.parts;
        let keeps_doubtful = parts.only.is_empty() || parts.whole || self.runs_programs;
        let has_licence = package.tree.paths().any(|path| self.roles.is_licence(path));

        for path in package.tree.paths() {
            // A README is then the only place where the terms can be.
            let is_terms = self.roles.is_licence(path)
                || (!has_licence && authors::is_readme(path) && self.roles.is_at_top(path));
            let is_wanted = if parts.whole {
                parts.only.is_empty() || self.roles.skill_of(path).is_none()
            } else {
                keeps_doubtful && self.roles.is_in_doubt(path)
            };
            if (is_terms || is_wanted || is_manifest(path))
                && self.roles.definition_at(path).is_none()
            {
                self.add(path, Need::Kept);
            }
        }
    }

    /// Records the `need` of a file, unless it is an instruction file.
    fn add(&mut self, path: &'a RelPath, need: Need) {
        if !authors::is_instructions(path) {
            self.record(path, need);
        }
    }

    fn record(&mut self, path: &'a RelPath, need: Need) {
        if self.needs.get(path) < Some(&need) {
            self.needs.insert(path, need);
            self.left_out.remove(path);
            self.unread_files.push(path);
        }
    }

    /// Whether every file and definition is installed already, as in most packages.
    fn has_everything(&self) -> bool {
        self.parts.only.is_empty() && self.left_out.is_empty()
    }

    fn read_all(&mut self) {
        while !self.has_everything() {
            if let Some(definition) = self.unread_definitions.pop() {
                self.read_definition(definition);
            } else if let Some(path) = self.unread_files.pop() {
                self.read_file(path);
            } else {
                return;
            }
        }
    }

    fn read_definition(&mut self, definition: &'a Definition) {
        let Some(path) = definition.path() else {
            return;
        };
        let text = definition.document.text();
        self.follow(&Source {
            path,
            text,
            style: Style::Text,
            need: Need::Used,
            is_manifest: false,
        });

        for file in self.special_files.clone() {
            if authors::is_instructions(file)
                && let Some(relative) = file.below(&path.parent())
                && mention::names_instructions(text, relative.as_str())
            {
                self.record(file, Need::Used);
            }
        }
        if !self.parts.only.is_empty() {
            for used in reference::references(definition) {
                if !used.is_in_code(definition) {
                    self.take_named(&format!("`{}`", used.name));
                }
            }
        }
    }

    fn read_file(&mut self, path: &'a RelPath) {
        let need = self.needs[path];
        let Some(file) = self.package.tree.get(path.as_str()) else {
            return;
        };
        if is_manifest(path) || (need == Need::Kept && self.roles.is_authors(path)) {
            return;
        }
        let Some(text) = text_of(path, &file.bytes) else {
            return;
        };

        let style = if !self.roles.is_program(path) {
            Style::Text
        } else if self.roles.skill_of(path).is_some() {
            Style::Script
        } else {
            Style::Program
        };
        self.runs_programs |= need == Need::Used && style != Style::Text;
        self.follow(&Source {
            path,
            text: &text,
            style,
            need,
            is_manifest: false,
        });
    }

    fn follow_manifest(&mut self, text: &str) {
        self.follow(&Source {
            path: &RelPath::trusted(manifest::FILE),
            text,
            style: Style::Text,
            need: Need::Used,
            is_manifest: true,
        });
    }

    /// Adds all that `source` names.
    fn follow(&mut self, source: &Source) {
        for (path, need) in named::files(&self.package.tree, &self.endings, &self.roles, source) {
            match self.roles.definition_at(path) {
                Some(definition) if source.need == Need::Used => self.take(definition),
                Some(_) => {}
                None => self.add(path, need),
            }
        }
        if source.need == Need::Kept {
            return;
        }

        for file in self.special_files.clone() {
            if mention::is_spelled(file, source.text) {
                self.record(file, Need::Used);
            }
        }
        self.runs_programs |= source.text.contains("PLUGIN_ROOT");
        if !self.parts.only.is_empty() && source.path.markdown_stem().is_some() {
            self.take_named(source.text);
        }
    }

    /// Takes each definition that `text` speaks of.
    fn take_named(&mut self, text: &str) {
        let package = self.package;
        for definition in package.definitions.iter().chain(&package.unreadable) {
            let mut names = definition
                .alias()
                .into_iter()
                .chain([definition.name.clone()]);
            if names.any(|name| mention::names_definition(text, &name)) {
                self.take(definition);
            }
        }
    }

    /// The directory of a skill that was at the package's root holds the author's tools too.
    fn need_in_skill(&self, path: &RelPath) -> Need {
        let is_data = path.markdown_stem().is_none() && !self.roles.is_program(path);
        if is_data && self.roles.is_at_top(path) {
            Need::Kept
        } else {
            Need::Used
        }
    }
}

/// Returns the text of a file in any encoding, or `None` for an image or the like.
fn text_of<'b>(path: &RelPath, bytes: &'b [u8]) -> Option<Cow<'b, str>> {
    let is_utf16 = bytes.starts_with(b"\xff\xfe") || bytes.starts_with(b"\xfe\xff");
    if is_utf16 {
        text::decode(bytes, path).ok()
    } else if bytes.contains(&0) {
        None
    } else {
        Some(String::from_utf8_lossy(bytes))
    }
}
