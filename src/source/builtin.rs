//! The packages that are compiled in. Each lives in `builtin/NAME/VERSION`, and versions are only added.

use include_dir::{Dir, DirEntry, include_dir};
use semver::Version;

use crate::base::path::RelPath;
use crate::base::text;
use crate::base::tree::{File, Tree};

static PACKAGES: Dir = include_dir!("$CARGO_MANIFEST_DIR/builtin");

fn folder_names(folder: &'static Dir) -> impl Iterator<Item = &'static str> {
    folder
        .dirs()
        .filter_map(|folder| folder.path().file_name()?.to_str())
}

pub(crate) fn names() -> impl Iterator<Item = &'static str> {
    folder_names(&PACKAGES)
}

/// Highest first.
pub(crate) fn versions(name: &str) -> Vec<Version> {
    let mut versions: Vec<Version> = PACKAGES
        .get_dir(name)
        .into_iter()
        .flat_map(folder_names)
        .flat_map(str::parse)
        .collect();
    versions.sort_by(|a, b| b.cmp(a));
    versions
}

pub(crate) fn tree(name: &str, version: &Version) -> Option<Tree> {
    let root = PACKAGES.get_dir(format!("{name}/{version}"))?;
    let mut tree = Tree::default();
    let mut pending: Vec<_> = root.entries().iter().collect();
    while let Some(entry) = pending.pop() {
        match entry {
            DirEntry::Dir(folder) => pending.extend(folder.entries()),
            // Folded, so that a build from a CRLF checkout has the same digest.
            DirEntry::File(file) => tree.insert(
                RelPath::between(root.path(), file.path()).ok()?,
                File::plain(text::lf_bytes(file.contents())),
            ),
        }
    }
    Some(tree)
}
