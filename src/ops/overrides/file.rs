//! `override PACKAGE:PATH`: replacing one file of a package with a file or an agent's body.

use std::path::Path;

use super::stand_in;
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Result, bail};
use crate::base::name::is_same_name;
use crate::base::path::RelPath;
use crate::base::text::quoted;
use crate::formats::definition::Namespace;
use crate::formats::manifest::Manifest;
use crate::formats::manifest::file_key::{FileKey, as_path, is_path};
use crate::formats::manifest::rules::Override;
use crate::formats::package::{Package, code, renamed};
use crate::link::{Linked, report};
use crate::ops::sync::{Edits, NewFile, ReportedEdit, Transaction};
use crate::project::{Project, own_file};
use crate::sys::fs::canonicalize_lenient;

/// Returns the key and the target that replace the file `typed` with `with`, as a manifest has them.
///
/// A `with` that does not exist is created from the original. As a path, it starts from `cwd`.
pub(super) fn entry(
    transaction: &Transaction,
    edits: &mut Edits,
    typed: &FileKey,
    with: &str,
    cwd: &Path,
) -> Result<(String, String)> {
    let project = transaction.project;
    let manifest = edits.editor.manifest()?;
    let linked = preview_originals(transaction, edits, &manifest)?;
    let (package, path) = report::lookup_file(&linked, typed)?;
    if package.scope != project.scope {
        bail!(
            Code::NotInstalled,
            "`{}` is installed in the user scope, whose files serve every project", package.name;
            "pass `-g`, or install it in this project"
        );
    }

    // The file may be run, so the user is asked to approve it.
    if !code::among(package, [path]).is_empty() {
        edits.requested.insert(package.name.clone());
    }

    let is_agent = linked.find(Namespace::Agents, with).is_some();
    let target = if is_path(with) || (with.contains('.') && !is_agent) {
        let own_path = path_in_scope(project, cwd, with)?;
        if own_file::read(project, &own_path)?.is_none() {
            copy_original(project, edits, package, path, &own_path);
        }
        as_path(&own_path)
    } else {
        if !is_agent {
            stand_in::create_from_file(project, edits, &linked, package, path, with)?;
        }
        with.to_owned()
    };
    Ok((key_for(&manifest, package, path), target))
}

/// Returns the entry of `manifest` that the user means by `typed`. Its file need not exist.
pub(super) fn find_entry<'a>(
    project: &Project,
    manifest: &'a Manifest,
    typed: &FileKey,
) -> Result<(String, &'a Override)> {
    if let Some(rule) = manifest.file_overrides.get(typed) {
        return Ok((typed.to_string(), rule));
    }

    let mut found: Vec<_> = manifest.file_overrides.iter().collect();
    found.retain(|(key, _)| {
        is_same_name(&key.package, &typed.package)
            && (typed.is_end_of(&key.path) || key.is_end_of(&typed.path))
    });
    match found[..] {
        [(key, rule)] => Ok((key.to_string(), rule)),
        [] => {
            let message = format!("`{typed}` has no override in the {} scope", project.scope);
            let known = manifest.file_overrides.keys().map(ToString::to_string);
            let hint = "list them with `skillpm override`";
            let error = Diagnostic::error(Code::UnknownName, message);
            Err(error.suggest(&typed.to_string(), known, hint).into())
        }
        _ => bail!(
            Code::AmbiguousName,
            "`{typed}` could be any of {}", quoted(found.iter().map(|(key, _)| key));
            "give more of the path"
        ),
    }
}

/// Links the scope with no file overridden, so that a broken override can be set anew.
fn preview_originals(
    transaction: &Transaction,
    edits: &Edits,
    manifest: &Manifest,
) -> Result<Linked> {
    let mut without = edits.clone();
    for key in manifest.file_overrides.keys() {
        without.editor.remove(&["overrides"], &key.to_string());
    }
    transaction.preview(&without)
}

/// Returns the key that `manifest` has for the file at `path`, or else one with the whole path.
fn key_for(manifest: &Manifest, package: &Package, path: &RelPath) -> String {
    for key in manifest.file_overrides.keys() {
        if is_same_name(&key.package, package.name.as_str())
            && renamed::files_named(package, key) == [path]
        {
            return key.to_string();
        }
    }
    format!("{}:{}", package.name, as_path(path))
}

/// Returns the path from the manifest's directory to the file `typed`, which must be in it.
fn path_in_scope(project: &Project, cwd: &Path, typed: &str) -> Result<RelPath> {
    let root = canonicalize_lenient(&project.root);
    let file = canonicalize_lenient(&cwd.join(typed));
    if !file.starts_with(&root) {
        bail!(
            Code::InvalidPath,
            "`{typed}` leads out of the {} scope", project.scope;
            "name a file in `{}`", root.display()
        );
    }
    RelPath::between(&root, &file)
}

/// Plans to create the scope's file `copy` from the file at `path` in `package`.
fn copy_original(
    project: &Project,
    edits: &mut Edits,
    package: &Package,
    path: &RelPath,
    copy: &RelPath,
) {
    let original = package.tree.get(path.as_str()).expect("it was looked up");
    let destination = copy.under(&project.root);
    edits.reported.push(ReportedEdit::CreateStandIn {
        path: project.show(&destination),
        original: Some(format!("{}:{path}", package.name)),
    });

    let bytes = original.bytes.to_vec();
    let file = NewFile { bytes, mode: None };
    edits.new_files.insert(destination, file);
}
