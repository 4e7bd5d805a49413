//! Whether a link leaves alone the names that a policy protects.

use super::Linked;
use super::resolution::Rule;
use crate::base::diagnostic::Diagnostic;
use crate::manifest::policy::{self, Policy};

impl Linked {
    /// The ways in which this link undoes what `policy` protects.
    pub(crate) fn violations(&self, policy: &Policy) -> Vec<Diagnostic> {
        let forbidden = |name: &str, reason: &str| {
            Diagnostic::error(format!(
                "`{}` does not allow `{name}` to be overridden, but {reason}",
                policy::FILE
            ))
            .hint("undo that, or ask your administrator")
        };
        let mut found = Vec::new();
        if policy.forbid_overrides.is_empty() {
            return found;
        }
        for member in self.members() {
            let package = Some(member.name().as_str());
            for original in member.package.definitions.iter().filter(|it| policy.protects(package, &it.name))
            {
                if member.get(original.kind.space(), &original.name).is_none() {
                    found.push(forbidden(&original.qualified(), "it is disabled"));
                }
            }
            for binding in
                self.bindings_of(member).filter(|binding| policy.protects(package, &binding.resolution.name))
            {
                let resolution = &binding.resolution;
                let replaced = binding
                    .original
                    .is_some_and(|original| resolution.winner().is_none_or(|winner| !winner.is(original)));
                if !resolution.patches.is_empty() {
                    found.push(forbidden(&resolution.qualified(), "it is patched"));
                } else if resolution.varies {
                    found.push(forbidden(&resolution.qualified(), "it has a conditional override"));
                } else if resolution.rule != Rule::Managed && (replaced || resolution.rule.is_override()) {
                    found.push(forbidden(&resolution.qualified(), &resolution.reason));
                }
            }
        }
        let manifests = [&self.inputs.project.manifest, &self.inputs.user.manifest];
        let keys = manifests
            .iter()
            .flat_map(|manifest| manifest.overrides.keys())
            .chain(self.inputs.run_overrides.keys());
        let protected = |key: &&String| {
            policy.protects(None, key)
                || key.split_once(':').is_some_and(|(_, name)| policy.protects(None, name))
        };
        if found.is_empty() {
            found.extend(keys.filter(protected).map(|key| forbidden(key, "it has an override")));
        }
        found
    }
}
