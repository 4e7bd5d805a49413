//! Resolving one name: each rule may make a claim to it, and the strongest claim wins.

mod also;
mod baselines;
mod claim;
mod claims;
mod discover;
mod overrides;
mod patch;
mod query;

use std::sync::Arc;

use self::claim::Claim;
use self::claims::Claims;
pub(super) use self::discover::discover;
pub(super) use self::query::NameQuery;
use super::facts::Facts;
use super::resolution::{BindingOutcome, BindingRule, Resolution};
use super::symbols::SymbolTable;
use crate::formats::definition::Definition;
use crate::formats::manifest::rules::{Fallback, Slot};

/// Decides what `query` means.
pub(super) fn resolve(symbols: &SymbolTable, facts: &Facts, query: NameQuery) -> Resolution {
    let asked = query.with_defined_name(symbols);
    let Claims { in_order, owner } = claims::collect(symbols, facts, asked);
    let slot = asked.slot(symbols).or_else(|| owner.slot(symbols));

    let mut claims = in_order.into_iter();
    let strongest = claims.next().unwrap_or_else(|| unclaimed(slot));
    let mut resolution = Resolution {
        namespace: asked.namespace,
        name: asked.name.to_owned(),
        package: owner.member.map(|member| member.name().clone()),
        rule: strongest.rule,
        outcome: strongest.outcome,
        reason: strongest.reason,
        unreadable: None,
        beside: Vec::new(),
        patches: Vec::new(),
        baseline_patches: Vec::new(),
        shadowed: Vec::new(),
        is_slot: slot.is_some(),
        depends_on_branch: overrides::depend_on_branch(symbols, asked)
            || overrides::depend_on_branch(symbols, owner),
        beside_depends_on_branch: false,
    };

    resolution.refuse_unreadable();
    resolution.shadowed = losers(&resolution, claims);

    let mut baselines = Vec::new();
    if !resolution.rule.is_chosen_by_scope() {
        baselines = owner.baselines(symbols);
    }
    patch::apply(symbols, &mut resolution, [asked, owner], &baselines);
    also::apply(symbols, facts, &mut resolution, [asked, owner], &baselines);
    resolution
}

/// The result for a name that no rule claims, which may be `slot`.
fn unclaimed(slot: Option<&Slot>) -> Claim {
    match slot.and_then(|slot| slot.fallback) {
        Some(Fallback::Main) => Claim {
            rule: BindingRule::Fallback,
            outcome: BindingOutcome::Main,
            reason: "nothing fills the slot, so the main agent does its work".to_owned(),
        },
        None => Claim {
            rule: BindingRule::Unbound,
            outcome: BindingOutcome::Unbound,
            reason: "nothing provides it".to_owned(),
        },
    }
}

/// The readable definitions of the `weaker` claims, each once, without the winner.
fn losers(resolution: &Resolution, weaker: impl Iterator<Item = Claim>) -> Vec<Arc<Definition>> {
    let mut losers: Vec<Arc<Definition>> = Vec::new();
    for claim in weaker {
        let candidates = match claim.outcome {
            BindingOutcome::Bound(definition) => vec![definition],
            BindingOutcome::Ambiguous(rivals) if !resolution.is_unresolved() => rivals,
            BindingOutcome::Ambiguous(_)
            | BindingOutcome::Main
            | BindingOutcome::Broken(_)
            | BindingOutcome::Unbound => continue,
        };

        for candidate in candidates {
            let is_known =
                resolution.is_won_by(&candidate) || losers.iter().any(|loser| loser.is(&candidate));
            if candidate.is_readable() && !is_known {
                losers.push(candidate);
            }
        }
    }
    losers
}
