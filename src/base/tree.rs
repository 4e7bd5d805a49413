//! A package's files in memory, within limits and free of clashing names.

use std::borrow::Borrow;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fmt::Display;
use std::ops::Bound;
use std::sync::Arc;

use unicode_normalization::UnicodeNormalization;

use super::code::Code;
use super::diagnostic::{Result, bail};
use super::digest::Digest;
use super::path::RelPath;

/// The most bytes that a package may have, unpacked.
pub(crate) const MAX_BYTES: u64 = 256 << 20;
/// The most bytes that one file may have.
pub(crate) const MAX_FILE_BYTES: u64 = 64 << 20;
const MAX_FILES: usize = 20_000;
const MAX_LINK_STEPS: usize = 100_000;

/// The content and the mode of one file. Cloning it does not copy the content.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct File {
    pub(crate) bytes: Arc<[u8]>,
    pub(crate) executable: bool,
}

impl File {
    /// Returns a file that is not executable.
    pub(crate) fn plain(bytes: impl AsRef<[u8]>) -> Self {
        Self {
            bytes: bytes.as_ref().into(),
            executable: false,
        }
    }
}

/// The files of a package, by path. It holds no links, and no directory is an entry of its own.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Tree(BTreeMap<RelPath, File>);

/// A path that a tree needs on disk, for a file or for a directory above one.
#[derive(Clone, Copy, PartialEq)]
struct NeededPath<'a> {
    path: &'a str,
    is_file: bool,
}

impl Tree {
    /// Returns the tree of `files`, unless some file system would take two of its names for one.
    pub(crate) fn checked(files: BTreeMap<RelPath, File>) -> Result<Self> {
        let mut seen = HashMap::new();
        for needed in files.keys().flat_map(needed_paths) {
            let first = *seen.entry(fold_name(needed.path)).or_insert(needed);
            if first != needed {
                bail!(
                    Code::InvalidPath,
                    "`{}` and `{}` clash: some file systems take them for one name",
                    first.path,
                    needed.path
                );
            }
        }
        Ok(Self(files))
    }

    /// Returns the file at exactly `path`.
    pub(crate) fn get(&self, path: &str) -> Option<&File> {
        self.0.get(path)
    }

    /// Returns the tree's own copy of `path`, if a file is there.
    pub(crate) fn path(&self, path: &str) -> Option<&RelPath> {
        self.0.get_key_value(path).map(|(path, _)| path)
    }

    /// Returns the paths that begin with the text `prefix`.
    pub(crate) fn starting_with(&self, prefix: &str) -> Vec<&RelPath> {
        let bounds = (Bound::Included(prefix), Bound::Unbounded);
        let later = self.0.range::<str, _>(bounds).map(|(path, _)| path);
        later
            .take_while(|path| path.as_str().starts_with(prefix))
            .collect()
    }

    /// Returns the file at `path`, in whatever letter case it was saved, with the path that it has.
    pub(crate) fn find(&self, path: &str) -> Option<(&RelPath, &File)> {
        if let Some(exact) = self.0.get_key_value(path) {
            return Some(exact);
        }
        self.iter()
            .find(|(known, _)| known.as_str().eq_ignore_ascii_case(path))
    }

    /// Returns each file with its path, in path order.
    pub(crate) fn iter(&self) -> impl Iterator<Item = (&RelPath, &File)> {
        self.0.iter()
    }

    /// Returns each file's path, in order.
    pub(crate) fn paths(&self) -> impl Iterator<Item = &RelPath> {
        self.0.keys()
    }

    /// Returns the files anywhere below `dir`.
    pub(crate) fn within(
        &self,
        dir: &RelPath,
    ) -> impl Iterator<Item = (&RelPath, &File)> + use<'_> {
        within(&self.0, dir)
    }

    /// Returns the paths that are in only one of the trees, or whose content or mode differs.
    pub(crate) fn differing<'a>(&'a self, other: &'a Self) -> BTreeSet<&'a RelPath> {
        self.paths()
            .chain(other.paths())
            .filter(|path| self.get(path.as_str()) != other.get(path.as_str()))
            .collect()
    }

    /// Returns whether the tree has no file.
    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Adds or replaces a file. Its name is not checked for a clash.
    pub(crate) fn insert(&mut self, path: RelPath, file: File) {
        self.0.insert(path, file);
    }

    /// Removes the file at `path`, if there is one.
    pub(crate) fn remove(&mut self, path: &RelPath) {
        self.0.remove(path);
    }

    /// Returns the digest that locks hold: of each path, executable bit and content, in path order.
    pub(crate) fn digest(&self) -> Digest {
        Digest::of_parts(self.0.iter().flat_map(|(path, file)| {
            let mode: &[u8] = if file.executable { b"x" } else { b"-" };
            [path.as_str().as_bytes(), mode, &file.bytes]
        }))
    }
}

