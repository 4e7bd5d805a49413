//! The capabilities that a package gains and loses.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::formats::definition::Kind;
use crate::formats::lockfile::Locked;
use crate::formats::package::Package;
use crate::formats::package::capability::{self, Capability};

/// The capabilities that differ, each as the line that shows it.
pub(super) struct CapabilityChange {
    pub(super) gained: Vec<String>,
    pub(super) lost: Vec<String>,
}

impl CapabilityChange {
    /// Compares two entries of a lock, which has only the line of each capability.
    pub(super) fn between_entries(old: Option<&Locked>, new: Option<&Locked>) -> Self {
        let had = lines_of(old);
        let has = lines_of(new);
        Self {
            gained: has.difference(&had).cloned().collect(),
            lost: had.difference(&has).cloned().collect(),
        }
    }

    /// Compares two packages, whose files have every setting of each capability.
    pub(super) fn between_packages(before: &Package, after: &Package) -> Self {
        let had = before.capabilities();
        let has = after.capabilities();
        let mut gained = &has - &had;

        // A grant that one skill has is still new to another.
        for new in &after.definitions {
            let old = before.of_kind(new.kind).find(|old| old.name == new.name);
            let old_grants = old.map(|old| capability::of_definition(old));
            let old_grants = old_grants.unwrap_or_default();
            for grant in capability::of_definition(new) {
                if !old_grants.contains(&grant) {
                    gained.insert(grant);
                }
            }
        }

        // So is one that a rule gives to another package's skill.
        let old_rules = before.baseline.capabilities(before.manifest());
        for (_, grant) in &after.baseline.capabilities(after.manifest()) - &old_rules {
            if !gained.iter().any(|known| known.digest() == grant.digest()) {
                gained.insert(grant);
            }
        }

        let gained: Vec<_> = gained.iter().map(ToString::to_string).collect();
        let mut lost: Vec<_> = had.difference(&has).map(ToString::to_string).collect();
        // The same line on both sides stands for a change in values that are not shown.
        lost.retain(|line| !gained.contains(line));
        Self { gained, lost }
    }
}

fn lines_of(entry: Option<&Locked>) -> BTreeSet<String> {
    match entry {
        Some(locked) => locked.capabilities.iter().cloned().collect(),
        None => BTreeSet::new(),
    }
}

/// Returns whether the plugin's options change, and it has hooks or servers into whose commands
/// their defaults may be put.
pub(super) fn options_change_code(before: &Package, after: &Package) -> bool {
    options(before) != options(after) && runs_code(after)
}

fn options(package: &Package) -> Option<&Value> {
    package.metadata.plugin.as_ref()?.fields.get("userConfig")
}

/// Returns whether `package` has anything that could do more with no change to the lock's lines:
/// an agent's tools, a baseline's rules, or the code behind a capability.
pub(super) fn can_widen_unseen(package: &Package) -> bool {
    package.of_kind(Kind::Agent).next().is_some()
        || package.baseline.is_in_force()
        || runs_code(package)
}

fn runs_code(package: &Package) -> bool {
    package.capabilities().iter().any(Capability::runs_code)
}
