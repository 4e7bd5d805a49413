//! The files that a project installs for Copilot.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::{agent, losses, plugin};
use crate::base::code::Code;
use crate::base::diagnostic::Diagnostic;
use crate::base::name::{QualifiedName, Scope, slug};
use crate::base::text::quoted;
use crate::formats::definition::{Definition, Kind, Namespace};
use crate::formats::manifest::Host;
use crate::host::claude;
use crate::host::dialect::{self, PortableAgent};
use crate::host::file_name::free_name;
use crate::host::losses::Losses;
use crate::host::output::{Area, HostOutput};
use crate::host::portable::FlatNames;
use crate::host::rewrite::{PLUGIN_ROOT, plugin_dir, render_for_client, replace_in_body};
use crate::link::{BindingOutcome, Linked, Member};

/// An agent outside any plugin, with the name that it is called by.
pub(in crate::host) struct BareAgent {
    name: String,
    pub(in crate::host) winner: Arc<Definition>,
}

/// Adds Copilot's files to `output`, which must have all the other hosts' files already.
pub(in crate::host) fn render(linked: &Linked, output: &mut HostOutput) {
    let mut renderer = CopilotRenderer {
        linked,
        losses: Losses::of_link(linked, Scope::Project),
        narrowed: BTreeSet::new(),
    };
    losses::note_all(linked, &mut renderer.losses);

    for member in linked.members() {
        renderer.add_plugin(member, output);
        output.copilot_plugins.push(member.name().to_string());
    }
    if !output.copilot_plugins.is_empty() {
        let place = (Area::Plugins, plugin::MARKETPLACE_DIR.to_owned());
        let marketplace = plugin::marketplace(&output.copilot_plugins);
        output.folders.insert(place, marketplace);
    }

    for (stem, BareAgent { name, winner }) in bare_agents(linked) {
        let place = (Area::Agents(Host::Copilot), format!("{stem}.md"));
        if winner.package().is_none() && winner.name == name {
            output.own_copies.insert(place.clone());
        }
        output.files.insert(place, renderer.agent(&name, &winner));
    }

    output.warnings.extend(renderer.narrowed_warning());
    let warnings = renderer.losses.warnings([Host::Copilot].into_iter());
    output.warnings.extend(warnings);
}

/// The agents for `.github/agents`, by the stems of their files.
///
/// Each agent in `.claude/agents` needs one, or Copilot would read that file and ignore its denials.
pub(in crate::host) fn bare_agents(linked: &Linked) -> BTreeMap<String, BareAgent> {
    let layer = linked.layer(Scope::Project);
    let mut names: Vec<&String> = layer.manifest.overrides.keys().collect();
    names.retain(|name| QualifiedName::parse(name).is_bare());
    for own in linked.own_definitions(Scope::Project) {
        if own.kind == Kind::Agent {
            names.push(&own.name);
        }
    }

    let mut winners = BTreeMap::new();
    for name in names {
        if let Some(winner) = linked.resolve(Namespace::Agents, name, None).winner() {
            winners.insert(name.clone(), winner.clone());
        }
    }
    // Copilot prefers the portable hosts' copy of a skill, which calls agents by their flat names.
    let mut hosts = layer.manifest.project.hosts.iter();
    if hosts.any(|host| !matches!(host, Host::Claude | Host::Copilot)) {
        for (name, winner) in FlatNames::new(linked, Scope::Project).agents() {
            winners.entry(name.clone()).or_insert(winner.clone());
        }
    }

    let mut agents = BTreeMap::new();
    for (name, winner) in winners {
        let stem = free_name(&slug(&name), |stem| agents.contains_key(stem));
        agents.insert(stem, BareAgent { name, winner });
    }
    agents
}

/// Translates agents one by one, and keeps count of what they lose.
struct CopilotRenderer<'a> {
    linked: &'a Linked,
    losses: Losses,
    /// A line for each agent that goes without tools, because Copilot cannot limit them.
    narrowed: BTreeSet<String>,
}

impl CopilotRenderer<'_> {
    fn add_plugin(&mut self, member: &Member, output: &mut HostOutput) {
        let agents = self.agents_of(member);
        let place = (Area::Plugins, member.name().to_string());
        let tree = output.folders.entry(place);
        let tree =
            tree.or_insert_with(|| claude::plugin_files(self.linked, Scope::Project, member));

        for path in plugin::adapt(&member.package, agents, tree) {
            let feature = format!("`{path}`, whose programs are not reviewed");
            self.losses.add(feature, member.name().as_str());
        }
    }

    /// The text of each agent of `member`, by the stem of its file, after which Copilot names it.
    fn agents_of(&mut self, member: &Member) -> BTreeMap<String, String> {
        let mut agents = BTreeMap::new();
        for binding in self.linked.bindings_of(member) {
            let resolution = &binding.resolution;
            let held = match &resolution.outcome {
                BindingOutcome::Bound(winner) => Some(winner),
                BindingOutcome::Broken(_) => None,
                BindingOutcome::Main | BindingOutcome::Ambiguous(_) | BindingOutcome::Unbound => {
                    binding.original
                }
            };
            let (Namespace::Agents, Some(held)) = (resolution.namespace, held) else {
                continue;
            };

            let name = &resolution.name;
            let stem = free_name(&slug(name), |stem| agents.contains_key(stem));
            if stem != *name {
                let feature = "an agent's name (it is written in lower case, with `-`)";
                self.losses.add(feature, name);
            }
            let text = self.agent(&stem, held);
            agents.insert(stem, text);
        }
        agents
    }

    /// The file that holds `winner` as `name`. It has more tools only with the manifest's consent.
    fn agent(&mut self, name: &str, winner: &Definition) -> String {
        let linked = self.linked;
        let mut document = render_for_client(linked, winner, |used| {
            claude::address(linked, Scope::Project, used)
        });
        if let Some(plugin) = plugin_dir(linked, winner) {
            document = replace_in_body(document, PLUGIN_ROOT, &plugin);
        }
        let agent = PortableAgent::new(name, winner, dialect::prompt(linked, winner, &document));

        let settings = &linked.layer(Scope::Project).manifest.project;
        let mut withheld = BTreeSet::new();
        if let Some(limit) = &agent.tool_limit
            && !settings.accept_wider_tools.contains(&Host::Copilot)
        {
            withheld = agent::wider_tools(limit);
        }
        if !withheld.is_empty() {
            let line = format!("`{name}` does not get {}", quoted(&withheld));
            self.narrowed.insert(line);
        }

        let translated = agent::translate(&agent, &withheld);
        if translated.widens_tools {
            self.losses.add(dialect::LOST_LIMIT, name);
        }
        for feature in translated.lost {
            self.losses.add(feature, name);
        }
        self.losses.add_agent_fields(winner, name);
        translated.text
    }

    fn narrowed_warning(&self) -> Option<Diagnostic> {
        if self.narrowed.is_empty() {
            return None;
        }
        let message = "copilot cannot allow only part of a tool, so some agents lose the tool";
        let hint =
            "to allow the whole tool, set `accept-wider-tools = [\"copilot\"]` under `[project]`";
        let warning = Diagnostic::warning(Code::HostLimitation, message);
        Some(warning.detail(self.narrowed.iter().cloned()).hint(hint))
    }
}
