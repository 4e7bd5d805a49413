//! Holding a link against the administrator's policies.

use crate::base::diagnostic::{Diagnostic, Error, Result};
use crate::base::name::{PackageName, Scope};
use crate::link::Linked;
use crate::lockfile::Lockfile;
use crate::manifest::policy;
use crate::project::{Project, managed};

/// Fails unless `linked` is as every policy demands.
pub(super) fn require(project: &Project, linked: &Linked) -> Result<()> {
    let (mut errors, missing) = breaches(project, linked)?;
    errors.extend(missing.iter().map(lacking));
    Error::all(errors)
}

/// The same for a change to a scope that had `old`. A required package that is not there yet only warns,
/// or nothing else could be installed first.
pub(super) fn require_of_change(
    project: &Project,
    old: &Lockfile,
    linked: &Linked,
) -> Result<Vec<Diagnostic>> {
    let (mut errors, missing) = breaches(project, linked)?;
    let missing = missing.iter().filter(|_| project.scope != Scope::User);
    let (removed, absent): (Vec<_>, Vec<_>) = missing.partition(|name| old.packages.contains_key(*name));
    errors.extend(removed.into_iter().map(lacking));
    Error::all(errors).map(|()| absent.into_iter().map(|name| lacking(name).tolerated()).collect())
}

/// What `linked` has that a policy forbids, and the required packages that it lacks.
fn breaches(project: &Project, linked: &Linked) -> Result<(Vec<Diagnostic>, Vec<PackageName>)> {
    let policies = managed::policies(&project.settings)?;
    let forbidden = policies.iter().flat_map(|policy| linked.violations(policy)).collect();
    let required = policies.into_iter().flat_map(|policy| policy.required_packages);
    Ok((forbidden, required.filter(|name| linked.member(name.as_str()).is_none()).collect()))
}

fn lacking(name: &PackageName) -> Diagnostic {
    Diagnostic::error(format!("`{}` requires the package `{name}`", policy::FILE))
        .hint(format!("keep it, or add it with `skillpm install {name}`"))
}
