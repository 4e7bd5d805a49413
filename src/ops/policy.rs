//! Holding a link against the administrator's policies.

use super::load;
use crate::base::diagnostic::{Diagnostic, Error, Result};
use crate::base::name::{PackageName, Scope};
use crate::formats::lockfile::Lockfile;
use crate::link::Linked;
use crate::link::report::{self, MissingPackage};
use crate::project::Project;

/// Fails unless `linked` is as every policy demands.
pub(super) fn require(project: &Project, linked: &Linked) -> Result<()> {
    Error::all(report::policy_errors(linked, &project.policies()?))
}

/// The same for a change to a scope that had `old`. A required package that is not there yet only warns,
/// or nothing else could be installed first.
pub(super) fn require_of_change(
    project: &Project,
    old: &Lockfile,
    linked: &Linked,
) -> Result<Vec<Diagnostic>> {
    let policies = project.policies()?;
    let mut errors = Vec::new();
    for policy in &policies {
        errors.extend(report::violations(linked, policy));
    }

    let mut warnings = Vec::new();
    if project.scope != Scope::User {
        for MissingPackage { name, error } in report::missing_packages(linked, &policies) {
            if was_installed(name, project, old)? {
                errors.push(error);
            } else {
                warnings.push(error.tolerated());
            }
        }
    }
    Error::all(errors).map(|()| warnings)
}

/// Whether `lock` has the package that is called `name` at its source.
fn was_installed(name: &PackageName, project: &Project, lock: &Lockfile) -> Result<bool> {
    let sources = load::sources(project)?;
    for locked in lock.packages.values() {
        let package = sources
            .restore(locked)
            .and_then(|fetched| load::package(project, locked, fetched));
        // Where its files are gone, the name that was asked for is all that is left of it.
        let is_it = match package {
            Ok(package) => package.identity.is(name.as_str()),
            Err(_) => locked.upstream_name() == name,
        };
        if is_it {
            return Ok(true);
        }
    }
    Ok(false)
}
