//! Entries of a manifest that cannot take effect.

use std::collections::BTreeSet;

use super::explain::missing_target;
use crate::base::code::Code;
use crate::base::diagnostic::Diagnostic;
use crate::base::name::{NameKey, Scope};
use crate::base::text::quoted;
use crate::formats::definition::Namespace;
use crate::formats::package::{renamed, rules};
use crate::link::inputs::Layer;
use crate::link::linked::Linked;
use crate::link::resolution::BindingOutcome;

/// The overrides of `scope` whose target cannot be used, and its other entries that match nothing.
pub(super) fn problems(linked: &Linked, scope: Scope) -> Vec<Diagnostic> {
    let Layer {
        manifest, source, ..
    } = linked.layer(scope);
    let mut problems = Vec::new();

    for (name, arms) in &manifest.overrides {
        for arm in &arms.0 {
            if let Some(problem) = unusable_target(linked, name, &arm.target) {
                problems.push(problem.at(source.override_target(name, &arm.target)));
            }
        }
    }

    let defined = DefinedNames::of(linked, scope);
    for key in manifest.patches.keys() {
        if let Some(problem) = unmatched_key(linked, &defined, "patch", key) {
            problems.push(problem.at(source.key("patches", key)));
        }
    }
    for key in manifest.flows.keys() {
        if let Some(problem) = unmatched_key(linked, &defined, "flow", key) {
            problems.push(problem.at(source.key("flows", key)));
        }
    }
    for name in &manifest.project.disable {
        if !is_rule(linked, name)
            && let Some(problem) = unmatched_key(linked, &defined, "`disable` entry", name)
        {
            problems.push(problem.at(source.disabled(name)));
        }
    }
    problems
}

/// Whether `key` names a rule of some package, disabled or not.
fn is_rule(linked: &Linked, key: &str) -> bool {
    linked.members().any(|member| {
        let rules = rules::all(&member.package);
        rules.iter().any(|rule| rule.is_named(&member.package, key))
    })
}

/// Why the override of `name` cannot use `target`, if it cannot.
fn unusable_target(linked: &Linked, name: &str, target: &str) -> Option<Diagnostic> {
    let found = linked
        .find(Namespace::Agents, target)
        .or_else(|| linked.find(Namespace::Skills, target));

    match found {
        None => Some(missing_target(linked, target)),
        Some(BindingOutcome::Ambiguous(rivals)) => {
            let rivals = quoted(rivals.iter().map(|rival| rival.qualified()));
            let message = format!("the override of `{name}` could mean any of {rivals}");
            let error = Diagnostic::error(Code::AmbiguousName, message);
            Some(error.hint("write the target as `PACKAGE:NAME`"))
        }
        Some(BindingOutcome::Bound(definition)) => {
            definition.read_error(&format!("the override of `{name}` cannot use `{target}`"))
        }
        Some(BindingOutcome::Main | BindingOutcome::Broken(_) | BindingOutcome::Unbound) => None,
    }
}

/// The names of all the definitions that a scope's rules could be for, disabled ones included.
struct DefinedNames {
    qualified: Vec<String>,
    /// Those of both the bare and the qualified names.
    keys: BTreeSet<NameKey>,
}

impl DefinedNames {
    fn of(linked: &Linked, scope: Scope) -> Self {
        let mut definitions = Vec::new();
        for layer in [linked.layer(scope), linked.layer(Scope::User)] {
            for package in &layer.packages {
                definitions.extend(&package.definitions);
                definitions.extend(&package.unreadable);
            }
        }
        definitions.extend(linked.unpackaged());
        definitions.extend(linked.unreadable());

        let mut qualified = Vec::new();
        let mut keys = BTreeSet::new();
        for definition in definitions {
            let full_name = definition.qualified();
            keys.extend([NameKey::new(&definition.name), NameKey::new(&full_name)]);
            qualified.push(full_name);
        }
        Self { qualified, keys }
    }
}

/// A warning if `key` matches nothing that is `defined`. `entry` says what it keys.
fn unmatched_key(
    linked: &Linked,
    defined: &DefinedNames,
    entry: &str,
    key: &str,
) -> Option<Diagnostic> {
    let wanted = NameKey::new(key);
    if defined.keys.contains(&wanted)
        || is_former_key(linked, &wanted)
        || !linked.resolve(Namespace::Agents, key, None).is_unresolved()
    {
        return None;
    }

    let message = format!("the {entry} for `{key}` matches no definition");
    let hint = "remove it, or install the package that defines it";
    Some(Diagnostic::warning(Code::UnusedRule, message).suggest(key, &defined.qualified, hint))
}

/// Whether `key` is what a package once called one of its definitions or slots.
fn is_former_key(linked: &Linked, key: &NameKey) -> bool {
    for member in linked.members() {
        let package = &member.package;
        for new in package.manifest().renamed.values() {
            for namespace in Namespace::BOTH {
                let former = renamed::former_keys(package, namespace, new);
                if renamed::has_name(package, namespace, new)
                    && former.iter().any(|old| key.matches(old))
                {
                    return true;
                }
            }
        }
    }
    false
}
