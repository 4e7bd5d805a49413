//! Which file an installed one was written from.

use std::sync::Arc;

use super::claude::path_in_plugin;
use super::copilot;
use super::output::Area;
use super::portable::FlatNames;
use crate::base::name::{Scope, slug};
use crate::base::path::RelPath;
use crate::formats::definition::{Definition, Namespace};
use crate::formats::manifest::Host;
use crate::formats::package::rules;
use crate::formats::saved_edit::EditedFile;
use crate::link::{BindingRule, Linked, Member};

/// What an installed file is a copy of.
pub(crate) enum FileOrigin {
    /// A file of a package, which need not have it yet.
    Packaged(EditedFile),
    /// A definition that is in no package.
    Unpackaged(Arc<Definition>),
}

impl FileOrigin {
    fn of(definition: &Arc<Definition>) -> Self {
        match definition.package().zip(definition.path()) {
            Some((package, path)) => Self::Packaged(EditedFile {
                package: package.clone(),
                path: path.clone(),
            }),
            None => Self::Unpackaged(definition.clone()),
        }
    }
}

/// The origin of the file at `inside` in what `scope` installs as `name` in `area`.
///
/// `inside` is empty for an agent's file. It is `None` if the file is skillpm's alone.
pub(crate) fn origin_of(
    linked: &Linked,
    scope: Scope,
    area: Area,
    name: &str,
    inside: &RelPath,
) -> Option<FileOrigin> {
    let stem = name.rsplit_once('.').map_or(name, |(stem, _)| stem);
    let has_copilot = scope == Scope::Project && linked.layer(scope).installs_for(Host::Copilot);
    match area {
        Area::Plugins if has_copilot && copilot::is_generated(inside) => None,
        Area::Plugins => Some(in_plugin(linked, linked.member(name)?, inside)),
        Area::Skills => in_skill(FlatNames::new(linked, scope).skills().get(name)?, inside),
        Area::Rules => in_rules(linked.member(name)?, inside),
        Area::Agents(Host::Claude) => {
            let mut keys = linked.layer(scope).manifest.overrides.keys();
            let key = keys.find(|key| slug(key) == stem)?;
            let resolution = linked.resolve(Namespace::Agents, key, None);
            resolution.winner().map(FileOrigin::of)
        }
        Area::Agents(Host::Copilot) if has_copilot => {
            let agents = copilot::bare_agents(linked);
            agents.get(stem).map(|agent| FileOrigin::of(&agent.winner))
        }
        Area::Agents(
            Host::Codex | Host::Opencode | Host::Gemini | Host::Copilot | Host::Cursor,
        ) => {
            let names = FlatNames::new(linked, scope);
            names.agents().get(stem).map(FileOrigin::of)
        }
    }
}

fn in_plugin(linked: &Linked, member: &Member, inside: &RelPath) -> FileOrigin {
    for binding in linked.bindings_of(member) {
        // A command that loses to its own package's skill keeps its text.
        let held = if binding.resolution.rule == BindingRule::Package {
            binding.original
        } else {
            binding.resolution.winner().or(binding.original)
        };
        if let Some(held) = held
            && path_in_plugin(&binding, &member.package.tree) == *inside
        {
            return FileOrigin::of(held);
        }
    }

    FileOrigin::Packaged(EditedFile {
        package: member.name().clone(),
        path: inside.clone(),
    })
}

fn in_rules(member: &Member, inside: &RelPath) -> Option<FileOrigin> {
    Some(FileOrigin::Packaged(EditedFile {
        package: member.name().clone(),
        path: rules::directory(&member.package)?.join(inside),
    }))
}

fn in_skill(skill: &Arc<Definition>, inside: &RelPath) -> Option<FileOrigin> {
    if inside.as_str() == "SKILL.md" {
        return Some(FileOrigin::of(skill));
    }
    Some(FileOrigin::Packaged(EditedFile {
        package: skill.package()?.clone(),
        path: skill.path()?.parent().join(inside),
    }))
}
