//! Claude Code: each package is a plugin in `.claude/skills/`, with the binding in its files.

use super::relink::{self, PLUGIN_ROOT};
use super::{Area, Output, free_name, hook, manifest, rules, side_effects};
use crate::base::name::{QualifiedName, Scope, is_same_name, slug};
use crate::base::path::RelPath;
use crate::base::text::fill;
use crate::base::tree::{File, Tree};
use crate::formats::definition::document::Document;
use crate::formats::definition::reference::Via;
use crate::formats::definition::{Definition, Field, Kind, Namespace};
use crate::formats::manifest::Host;
use crate::formats::package::{layout, marketplace};
use crate::link::resolution::{Outcome, Resolution, Rule};
use crate::link::uses::Use;
use crate::link::{Binding, Linked, Member, by_name};

pub(super) fn install(linked: &Linked, scope: Scope, output: &mut Output) {
    let claude = Claude { linked, scope };
    for member in linked.members() {
        output.folders.insert(
            (Area::Plugins, member.name().to_string()),
            claude.plugin(member),
        );
    }
    for name in linked.layer(scope).manifest.overrides.keys() {
        if let Some(agent) = claude.bare_agent(name) {
            let area = Area::Agents(Host::Claude);
            let own = |file: &str| {
                linked.layer(scope).own.iter().any(|own| {
                    own.shown
                        .to_lowercase()
                        .ends_with(&format!("agents/{file}"))
                })
            };
            let stem = free_name(&slug(name), |stem| {
                own(&format!("{stem}.md"))
                    || output.files.contains_key(&(area, format!("{stem}.md")))
            });
            output
                .files
                .insert((area, format!("{stem}.md")), agent.text().to_owned());
        }
    }
    if let Some((name, mut tree)) = hook::plugin(linked, scope) {
        side_effects::protect_from_git(None, &mut tree);
        output.folders.insert((Area::Plugins, name), tree);
    }
    output.block = rules::block(linked, scope);
}

struct Claude<'a> {
    linked: &'a Linked,
    scope: Scope,
}

impl Claude<'_> {
    fn plugin(&self, member: &Member) -> Tree {
        let package = &member.package;
        let mut tree = package.tree.clone();
        for path in &package.unselected {
            tree.remove(path);
        }
        tree.remove(&RelPath::trusted(marketplace::FILE));
        side_effects::remove_instructions(package, &mut tree);
        let disabled = package
            .definitions
            .iter()
            .filter(|it| !member.definitions().any(|enabled| enabled.is(it)));
        disabled
            .filter_map(|it| it.path())
            .for_each(|path| tree.remove(path));

        let mut placed = Vec::new();
        for binding in self.linked.bindings_of(member) {
            let Some(document) = self.text_for(&binding) else {
                continue;
            };
            let old_path = binding.original.and_then(|original| original.path());
            let kind = binding
                .original
                .map_or(Kind::Agent, |original| original.kind);
            let path = place(kind, &binding.resolution.name, old_path, &tree);
            let file = match (
                binding.original,
                old_path.and_then(|path| package.tree.get(path.as_str())),
            ) {
                (Some(original), Some(file))
                    if original.document.text() == document.text()
                        && !original.document.is_misread() =>
                {
                    file.clone()
                }
                _ => File::plain(document.text()),
            };
            old_path.inspect(|old| tree.remove(old));
            tree.insert(path.clone(), file);
            placed.push((kind, path));
        }
        manifest::mend(package, &placed, &mut tree);
        side_effects::protect_from_git(Some(package), &mut tree);
        tree
    }

    /// What the file of one of a package's names must hold. `None` for a slot that stays empty.
    fn text_for(
        &self,
        Binding {
            member,
            original,
            resolution,
        }: &Binding,
    ) -> Option<Document> {
        let winner = match (&resolution.outcome, original) {
            // A command beside a skill of its name loses to it in the client too.
            (Outcome::Bound(winner), Some(original))
                if resolution.rule == Rule::Package && !winner.is(original) =>
            {
                *original
            }
            (Outcome::Bound(winner), _) => winner,
            (Outcome::Broken(target), Some(original)) => {
                let stop = fill(
                    include_str!("unbound.md"),
                    &[("name", &resolution.name), ("target", target)],
                );
                return Some(original.document.with_body(&format!("{stop}\n")).repaired());
            }
            (_, original) => (*original)?,
        };
        let mut document = relink::relinked(self.linked, winner, |it| self.address(it));
        let moved = original.is_none_or(|original| !original.is(winner));
        if moved {
            if let Some(other) = winner.package().filter(|other| *other != member.name()) {
                document =
                    relink::replace(document, PLUGIN_ROOT, &format!("{PLUGIN_ROOT}/../{other}"));
            }
            document = relink::pointing_home(self.linked, document, winner);
        }
        let kind = original.map_or(Kind::Agent, |original| original.kind);
        let written = original.and_then(|original| original.document.name());
        let named_by_file = original
            .and_then(|it| it.path()?.markdown_stem())
            .is_some_and(|stem| resolution.name.ends_with(stem));
        if moved || written.is_none() && kind == Kind::Agent && !named_by_file {
            let last_part = QualifiedName::parse(&resolution.name).last_segment();
            document = document.with(Field::Name, written.unwrap_or(last_part));
        }
        Some(if kind == Kind::Skill {
            relink::described(document, winner)
        } else {
            document
        })
    }

    /// The project agent that makes a bare, overridden `name` resolve.
    fn bare_agent(&self, name: &str) -> Option<Document> {
        if !QualifiedName::parse(name).is_bare()
            || self
                .linked
                .own(self.scope, Namespace::Agents, name)
                .is_some()
        {
            return None;
        }
        let resolution = self.linked.resolve(Namespace::Agents, name, None);
        let winner = resolution.winner()?;
        let document = detached(
            self.linked,
            relink::relinked(self.linked, winner, |it| self.address(it)),
            winner,
        );
        Some(relink::described(document.with(Field::Name, name), winner).normalised())
    }

    /// A spelling of a reference that the client resolves to its winner, if the written one will not do.
    fn address(
        &self,
        Use {
            reference,
            resolution,
        }: &Use,
    ) -> Option<String> {
        let winner = resolution.winner()?;
        let is_bare = QualifiedName::parse(&reference.name).is_bare();
        let is_own = winner.package().is_none()
            && is_same_name(&winner.name, &reference.name)
            && resolution.patches.is_empty();
        if is_own || is_bare && reference.via == Via::Preload && !resolution.rule.is_override() {
            return None;
        }
        let has_bare_agent = resolution.space == Namespace::Agents
            && by_name(
                &self.linked.layer(self.scope).manifest.overrides,
                &resolution.name,
            )
            .is_some()
            && self
                .linked
                .own(self.scope, Namespace::Agents, &resolution.name)
                .is_none();
        Some(match filed_under(self.linked, resolution) {
            Some(address) => address,
            None if has_bare_agent
                && self
                    .linked
                    .resolve(Namespace::Agents, &resolution.name, None)
                    .winner()
                    == Some(winner) =>
            {
                resolution.name.clone()
            }
            None => winner.qualified(),
        })
    }
}

