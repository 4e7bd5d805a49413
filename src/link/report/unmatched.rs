//! Overrides, and rules of baselines, whose keys name nothing in a link.

use std::collections::BTreeSet;

use super::names::known_names;
use super::orphans::{Orphan, names_of};
use crate::base::code::Code;
use crate::base::diagnostic::Diagnostic;
use crate::base::name::{NameKey, QualifiedName, Scope};
use crate::base::spelling::suggestion;
use crate::base::text::shell_word;
use crate::formats::definition::Namespace;
use crate::formats::package::{Package, renamed};
use crate::link::linked::Linked;
use crate::link::member::Member;

/// A warning for each override of `scope`, and each rule of its baselines, whose key names nothing.
///
/// `linked` must have every scope, since a project may override a name of the user's packages.
pub(crate) fn unmatched_rules(linked: &Linked, scope: Scope) -> Vec<Diagnostic> {
    let layer = linked.layer(scope);
    let mut warnings = Vec::new();
    if !layer.manifest.overrides.is_empty() {
        warnings.extend(of_scope(linked, scope));
    }
    for package in &layer.packages {
        if package.baseline.is_in_force() {
            warnings.extend(of_baseline(linked, package));
        }
    }
    warnings
}

fn of_scope(linked: &Linked, scope: Scope) -> Vec<Diagnostic> {
    let names = known_names(linked);
    let mut known: BTreeSet<_> = names.iter().map(|(_, name)| NameKey::new(name)).collect();
    for member in linked.members() {
        known.extend(keys_of(linked, member));
    }

    let layer = linked.layer(scope);
    let mut warnings = Vec::new();
    for key in layer.manifest.overrides.keys() {
        // The user's override may be for a name that only some project has.
        let package = QualifiedName::parse(key).package;
        let is_for_projects =
            scope == Scope::User && package.is_none_or(|name| linked.member(name).is_none());
        if is_for_projects || known.contains(&NameKey::new(key)) {
            continue;
        }

        let message = format!("the override of `{key}` matches nothing that is defined or called");
        let flag = if scope == Scope::User { " -g" } else { "" };
        let hint = format!("run `skillpm override{flag} {} --remove`", shell_word(key));
        let warning = Diagnostic::warning(Code::UnusedRule, message)
            .at(layer.source.key("overrides", key))
            .suggest(key, names.iter().map(|(_, name)| name), hint);
        warnings.push(warning);
    }
    warnings
}

fn of_baseline(linked: &Linked, baseline: &Package) -> Vec<Diagnostic> {
    let mut warnings = Vec::new();
    for (_, key) in unmatched_keys(linked, baseline) {
        let message = format!(
            "the rule for `{key}` in the baseline `{}` matches nothing in its dependencies",
            baseline.name
        );
        let hint = "update the baseline, or tell its author";
        warnings.push(Diagnostic::warning(Code::UnusedRule, message).hint(hint));
    }
    warnings
}

/// The rules of `baseline` that name nothing, or no one file, in its dependencies.
pub(crate) fn idle_rules(linked: &Linked, baseline: &Package) -> Vec<Orphan> {
    let mut idle = Vec::new();
    if !baseline.baseline.is_in_force() {
        return idle;
    }

    let mut keys = unmatched_keys(linked, baseline);
    for key in baseline.manifest().file_overrides.keys() {
        if let Some(member) = linked.member(&key.package)
            && baseline.baseline.packages.contains(member.name())
            && renamed::files_named(&member.package, key).len() != 1
        {
            keys.push(("override", key.to_string()));
        }
    }

    let names = known_names(linked);
    for (kind, key) in keys {
        let nearest = suggestion(&key, names.iter().map(|(_, name)| name));
        idle.push(Orphan {
            rule: format!("the {kind} of `{key}` in the baseline `{}`", baseline.name),
            successor: nearest.filter(|nearest| *nearest != key),
            name: key,
            is_miswritten: true,
        });
    }
    idle
}

/// The targets of the overrides of `baseline` that nothing in `linked` defines.
pub(crate) fn missing_targets<'a>(linked: &Linked, baseline: &'a Member) -> BTreeSet<&'a str> {
    let mut missing = BTreeSet::new();
    let overrides = &baseline.package.manifest().overrides;
    for arm in overrides.values().flat_map(|rule| &rule.0) {
        let mut namespaces = Namespace::BOTH.into_iter();
        if namespaces.all(|kind| {
            linked
                .symbols()
                .find_for(baseline, kind, &arm.target)
                .is_none()
        }) {
            missing.insert(arm.target.as_str());
        }
    }
    missing
}

/// The kind and the key of each rule of `baseline` for a name or a package that it does not depend on.
fn unmatched_keys(linked: &Linked, baseline: &Package) -> Vec<(&'static str, String)> {
    let mut known = BTreeSet::new();
    for member in linked.members() {
        if baseline.baseline.packages.contains(member.name()) {
            known.extend(keys_of(linked, member));
        }
    }

    let manifest = baseline.manifest();
    let mut unmatched = Vec::new();
    for key in manifest.overrides.keys() {
        if !known.contains(&NameKey::new(key)) {
            unmatched.push(("override", key.clone()));
        }
    }
    // A patch may also be for what an override puts in a name's place.
    for arm in manifest.overrides.values().flat_map(|rule| &rule.0) {
        known.insert(NameKey::new(&arm.target));
    }
    for key in manifest.patches.keys() {
        if !known.contains(&NameKey::new(key)) {
            unmatched.push(("patch", key.clone()));
        }
    }
    for key in manifest.file_overrides.keys() {
        let member = linked.member(&key.package);
        if member.is_none_or(|member| !baseline.baseline.packages.contains(member.name())) {
            unmatched.push(("override", key.to_string()));
        }
    }
    unmatched
}

/// Every key that binds a name of `member`: bare or qualified, present or former.
fn keys_of(linked: &Linked, member: &Member) -> Vec<NameKey> {
    let mut keys = Vec::new();
    for (namespace, name) in names_of(linked, member).into_keys() {
        keys.push(NameKey::new(&name));
        keys.push(QualifiedName::in_package(member.name(), &name).key());
        for former in renamed::former_keys(&member.package, namespace, &name) {
            keys.push(NameKey::new(&former));
        }
    }
    keys
}
