//! Overrides, and rules of baselines, whose keys name nothing in a link.

use std::collections::BTreeSet;

use super::names::known_names;
use super::orphans::names_of;
use crate::base::code::Code;
use crate::base::diagnostic::Diagnostic;
use crate::base::name::{NameKey, QualifiedName, Scope};
use crate::base::text::shell_word;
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
    let mut known = BTreeSet::new();
    for member in linked.members() {
        if baseline.baseline.packages.contains(member.name()) {
            known.extend(keys_of(linked, member));
        }
    }

    let manifest = baseline.manifest();
    let mut unmatched: Vec<_> = manifest.overrides.keys().cloned().collect();
    unmatched.retain(|key| !known.contains(&NameKey::new(key)));
    // A patch may also be for what an override puts in a name's place.
    for arm in manifest.overrides.values().flat_map(|rule| &rule.0) {
        known.insert(NameKey::new(&arm.target));
    }
    for key in manifest.patches.keys() {
        if !known.contains(&NameKey::new(key)) {
            unmatched.push(key.clone());
        }
    }
    for key in manifest.file_overrides.keys() {
        let member = linked.member(&key.package);
        if member.is_none_or(|member| !baseline.baseline.packages.contains(member.name())) {
            unmatched.push(key.to_string());
        }
    }

    let mut warnings = Vec::new();
    for key in unmatched {
        let message = format!(
            "the rule for `{key}` in the baseline `{}` matches nothing in its dependencies",
            baseline.name
        );
        let hint = "update the baseline, or tell its author";
        warnings.push(Diagnostic::warning(Code::UnusedRule, message).hint(hint));
    }
    warnings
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
