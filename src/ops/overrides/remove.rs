//! `override --remove`: taking arms out of an override.

use super::file;
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::name::{QualifiedName, is_same_name};
use crate::formats::manifest::Manifest;
use crate::formats::manifest::file_key::FileKey;
use crate::formats::manifest::rules::{Arm, Override, When};
use crate::formats::package::renamed;
use crate::link::{Linked, report};
use crate::ops::load::LanguagePin;
use crate::ops::sync::{self, ReportedEdit, SyncOptions, SyncPlan, Transaction};
use crate::project::Project;

/// Which arms of an override the user means. With nothing set, it is all of them.
pub(crate) struct ArmFilter {
    /// Only those that use this.
    pub(crate) target: Option<String>,
    /// Only those with just these conditions, if there are any.
    pub(crate) when: When,
    /// Only `also` arms.
    pub(crate) also: bool,
}

impl ArmFilter {
    fn matches(&self, arm: &Arm) -> bool {
        if self.also && !arm.also {
            return false;
        }
        let has_conditions = self.when.is_always() || arm.when == self.when;
        match &self.target {
            Some(target) => has_conditions && is_target(target, arm),
            None => has_conditions && (self.when.is_always() || arm.also == self.also),
        }
    }

    /// Returns the error for an override `key` of whose `arms` it matches none.
    fn no_match(&self, key: &str, arms: &[Arm]) -> Diagnostic {
        let kind = if self.also { "`also` arm" } else { "arm" };
        let mut message = format!("the override of `{key}` has no {kind}");
        if let Some(target) = &self.target {
            message += &format!(" that uses `{target}`");
        }
        if !self.when.is_always() {
            message += &format!(" for {}", self.when);
        }
        Diagnostic::error(Code::InvalidArgument, message)
            .detail(
                arms.iter()
                    .map(|arm| format!("it has {}", arm.describe(key))),
            )
            .hint("name one of its entries; to remove an `also` entry, pass `--also`")
    }
}

/// Whether `typed` is what `arm` uses, with or without its package.
fn is_target(typed: &str, arm: &Arm) -> bool {
    let typed = typed.trim_start_matches("./");
    is_same_name(&arm.target, typed) || is_same_name(QualifiedName::parse(&arm.target).name, typed)
}

/// Plans to remove the arms that `filter` matches from the override of `typed`.
pub(crate) fn remove<'a>(
    project: &'a Project,
    options: SyncOptions,
    typed: &str,
    filter: &ArmFilter,
) -> Result<SyncPlan<'a>> {
    let (transaction, mut edits) = Transaction::begin(project, options)?;
    let manifest = edits.editor.manifest()?;
    let mut entry = find_entry(project, &manifest, typed);
    // A broken override must be removable, so the scope is linked only to look for a rename.
    if entry.is_err()
        && let Ok(linked) = transaction.preview(&edits)
        && let Some(key) = key_across_rename(&linked, &manifest, typed)
    {
        entry = find_entry(project, &manifest, &key);
    }
    let (key, Override(arms)) = entry?;

    let (removed, kept): (Vec<_>, Vec<_>) =
        arms.iter().cloned().partition(|arm| filter.matches(arm));
    if removed.is_empty() {
        return Err(filter.no_match(&key, arms).into());
    }

    edits.editor.set_override(&key, &Override(kept));
    edits.language = LanguagePin::Refresh;
    for arm in removed {
        let name = key.clone();
        edits.reported.push(ReportedEdit::Unbind { name, arm });
    }
    sync::plan(transaction, edits)
}

/// Returns the entry of `manifest` for the name or the file `typed`, with its key as it is written.
fn find_entry<'a>(
    project: &Project,
    manifest: &'a Manifest,
    typed: &str,
) -> Result<(String, &'a Override)> {
    if let Some(key) = FileKey::parse(typed) {
        return file::find_entry(project, manifest, &key);
    }
    let Some((key, rule)) = manifest.overrides.by_name(typed) else {
        let message = format!("`{typed}` has no override in the {} scope", project.scope);
        let hint = "list them with `skillpm override`";
        let error = Diagnostic::error(Code::UnknownName, message);
        return Err(error.suggest(typed, manifest.overrides.keys(), hint).into());
    };
    Ok((key.clone(), rule))
}

/// Returns the key of `manifest` that means what `typed` does, under an earlier or a later name.
fn key_across_rename(linked: &Linked, manifest: &Manifest, typed: &str) -> Option<String> {
    let Some(typed) = FileKey::parse(typed) else {
        return report::renamed_key(linked, &manifest.overrides, typed);
    };
    let (package, path) = report::lookup_file(linked, &typed).ok()?;
    let key = manifest.file_overrides.keys().find(|key| {
        is_same_name(&key.package, &typed.package) && renamed::files_named(package, key) == [path]
    })?;
    Some(key.to_string())
}
