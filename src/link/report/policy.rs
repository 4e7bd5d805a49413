//! Whether a link leaves alone the names that a policy protects, and has nothing that it forbids.

use std::sync::Arc;

use crate::base::code::Code;
use crate::base::diagnostic::Diagnostic;
use crate::base::name::{NameKey, QualifiedName, Scope};
use crate::formats::definition::{Definition, Namespace};
use crate::formats::manifest::flow::StepDeclaration;
use crate::formats::manifest::policy::{self, Policy};
use crate::formats::package::{Package, code, custom, renamed, supporting};
use crate::link::linked::{Binding, Linked};
use crate::link::member::Member;
use crate::link::resolution::{BindingRule, Resolution};
use crate::vet::facts::forbidden_parts;

/// The packages that are installed under `name`, in either scope.
///
/// Both matter: in a link the project's hides the user's, and in Claude Code it is the reverse.
pub(super) fn installed_as<'a>(linked: &'a Linked, name: &str) -> Vec<&'a Package> {
    let wanted = NameKey::new(name);
    all_packages(linked)
        .filter(|package| wanted.matches(package.name.as_str()))
        .collect()
}

/// The packages of both scopes, hidden ones included.
fn all_packages(linked: &Linked) -> impl Iterator<Item = &Package> {
    let project = &linked.layer(Scope::Project).packages;
    let user = &linked.layer(Scope::User).packages;
    project.iter().chain(user).map(Arc::as_ref)
}

/// Whether `policy` protects the name that `resolution` is about.
pub(crate) fn is_protected(linked: &Linked, resolution: &Resolution, policy: &Policy) -> bool {
    if policy.protects(None, &resolution.name) {
        return true;
    }
    let Some(owner) = &resolution.package else {
        return false;
    };
    installed_as(linked, owner.as_str())
        .iter()
        .any(|package| protects(policy, package, &resolution.name))
}

/// An error for all that `linked` has and `policy` forbids.
pub(crate) fn violations(linked: &Linked, policy: &Policy) -> Vec<Diagnostic> {
    let mut errors = undone_protections(linked, policy);
    for package in all_packages(linked) {
        errors.extend(forbidden_parts(package, policy));
    }
    errors
}

/// An error for each way in which `linked` undoes what `policy` protects.
fn undone_protections(linked: &Linked, policy: &Policy) -> Vec<Diagnostic> {
    if policy.forbid_overrides.is_empty() {
        return Vec::new();
    }

    let mut errors = Vec::new();
    for member in linked.members() {
        errors.extend(disabled_definitions(member, policy));
        errors.extend(changed_files(linked, &member.package, policy));
        for binding in linked.bindings_of(member) {
            errors.extend(changed_binding(&binding, policy));
        }
        errors.extend(redeclared_flows(linked, member, policy));
    }
    for package in all_packages(linked) {
        errors.extend(hidden_definitions(linked, package, policy));
    }

    // An override that changed a binding was reported above, and more exactly.
    if errors.is_empty() {
        errors = overridden_keys(linked, policy);
    }
    errors
}

fn disabled_definitions(member: &Member, policy: &Policy) -> Vec<Diagnostic> {
    let mut errors = Vec::new();
    for original in &member.package.definitions {
        let enabled = member.get(original.kind.namespace(), &original.name);
        if enabled.is_none() && protects(policy, &member.package, &original.name) {
            errors.push(forbidden(&original.qualified(), "it is disabled"));
        }
    }
    errors
}

/// An error for each protected definition that uses a file which its scope has changed.
fn changed_files(linked: &Linked, package: &Arc<Package>, policy: &Policy) -> Vec<Diagnostic> {
    let mut changed = custom::changed_files(package);
    // An override begins as a copy of the original.
    for file in &linked.layer(package.scope).replaced_files {
        if file.package == package.name {
            changed.push(&file.path);
        }
    }

    let mut errors = Vec::new();
    for original in &custom::as_fetched(package).definitions {
        let used = changed
            .iter()
            .find(|path| code::is_manifest(path) || supporting::is_used_by(original, path));
        if let Some(path) = used
            && protects(policy, package, &original.name)
        {
            let reason = format!("its file `{path}` is changed");
            errors.push(forbidden(&original.qualified(), &reason));
        }
    }
    errors
}

