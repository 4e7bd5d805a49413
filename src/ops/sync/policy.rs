//! Holding a change against the administrator's policies.

use crate::base::diagnostic::{Diagnostic, Error, Result};
use crate::base::name::{PackageName, Scope};
use crate::formats::lockfile::Lockfile;
use crate::link::Linked;
use crate::link::report::{self, MissingPackage};
use crate::ops::load;
use crate::project::Project;

/// Fails if a policy forbids a scope that had `old_lockfile` to become `linked`.
///
/// A required package that was not there before only gives a warning, or nothing else could be
/// installed first.
pub(super) fn enforce(
    project: &Project,
    old_lockfile: &Lockfile,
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
            if is_in_lock(name, old_lockfile, project)? {
                errors.push(error);
            } else {
                warnings.push(error.tolerated());
            }
        }
    }

    Error::all(errors)?;
    Ok(warnings)
}

/// Returns whether `lock` has the package that is called `name` at its source.
fn is_in_lock(name: &PackageName, lock: &Lockfile, project: &Project) -> Result<bool> {
    let sources = load::sources(project)?;
    for locked in lock.packages.values() {
        let package = sources
            .restore(locked)
            .and_then(|fetched| load::package(project, locked, fetched));
        let is_match = match package {
            Ok(package) => package.identity.is(name.as_str()),
            // Its files are gone, so the name that was asked for is all that is left of it.
            Err(_) => locked.upstream_name() == name,
        };
        if is_match {
            return Ok(true);
        }
    }
    Ok(false)
}
