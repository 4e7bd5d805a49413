//! `override`: binding a name or a package's file to another, which is created if need be.

mod file;
mod stand_in;

use std::path::Path;

use serde::Serialize;

use super::load::{self, LanguagePin};
use super::sync::{self, Edits, ReportedEdit, SyncOptions, SyncPlan, Transaction};
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Result, bail};
use crate::base::name::{QualifiedName, Scope};
use crate::base::text::quoted;
use crate::formats::definition::Namespace;
use crate::formats::manifest::Manifest;
use crate::formats::manifest::file_key::{self, FileKey};
use crate::formats::manifest::rules::{Arm, Override, When};
use crate::link::report::{self, KnownName};
use crate::link::{BindingOutcome, by_name};
use crate::project::Project;

/// One arm of one override.
#[derive(Serialize)]
pub(crate) struct ListedOverride {
    pub(crate) name: String,
    pub(crate) scope: Scope,
    #[serde(flatten)]
    pub(crate) arm: Arm,
}

/// Returns the overrides of the project `here` and of the user, or `only` those of one scope.
pub(crate) fn list(here: &Project, only: Option<Scope>) -> Result<Vec<ListedOverride>> {
    let mut listed = Vec::new();
    for project in load::scopes(here, only) {
        let manifest = project.manifest()?;
        let mut overrides = manifest.overrides;
        for (key, rule) in manifest.file_overrides {
            overrides.insert(key.to_string(), rule);
        }

        for (name, Override(arms)) in overrides {
            for arm in arms {
                listed.push(ListedOverride {
                    name: name.clone(),
                    scope: project.scope,
                    arm,
                });
            }
        }
    }
    Ok(listed)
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
    Ok((name, target))
}

/// Plans to remove the arm of `typed` that has the conditions `when`, or with none, every arm.
///
/// With `also`, it is `also` arms that go, and no other.
pub(crate) fn remove<'a>(
    project: &'a Project,
    options: SyncOptions,
    typed: &str,
    when: &When,
    also: bool,
) -> Result<SyncPlan<'a>> {
    let (transaction, mut edits) = Transaction::begin(project, options)?;
    let manifest = edits.editor.manifest()?;
    let (key, Override(arms)) = match FileKey::parse(typed) {
        Some(key) => file::find_entry(project, &manifest, &key)?,
        None => find_name_entry(project, &manifest, typed)?,
    };

    let mut kept = arms.clone();
    if when.is_always() {
        kept.retain(|arm| also && !arm.also);
    } else {
        kept.retain(|arm| arm.when != *when || arm.also != also);
    }
    if kept.len() == arms.len() {
        let kind = if also { "`also` arm" } else { "arm" };
        let mut message = format!("the override of `{key}` has no {kind}");
        if !when.is_always() {
            message += &format!(" for {when}");
        }
        let hint = "list its arms with `skillpm override`; an `also` arm is removed with `--also`";
        return Err(Diagnostic::error(Code::InvalidArgument, message)
            .hint(hint)
            .into());
    }

    edits.editor.set_override(&key, &Override(kept));
    edits.language = LanguagePin::Refresh;
    edits.reported.push(ReportedEdit::Unbind { name: key });
    sync::plan(transaction, edits)
}

/// Returns the entry of `manifest` for the name `typed`, with its key as it is written there.
fn find_name_entry<'a>(
    project: &Project,
    manifest: &'a Manifest,
    typed: &str,
) -> Result<(String, &'a Override)> {
    let Some((key, rule)) = by_name(&manifest.overrides, typed) else {
        let message = format!("`{typed}` has no override in the {} scope", project.scope);
        let hint = "list them with `skillpm override`";
        let error = Diagnostic::error(Code::UnknownName, message);
        return Err(error.suggest(typed, manifest.overrides.keys(), hint).into());
    };
    Ok((key.clone(), rule))
}
