//! What baselines do to a link, and where they fail to.

use std::sync::Arc;

use super::explain::{explain, missing_target};
use super::hidden_edits::{hidden_edit, hidden_fields};
use crate::base::code::Code;
use crate::base::diagnostic::Diagnostic;
use crate::base::name::{PackageName, QualifiedName, Scope};
use crate::formats::definition::{Definition, Namespace};
use crate::formats::manifest::patch::Patch;
use crate::formats::manifest::rules::Override;
use crate::formats::package::{Package, baseline, renamed};
use crate::link::linked::{Binding, Linked};
use crate::link::member::Member;
use crate::link::resolution::{BindingOutcome, BindingRule};

/// The names of `scope` that its baselines leave with no winner, and their other rules that fail.
pub(super) fn problems(linked: &Linked, scope: Scope) -> Vec<Diagnostic> {
    let mut problems = linked.layer(scope).baseline_problems.clone();
    for member in linked.members() {
        if member.package.scope != scope {
            continue;
        }
        problems.extend(ignored_rules(&member.package));
        if member.package.baseline.is_in_force() {
            let missing = missing_files(&member.package);
            problems.extend(missing.into_iter().map(Diagnostic::tolerated));
        }
        if linked.symbols().baselines_over(member).is_empty() {
            continue;
        }

        for binding in linked.bindings_of(member) {
            problems.extend(unresolved(linked, &binding));
            problems.extend(hidden_edit(linked, &binding));
            problems.extend(hidden_fields(linked, &binding));
        }
    }
    problems
}

/// A problem for each definition that a baseline wants for the name of `binding`, and cannot have.
fn unresolved(linked: &Linked, binding: &Binding) -> Vec<Diagnostic> {
    let subject = format!("a baseline overrides `{}`", binding.resolution.qualified());
    let mut errors = Vec::new();
    for resolution in [binding.resolution]
        .into_iter()
        .chain(&binding.resolution.beside)
    {
        let is_baselines = matches!(
            resolution.rule,
            BindingRule::Baseline | BindingRule::Disputed
        );
        if is_baselines && resolution.is_unresolved() {
            errors.push(explain(linked, resolution, &subject));
        }
    }

    // An arm that does not hold here would fail only on the branch that it is for.
    for (baseline, rule) in overrides_of(linked, binding) {
        for arm in rule
            .0
            .iter()
            .filter(|arm| !linked.facts().satisfy(&arm.when))
        {
            let mut namespaces = Namespace::BOTH.into_iter();
            if namespaces.all(|kind| {
                linked
                    .symbols()
                    .find_for(baseline, kind, &arm.target)
                    .is_none()
            }) {
                let author = format!(
                    "the baseline `{}` names it when {}",
                    baseline.name(),
                    arm.when
                );
                errors.push(
                    missing_target(linked, &arm.target)
                        .detail([author])
                        .tolerated(),
                );
            }
        }
    }
    errors
}

/// What a run must say of baselines before it starts. An error among these stops it.
pub(crate) fn baseline_problems_for_run(linked: &Linked) -> Vec<Diagnostic> {
    let mut problems = Vec::new();
    for scope in [Scope::Project, Scope::User] {
        problems.extend_from_slice(&linked.layer(scope).baseline_problems);
    }
    for member in linked.members() {
        problems.extend(ignored_rules(&member.package));
    }
    problems
}

/// A warning if `package` has rules that its lock keeps out of force.
fn ignored_rules(package: &Package) -> Option<Diagnostic> {
    if package.baseline.is_in_force() || !baseline::is_declared(package.manifest()) {
        return None;
    }
    let name = &package.name;
    let message = format!(
        "the overrides and patches of `{name}` do not apply, since it was locked by a skillpm \
         that ignored them"
    );
    let flag = if package.scope == Scope::User {
        " -g"
    } else {
        ""
    };
    let hint = format!("to apply them, run `skillpm update{flag} {name}`");
    Some(Diagnostic::warning(Code::UnusedRule, message).hint(hint))
}

/// An error for each file or agent of its own that a rule of `package` needs, and it lacks.
pub(crate) fn missing_files(package: &Package) -> Vec<Diagnostic> {
    let manifest = package.manifest();
    let mut missing = Vec::new();
    for path in manifest.patches.values().flat_map(Patch::files) {
        if !package.baseline.patch_texts.contains_key(path) {
            missing.push(path.as_str());
        }
    }
    for arm in manifest.file_overrides.values().flat_map(|rule| &rule.0) {
        if !package.baseline.replacements.contains_key(&arm.target) {
            missing.push(&arm.target);
        }
    }

    let mut errors = Vec::new();
    for wanted in missing {
        let message = format!(
            "a rule of the baseline `{}` needs `{wanted}`, which is not in that package",
            package.name
        );
        let hint = "its author must add it, or drop the rule";
        errors.push(Diagnostic::error(Code::BrokenOverride, message).hint(hint));
    }
    errors
}

