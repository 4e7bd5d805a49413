//! `override`: binding a name or a package's file to another, which is created if need be.

mod file;
mod remove;
mod stand_in;

use std::path::Path;

use serde::Serialize;

pub(crate) use self::remove::{ArmFilter, remove};
use super::load;
use super::sync::{self, Edits, SyncOptions, SyncPlan, Transaction};
use crate::base::code::Code;
use crate::base::diagnostic::{Result, bail};
use crate::base::name::{PackageName, QualifiedName, Scope};
use crate::base::text::quoted;
use crate::formats::definition::Namespace;
use crate::formats::manifest::Manifest;
use crate::formats::manifest::file_key::{self, FileKey};
use crate::formats::manifest::rules::{Arm, Override};
use crate::link::BindingOutcome;
use crate::link::report::{self, KnownName};
use crate::project::Project;

/// One arm of one override.
#[derive(Serialize)]
pub(crate) struct ListedOverride {
    pub(crate) name: String,
    pub(crate) scope: Scope,
    /// The package of that scope whose rule it is, or `None` if it is the scope's own.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) baseline: Option<PackageName>,
    #[serde(flatten)]
    pub(crate) arm: Arm,
}

/// Returns the overrides of the project `here` and of the user, or `only` those of one scope.
///
/// Those of a scope's baselines come after its own.
pub(crate) fn list(here: &Project, only: Option<Scope>) -> Result<Vec<ListedOverride>> {
    let mut listed = Vec::new();
    for project in load::scopes(here, only) {
        listed.extend(arms_in(&project.manifest()?, project.scope, None));

        let lock = project.lockfile()?.unwrap_or_default();
        for locked in lock.packages.values() {
            if locked.baseline == Some(true) {
                let fetched = load::sources(&project)?.restore(locked)?;
                let package = load::package(&project, locked, fetched)?;
                listed.extend(arms_in(
                    package.manifest(),
                    project.scope,
                    Some(&package.name),
                ));
            }
        }
    }
    Ok(listed)
}

fn arms_in(
    manifest: &Manifest,
    scope: Scope,
    baseline: Option<&PackageName>,
) -> Vec<ListedOverride> {
    let mut overrides = manifest.overrides.clone().into_map();
    for (key, rule) in &manifest.file_overrides {
        overrides.insert(key.to_string(), rule.clone());
    }

    let mut listed = Vec::new();
    for (name, Override(arms)) in overrides {
        for arm in arms {
            listed.push(ListedOverride {
                name: name.clone(),
                scope,
                baseline: baseline.cloned(),
                arm,
            });
        }
    }
    listed
}

/// Plans to give the name or the file `typed` an `arm`, whose target is as the user typed it.
///
/// A target that is a path starts from `cwd`.
pub(crate) fn add<'a>(
    project: &'a Project,
    options: SyncOptions,
    typed: &str,
    arm: Arm,
    cwd: &Path,
) -> Result<SyncPlan<'a>> {
    let (transaction, mut edits) = Transaction::begin(project, options)?;
    let (key, target) = match FileKey::parse(typed) {
        Some(key) => {
            file_key::refuse_also(&key, arm.also)?;
            file::entry(&transaction, &mut edits, &key, &arm.target, cwd)?
        }
        None => name_entry(&transaction, &mut edits, typed, &arm.target, arm.also)?,
    };

    edits.bind(&key, vec![Arm { target, ..arm }])?;
    sync::plan(transaction, edits)
}

/// Returns the key and the target that bind the name `typed` to `with`, as a manifest has them.
fn name_entry(
    transaction: &Transaction,
    edits: &mut Edits,
    typed: &str,
    with: &str,
    also: bool,
) -> Result<(String, String)> {
    let project = transaction.project;
    let linked = transaction.preview(edits)?;
    let KnownName {
        name,
        mut namespaces,
    } = report::lookup_typed_name(&linked, typed)?;
    if also {
        if let Some(error) = report::misplaced_also(&linked, &name, with) {
            return Err(error.into());
        }
        namespaces = vec![Namespace::Agents];
    }

    let existing = namespaces
        .iter()
        .find_map(|namespace| linked.find(*namespace, with));
    let target = match existing {
        Some(BindingOutcome::Bound(found)) if QualifiedName::parse(with).is_bare() => {
            found.name.clone()
        }
        Some(BindingOutcome::Bound(found)) => found.qualified(),
        Some(BindingOutcome::Ambiguous(rivals)) => bail!(
            Code::AmbiguousName,
            "`{with}` could be any of {}", quoted(rivals.iter().map(|rival| rival.qualified()));
            "write it as `PACKAGE:NAME`"
        ),
        Some(BindingOutcome::Unbound | BindingOutcome::Main | BindingOutcome::Broken(_)) | None => {
            stand_in::create(project, edits, &linked, namespaces[0], &name, with)?;
            with.to_owned()
        }
    };

    // A rule that is still written for a former name is changed where it is.
    let overrides = edits.editor.manifest()?.overrides;
    match (overrides.by_name(&name), overrides.by_name(typed)) {
        (None, Some((former, _))) => Ok((former.clone(), target)),
        (None, None) | (Some(_), _) => Ok((name, target)),
    }
}