/// `P:N`, if the package has a file of that name, which then holds the winner.
pub(super) fn filed_under(linked: &Linked, resolution: &Resolution) -> Option<String> {
    let member = linked.member(resolution.package.as_ref()?.as_str())?;
    member
        .provides(resolution.space, &resolution.name)
        .then(|| resolution.qualified())
}

/// A package's agent as a file outside its plugin, where it must not gain privileges.
pub(crate) fn detached(linked: &Linked, document: Document, agent: &Definition) -> Document {
    match relink::plugin_folder(linked, agent) {
        Some(folder) if agent.kind == Kind::Agent => {
            relink::replace(document.without(Field::is_privilege), PLUGIN_ROOT, &folder)
        }
        Some(folder) => relink::replace(document, PLUGIN_ROOT, &folder),
        None => document,
    }
}

/// `detached`, for an installed file that the user may have edited. A privilege that they gave it stays.
pub(crate) fn detached_with_edits(
    linked: &Linked,
    installed: Document,
    agent: &Definition,
) -> Document {
    let mut document = detached(linked, installed.clone(), agent);
    for field in Field::all().filter(|field| field.is_privilege()) {
        if let Some(value) = installed
            .get(field)
            .filter(|value| Some(*value) != agent.document.get(field))
        {
            document = document.with(field, value.clone());
        }
    }
    document
}

/// The text of `definition` as the start of a file of the scope's own.
pub(crate) fn adopted(linked: &Linked, definition: &Definition) -> Document {
    let qualified = |it: &Use| filed_under(linked, &it.resolution);
    let document = detached(
        linked,
        relink::respelled(linked, definition, qualified).repaired(),
        definition,
    );
    let has_files = linked
        .home_of(definition)
        .zip(definition.path())
        .is_some_and(|(home, path)| home.package.tree.within(&path.parent()).count() > 1);
    relink::described(
        if has_files {
            relink::pointing_home(linked, document, definition)
        } else {
            document
        },
        definition,
    )
}

/// An installed copy of `winner`, less the paragraphs that installing adds and would add again.
pub(crate) fn without_additions(
    linked: &Linked,
    document: Document,
    winner: &Definition,
) -> Document {
    let additions = linked
        .preface(winner)
        .into_iter()
        .map(|preface| format!("{preface}\n\n"));
    let additions = additions.chain(
        document
            .settings()
            .agent
            .initial_prompt
            .as_ref()
            .map(|prompt| format!("\n\n{prompt}")),
    );
    document.with_body(&additions.fold(document.body().to_owned(), |body, added| {
        body.replacen(&added, "", 1)
    }))
}

/// Where the client finds a definition under its name: where it was, if that will do.
pub(crate) fn place(kind: Kind, name: &str, old: Option<&RelPath>, tree: &Tree) -> RelPath {
    match (kind, old) {
        (Kind::Skill, Some(old)) if layout::is_skill_file(old) => {
            old.parent().join(&RelPath::trusted("SKILL.md"))
        }
        (Kind::Agent, Some(old)) if old.as_str().ends_with(".md") => old.clone(),
        (Kind::Command, Some(old)) => {
            RelPath::new(&format!("commands/{}.md", name.replace(':', "/")))
                .unwrap_or_else(|_| old.clone())
        }
        _ => {
            let path = |stem: &str| format!("agents/{stem}.md");
            RelPath::trusted(path(&free_name(&slug(name), |stem| {
                tree.find(&path(stem))
                    .is_some_and(|(found, _)| Some(found) != old)
            })))
        }
    }
}