impl FromIterator<(RelPath, File)> for Tree {
    fn from_iter<I: IntoIterator<Item = (RelPath, File)>>(files: I) -> Self {
        Self(files.into_iter().collect())
    }
}

/// Returns each directory above `file`, and then the file.
fn needed_paths(file: &RelPath) -> impl Iterator<Item = NeededPath<'_>> {
    let path = file.as_str();
    let dirs = path.match_indices('/').map(|(slash, _)| NeededPath {
        path: &path[..slash],
        is_file: false,
    });
    dirs.chain([NeededPath {
        path,
        is_file: true,
    }])
}

/// Returns `path` as macOS compares it: without regard to letter case or Unicode composition.
fn fold_name(path: &str) -> String {
    if path.is_ascii() {
        return path.to_ascii_lowercase();
    }
    path.nfc().flat_map(char::to_lowercase).collect()
}

/// Returns the entries of `map`, whose keys are paths, that are anywhere below `dir`.
pub(crate) fn within<'a, K: Borrow<str> + Ord, V>(
    map: &'a BTreeMap<K, V>,
    dir: &RelPath,
) -> impl Iterator<Item = (&'a K, &'a V)> + use<'a, K, V> {
    let prefix = if dir.is_root() {
        String::new()
    } else {
        format!("{dir}/")
    };
    map.range::<str, _>((Bound::Included(prefix.as_str()), Bound::Unbounded))
        .take_while(move |(path, _)| (*path).borrow().starts_with(&prefix))
}

/// Returns whether `path` is in macOS's metadata.
///
/// Every reader drops that, so a package is the same tree from git, a directory or an archive.
pub(crate) fn is_metadata(path: &str) -> bool {
    path.split('/').any(|part| part.starts_with("._"))
}

/// A count of a package's files and bytes, taken before they are read so as to refuse quickly.
#[derive(Default)]
pub(crate) struct Allowance {
    files: usize,
    bytes: u64,
}

impl Allowance {
    /// Counts a file of `size` bytes, and fails if it or the package is then over a limit.
    pub(crate) fn spend(&mut self, path: &dyn Display, size: u64) -> Result<()> {
        self.files += 1;
        self.bytes = self.bytes.saturating_add(size);

        if size > MAX_FILE_BYTES {
            bail!(
                Code::OverLimit,
                "`{path}` is over the limit of {} MiB for one file",
                MAX_FILE_BYTES >> 20
            );
        }
        if self.bytes > MAX_BYTES {
            bail!(
                Code::OverLimit,
                "the package is over the limit of {} MiB unpacked",
                MAX_BYTES >> 20
            );
        }
        check_file_count(self.files)
    }
}

/// Fails if a package may not have so many files.
pub(crate) fn check_file_count(files: usize) -> Result<()> {
    if files > MAX_FILES {
        bail!(
            Code::OverLimit,
            "the package is over the limit of 20,000 files"
        );
    }
    Ok(())
}

/// A count of the names that are met in following a package's links.
///
/// Links to directories that hold more links multiply, so a small package could take forever.
#[derive(Default)]
pub(crate) struct LinkSteps(usize);

impl LinkSteps {
    /// Counts `steps` more, taken for the link at `link`, and fails if that is over the limit.
    pub(crate) fn spend(&mut self, link: &dyn Display, steps: usize) -> Result<()> {
        self.0 += steps;
        if self.0 > MAX_LINK_STEPS {
            bail!(
                Code::OverLimit,
                "the package's links, such as `{link}`, lead to more than the limit of 100,000 \
                 files and folders";
                "remove links to folders that hold more links"
            );
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn tree(paths: &[&str]) -> Result<Tree> {
        Tree::checked(
            paths
                .iter()
                .map(|path| (RelPath::trusted(*path), File::plain("")))
                .collect(),
        )
    }

    #[test]
    fn names_that_clash_on_some_file_system_are_refused() {
        for clash in [
            ["a.md", "A.md"],
            ["d/a", "D/b"],
            ["\u{e9}", "e\u{301}"],
            ["a", "a/b"],
        ] {
            assert!(tree(&clash).is_err(), "{clash:?}");
        }
        assert!(tree(&["d/a", "d/b"]).is_ok());
    }

    #[test]
    fn the_digest_covers_the_executable_bit() {
        let with = |executable| {
            Tree::from_iter([(
                RelPath::trusted("run"),
                File {
                    executable,
                    ..File::plain("x")
                },
            )])
            .digest()
        };
        assert_ne!(with(true), with(false));
    }
}
