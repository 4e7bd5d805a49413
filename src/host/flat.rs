//! Codex, OpenCode and Gemini CLI: skills flat in `.agents/skills`, and agents translated for each.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::dialect::{self, Agent};
use super::relink::{self, PLUGIN_ROOT};
use super::{Area, Output, free_name, side_effects};
use crate::base::code::Code;
use crate::base::diagnostic::Diagnostic;
use crate::base::name::{Scope, slug};
use crate::base::path::RelPath;
use crate::base::text::{count, quoted};
use crate::base::tree::{File, Tree};
use crate::formats::definition::document::Document;
use crate::formats::definition::reference::Via;
use crate::formats::definition::{Definition, Field, Kind, Namespace};
use crate::formats::manifest::Host;
use crate::formats::package::layout::is_skill_file;
use crate::link::Linked;
use crate::link::resolution::Resolution;

struct Flat<'a> {
    linked: &'a Linked,
    scope: Scope,
    /// These hosts have no namespaces, so each winner gets one plain name.
    winners: BTreeMap<(Namespace, String), Arc<Definition>>,
    /// That name, by the qualified one.
    names: BTreeMap<(Namespace, String), String>,
}

/// Names of what the hosts cannot express, by what it is.
type Losses = BTreeMap<String, BTreeSet<String>>;

pub(super) fn install(linked: &Linked, scope: Scope, hosts: &[Host], output: &mut Output) {
    let flat = Flat::new(linked, scope);
    let mut losses = flat.package_losses();
    let accepted = &linked.layer(scope).manifest.project.accept_wider_tools;
    let mut left_out = BTreeMap::<Host, Vec<&str>>::new();
    for ((space, name), winner) in &flat.winners {
        let document = flat.text(winner, &mut losses);
        if *space == Namespace::Skills {
            output.folders.insert(
                (Area::Skills, name.clone()),
                flat.skill(name, winner, document, &mut losses),
            );
            continue;
        }
        let agent = Agent {
            name,
            definition: winner,
            prompt: flat.prompt(winner, &document),
        };
        for &host in hosts {
            let translated = dialect::translate(host, &agent);
            if translated.wider && !accepted.contains(&host) {
                left_out.entry(host).or_default().push(name);
                continue;
            }
            let widened = translated
                .wider
                .then(|| "the tool limit (accepted)".to_owned());
            for lost in translated.lost.into_iter().chain(widened) {
                losses
                    .entry(format!("{lost}, on {host}"))
                    .or_default()
                    .insert(name.clone());
            }
            output.files.insert(
                (
                    Area::Agents(host),
                    format!("{name}.{}", translated.extension),
                ),
                translated.text,
            );
        }
    }
    for (host, names) in left_out {
        let message = format!(
            "{host} cannot express the tool limit of {}, so it does not get {}",
            quoted(&names),
            if names.len() == 1 { "it" } else { "them" }
        );
        let hint = format!(
            "to install them with every tool, set `accept-wider-tools = [\"{host}\"]` under `[project]`"
        );
        output
            .warnings
            .push(Diagnostic::warning(Code::Todo, message).hint(hint));
    }
    if !losses.is_empty() {
        let hosts = hosts
            .iter()
            .map(Host::to_string)
            .collect::<Vec<_>>()
            .join(", ");
        let message = format!(
            "{} cannot be expressed for {hosts}",
            count(losses.len(), "feature")
        );
        output.warnings.push(
            Diagnostic::warning(Code::Todo, message).detail(
                losses
                    .iter()
                    .map(|(what, names)| format!("{what}: {}", quoted(names))),
            ),
        );
    }
}

impl<'a> Flat<'a> {
    fn new(linked: &'a Linked, scope: Scope) -> Self {
        let bindings = linked.bindings().filter(|binding| {
            binding
                .original
                .is_none_or(|original| original.kind != Kind::Command)
        });
        let overridden = linked
            .layer(scope)
            .manifest
            .overrides
            .keys()
            .map(|name| linked.resolve(Namespace::Agents, name, None));
        let all: Vec<_> = bindings
            .map(|binding| binding.resolution)
            .chain(overridden)
            .filter(|it| it.winner().is_some())
            .collect();
        let mut flat = Self {
            linked,
            scope,
            winners: BTreeMap::new(),
            names: BTreeMap::new(),
        };
        let mut texts = BTreeMap::<_, BTreeSet<_>>::new();
        for it in &all {
            texts
                .entry((it.space, slug(&it.name)))
                .or_default()
                .extend(it.winner().map(|winner| linked.content(winner)));
        }
        for (it, winner) in all.iter().filter_map(|it| Some((it, it.winner()?))) {
            let is_shared = texts[&(it.space, slug(&it.name))].len() > 1;
            let wanted = slug(&if is_shared {
                it.qualified()
            } else {
                it.name.clone()
            });
            let other_text = |name: &str| {
                flat.winners
                    .get(&(it.space, name.to_owned()))
                    .is_some_and(|other| linked.content(other) != linked.content(winner))
            };
            let name = free_name(&wanted, other_text);
            flat.names.insert((it.space, it.qualified()), name.clone());
            flat.winners
                .entry((it.space, name))
                .or_insert_with(|| winner.clone());
        }
        flat
    }

    fn name_of(&self, resolution: &Resolution) -> Option<String> {
        let spellings = [
            resolution.qualified(),
            resolution.name.clone(),
            resolution.winner()?.qualified(),
        ];
        spellings
            .into_iter()
            .find_map(|spelling| self.names.get(&(resolution.space, spelling)).cloned())
    }

