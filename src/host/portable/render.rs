//! The skills and agents that one scope installs for its portable hosts.

use super::names::FlatNames;
use super::skill;
use crate::base::name::{Scope, slug};
use crate::formats::definition::document::Document;
use crate::formats::definition::{Definition, Kind, Namespace};
use crate::formats::manifest::Host;
use crate::host::dialect::{self, LOST_LIMIT, PortableAgent, RenderAgent};
use crate::host::losses::Losses;
use crate::host::output::{Area, HostOutput};
use crate::host::rewrite::{PLUGIN_ROOT, plugin_dir, render_for_client, replace_in_body};
use crate::link::Linked;

/// A portable host, and its way to translate an agent.
pub(in crate::host) struct PortableHost {
    pub(in crate::host) host: Host,
    pub(in crate::host) render_agent: RenderAgent,
}

/// Adds the files of `scope` for `hosts` to `output`, with warnings of what they cannot express.
pub(in crate::host) fn render(
    linked: &Linked,
    scope: Scope,
    hosts: &[PortableHost],
    output: &mut HostOutput,
) {
    let names = FlatNames::new(linked, scope);
    let mut renderer = PortableRenderer {
        linked,
        scope,
        names: &names,
        losses: package_losses(linked, scope),
        output,
    };

    for (name, definition) in names.agents() {
        let prompt = dialect::prompt(linked, definition, &renderer.document(definition));
        let agent = PortableAgent::new(name, definition, prompt);
        renderer.losses.add_agent_fields(definition, name);
        for host in hosts {
            renderer.add_agent(host, &agent);
        }
    }
    for (name, skill) in names.skills() {
        renderer.add_skill(name, skill);
    }

    let warnings = renderer.losses.warnings(hosts.iter().map(|host| host.host));
    output.warnings.extend(warnings);
}

/// What no portable host can take of the packages of `scope`, and of a project's own commands.
fn package_losses(linked: &Linked, scope: Scope) -> Losses {
    let mut losses = Losses::of_link(linked, scope);
    for member in linked.members() {
        losses.add_package_features(member);
    }
    for own in linked.own_definitions(Scope::Project) {
        if own.kind == Kind::Command {
            losses.add("commands", &own.name);
        }
    }
    losses
}

/// Adds definitions to the output one by one, and keeps count of what they lose.
struct PortableRenderer<'a> {
    linked: &'a Linked,
    scope: Scope,
    names: &'a FlatNames,
    losses: Losses,
    output: &'a mut HostOutput,
}

impl PortableRenderer<'_> {
    /// Adds `agent` for `host`, unless that would widen its tools without the manifest's consent.
    fn add_agent(&mut self, host: &PortableHost, agent: &PortableAgent) {
        let PortableHost { host, render_agent } = *host;
        let mut translated = render_agent(agent);
        if translated.widens_tools {
            let settings = &self.linked.layer(self.scope).manifest.project;
            let loss = if settings.accept_wider_tools.contains(&host) {
                LOST_LIMIT
            } else if host == Host::Cursor && self.is_in_claude_agents(agent.name) {
                "the tool limit (it reads `.claude/agents` anyway)"
            } else {
                self.losses.leave_out(host, agent.name);
                return;
            };
            translated.lost.insert(loss.to_owned());
        }

        for feature in &translated.lost {
            self.losses.add(format!("{feature}, on {host}"), agent.name);
        }
        let file_name = format!("{}.{}", agent.name, translated.extension);
        let place = (Area::Agents(host), file_name);
        if self.names.is_own_copy(Namespace::Agents, agent.name) {
            self.output.own_copies.insert(place.clone());
        }
        self.output.files.insert(place, translated.text);
    }

    /// Whether `.claude/agents` has an agent of this flat `name`: the scope's own, or an override's.
    fn is_in_claude_agents(&self, name: &str) -> bool {
        let layer = self.linked.layer(self.scope);
        let mut own = layer.own.iter();
        let mut overridden = layer.manifest.overrides.keys();
        self.names.is_own_copy(Namespace::Agents, name)
            || own.any(|own| own.kind == Kind::Agent && slug(&own.name) == name)
            || (layer.installs_for(Host::Claude) && overridden.any(|key| slug(key) == name))
    }

    fn add_skill(&mut self, name: &str, skill: &Definition) {
        let document = self.document(skill);
        skill::note_lost_fields(&document, name, &mut self.losses);
        let files = skill::files(self.linked, self.scope, name, skill, document);
        let place = (Area::Skills, name.to_owned());
        if self.names.is_own_copy(Namespace::Skills, name) {
            self.output.own_copies.insert(place.clone());
        }
        self.output.folders.insert(place, files);
    }

    /// The text of `winner`, with references and paths that work outside a plugin.
    fn document(&mut self, winner: &Definition) -> Document {
        let mut document = render_for_client(self.linked, winner, |used| {
            self.names.name_of(&used.resolution)
        });
        if !document.body().contains(PLUGIN_ROOT) {
            return document;
        }

        // A path into a skill of the same package has a counterpart here.
        for (name, sibling) in self.names.skills() {
            if sibling.package() == winner.package()
                && let Some(path) = sibling.path()
            {
                let in_plugin = format!("{PLUGIN_ROOT}/{}/", path.parent());
                let here = format!("{}/", skill::directory(self.scope, name));
                document = replace_in_body(document, &in_plugin, &here);
            }
        }

        // Any other path works only if the package is installed for Claude Code too.
        if document.body().contains(PLUGIN_ROOT)
            && let Some(plugin) = plugin_dir(self.linked, winner)
        {
            if self.linked.layer(self.scope).installs_for(Host::Claude) {
                document = replace_in_body(document, PLUGIN_ROOT, &plugin);
            } else {
                self.losses.add(format!("`{PLUGIN_ROOT}`"), &winner.name);
            }
        }
        document
    }
}
