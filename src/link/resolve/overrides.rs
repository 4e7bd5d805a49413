//! The claims that overrides make.

use super::claim::Claim;
use super::query::NameQuery;
use crate::base::name::Scope;
use crate::base::name_table::NameTable;
use crate::formats::definition::Namespace;
use crate::formats::manifest::rules::{Arm, Override};
use crate::link::facts::Facts;
use crate::link::index::by_name;
use crate::link::member::Member;
use crate::link::resolution::{BindingOutcome, BindingRule};
use crate::link::symbols::SymbolTable;

/// The claim of `run --override`.
pub(super) fn for_run(symbols: &SymbolTable, query: NameQuery) -> Option<Claim> {
    let overrides = &symbols.inputs().run_overrides;
    let (_, target) = query
        .keys()
        .iter()
        .find_map(|key| by_name(overrides, key))?;
    Some(Claim {
        rule: BindingRule::RunOverride,
        outcome: target_outcome(symbols, query, target)?,
        reason: "`--override` binds it for this run".to_owned(),
    })
}

/// The claim of the manifest of `scope`.
pub(super) fn in_manifest(
    symbols: &SymbolTable,
    facts: &Facts,
    scope: Scope,
    query: NameQuery,
) -> Option<Claim> {
    let overrides = &symbols.inputs().layer(scope).manifest.overrides;
    let rule = BindingRule::of_override_in(scope);

    for (key, arm) in arms_that_hold(overrides, facts, query) {
        if let Some(outcome) = target_outcome(symbols, query, &arm.target) {
            return Some(Claim {
                rule,
                outcome,
                reason: format!("the {scope} {}", describe(key, arm)),
            });
        }
    }
    None
}

/// The claim of the manifest of the package `baseline`.
pub(super) fn in_baseline(
    symbols: &SymbolTable,
    facts: &Facts,
    baseline: &Member,
    query: NameQuery,
) -> Option<Claim> {
    let overrides = &baseline.package.manifest().overrides;
    for (key, arm) in arms_that_hold(overrides, facts, query) {
        let found = symbols.find_for(baseline, query.namespace, &arm.target);
        if let Some(outcome) = found.or_else(|| target_outcome(symbols, query, &arm.target)) {
            return Some(Claim {
                rule: BindingRule::Baseline,
                outcome,
                reason: format!("the baseline `{}` {}", baseline.name(), describe(key, arm)),
            });
        }
    }
    None
}

/// The arms among `overrides` that could win `query` under `facts`, strongest first, with their keys.
fn arms_that_hold<'a>(
    overrides: &'a NameTable<Override>,
    facts: &Facts,
    query: NameQuery,
) -> Vec<(&'a str, &'a Arm)> {
    let mut holding = Vec::new();
    for key in query.keys() {
        let Some((key, arms)) = overrides.by_name(&key) else {
            continue;
        };
        for arm in arms.choices() {
            if facts.satisfy(&arm.when) {
                holding.push((key.as_str(), arm));
            }
        }
    }
    holding
}

fn describe(key: &str, arm: &Arm) -> String {
    if arm.when.is_always() {
        format!("overrides `{key}`")
    } else {
        format!("overrides `{key}` when {}", arm.when)
    }
}

/// Whether any arm that could win the name, in any manifest, has a condition on the branch.
pub(super) fn depend_on_branch(symbols: &SymbolTable, query: NameQuery) -> bool {
    let inputs = symbols.inputs();
    let mut manifests = vec![&inputs.project.manifest, &inputs.user.manifest];
    for baseline in query.baselines(symbols) {
        manifests.push(baseline.package.manifest());
    }

    for key in query.keys() {
        for manifest in &manifests {
            if let Some((_, arms)) = manifest.overrides.by_name(&key)
                && arms.choices().any(|arm| arm.when.reads_changes())
            {
                return true;
            }
        }
    }
    false
}

/// What an override that names `target` binds `query` to.
///
/// An override does not say whether it is about an agent or a skill. This is `None` if it is
/// evidently about a namesake of the other kind.
fn target_outcome(symbols: &SymbolTable, query: NameQuery, target: &str) -> Option<BindingOutcome> {
    if let Some(outcome) = symbols.find(query.namespace, target) {
        return Some(outcome);
    }

    let other = match query.namespace {
        Namespace::Agents => Namespace::Skills,
        Namespace::Skills => Namespace::Agents,
    };
    if is_known(symbols, other, query.name) {
        let target_is_other_kind = symbols.find(other, target).is_some();
        if target_is_other_kind || !is_known(symbols, query.namespace, query.name) {
            return None;
        }
    }
    Some(BindingOutcome::Broken(target.to_owned()))
}

/// Whether anything defines `name`, or has a slot for it.
fn is_known(symbols: &SymbolTable, namespace: Namespace, name: &str) -> bool {
    symbols.providers(namespace, name).next().is_some() || symbols.find(namespace, name).is_some()
}
