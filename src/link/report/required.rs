//! Whether a link has the packages that policies require.

use super::policy::{installed_as, violations};
use crate::base::code::Code;
use crate::base::diagnostic::Diagnostic;
use crate::base::name::{PackageName, Scope};
use crate::base::text::quoted;
use crate::formats::manifest::policy::{self, Policy};
use crate::link::linked::Linked;

/// A package that a policy requires, and a link lacks.
pub(crate) struct MissingPackage<'a> {
    /// Its name at its source.
    pub(crate) name: &'a PackageName,
    pub(crate) error: Diagnostic,
}

/// An error for all that `linked` has and `policies` forbid, and all that it lacks and they
/// require.
pub(crate) fn policy_errors(linked: &Linked, policies: &[Policy]) -> Vec<Diagnostic> {
    let mut errors = Vec::new();
    for policy in policies {
        errors.extend(violations(linked, policy));
    }
    for missing in missing_packages(linked, policies) {
        errors.push(missing.error);
    }
    errors
}

/// The packages that `policies` require and `linked` lacks.
pub(crate) fn missing_packages<'a>(
    linked: &Linked,
    policies: &'a [Policy],
) -> Vec<MissingPackage<'a>> {
    let mut missing = Vec::new();
    for name in policies.iter().flat_map(|policy| &policy.required_packages) {
        if !has_package(linked, name.as_str()) {
            let error = missing_error(linked, name.as_str());
            missing.push(MissingPackage { name, error });
        }
    }
    missing
}

/// Whether the package that is called `name` at its source is installed, and no other can hide it.
fn has_package(linked: &Linked, name: &str) -> bool {
    for member in linked.members() {
        if member.package.identity.is(name) {
            let namesakes = installed_as(linked, member.name().as_str());
            if namesakes.iter().all(|package| package.identity.is(name)) {
                return true;
            }
        }
    }
    false
}

fn missing_error(linked: &Linked, name: &str) -> Diagnostic {
    let message = format!("`{}` requires the package `{name}`", policy::FILE);
    let error = Diagnostic::error(Code::PolicyViolation, message);
    let namesakes = installed_as(linked, name);
    let Some(other) = namesakes.iter().find(|package| !package.identity.is(name)) else {
        return error.hint(format!("keep it, or add it with `skillpm install {name}`"));
    };

    let detail = format!(
        "the {} scope has {} under that name",
        other.scope,
        quoted(&other.identity.names)
    );
    let flag = if other.scope == Scope::User {
        " -g"
    } else {
        ""
    };
    let hint = format!(
        "give that one another name, or drop it with `skillpm remove{flag} {}`",
        other.name
    );
    error.detail([detail]).hint(hint)
}