/// The overrides that reach the names of `scope`'s packages, though its manifest has no key for
/// those: its own under a former name, and then the baselines'. Each is given as `PACKAGE:NAME`,
/// and one with a bare key also as `NAME`, if no other package has that.
pub(crate) fn inherited_overrides(linked: &Linked, scope: Scope) -> Vec<(String, Override)> {
    let own = &linked.layer(scope).manifest.overrides;
    let mut inherited = Vec::new();
    for member in linked.members() {
        let has_baselines = !linked.symbols().baselines_over(member).is_empty();
        if !has_baselines && member.package.manifest().renamed.is_empty() {
            continue;
        }

        for binding in linked.bindings_of(member) {
            let resolution = &binding.resolution;
            let name = resolution.qualified();
            for key in renamed::former_keys(&member.package, resolution.namespace, &resolution.name)
            {
                if let Some((_, rule)) = own.by_name(&key) {
                    inherited.push((name.clone(), rule.clone()));
                    let providers = linked
                        .symbols()
                        .providers(resolution.namespace, &resolution.name);
                    if QualifiedName::parse(&key).is_bare() && providers.count() == 1 {
                        inherited.push((resolution.name.clone(), rule.clone()));
                    }
                }
            }
            for (baseline, rule) in overrides_of(linked, &binding) {
                let mut rule = rule.clone();
                for arm in &mut rule.0 {
                    let found =
                        linked
                            .symbols()
                            .find_for(baseline, resolution.namespace, &arm.target);
                    if let Some(BindingOutcome::Bound(target)) = found {
                        arm.target = target.qualified();
                    }
                }
                inherited.push((name.clone(), rule));
            }
        }
    }
    inherited
}

/// The baselines' overrides of the name of `binding`, unless a stronger rule leaves them no say.
pub(super) fn overrides_of<'a>(
    linked: &'a Linked,
    binding: &Binding,
) -> Vec<(&'a Member, &'a Override)> {
    let Binding {
        member, resolution, ..
    } = binding;
    let mut overrides = Vec::new();
    if resolution.rule.is_chosen_by_scope() || resolution.rule == BindingRule::Disputed {
        return overrides;
    }

    let name = &resolution.name;
    let mut keys = vec![resolution.qualified(), name.clone()];
    keys.extend(renamed::former_keys(
        &member.package,
        resolution.namespace,
        name,
    ));
    for baseline in linked.symbols().baselines_over(member) {
        for key in &keys {
            if let Some((_, rule)) = baseline.package.manifest().overrides.by_name(key) {
                overrides.push((baseline, rule));
            }
        }
    }
    overrides
}

/// A line for each agent under `baseline` that may use tools `after` a change, and could not `before`.
pub(crate) fn tools_widened(
    before: &Linked,
    after: &Linked,
    baseline: &PackageName,
) -> Vec<String> {
    let mut lines = Vec::new();
    for member in after.members() {
        let Some(old_member) = before.member(member.name().as_str()) else {
            continue;
        };
        if !governs(before, baseline, member) && !governs(after, baseline, member) {
            continue;
        }

        let old_bindings = before.bindings_of(old_member);
        for binding in after.bindings_of(member) {
            let resolution = &binding.resolution;
            let Some(old) = old_bindings.iter().find(|old| {
                old.resolution.namespace == resolution.namespace
                    && old.resolution.name == resolution.name
            }) else {
                continue;
            };

            let gained = tools_gained(&candidates(before, old), &candidates(after, &binding));
            if !gained.is_empty() {
                let name = QualifiedName::in_package(member.name(), &resolution.name);
                lines.push(format!("the agent {name} gains {}", gained.join(", ")));
            }
        }
    }
    lines
}

pub(super) fn governs(linked: &Linked, baseline: &PackageName, member: &Member) -> bool {
    let baseline = linked.member(baseline.as_str());
    baseline.is_some_and(|baseline| baseline.package.baseline.packages.contains(member.name()))
}

/// The winner of `binding`, and then all that a baseline may add or choose on some branch. A disputed name
/// counts as the original.
fn candidates(linked: &Linked, binding: &Binding) -> Vec<Arc<Definition>> {
    let winner = binding.resolution.winner().or(binding.original);
    let mut candidates = Vec::from_iter(winner.cloned());
    for (baseline, rule) in overrides_of(linked, binding) {
        for arm in &rule.0 {
            let namespace = binding.resolution.namespace;
            if (arm.also || arm.when.reads_changes())
                && let Some(found) = linked.symbols().find_for(baseline, namespace, &arm.target)
            {
                candidates.extend(found.definition().cloned());
            }
        }
    }
    candidates
}

/// The tools that each of `new` has over the first of `old`, unless one of `old` had all of them.
fn tools_gained(old: &[Arc<Definition>], new: &[Arc<Definition>]) -> Vec<String> {
    let mut gained = Vec::new();
    let Some(old_winner) = old.first() else {
        return gained;
    };
    for agent in new {
        if old
            .iter()
            .all(|old| !agent.tools_gained_over(old).is_empty())
        {
            gained.extend(agent.tools_gained_over(old_winner));
        }
    }
    gained.sort();
    gained.dedup();
    gained
}
