//! The files that a scope wants installed.

use std::collections::{BTreeMap, BTreeSet};

use crate::base::diagnostic::Diagnostic;
use crate::base::tree::Tree;
use crate::formats::manifest::Host;

/// A directory in which hosts look for what is installed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Area {
    /// Claude Code's plugins: a directory for each package.
    Plugins,
    /// The portable hosts' skills: a directory for each skill.
    Skills,
    /// Packages' rules: a directory for each package that has any.
    Rules,
    /// One host's agents: a file for each agent.
    Agents(Host),
}

impl Area {
    /// Every area, whether or not a scope installs in it.
    pub(crate) fn all() -> impl Iterator<Item = Self> {
        let agents = Host::all().map(Self::Agents);
        [Self::Plugins, Self::Skills, Self::Rules]
            .into_iter()
            .chain(agents)
    }
}

/// Everything that a scope installs. It depends on the link alone, so every machine gets the same.
#[derive(Debug, Default, PartialEq)]
pub(crate) struct HostOutput {
    /// Each directory, by its area and its name there.
    pub(crate) folders: BTreeMap<(Area, String), Tree>,
    /// The text of each single file, by its area and its name there.
    pub(crate) files: BTreeMap<(Area, String), String>,
    /// Those directories and files that only repeat a definition of the project's own. One gives
    /// way to whatever the user keeps in its place.
    pub(crate) own_copies: BTreeSet<(Area, String)>,
    /// The plugins that Copilot's settings must enable.
    pub(crate) copilot_plugins: Vec<String>,
    /// The text of skillpm's block in CLAUDE.md.
    pub(crate) block: Option<String>,
    /// What the hosts cannot express.
    pub(crate) warnings: Vec<Diagnostic>,
}
