//! What a scope holds, and what that costs of a model's context. Every cost is an estimate.

use serde::{Deserialize, Serialize};

use crate::base::diagnostic::Diagnostic;
use crate::base::name::Scope;
use crate::formats::definition::{Definition, Kind};
use crate::host::claude::listing;
use crate::link::{Linked, Member, report};
use crate::ops::load;

/// The packages and definitions of one scope.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Inventory {
    pub(crate) packages: Vec<InstalledPackage>,
    /// Each package's definitions, in the order of `packages`.
    pub(crate) definitions: Vec<Vec<DefinitionCost>>,
    /// The scope's own definitions.
    pub(crate) own: Vec<DefinitionCost>,
    /// What `list` says after its table.
    pub(crate) advice: Vec<Diagnostic>,
}

impl Inventory {
    /// Returns what `scope` holds in `linked`.
    pub(crate) fn of(linked: &Linked, scope: Scope) -> Self {
        let mut inventory = Self::default();
        for member in linked.members() {
            if member.package.scope == scope {
                let costs = definition_costs(linked, member);
                inventory
                    .packages
                    .push(InstalledPackage::new(member, &costs));
                inventory.definitions.push(costs);
            }
        }
        for own in &linked.layer(scope).own {
            if own.is_readable() {
                inventory.own.push(DefinitionCost::new(linked, own, own));
            }
        }

        let in_effect = linked.in_effect(scope);
        let advice = &mut inventory.advice;
        advice.extend(load::unreadable_files(linked));
        advice.extend(report::advice(linked, &in_effect));
        advice.extend(listing::cut_descriptions(&in_effect));
        advice.extend(listing::overflow(linked, scope));
        inventory
    }

    /// Returns the tokens that the scope adds to every conversation.
    pub(crate) fn tokens(&self) -> usize {
        let of_packages = self.packages.iter().map(|package| package.tokens);
        of_packages
            .chain(self.own.iter().map(|cost| cost.tokens))
            .sum()
    }
}

/// One package of a scope. It is an entry of `list --json`.
#[derive(Serialize, Deserialize)]
pub(crate) struct InstalledPackage {
    pub(crate) name: String,
    /// Empty if it has none.
    pub(crate) version: String,
    pub(crate) scope: Scope,
    pub(crate) skills: Vec<String>,
    pub(crate) agents: Vec<String>,
    pub(crate) commands: Vec<String>,
    /// The paths of its rules in the package.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) rules: Vec<String>,
    /// What it adds to every conversation.
    pub(crate) tokens: usize,
}

impl InstalledPackage {
    fn new(member: &Member, costs: &[DefinitionCost]) -> Self {
        let version = member.package.version.as_ref();
        Self {
            name: member.name().to_string(),
            version: version.map(ToString::to_string).unwrap_or_default(),
            scope: member.package.scope,
            skills: names_of_kind(costs, Kind::Skill),
            agents: names_of_kind(costs, Kind::Agent),
            commands: names_of_kind(costs, Kind::Command),
            rules: member
                .rules
                .iter()
                .map(|rule| rule.path.to_string())
                .collect(),
            tokens: member.rule_tokens() + costs.iter().map(|cost| cost.tokens).sum::<usize>(),
        }
    }
}

fn names_of_kind(costs: &[DefinitionCost], kind: Kind) -> Vec<String> {
    let of_kind = costs.iter().filter(|cost| cost.kind == kind);
    of_kind.map(|cost| cost.name.clone()).collect()
}

/// One name, and what the definition that it is bound to costs.
#[derive(Serialize, Deserialize)]
pub(crate) struct DefinitionCost {
    pub(crate) name: String,
    pub(crate) kind: Kind,
    /// The definition in its place, if that is another.
    pub(crate) bound_to: Option<String>,
    /// What it adds to every conversation.
    pub(crate) tokens: usize,
    /// What it adds when it is used, with the skills that it preloads.
    pub(crate) tokens_on_use: usize,
}

impl DefinitionCost {
    /// Returns the cost of the name that `original` defines and `winner` is bound to.
    fn new(linked: &Linked, original: &Definition, winner: &Definition) -> Self {
        let bound_to = if winner.is(original) {
            None
        } else {
            Some(winner.qualified())
        };
        Self {
            name: original.name.clone(),
            kind: original.kind,
            bound_to,
            tokens: winner.listed_tokens(),
            tokens_on_use: winner.body_tokens() + report::preload_tokens(linked, winner),
        }
    }
}

/// Returns the cost of each name that `member` defines.
pub(crate) fn definition_costs(linked: &Linked, member: &Member) -> Vec<DefinitionCost> {
    let mut costs = Vec::new();
    for binding in linked.bindings_of(member) {
        let Some(original) = binding.original else {
            continue;
        };
        let winner = match binding.resolution.winner() {
            Some(winner) if winner.kind == original.kind => winner,
            Some(_) | None => original,
        };
        costs.push(DefinitionCost::new(linked, original, winner));
    }
    costs
}
