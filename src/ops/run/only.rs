//! `run --only`: checking that what it names is there, and that no override lapses unseen.

use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::name::{QualifiedName, Scope};
use crate::formats::definition::Namespace;
use crate::link::{BindingOutcome, Linked};

/// Fails unless `linked` has each of the packages `only`.
pub(super) fn require_packages(linked: &Linked, only: &[String]) -> Result<()> {
    let Some(name) = only.iter().find(|name| linked.member(name).is_none()) else {
        return Ok(());
    };

    let mut known = Vec::new();
    for scope in [Scope::Project, Scope::User] {
        known.extend(linked.layer(scope).manifest.dependencies.keys());
    }
    let message = format!("`--only` names `{name}`, which is not installed");
    let error = Diagnostic::error(Code::NotInstalled, message);
    let hint = "see the packages with `skillpm list`";
    Err(error.suggest(name, known, hint).into())
}

/// Returns a warning for each override of a name in `linked` whose target may be in a package that
/// is left out.
///
/// Such a package is never fetched, so what it defines is not known.
pub(super) fn lapsed_overrides(linked: &Linked) -> Vec<Diagnostic> {
    let mut warnings = Vec::new();
    for scope in [Scope::Project, Scope::User] {
        for (name, rule) in &linked.layer(scope).manifest.overrides {
            let package = QualifiedName::parse(name).package;
            if package.is_some_and(|package| is_left_out(linked, package)) {
                continue;
            }
            for arm in &rule.0 {
                if !is_in_reach(linked, scope, &arm.target) {
                    warnings.push(lapsed(scope, name, &arm.target));
                }
            }
        }
    }
    Diagnostic::distinct(warnings)
}

/// Returns whether `target`, in an override of `scope`, means what it would with every package.
fn is_in_reach(linked: &Linked, scope: Scope, target: &str) -> bool {
    let mut dependencies = linked.layer(scope).manifest.dependencies.keys();
    let lacks_a_package = dependencies.any(|name| is_left_out(linked, name.as_str()));

    for namespace in Namespace::BOTH {
        match linked.find(namespace, target) {
            None => {}
            Some(BindingOutcome::Bound(found)) => {
                // A definition of the user's, or a built-in one, may only be standing in.
                let may_stand_in = found.package().is_none()
                    && found.scope != scope
                    && matches!(found.scope, Scope::User | Scope::Builtin);
                return !(may_stand_in && lacks_a_package);
            }
            Some(_) => return true,
        }
    }
    false
}

fn is_left_out(linked: &Linked, package: &str) -> bool {
    linked.member(package).is_none()
}

fn lapsed(scope: Scope, name: &str, target: &str) -> Diagnostic {
    let message = format!(
        "the {scope} overrides `{name}` with `{target}`, which may be in a package that `--only` \
         leaves out"
    );
    let package = QualifiedName::parse(target).package.unwrap_or("PACKAGE");
    Diagnostic::warning(Code::BrokenOverride, message)
        .hint(format!("load it too, with `--only {package}`"))
}
