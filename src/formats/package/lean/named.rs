//! From the paths in one text to the files of the package that they could mean.

use std::collections::BTreeSet;

use super::mention::{self, Anchor, Mention, Style};
use super::roles::FileRoles;
use crate::base::path::{self, RelPath};
use crate::base::tree::Tree;
use crate::formats::definition::Kind;

/// Why a file is installed.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Need {
    /// It is installed, and nothing is known to open it.
    Kept,
    /// A definition or a program leads to it.
    Used,
}

/// A text that is searched for paths.
pub(super) struct Source<'a> {
    pub(super) path: &'a RelPath,
    pub(super) text: &'a str,
    pub(super) style: Style,
    pub(super) need: Need,
    /// Whether it is a manifest, which names the data files that declare hooks and servers.
    pub(super) is_manifest: bool,
}

/// The words that a path in a tree can end with: the name of each file and directory, with and
/// without its extensions.
pub(super) struct PathEndings<'a>(BTreeSet<&'a str>);

impl<'a> PathEndings<'a> {
    /// Collects those of `tree`.
    pub(super) fn of(tree: &'a Tree) -> Self {
        let mut endings = BTreeSet::new();
        for name in tree.paths().flat_map(RelPath::parts) {
            endings.insert(name);
            endings.extend(name.match_indices('.').map(|(dot, _)| &name[..dot]));
        }
        Self(endings)
    }

    /// Whether `written` could lead to anything in the tree, from some directory. Few words do.
    fn admit(&self, written: &str) -> bool {
        match path::parts(written).next_back() {
            None | Some("..") => true,
            Some(name) => self.0.contains(name),
        }
    }
}

/// Returns each file of `tree` that `source` names, with the need that this gives it.
pub(super) fn files<'a>(
    tree: &'a Tree,
    endings: &PathEndings,
    roles: &FileRoles,
    source: &Source,
) -> Vec<(&'a RelPath, Need)> {
    let is_authors = roles.is_authors(source.path);
    let mut search = Search {
        tree,
        roles,
        source,
        found: Vec::new(),
    };
    let mut mentions = mention::paths(source.text, source.style);
    mentions.retain(|mention| endings.admit(mention.path));
    for mention in BTreeSet::from_iter(mentions) {
        if mention.anchor != Anchor::Missing || !is_authors {
            search.add_mention(&mention);
        }
    }
    search.found
}

/// The files that one text has been found to name so far.
struct Search<'a, 's> {
    tree: &'a Tree,
    roles: &'s FileRoles<'s>,
    source: &'s Source<'s>,
    found: Vec<(&'a RelPath, Need)>,
}

impl<'a> Search<'a, '_> {
    /// Adds what `mention` could mean, from the directory of the text or from any above it.
    fn add_mention(&mut self, mention: &Mention) {
        let (tree, source) = (self.tree, self.source);
        let skill = self.roles.skill_of(source.path);
        let mut base = source.path.parent();
        let mut is_above_skill = false;
        loop {
            // A skill's paths start at its own directory.
            let is_at_skill = Some(&base) == skill;
            let is_anchored = match mention.anchor {
                Anchor::Missing => is_at_skill,
                Anchor::Near => !is_above_skill,
                Anchor::Above => true,
            };
            for target in targets(&base, mention.path) {
                if let Some(path) = tree.path(target.as_str()) {
                    self.add_file(path, is_anchored);
                }
            }
            if is_anchored
                && source.need == Need::Used
                && let Some(target) = base.follow(mention.path)
                && source.path.below(&target).is_none()
            {
                self.add_directory(&target);
            }

            // A bare `README.md` that is not beside the text is the project's.
            let is_bare = mention.anchor == Anchor::Missing && !mention.path.contains('/');
            if base.is_root() || is_bare {
                return;
            }
            is_above_skill |= is_at_skill;
            base = base.parent();
        }
    }

    /// Adds the files below `target`, and those that it names without their ending.
    fn add_directory(&mut self, target: &RelPath) {
        let (tree, roles) = (self.tree, self.roles);
        for (path, _) in tree.within(target) {
            // To name the directory of all the skills is to ask for none of them.
            let is_skill_below = roles
                .skill_of(path)
                .is_some_and(|skill| skill != target && skill.below(target).is_some());
            let is_agent_or_command = roles
                .definition_at(path)
                .is_some_and(|definition| definition.kind != Kind::Skill);
            if !is_skill_below && !is_agent_or_command {
                self.add_file(path, true);
            }
        }
        for path in tree.starting_with(&format!("{target}.")) {
            self.add_file(path, true);
        }
    }

    fn add_file(&mut self, path: &'a RelPath, is_anchored: bool) {
        let (roles, source) = (self.roles, self.source);
        // A test that a comment cites is not run, nor is the code that a document links to.
        let is_cited = (roles.is_authors(path) && !is_anchored)
            || (roles.is_authors(source.path) && source.style == Style::Text);
        let is_used = source.is_manifest
            || path.markdown_stem().is_some()
            || (roles.is_program(path) && !is_cited);
        let need = if is_used { source.need } else { Need::Kept };
        self.found.push((path, need));
    }
}

/// Returns where `written` leads from `base`, and where its ends do: it may begin with the place
/// that the author expects the package to be in.
fn targets(base: &RelPath, written: &str) -> Vec<RelPath> {
    let mut targets = Vec::from_iter(base.follow(written));
    for (slash, _) in written.match_indices('/') {
        let end = &written[slash + 1..];
        if end.contains('/') {
            targets.extend(base.follow(end));
        }
    }
    targets
}
