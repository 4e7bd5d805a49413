//! Whether a link has the packages that a policy requires, and leaves alone the names that it protects.

use super::resolution::{Resolution, Rule};
use super::{Binding, Linked, Member};
use crate::base::code::Code;
use crate::base::diagnostic::Diagnostic;
use crate::base::name::{NameKey, QualifiedName};
use crate::formats::definition::Namespace;
use crate::formats::manifest::flow::StepDeclaration;
use crate::formats::manifest::policy::{self, Policy};
use crate::formats::package::Package;

impl Linked {
    /// Whether the package that is called `name` at its source is here, and no other can hide it.
    pub(crate) fn has_package(&self, name: &str) -> bool {
        let mut found = self
            .members()
            .filter(|member| member.package.identity.is(name));
        found.any(|member| {
            self.installed_as(member.name().as_str())
                .all(|it| it.identity.is(name))
        })
    }

    /// The packages that are installed under `name`, in either scope. Here the project's hides the user's,
    /// and in Claude Code it is the other way round.
    pub(crate) fn installed_as(&self, name: &str) -> impl Iterator<Item = &Package> + use<'_> {
        let name = NameKey::new(name);
        self.packages()
            .filter(move |package| name.matches(package.name.as_str()))
    }

    fn packages(&self) -> impl Iterator<Item = &Package> {
        self.inputs
            .project
            .packages
            .iter()
            .chain(&self.inputs.user.packages)
            .map(|package| &**package)
    }

    /// Whether `policy` protects the name that `resolution` is about.
    pub(crate) fn is_protected(&self, resolution: &Resolution, policy: &Policy) -> bool {
        let mut packages = resolution
            .package
            .iter()
            .flat_map(|name| self.installed_as(name.as_str()));
        policy.protects(None, &resolution.name)
            || packages.any(|it| protects(policy, it, &resolution.name))
    }

    /// The ways in which this link undoes what `policy` protects.
    pub(crate) fn violations(&self, policy: &Policy) -> Vec<Diagnostic> {
        let mut found = Vec::new();
        if policy.forbid_overrides.is_empty() {
            return found;
        }
        for member in self.members() {
            found.extend(self.violations_in(member, policy));
            found.extend(self.bypassed_by_flows(member, policy));
        }
        for package in self.packages() {
            found.extend(self.hidden_by_namesake(package, policy));
        }
        if !found.is_empty() {
            return found;
        }

        let manifests = [&self.inputs.project.manifest, &self.inputs.user.manifest];
        let keys = manifests
            .iter()
            .flat_map(|manifest| manifest.overrides.keys());
        for key in keys.chain(self.inputs.run_overrides.keys()) {
            let name = QualifiedName::parse(key).name;
            if policy.protects(None, key) || policy.protects(None, name) {
                found.push(forbidden(key, "it has an override"));
            }
        }
        found
    }

    /// The protected names of `member` that are disabled, patched or bound to another definition.
    fn violations_in(&self, member: &Member, policy: &Policy) -> Vec<Diagnostic> {
        let mut found = Vec::new();
        for original in &member.package.definitions {
            let is_disabled = member
                .get(original.kind.namespace(), &original.name)
                .is_none();
            if is_disabled && protects(policy, &member.package, &original.name) {
                found.push(forbidden(&original.qualified(), "it is disabled"));
            }
        }

        for Binding {
            original,
            resolution,
            ..
        } in self.bindings_of(member)
        {
            if !protects(policy, &member.package, &resolution.name) {
                continue;
            }
            let is_replaced = original.is_some_and(|original| {
                resolution
                    .winner()
                    .is_none_or(|winner| !winner.is(original))
            });
            if !resolution.patches.is_empty() {
                found.push(forbidden(&resolution.qualified(), "it is patched"));
            } else if resolution.varies {
                found.push(forbidden(
                    &resolution.qualified(),
                    "it has a conditional override",
                ));
            } else if resolution.rule != Rule::Managed
                && (is_replaced || resolution.rule.is_override())
            {
                found.push(forbidden(&resolution.qualified(), &resolution.reason));
            }
        }
        found
    }

    /// The protected agents of `member`'s flows, where another declaration takes the place of such a flow.
    fn bypassed_by_flows(&self, member: &Member, policy: &Policy) -> Vec<Diagnostic> {
        let mut found = Vec::new();
        for (name, shipped) in &member.package.manifest().flows {
            let Some(flow) = member
                .get(Namespace::Skills, name)
                .and_then(|skill| self.flow_of(skill))
            else {
                continue;
            };
            let mut agents = shipped.steps.values().flat_map(StepDeclaration::all_agents);
            if flow != shipped
                && let Some(agent) = agents.find(|agent| protects(policy, &member.package, agent))
            {
                let reason = format!("the flow `{name}`, which calls it, is declared again");
                found.push(forbidden(
                    &QualifiedName::in_package(member.name(), agent).to_string(),
                    &reason,
                ));
            }
        }
        found
    }

    /// The protected definitions of `package` that another package, installed under the same name in the
    /// other scope, would hide. Another version of it may do so, and so may a copy with the same text.
    fn hidden_by_namesake(&self, package: &Package, policy: &Policy) -> Vec<Diagnostic> {
        let mut found = Vec::new();
        let namesakes = self
            .installed_as(package.name.as_str())
            .filter(|other| other.scope != package.scope);
        for other in namesakes.filter(|other| !other.identity.is_same_as(&package.identity)) {
            for original in package
                .definitions
                .iter()
                .filter(|it| protects(policy, package, &it.name))
            {
                let mut namesakes = other
                    .of_kind(original.kind)
                    .filter(|it| it.name == original.name);
                if !namesakes.any(|it| it.document.text() == original.document.text()) {
                    let reason = format!(
                        "another package in the {} scope hides `{}`",
                        other.scope, package.name
                    );
                    found.push(forbidden(&original.qualified(), &reason));
                }
            }
        }
        found
    }
}

/// Whether `policy` protects `name` in `package`, under any name that the package goes by.
fn protects(policy: &Policy, package: &Package, name: &str) -> bool {
    package
        .names()
        .any(|known| policy.protects(Some(known), name))
}

fn forbidden(name: &str, reason: &str) -> Diagnostic {
    Diagnostic::error(
        Code::Todo,
        format!(
            "`{}` does not allow `{name}` to be overridden, but {reason}",
            policy::FILE
        ),
    )
    .hint("undo that, or ask your administrator")
}
