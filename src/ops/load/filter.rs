//! Which packages a link takes in.

use std::collections::BTreeSet;

use crate::base::diagnostic::Result;
use crate::base::name::{PackageName, is_same_name};
use crate::formats::lockfile::Lockfile;
use crate::project::Project;

/// Some packages, with all that they depend on and their baselines. The default is every package.
#[derive(Clone, Debug, Default)]
pub(crate) struct PackageFilter {
    /// The names that they are installed under.
    named: Vec<String>,
    /// The names, at their sources, of those that a policy does not let anyone leave out.
    required: Vec<PackageName>,
}

impl PackageFilter {
    /// Returns a filter that keeps the packages `named`, or every package if there are none.
    pub(crate) fn new(project: &Project, named: &[String]) -> Result<Self> {
        let mut required = Vec::new();
        for policy in project.policies()? {
            required.extend(policy.required_packages);
        }
        Ok(Self {
            named: named.to_vec(),
            required,
        })
    }

    /// Returns whether it leaves nothing out.
    pub(crate) fn keeps_all(&self) -> bool {
        self.named.is_empty()
    }

    /// Returns whether it keeps the package `name` whatever depends on it.
    pub(crate) fn names(&self, name: &PackageName) -> bool {
        let mut named = self.named.iter();
        self.keeps_all()
            || self.required.contains(name)
            || named.any(|typed| is_same_name(typed, name.as_str()))
    }

    /// Takes out of `lock` the packages that it does not keep.
    pub(crate) fn narrow_lock(&self, lock: &mut Lockfile) {
        let mut pending = Vec::new();
        for (name, locked) in &lock.packages {
            if self.names(name) || self.required.contains(locked.upstream_name()) {
                pending.push(name);
            }
        }

        let mut kept = BTreeSet::new();
        while let Some(name) = pending.pop() {
            if kept.insert(name.clone())
                && let Some(locked) = lock.packages.get(name)
            {
                pending.extend(&locked.dependencies);
                for (other, entry) in &lock.packages {
                    if entry.baseline == Some(true) && entry.dependencies.contains(name) {
                        pending.push(other);
                    }
                }
            }
        }
        lock.packages.retain(|name, _| kept.contains(name));
    }
}
