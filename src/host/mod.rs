//! What each client's files must hold for the link to be true there. Values in, values out; no I/O.

pub(crate) mod claude;
mod dialect;
mod flat;
pub(crate) mod hook;
mod manifest;
pub(crate) mod metadata;
mod relink;
mod rules;
mod side_effects;

use std::collections::BTreeMap;

use crate::base::diagnostic::Diagnostic;
use crate::base::name::Scope;
use crate::base::tree::Tree;
use crate::formats::install_record::unmark;
use crate::formats::manifest::Host;
use crate::link::Linked;

/// A folder in which clients look. The project knows where each one is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Area {
    /// `.claude/skills`: one folder for each package.
    Plugins,
    /// `.agents/skills`: one folder for each skill.
    Skills,
    /// One file for each agent.
    Agents(Host),
}

impl Area {
    pub(crate) fn all() -> impl Iterator<Item = Self> {
        [Self::Plugins, Self::Skills]
            .into_iter()
            .chain(Host::ALL.map(Self::Agents))
    }
}

/// Everything that a scope installs. It depends on the link alone, so two machines get the same bytes.
#[derive(Debug, Default, PartialEq)]
pub(crate) struct Output {
    pub(crate) folders: BTreeMap<(Area, String), Tree>,
    pub(crate) files: BTreeMap<(Area, String), String>,
    /// The text of our block in CLAUDE.md.
    pub(crate) block: Option<String>,
    /// What a host cannot express.
    pub(crate) warnings: Vec<Diagnostic>,
}

impl Output {
    /// `linked` must hold `scope` alone: no other scope's definitions may enter its files.
    pub(crate) fn of(linked: &Linked, scope: Scope) -> Self {
        let mut output = Self::default();
        let hosts = &linked.layer(scope).manifest.project.hosts;
        if hosts.contains(&Host::Claude) {
            claude::install(linked, scope, &mut output);
        }
        let others: Vec<_> = hosts
            .iter()
            .copied()
            .filter(|host| *host != Host::Claude)
            .collect();
        if !others.is_empty() {
            flat::install(linked, scope, &others, &mut output);
        }
        output
    }
}

/// Whether the generated agent `found` is what skillpm 0.1 wrote where this release writes `wanted`.
///
/// They differ only for OpenCode, where 0.1 denied every tool and then allowed some.
pub(crate) fn is_earlier_form(found: &str, wanted: &str) -> bool {
    let other_lines = |text| {
        unmark(text)
            .lines()
            .filter(|line| !line.starts_with("permission: "))
            .collect::<String>()
    };
    found.contains("\npermission: {\"*\":\"deny\"") && other_lines(found) == other_lines(wanted)
}

/// `stem`, or else `stem-2`, `stem-3` and so on: the first that is not `taken`.
fn free_name(stem: &str, taken: impl Fn(&str) -> bool) -> String {
    let numbered = (2..).map(|number| format!("{stem}-{number}"));
    std::iter::once(stem.to_owned())
        .chain(numbered)
        .find(|name| !taken(name))
        .expect("the numbers do not run out")
}
