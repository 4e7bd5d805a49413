//! Holding a link against the administrator's policies.

use super::load;
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Error, Result};
use crate::base::name::{PackageName, Scope};
use crate::base::text::quoted;
use crate::formats::lockfile::Lockfile;
use crate::formats::manifest::policy;
use crate::link::{Linked, report};
use crate::project::Project;

/// Fails unless `linked` is as every policy demands.
pub(super) fn require(project: &Project, linked: &Linked) -> Result<()> {
    let (mut errors, missing) = breaches(project, linked)?;
    errors.extend(missing.iter().map(|name| lacking(name, linked)));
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
    let mut warnings = Vec::new();
    if project.scope != Scope::User {
        for name in &missing {
            if was_installed(name, project, old)? {
                errors.push(lacking(name, linked));
            } else {
                warnings.push(lacking(name, linked).tolerated());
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

/// What `linked` has that a policy forbids, and the required packages that it lacks.
fn breaches(project: &Project, linked: &Linked) -> Result<(Vec<Diagnostic>, Vec<PackageName>)> {
    let policies = project.policies()?;
    let forbidden = policies
        .iter()
        .flat_map(|policy| report::violations(linked, policy))
        .collect();
    let required = policies
        .into_iter()
        .flat_map(|policy| policy.required_packages);
    Ok((
        forbidden,
        required
            .filter(|name| !report::has_package(linked, name.as_str()))
            .collect(),
    ))
}

fn lacking(name: &PackageName, linked: &Linked) -> Diagnostic {
    let required = Diagnostic::error(
        Code::Todo,
        format!("`{}` requires the package `{name}`", policy::FILE),
    );
    let Some(other) = report::installed_as(linked, name.as_str())
        .into_iter()
        .find(|it| !it.identity.is(name.as_str()))
    else {
        return required.hint(format!("keep it, or add it with `skillpm install {name}`"));
    };

    let flag = if other.scope == Scope::User {
        " -g"
    } else {
        ""
    };
    let names = quoted(&other.identity.names);
    required
        .detail([format!(
            "the {} scope has {names} under that name",
            other.scope
        )])
        .hint(format!(
            "give that one another name, or drop it with `skillpm remove{flag} {}`",
            other.name
        ))
}
