//! `override`: binding a name to another definition, which is created if need be.

mod stand_in;

use serde::Serialize;

use super::load::{self, LanguagePin};
use super::sync::{self, ReportedEdit, SyncOptions, SyncPlan, Transaction};
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Result, bail};
use crate::base::name::{QualifiedName, Scope};
use crate::base::text::quoted;
use crate::formats::definition::Namespace;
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
        for (name, Override(arms)) in project.manifest()?.overrides {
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

/// Plans to bind the name `typed` to the definition `with`, on the conditions `when`.
///
/// With `also`, that agent is to run beside the winner instead.
pub(crate) fn add<'a>(
    project: &'a Project,
    options: SyncOptions,
    typed: &str,
    with: &str,
    when: When,
    also: bool,
) -> Result<SyncPlan<'a>> {
    if let Some(key) = FileKey::parse(typed) {
        file_key::refuse_also(&key, also)?;
    }
    let (transaction, mut edits) = Transaction::begin(project, options)?;
    let linked = transaction.preview(&edits)?;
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
            stand_in::create(project, &mut edits, &linked, namespaces[0], &name, with)?;
            with.to_owned()
        }
    };

    edits.bind(&name, vec![Arm { when, target, also }])?;
    sync::plan(transaction, edits)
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
    let overrides = edits.editor.manifest()?.overrides;
    let Some((key, Override(arms))) = by_name(&overrides, typed) else {
        let message = format!("`{typed}` has no override in the {} scope", project.scope);
        let hint = "list them with `skillpm override`";
        let error = Diagnostic::error(Code::UnknownName, message);
        return Err(error.suggest(typed, overrides.keys(), hint).into());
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

    edits.editor.set_override(key, &Override(kept));
    edits.language = LanguagePin::Refresh;
    edits
        .reported
        .push(ReportedEdit::Unbind { name: key.clone() });
    sync::plan(transaction, edits)
}
