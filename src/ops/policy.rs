//! Holding a link against the administrator's policies.

use crate::base::diagnostic::{Diagnostic, Error, Result};
use crate::base::name::{PackageName, Scope};
use crate::link::Linked;
use crate::lockfile::Lockfile;
use crate::manifest::policy::{self, Policy};
use crate::project::{Project, managed};

/// An error for each package that `policy` requires and `linked` lacks.
fn missing_required<'a>(policy: &'a Policy, linked: &Linked) -> Vec<(&'a PackageName, Diagnostic)> {
    let missing = policy.required_packages.iter().filter(|name| linked.member(name.as_str()).is_none());
    let error = |name| {
        Diagnostic::error(format!("`{}` requires the package `{name}`", policy::FILE))
            .hint(format!("keep it, or add it with `skillpm install {name}`"))
    };
    missing.map(|name| (name, error(name))).collect()
}

/// Fails unless `linked` is as every policy demands.
pub(super) fn require(project: &Project, linked: &Linked) -> Result<()> {
    let mut breaches = Vec::new();
    for policy in managed::policies(&project.settings)? {
        breaches.extend(linked.violations(&policy));
        breaches.extend(missing_required(&policy, linked).into_iter().map(|(_, error)| error));
    }
    Error::all(breaches)
}

/// The same for a change to a scope that had `old`. A required package that is not there yet only warns,
/// or nothing else could be installed first.
pub(super) fn require_of_change(
    project: &Project,
    old: &Lockfile,
    linked: &Linked,
) -> Result<Vec<Diagnostic>> {
    let (mut errors, mut warnings) = (Vec::new(), Vec::new());
    for policy in managed::policies(&project.settings)? {
        errors.extend(linked.violations(&policy));
        if project.scope == Scope::User {
            continue;
        }
        for (name, missing) in missing_required(&policy, linked) {
            if old.packages.contains_key(name) {
                errors.push(missing)
            } else {
                warnings.push(missing.tolerated())
            }
        }
    }
    Error::all(errors).map(|()| warnings)
}
