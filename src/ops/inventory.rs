//! What a scope has installed, and what that costs.

use serde::{Deserialize, Serialize};

use super::load::{self, LinkRequest};
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::name::Scope;
use crate::formats::definition::Kind;
use crate::host::claude::listing;
use crate::link::{Linked, Member, report};
use crate::project::Project;

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Inventory {
    pub(crate) packages: Vec<Installed>,
    /// Each package's definitions, in the order of `packages`.
    pub(crate) definitions: Vec<Vec<Cost>>,
    /// The scope's own definitions.
    pub(crate) own: Vec<Cost>,
    pub(crate) advice: Vec<Diagnostic>,
}

/// One entry of `list --json`.
#[derive(Serialize, Deserialize)]
pub(crate) struct Installed {
    pub(crate) name: String,
    /// Empty if it has none.
    pub(crate) version: String,
    pub(crate) scope: Scope,
    pub(crate) skills: Vec<String>,
    pub(crate) agents: Vec<String>,
    pub(crate) commands: Vec<String>,
    /// An estimate of what it adds to every conversation.
    pub(crate) tokens: usize,
}

/// One name, and estimates of what its winner costs.
#[derive(Serialize, Deserialize)]
pub(crate) struct Cost {
    pub(crate) name: String,
    pub(crate) kind: Kind,
    /// The definition in its place, if that is another.
    pub(crate) bound_to: Option<String>,
    /// In every conversation.
    pub(crate) tokens: usize,
    /// When it is used, with the skills that it preloads.
    pub(crate) tokens_on_use: usize,
}

pub(super) fn costs(linked: &Linked, member: &Member) -> Vec<Cost> {
    let cost = |binding: crate::link::Binding| {
        let original = binding.original?;
        let winner = binding
            .resolution
            .winner()
            .filter(|winner| winner.kind == original.kind)
            .unwrap_or(original);
        Some(Cost {
            name: original.name.clone(),
            kind: original.kind,
            bound_to: (!winner.is(original)).then(|| winner.qualified()),
            tokens: winner.listed_tokens(),
            tokens_on_use: winner.body_tokens() + report::preload_tokens(linked, winner),
        })
    };
    linked
        .bindings_of(member)
        .into_iter()
        .filter_map(cost)
        .collect()
}

impl Inventory {
    pub(super) fn of(linked: &Linked, scope: Scope) -> Self {
        let mut inventory = Self::default();
        for member in linked
            .members()
            .filter(|member| member.package.scope == scope)
        {
            let costs = costs(linked, member);
            let names = |kind| {
                costs
                    .iter()
                    .filter(|cost| cost.kind == kind)
                    .map(|cost| cost.name.clone())
                    .collect()
            };
            inventory.packages.push(Installed {
                name: member.name().to_string(),
                version: member
                    .package
                    .version
                    .as_ref()
                    .map(ToString::to_string)
                    .unwrap_or_default(),
                scope,
                skills: names(Kind::Skill),
                agents: names(Kind::Agent),
                commands: names(Kind::Command),
                tokens: costs.iter().map(|cost| cost.tokens).sum(),
            });
            inventory.definitions.push(costs);
        }
        for own in linked
            .layer(scope)
            .own
            .iter()
            .filter(|own| own.is_readable())
        {
            let tokens_on_use = own.body_tokens() + report::preload_tokens(linked, own);
            inventory.own.push(Cost {
                name: own.name.clone(),
                kind: own.kind,
                bound_to: None,
                tokens: own.listed_tokens(),
                tokens_on_use,
            });
        }
        inventory.advice.extend(
            linked
                .unreadable()
                .filter_map(|definition| definition.left_out()),
        );
        let in_effect = linked.in_effect(scope);
        inventory.advice.extend(report::advice(linked, &in_effect));
        inventory
            .advice
            .extend(listing::cut_descriptions(&in_effect));
        inventory.advice.extend(listing::overflow(linked, scope));
        inventory
    }

    pub(super) fn read(project: &Project) -> Result<Self> {
        let layer = load::locked_layer(project)?;
        let linked = load::link_one_scope(project, layer, &LinkRequest::default())?;
        let mut inventory = Self::of(&linked, project.scope);
        for name in linked
            .layer(project.scope)
            .manifest
            .dependencies
            .keys()
            .filter(|name| linked.member(name.as_str()).is_none())
        {
            inventory.advice.push(
                Diagnostic::warning(Code::Todo, format!("`{name}` is not installed yet"))
                    .hint(format!("run `skillpm install{}`", project.flag())),
            );
        }
        Ok(inventory)
    }

    pub(crate) fn tokens(&self) -> usize {
        self.definitions
            .iter()
            .flatten()
            .chain(&self.own)
            .map(|cost| cost.tokens)
            .sum()
    }
}