/// An error if `binding` is of a protected name that is patched, or bound to another definition.
fn changed_binding(binding: &Binding, policy: &Policy) -> Option<Diagnostic> {
    let resolution = &binding.resolution;
    if !protects(policy, &binding.member.package, &resolution.name) {
        return None;
    }

    let is_replaced = resolution.rule.is_override()
        || binding
            .original
            .is_some_and(|original| !resolution.is_won_by(original));
    let reason = if !resolution.patches.is_empty() {
        "it is patched"
    } else if resolution.varies() {
        "it has a conditional override"
    } else if !resolution.beside.is_empty() {
        "it has another agent beside it"
    } else if is_replaced && resolution.rule != BindingRule::Managed {
        &resolution.reason
    } else {
        return None;
    };
    Some(forbidden(&resolution.qualified(), reason))
}

/// An error for each flow of `member` that calls a protected agent and is declared anew elsewhere.
fn redeclared_flows(linked: &Linked, member: &Member, policy: &Policy) -> Vec<Diagnostic> {
    let mut errors = Vec::new();
    for (name, shipped) in &member.package.manifest().flows {
        let skill = member.get(Namespace::Skills, name);
        let in_effect = skill.and_then(|skill| linked.flow_of(skill));
        if in_effect.is_none_or(|flow| flow == shipped) {
            continue;
        }

        let mut agents = shipped.steps.values().flat_map(StepDeclaration::all_agents);
        if let Some(agent) = agents.find(|agent| protects(policy, &member.package, agent)) {
            let reason = format!("the flow `{name}`, which calls it, is declared again");
            let agent = QualifiedName::in_package(member.name(), agent);
            errors.push(forbidden(&agent.to_string(), &reason));
        }
    }
    errors
}

/// An error for each protected definition of `package` that a namesake in the other scope would
/// hide.
///
/// Another version of the same package may hide it, and so may a copy with the same text.
fn hidden_definitions(linked: &Linked, package: &Package, policy: &Policy) -> Vec<Diagnostic> {
    let mut errors = Vec::new();
    for other in installed_as(linked, package.name.as_str()) {
        if other.scope == package.scope || other.identity.is_same_as(&package.identity) {
            continue;
        }

        let reason = format!(
            "another package in the {} scope hides `{}`",
            other.scope, package.name
        );
        for original in &package.definitions {
            if protects(policy, package, &original.name) && !has_copy(other, original) {
                errors.push(forbidden(&original.qualified(), &reason));
            }
        }
    }
    errors
}

fn has_copy(package: &Package, original: &Definition) -> bool {
    package
        .of_kind(original.kind)
        .any(|copy| copy.name == original.name && copy.document.text() == original.document.text())
}

/// An error for each override of a protected name, whether or not any package has that name.
fn overridden_keys(linked: &Linked, policy: &Policy) -> Vec<Diagnostic> {
    let project = linked.layer(Scope::Project).manifest.overrides.keys();
    let user = linked.layer(Scope::User).manifest.overrides.keys();

    let mut errors = Vec::new();
    for key in project.chain(user).chain(linked.run_overrides().keys()) {
        let name = QualifiedName::parse(key).name;
        if policy.protects(None, key) || policy.protects(None, name) {
            errors.push(forbidden(key, "it has an override"));
        }
    }
    errors
}

/// Whether `policy` protects `name` in `package`, under any name that either goes or went by.
fn protects(policy: &Policy, package: &Package, name: &str) -> bool {
    let mut names = vec![name];
    for namespace in Namespace::BOTH {
        names.extend(renamed::former_names(package, namespace, name));
    }
    package
        .names()
        .any(|known| names.iter().any(|name| policy.protects(Some(known), name)))
}

fn forbidden(name: &str, reason: &str) -> Diagnostic {
    let message = format!(
        "`{}` does not allow `{name}` to be overridden, but {reason}",
        policy::FILE
    );
    Diagnostic::error(Code::PolicyViolation, message).hint("undo that, or ask your administrator")
}
