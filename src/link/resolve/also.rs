//! The agents that `also` arms start beside the winner of a name.

use super::patch;
use super::query::NameQuery;
use crate::base::name::Scope;
use crate::formats::definition::Namespace;
use crate::formats::manifest::rules::Arm;
use crate::link::facts::Facts;
use crate::link::member::Member;
use crate::link::resolution::{BindingOutcome, BindingRule, Resolution};
use crate::link::symbols::SymbolTable;

/// One `also` arm, and where it is written.
struct Addition<'a> {
    rule: BindingRule,
    /// Whose manifest has it, as in "the project".
    author: String,
    /// The baseline that has it, if no scope does.
    baseline: Option<&'a Member>,
    key: &'a str,
    arm: &'a Arm,
}

/// Puts beside the winner of `resolution` the agent of each `also` arm that holds.
///
/// `queries` are the name as it was asked for, and as the package that provides it has it.
pub(super) fn apply(
    symbols: &SymbolTable,
    facts: &Facts,
    resolution: &mut Resolution,
    queries: [NameQuery; 2],
    baselines: &[&Member],
) {
    if resolution.namespace != Namespace::Agents {
        return;
    }

    let mut all = additions(symbols, resolution.rule, queries);
    for baseline in baselines {
        all.extend(additions_of_baseline(baseline, queries));
    }

    for addition in all {
        if addition.arm.when.reads_changes() {
            resolution.beside_depends_on_branch = true;
        }
        if !facts.satisfy(&addition.arm.when) {
            continue;
        }

        let added = addition.resolve(symbols, resolution);
        let is_started = resolution.started().any(|agent| added.is_won_by(agent));
        if !is_started {
            resolution.beside.push(added);
        }
    }
}

/// The `also` arms for a name whose winner `rule` chose, whether or not they hold.
fn additions<'a>(
    symbols: &'a SymbolTable,
    rule: BindingRule,
    queries: [NameQuery; 2],
) -> Vec<Addition<'a>> {
    let mut scopes = vec![(Scope::Project, BindingRule::Override)];
    if is_up_to_user(rule, queries) {
        scopes.push((Scope::User, BindingRule::UserOverride));
    }

    let mut additions = Vec::new();
    for (scope, rule) in scopes {
        let overrides = &symbols.inputs().layer(scope).manifest.overrides;
        for key in queries.into_iter().flat_map(NameQuery::keys) {
            let Some((key, arms)) = overrides.by_name(&key) else {
                continue;
            };
            for arm in arms.additions() {
                additions.push(Addition {
                    rule,
                    author: format!("the {scope}"),
                    baseline: None,
                    key,
                    arm,
                });
            }
        }
    }
    additions
}

/// The `also` arms that `baseline` has for a name, whether or not they hold.
fn additions_of_baseline<'a>(
    baseline: &'a Member,
    [_, owner]: [NameQuery; 2],
) -> Vec<Addition<'a>> {
    let mut additions = Vec::new();
    for key in owner.keys() {
        let Some((key, arms)) = baseline.package.manifest().overrides.by_name(&key) else {
            continue;
        };
        for arm in arms.additions() {
            additions.push(Addition {
                rule: BindingRule::Baseline,
                author: format!("the baseline `{}`", baseline.name()),
                baseline: Some(baseline),
                key,
                arm,
            });
        }
    }
    additions
}

/// Whether the user's override could bind the name. Only then do the user's `also` arms count.
fn is_up_to_user(rule: BindingRule, [asked, owner]: [NameQuery; 2]) -> bool {
    let is_decided_above = matches!(
        rule,
        BindingRule::Managed
            | BindingRule::Override
            | BindingRule::Project
            | BindingRule::Discovery
    );
    !is_decided_above
        && (asked.is_from_user_package() || owner.is_from_user_package() || owner.member.is_none())
}

impl Addition<'_> {
    /// The arm's answer for the name that `beside` is about. Like any override, it is one hop.
    fn resolve(&self, symbols: &SymbolTable, beside: &Resolution) -> Resolution {
        let Arm { when, target, .. } = self.arm;
        let mut reason = format!("{} adds it beside `{}`", self.author, self.key);
        if !when.is_always() {
            reason += &format!(" when {when}");
        }

        let found = match self.baseline {
            Some(baseline) => symbols.find_for(baseline, Namespace::Agents, target),
            None => symbols.find(Namespace::Agents, target),
        };
        let mut added = Resolution {
            namespace: Namespace::Agents,
            name: beside.name.clone(),
            package: beside.package.clone(),
            rule: self.rule,
            outcome: found.unwrap_or_else(|| BindingOutcome::Broken(target.clone())),
            reason,
            unreadable: None,
            beside: Vec::new(),
            patches: Vec::new(),
            baseline_patches: Vec::new(),
            shadowed: Vec::new(),
            is_slot: false,
            depends_on_branch: when.reads_changes(),
            beside_depends_on_branch: false,
        };
        added.refuse_unreadable();

        // It has the patches of its own name, and not those of the name that was called.
        if let Some(agent) = added.winner().cloned() {
            let mut own = NameQuery::bare(Namespace::Agents, &agent.name);
            if let Some(home) = symbols.home_of(&agent) {
                own = own.asked_by(home);
            }
            patch::apply(symbols, &mut added, [own, own], &own.baselines(symbols));
        }
        added
    }
}
