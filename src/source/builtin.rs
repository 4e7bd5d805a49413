//! The packages that are compiled in. Each is in `builtin/NAME/VERSION`; versions are only added.

use include_dir::{Dir, DirEntry, include_dir};
use semver::Version;

use crate::base::path::RelPath;
use crate::base::text;
use crate::base::tree::{File, Tree};
use crate::formats::package::PackageMetadata;
use crate::registry::PackageListing;

static PACKAGES: Dir = include_dir!("$CARGO_MANIFEST_DIR/builtin");

/// Returns the versions of `name`, highest first. There are none if it is not built in.
pub(crate) fn versions(name: &str) -> Vec<Version> {
    let Some(package) = PACKAGES.get_dir(name) else {
        return Vec::new();
    };
    let mut versions: Vec<Version> = subdir_names(package)
        .filter_map(|version| version.parse().ok())
        .collect();
    versions.sort_by(|a, b| b.cmp(a));
    versions
}

/// Returns the files of one version, if it is built in.
pub(crate) fn tree(name: &str, version: &Version) -> Option<Tree> {
    let root = PACKAGES.get_dir(format!("{name}/{version}"))?;
    let mut tree = Tree::default();
    let mut pending: Vec<_> = root.entries().iter().collect();
    while let Some(entry) = pending.pop() {
        match entry {
            DirEntry::Dir(dir) => pending.extend(dir.entries()),
            DirEntry::File(file) => {
                let path = RelPath::between(root.path(), file.path()).ok()?;
                // With LF line endings, a build from a CRLF checkout has the same digest.
                tree.insert(path, File::plain(text::lf_bytes(file.contents())));
            }
        }
    }
    Some(tree)
}

/// Returns the newest version of each package, as `search` shows it.
pub(super) fn listings() -> Vec<PackageListing> {
    subdir_names(&PACKAGES).filter_map(listing).collect()
}

fn listing(name: &str) -> Option<PackageListing> {
    let newest = tree(name, versions(name).first()?)?;
    let metadata = PackageMetadata::read(&newest, None).ok()?;
    Some(PackageListing {
        name: name.to_owned(),
        version: metadata.version(),
        description: metadata.description().to_owned(),
    })
}

fn subdir_names(dir: &'static Dir) -> impl Iterator<Item = &'static str> {
    dir.dirs()
        .filter_map(|subdir| subdir.path().file_name()?.to_str())
}
