//! `patch`: changing a part of a package's definition, which goes on following the original.

use std::path::{Path, PathBuf};

use super::patch_file;
use super::sync::{self, ReportedEdit, SyncOptions, SyncPlan, Transaction};
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Result, bail};
use crate::base::name::{QualifiedName, Scope};
use crate::base::path::RelPath;
use crate::formats::definition::{Field, Namespace, ValueType};
use crate::formats::manifest::patch::PatchKey;
use crate::formats::tool::split_list;
use crate::link::Linked;
use crate::link::report::{self, KnownName};
use crate::project::Project;
use crate::sys::fs::canonicalize_lenient;

/// What the user wants changed in one patch, as they typed it.
#[derive(Default, PartialEq)]
pub(crate) struct PatchRequest {
    /// Each key to set, with its value.
    pub(crate) set: Vec<(String, String)>,
    /// The keys to take out of the patch.
    pub(crate) unset: Vec<String>,
    /// The file whose text goes after the body.
    pub(crate) append: Option<PathBuf>,
    /// The file whose text goes before the body.
    pub(crate) prepend: Option<PathBuf>,
}

impl PatchRequest {
    /// Returns every key to set, with the text of its value.
    fn assignments(&self) -> Result<Vec<(PatchKey, String)>> {
        let mut assignments = Vec::new();
        for (key, value) in &self.set {
            assignments.push((PatchKey::parse(key)?, value.clone()));
        }
        if let Some(file) = &self.append {
            assignments.push((PatchKey::Append, file.display().to_string()));
        }
        if let Some(file) = &self.prepend {
            assignments.push((PatchKey::Prepend, file.display().to_string()));
        }
        Ok(assignments)
    }
}

/// Plans to change the patch of the name `typed`. The paths in `request` start from `cwd`.
pub(crate) fn patch<'a>(
    project: &'a Project,
    options: SyncOptions,
    typed: &str,
    request: &PatchRequest,
    cwd: &Path,
) -> Result<SyncPlan<'a>> {
    let (transaction, mut edits) = Transaction::begin(project, options)?;
    let linked = transaction.preview(&edits)?;
    let KnownName {
        mut name,
        namespaces,
    } = report::lookup_typed_name(&linked, typed)?;
    if request.unset.is_empty() {
        require_not_own(&linked, project.scope, namespaces[0], &name)?;
    }
    let patches = edits.editor.manifest()?.patches;
    if let Some((key, _)) = patches.by_name(&name) {
        name = key.clone();
    } else if let Some(key) = report::renamed_key(&linked, &patches, &name)
        && QualifiedName::parse(&key).is_bare() == QualifiedName::parse(&name).is_bare()
    {
        name = key;
    }

    let table = ["patches", &name];
    for (key, text) in request.assignments()? {
        let value = match key {
            PatchKey::Field(field) => field_value(field, &text)?,
            PatchKey::Append | PatchKey::Prepend => {
                path_in_scope(project, &cwd.join(text))?.as_str().into()
            }
        };
        edits.reported.push(ReportedEdit::Patch {
            name: name.clone(),
            key,
            value: value.to_string(),
        });
        edits.editor.set(&table, key.as_str(), value);
    }

    for typed_key in &request.unset {
        let key = PatchKey::parse(typed_key)?;
        edits.reported.push(ReportedEdit::UnpatchKey {
            name: name.clone(),
            key,
        });
        edits.editor.remove(&table, key.as_str());
    }
    sync::plan(transaction, edits)
}

/// Plans to remove the whole patch of the name `typed`, or else the saved edit of that file.
pub(crate) fn remove<'a>(
    project: &'a Project,
    options: SyncOptions,
    typed: &str,
    cwd: &Path,
) -> Result<SyncPlan<'a>> {
    let (transaction, mut edits) = Transaction::begin(project, options)?;
    let patches = edits.editor.manifest()?.patches;
    if let Some((key, _)) = patches.by_name(typed) {
        edits.remove_patch(key);
        return sync::plan(transaction, edits);
    }

    let Some(diff) = patch_file::remove(project, &mut edits, typed, cwd)? else {
        if let Ok(linked) = transaction.preview(&edits)
            && let Some(key) = report::renamed_key(&linked, &patches, typed)
        {
            edits.remove_patch(&key);
            return sync::plan(transaction, edits);
        }
        let error = Diagnostic::error(Code::UnknownName, format!("`{typed}` has no patch"));
        let files = edits.saved_edits.keys().map(ToString::to_string);
        let hint = "see `[patches]` in `skillpm.toml`, and the folder `skillpm-edits`";
        return Err(error
            .suggest(typed, files.chain(patches.keys().cloned()), hint)
            .into());
    };
    let mut plan = sync::plan(transaction, edits)?;
    plan.disk.back_up(diff.under(&project.root));
    Ok(plan)
}

/// Fails if only the scope's own file has `name`. A client reads that as it is, with no patch.
fn require_not_own(linked: &Linked, scope: Scope, namespace: Namespace, name: &str) -> Result<()> {
    let mut members = linked.members();
    let is_in_package = members.any(|member| member.provides(namespace, name));
    if !is_in_package && let Some(own) = linked.own(scope, namespace, name) {
        bail!(
            Code::BrokenOverride,
            "`{name}` is your own {}, and a patch is for a package's", own.kind;
            "edit `{}`", own.shown
        );
    }
    Ok(())
}

/// Returns the path of `file` from the manifest's directory, which it must be in.
fn path_in_scope(project: &Project, file: &Path) -> Result<RelPath> {
    let real_file = canonicalize_lenient(file);
    if !file.is_file() {
        bail!(
            Code::NotFound,
            "there is no file `{}`", project.show(&real_file);
            "write the text in it first"
        );
    }

    let Ok(path) = RelPath::between(&canonicalize_lenient(&project.root), &real_file) else {
        bail!(
            Code::InvalidPath,
            "`{}` is not beside the manifest", file.display();
            "move it into `{}`", project.root.display()
        );
    };
    Ok(path)
}

/// Reads `typed` as the type of value that `field` holds.
fn field_value(field: Field, typed: &str) -> Result<toml_edit::Value> {
    match field.value_type() {
        ValueType::Word | ValueType::Prose | ValueType::Nested => Ok(typed.into()),
        ValueType::List => Ok(split_list(typed).into_iter().collect()),
        ValueType::Count => match typed.parse::<u32>() {
            Ok(count @ 1..) => Ok(i64::from(count).into()),
            Ok(0) | Err(_) => bail!(
                Code::InvalidArgument,
                "`{field}` takes a number above zero, not `{typed}`"
            ),
        },
        ValueType::Flag => match typed.to_lowercase().parse::<bool>() {
            Ok(flag) => Ok(flag.into()),
            Err(_) => bail!(
                Code::InvalidArgument,
                "`{field}` takes `true` or `false`, not `{typed}`"
            ),
        },
    }
}
