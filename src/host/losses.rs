//! What the hosts besides Claude Code cannot express, gathered into a few warnings.

use std::collections::{BTreeMap, BTreeSet};

use crate::base::code::Code;
use crate::base::diagnostic::Diagnostic;
use crate::base::name::Scope;
use crate::base::text::{count, quoted};
use crate::formats::definition::{Definition, Field, Kind};
use crate::formats::manifest::Host;
use crate::link::{Linked, Member, report};

/// The fields that change how an agent runs, and that only Claude Code has.
const LOST_AGENT_FIELDS: [Field; 4] = [
    Field::OmitClaudeMd,
    Field::Effort,
    Field::Memory,
    Field::Isolation,
];

/// The features and the agents that did not carry over.
#[derive(Default)]
pub(super) struct Losses {
    /// For each feature, the names of whatever uses it.
    features: BTreeMap<String, BTreeSet<String>>,
    /// The agents that each host does not get, because it would give them more tools.
    left_out: BTreeMap<Host, Vec<String>>,
}

impl Losses {
    /// Starts with what only Claude Code has: flows, and the rules that need skillpm at run time.
    pub(super) fn of_link(linked: &Linked, scope: Scope) -> Self {
        let mut losses = Self::default();
        for member in linked.members() {
            if !member.package.manifest().flows.is_empty() {
                losses.add(
                    "flows, which run as ordinary skills",
                    member.name().as_str(),
                );
            }
        }
        for (name, arms) in &linked.layer(scope).manifest.overrides {
            if arms.0.iter().any(|arm| arm.when.reads_changes()) {
                losses.add("conditions on the branch", name);
            }
            if arms.additions().next().is_some() {
                losses.add("agents that run beside another", name);
            }
        }
        for (name, arms) in report::inherited_overrides(linked, scope) {
            if arms.0.iter().any(|arm| arm.when.reads_changes()) {
                losses.add("conditions on the branch", &name);
            }
        }
        losses
    }

    /// Notes the parts of `member` that only a host with plugins can load.
    pub(super) fn add_package_features(&mut self, member: &Member) {
        let package = &member.package;
        let name = package.name.as_str();
        let mut definitions = member.definitions();
        if definitions.any(|definition| definition.kind == Kind::Command) {
            self.add("commands", name);
        }
        if !package.extensions.hooks.is_empty() {
            self.add("hooks", name);
        }
        if !package.extensions.servers.is_empty() {
            self.add("MCP servers", name);
        }
    }

    /// Notes each field of `agent`, installed as `name`, that no translation has a place for.
    pub(super) fn add_agent_fields(&mut self, agent: &Definition, name: &str) {
        for field in Field::all() {
            // Claude Code too ignores the privileges of a plugin's agent.
            let is_lost = LOST_AGENT_FIELDS.contains(&field)
                || (field.is_privilege() && agent.package().is_none());
            if is_lost && agent.document.has(field) {
                self.add(format!("`{field}` in an agent"), name);
            }
        }
    }

    /// Notes that the package or definition called `name` loses `feature`.
    pub(super) fn add(&mut self, feature: impl Into<String>, name: &str) {
        let names = self.features.entry(feature.into()).or_default();
        names.insert(name.to_owned());
    }

    /// Notes that `host` does not get `agent`.
    pub(super) fn leave_out(&mut self, host: Host, agent: &str) {
        let agents = self.left_out.entry(host).or_default();
        agents.push(agent.to_owned());
    }

    /// A warning for each host that lacks agents, and one for all the features that `hosts` lack.
    pub(super) fn warnings(&self, hosts: impl Iterator<Item = Host>) -> Vec<Diagnostic> {
        let mut warnings = Vec::new();
        for (host, agents) in &self.left_out {
            warnings.push(left_out_warning(*host, agents));
        }

        if !self.features.is_empty() {
            let hosts: Vec<_> = hosts.map(|host| host.to_string()).collect();
            let message = format!(
                "{} will not get {}",
                hosts.join(", "),
                count(self.features.len(), "feature")
            );
            let features = self.features.iter();
            let lines = features.map(|(feature, names)| format!("{feature}: {}", quoted(names)));
            let warning = Diagnostic::warning(Code::HostLimitation, message).detail(lines);
            warnings.push(warning.hint("to use them, start Claude Code or `skillpm run`"));
        }
        warnings
    }
}

fn left_out_warning(host: Host, agents: &[String]) -> Diagnostic {
    let pronoun = if agents.len() == 1 { "it" } else { "them" };
    let message = format!(
        "{host} cannot express the tool limit of {}, so it does not get {pronoun}",
        quoted(agents)
    );
    let hint = format!(
        "to install them with every tool, set `accept-wider-tools = [\"{host}\"]` under `[project]`"
    );
    Diagnostic::warning(Code::HostLimitation, message).hint(hint)
}
