//! The claims of baselines: packages whose overrides apply to the packages that they depend on.

use super::claim::Claim;
use super::overrides;
use super::query::NameQuery;
use crate::link::facts::Facts;
use crate::link::resolution::{BindingOutcome, BindingRule};
use crate::link::symbols::SymbolTable;

/// The claim of each baseline over the package that asks. If two disagree, a dispute comes first.
pub(super) fn claims(symbols: &SymbolTable, facts: &Facts, query: NameQuery) -> Vec<Claim> {
    let mut claims = Vec::new();
    for baseline in query.baselines(symbols) {
        claims.extend(overrides::in_baseline(symbols, facts, baseline, query));
    }

    if claims.len() > 1 && !all_agree(symbols, &claims) {
        let reasons: Vec<_> = claims.iter().map(|claim| claim.reason.as_str()).collect();
        let reason = format!("{}, each in its own way", reasons.join(", and "));
        claims.insert(0, dispute(query.name, reason));
    }
    claims
}

/// The claim that leaves `name` with no winner, because its baselines disagree for this `reason`.
pub(super) fn dispute(name: &str, reason: String) -> Claim {
    Claim {
        rule: BindingRule::Disputed,
        outcome: BindingOutcome::Broken(name.to_owned()),
        reason,
    }
}

fn all_agree(symbols: &SymbolTable, claims: &[Claim]) -> bool {
    let targets: Vec<_> = claims
        .iter()
        .filter_map(Claim::definition)
        .cloned()
        .collect();
    targets.len() == claims.len() && symbols.are_identical(&targets)
}
