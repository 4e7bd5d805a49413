//! Reading a package from a directory: the author's bytes, without what git ignores.

mod ignores;
mod links;
mod never_packed;
mod walk;

use std::path::Path;

use self::ignores::PersonalRules;
use self::walk::FolderWalk;
use super::flaws::Extracted;
use crate::base::code::Code;
use crate::base::diagnostic::{Result, bail};
use crate::base::path::RelPath;
use crate::base::tree::Allowance;
use crate::sys::fs::canonicalize_lenient;
use crate::sys::git;
use crate::sys::settings::Settings;

/// Whose ignore rules a reading heeds.
#[derive(Clone, Copy)]
enum IgnoreRules<'a> {
    /// Only the `.gitignore` files, so that every checkout reads alike.
    Committed,
    /// This user's own rules too, which may hide secrets.
    AlsoPersonal(&'a Settings),
}

/// Reads the files below `root`, without what `.gitignore` ignores and what skillpm
/// installed there.
pub(crate) fn read(root: &Path) -> Result<Extracted> {
    read_with(&canonicalize_lenient(root), IgnoreRules::Committed)
}

/// Does what [`read`] does, and leaves out what this user's own git ignores as well.
pub(crate) fn read_to_publish(root: &Path, settings: &Settings) -> Result<Extracted> {
    let extracted = read_with(
        &canonicalize_lenient(root),
        IgnoreRules::AlsoPersonal(settings),
    )?;
    if extracted.tree.is_empty() && !read(root)?.tree.is_empty() {
        bail!(
            Code::EmptyPackage,
            "git ignores every file in `{}`", root.display();
            "see by which rule with `git check-ignore -v FILE`, or track the files with \
             `git add -f`"
        );
    }
    Ok(extracted)
}

/// Returns the content of the file `path` below `root`. `None` if it is absent or a forbidden link.
pub(super) fn read_file(root: &Path, path: &RelPath) -> Result<Option<Vec<u8>>> {
    let root = canonicalize_lenient(root);
    let Ok(real) = links::follow(&path.under(&root), links::boundary(&root)) else {
        return Ok(None);
    };
    if !real.is_file() {
        return Ok(None);
    }
    Allowance::default().spend(path, fs_err::metadata(&real)?.len())?;
    Ok(Some(fs_err::read(real)?))
}

fn read_with(root: &Path, rules: IgnoreRules) -> Result<Extracted> {
    let top = git::working_tree(root).unwrap_or(root);
    let extracted = walk_from(root, top, rules)?;
    // The ignore files above `root` apply, unless they ignore all of it: it was asked for by name.
    if extracted.tree.is_empty() && top != root {
        return walk_from(root, root, rules);
    }
    Ok(extracted)
}

/// Reads `root`, where `top` is the highest directory whose `.gitignore` counts.
fn walk_from(root: &Path, top: &Path, rules: IgnoreRules) -> Result<Extracted> {
    let personal = match rules {
        IgnoreRules::Committed => None,
        IgnoreRules::AlsoPersonal(settings) => Some(PersonalRules::new(root, settings)),
    };
    FolderWalk::new(root, top, personal).run()
}
