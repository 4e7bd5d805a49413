//! Making a scope's saved edits to the files of its packages.

use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Error, Result};
use crate::base::text::shell_word;
use crate::base::tree::Tree;
use crate::formats::package::custom;
use crate::formats::saved_edit::{self, EditedFile, Merge};
use crate::link::Layer;
use crate::project::Project;

/// How many lines of a conflict are shown.
const SHOWN_LINES: usize = 40;

/// Applies the saved edits in `layer`, which is the scope of `project`, to its packages.
///
/// One that was made to another release is merged. A conflict is an error, so no edit ever lapses.
pub(super) fn apply(project: &Project, layer: &mut Layer) -> Result<()> {
    for package in &mut layer.packages {
        let mut tree = package.tree.clone();
        for (file, edit) in &layer.saved_edits {
            if file.package != package.name {
                continue;
            }
            let upstream = upstream_text(project, file, &package.tree)?;
            let merged = match edit.merge(upstream.as_deref()) {
                Merge::Clean(merged) => merged,
                Merge::Conflict(marked) => {
                    let settle = format!("run `skillpm install{}` to resolve it", project.flag());
                    let error = edit_conflict(project, file, upstream.as_deref(), &marked, settle);
                    return Err(error.into());
                }
            };

            match merged.file_like(package.tree.get(file.path.as_str())) {
                Some(edited) => tree.insert(file.path.clone(), edited),
                None => tree.remove(&file.path),
            }
        }

        if tree != package.tree {
            let files = tree.iter().map(|(path, file)| (path.clone(), file.clone()));
            let context = format!("with the edits in `{}`", saved_edit::DIRECTORY);
            let edited =
                Tree::checked(files.collect()).and_then(|tree| custom::with_tree(package, tree));
            *package = edited.map_err(|error| error.context(context))?;
        }
    }
    Ok(())
}

/// Returns the plain text that the fetched `tree` has for the edited `file`, if it has that file.
pub(in crate::ops) fn upstream_text(
    project: &Project,
    file: &EditedFile,
    tree: &Tree,
) -> Result<Option<String>> {
    saved_edit::text_of(tree.get(file.path.as_str()), file).map_err(|_| {
        let message = format!("your edit of `{file}` cannot be merged, since that is not text");
        Error::from(Diagnostic::error(Code::EditConflict, message).hint(drop_hint(project, file)))
    })
}

/// Returns the error for an edit of `file` whose merge with `upstream` is `marked`.
///
/// `settle` says how to go on.
pub(in crate::ops) fn edit_conflict(
    project: &Project,
    file: &EditedFile,
    upstream: Option<&str>,
    marked: &str,
    settle: String,
) -> Diagnostic {
    let all = saved_edit::conflicts(marked);
    let mut lines: Vec<_> = all
        .iter()
        .take(SHOWN_LINES)
        .map(|line| line.to_string())
        .collect();
    if all.len() > SHOWN_LINES {
        lines.push(format!("… and {} more", all.len() - SHOWN_LINES));
    }

    let message = match upstream {
        Some(_) => format!("your edit of `{file}` conflicts with a change in the package"),
        None => format!("you have edited `{file}`, and the package no longer has that file"),
    };
    Diagnostic::error(Code::EditConflict, message)
        .detail(lines)
        .hint(settle)
        .hint(format!("or {}", drop_hint(project, file)))
}

fn drop_hint(project: &Project, file: &EditedFile) -> String {
    format!(
        "discard the edit with `skillpm patch{} {} --remove`",
        project.flag(),
        shell_word(&file.to_string())
    )
}