    fn folder_of(&self, skill: &str) -> String {
        format!(
            "{}.agents/skills/{skill}",
            if self.scope == Scope::User { "~/" } else { "" }
        )
    }

    fn package_losses(&self) -> Losses {
        let mut losses = Losses::new();
        for member in self.linked.members() {
            let package = &member.package;
            let present = [
                (
                    "commands",
                    member.definitions().any(|it| it.kind == Kind::Command),
                ),
                ("hooks", !package.extensions.hooks.is_empty()),
                ("MCP servers", !package.extensions.servers.is_empty()),
                (
                    "flows, which are read as prose",
                    !package.manifest().flows.is_empty(),
                ),
            ];
            for (what, _) in present.into_iter().filter(|(_, present)| *present) {
                losses
                    .entry(what.to_owned())
                    .or_default()
                    .insert(package.name.to_string());
            }
        }
        for (name, _) in self
            .linked
            .layer(self.scope)
            .manifest
            .overrides
            .iter()
            .filter(|(_, rule)| rule.0.iter().any(|arm| arm.when.reads_changes()))
        {
            losses
                .entry("conditions on the branch".to_owned())
                .or_default()
                .insert(name.clone());
        }
        losses
    }

    /// `winner`'s text, with references and paths that mean something outside a plugin.
    fn text(&self, winner: &Definition, losses: &mut Losses) -> Document {
        let mut document = relink::relinked(self.linked, winner, |it| self.name_of(&it.resolution));
        if !document.body().contains(PLUGIN_ROOT) {
            return document;
        }
        let siblings = self.winners.iter().filter(|((space, _), other)| {
            *space == Namespace::Skills && other.package() == winner.package()
        });
        for (name, folder) in
            siblings.filter_map(|((_, name), skill)| Some((name, skill.path()?.parent())))
        {
            document = relink::replace(
                document,
                &format!("{PLUGIN_ROOT}/{folder}/"),
                &format!("{}/", self.folder_of(name)),
            );
        }
        let has_plugin = self
            .linked
            .layer(self.scope)
            .manifest
            .project
            .hosts
            .contains(&Host::Claude);
        match relink::plugin_folder(self.linked, winner)
            .filter(|_| document.body().contains(PLUGIN_ROOT))
        {
            Some(folder) if has_plugin => {
                document = relink::replace(document, PLUGIN_ROOT, &folder)
            }
            Some(_) => {
                losses
                    .entry(format!("`{PLUGIN_ROOT}`"))
                    .or_default()
                    .insert(winner.name.clone());
            }
            None => {}
        }
        document
    }

    /// An agent's body, and then its preloaded skills in full, since no host preloads.
    fn prompt(&self, agent: &Definition, document: &Document) -> String {
        let uses = self.linked.distinct_uses(agent);
        let skills = uses
            .iter()
            .filter(|it| it.reference.via == Via::Preload)
            .filter_map(|it| it.resolution.winner());
        let parts: Vec<_> = [document]
            .into_iter()
            .chain(skills.map(|skill| &skill.document))
            .map(|it| it.body().trim())
            .collect();
        format!("{}\n", parts.join("\n\n"))
    }

    fn skill(
        &self,
        name: &str,
        skill: &Definition,
        mut document: Document,
        losses: &mut Losses,
    ) -> Tree {
        for field in Field::all().filter(|field| is_lost_in_skill(*field)) {
            if document.has(field) {
                losses
                    .entry(format!("`{field}` in a skill"))
                    .or_default()
                    .insert(name.to_owned());
            }
        }
        let mut tree = Tree::default();
        match self
            .linked
            .home_of(skill)
            .zip(skill.path())
            .filter(|_| skill.kind == Kind::Skill)
        {
            Some((home, path)) => {
                let folder = path.parent();
                let files = home
                    .package
                    .tree
                    .within(&folder)
                    .filter_map(|(path, file)| Some((path.below(&folder)?, file.clone())));
                // Codex and OpenCode load a SKILL.md at any depth, be it another skill's or a fixture.
                tree = files.filter(|(path, _)| !is_skill_file(path)).collect();
            }
            None => document = relink::pointing_home(self.linked, document, skill),
        }
        let document = relink::replace(document, "${CLAUDE_SKILL_DIR}", &self.folder_of(name));
        let document = relink::described(document.with(Field::Name, name), skill).normalised();
        tree.insert(RelPath::trusted("SKILL.md"), File::plain(document.text()));
        side_effects::protect_from_git(
            self.linked.home_of(skill).map(|home| &*home.package),
            &mut tree,
        );
        tree
    }
}

/// Whether a skill behaves differently here than in Claude Code if it has `field`.
fn is_lost_in_skill(field: Field) -> bool {
    match field {
        Field::AllowedTools
        | Field::Context
        | Field::Model
        | Field::Hooks
        | Field::DisableModelInvocation => true,
        Field::Name
        | Field::Description
        | Field::Tools
        | Field::DisallowedTools
        | Field::Skills
        | Field::MaxTurns
        | Field::InitialPrompt
        | Field::Background
        | Field::Color
        | Field::Effort
        | Field::Memory
        | Field::Isolation
        | Field::Agent
        | Field::ArgumentHint
        | Field::Arguments
        | Field::UserInvocable
        | Field::WhenToUse
        | Field::Paths
        | Field::McpServers
        | Field::PermissionMode => false,
    }
}
