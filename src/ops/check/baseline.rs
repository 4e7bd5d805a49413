//! Testing a package's own overrides and patches against its dependencies.

use std::sync::Arc;

use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::name::Scope;
use crate::formats::package::Package;
use crate::link::{Layer, Linked, report};
use crate::ops::load;
use crate::ops::resolve::{self, UpgradePolicy};
use crate::project::Project;

/// Warns of each rule of `package` that would do nothing. If its dependencies cannot be had, a
/// note says so.
pub(super) fn problems(project: &Project, package: &Arc<Package>) -> Vec<Diagnostic> {
    let mut found = Vec::new();
    if !package.baseline.is_in_force() {
        return found;
    }
    let linked = match link_with_dependencies(project, package) {
        Ok(linked) => linked,
        Err(error) => {
            let message = "the rules were not tested, since the dependencies are unavailable";
            let cause = error.first().message.clone();
            return vec![Diagnostic::note(Code::UnusedRule, message).detail([cause])];
        }
    };

    for idle in report::idle_rules(&linked, package) {
        let hint = "correct its key in `skillpm.toml`, or drop it";
        found.push(Diagnostic::warning(Code::UnusedRule, idle.to_string()).hint(hint));
    }
    let member = linked.member(package.name.as_str());
    for target in report::missing_targets(&linked, member.expect("it is in the link")) {
        let message = format!(
            "an override uses `{target}`, which neither the package nor its dependencies have"
        );
        let hint = "correct it in `skillpm.toml`, or add it to the package";
        found.push(Diagnostic::warning(Code::BrokenOverride, message).hint(hint));
    }
    found
}

fn link_with_dependencies(project: &Project, package: &Arc<Package>) -> Result<Linked> {
    let sources = load::sources(project)?;
    let lock = project.lockfile()?.unwrap_or_default();
    let manifest = package.manifest();
    let resolved = resolve::resolve(project, &sources, manifest, &lock, &UpgradePolicy::Needed)?;

    let mut layer = Layer {
        packages: resolved.packages,
        ..Layer::default()
    };
    layer.packages.push(package.clone());
    Ok(load::link_without_project(Scope::Project, layer))
}
