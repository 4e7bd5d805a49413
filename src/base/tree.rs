//! A package's files in memory, within limits and free of clashing names.

use crate::base::code::Code;
use std::collections::{BTreeMap, HashMap};
use std::ops::Bound;
use std::sync::Arc;

use unicode_normalization::UnicodeNormalization;

use super::diagnostic::{Result, bail};
use super::digest::Digest;
use super::path::RelPath;

pub(crate) const MAX_FILES: usize = 20_000;
pub(crate) const MAX_BYTES: u64 = 256 << 20;
pub(crate) const MAX_FILE_BYTES: u64 = 64 << 20;
const MAX_LINK_STEPS: usize = 100_000;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct File {
    pub(crate) bytes: Arc<[u8]>,
    pub(crate) executable: bool,
}

impl File {
    pub(crate) fn plain(bytes: impl AsRef<[u8]>) -> Self {
        Self {
            bytes: bytes.as_ref().into(),
            executable: false,
        }
    }
}

/// Counts a package's files before they are read, so that too much is refused quickly.
#[derive(Default)]
pub(crate) struct Allowance {
    files: usize,
    bytes: u64,
}

impl Allowance {
    pub(crate) fn spend(&mut self, path: &dyn std::fmt::Display, size: u64) -> Result<()> {
        self.files += 1;
        self.bytes = self.bytes.saturating_add(size);
        if size > MAX_FILE_BYTES {
            bail!(
                Code::Todo,
                "`{path}` is over the limit of {} MiB for one file",
                MAX_FILE_BYTES >> 20
            );
        }
        if self.bytes > MAX_BYTES {
            bail!(
                Code::Todo,
                "the package is over the limit of {} MiB unpacked",
                MAX_BYTES >> 20
            );
        }
        if self.files > MAX_FILES {
            bail!(Code::Todo, "the package is over the limit of 20,000 files");
        }
        Ok(())
    }
}

/// Counts the names that are met in following a package's links, since links to folders multiply.
#[derive(Default)]
pub(crate) struct LinkSteps(usize);

impl LinkSteps {
    /// Counts `steps` more, taken for the link at `link`.
    pub(crate) fn spend(&mut self, link: &dyn std::fmt::Display, steps: usize) -> Result<()> {
        self.0 += steps;
        if self.0 > MAX_LINK_STEPS {
            bail!(Code::Todo,
                "the package's links, such as `{link}`, lead to more than the limit of 100,000 files and folders";
                "remove links to folders that hold more links"
            );
        }
        Ok(())
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Tree(BTreeMap<RelPath, File>);

impl Tree {
    /// Refuses names that some file system would take for one.
    pub(crate) fn checked(files: BTreeMap<RelPath, File>) -> Result<Self> {
        let mut seen: HashMap<String, (&str, bool)> = HashMap::new();
        for path in files.keys().map(RelPath::as_str) {
            let folders = path.match_indices('/').map(|(at, _)| (&path[..at], false));
            for entry in folders.chain([(path, true)]) {
                let key = match entry.0.is_ascii() {
                    true => entry.0.to_ascii_lowercase(),
                    false => entry.0.nfc().flat_map(char::to_lowercase).collect(),
                };
                let other = *seen.entry(key).or_insert(entry);
                if other != entry {
                    bail!(
                        Code::Todo,
                        "`{}` and `{}` clash: some file systems take them for one name",
                        other.0,
                        entry.0
                    );
                }
            }
        }
        Ok(Self(files))
    }

    pub(crate) fn get(&self, path: &str) -> Option<&File> {
        self.0.get(path)
    }

    /// The file at `path`, in whatever letter case it was saved.
    pub(crate) fn find(&self, path: &str) -> Option<(&RelPath, &File)> {
        let loosely = || {
            self.0
                .iter()
                .find(|(known, _)| known.as_str().eq_ignore_ascii_case(path))
        };
        self.0.get_key_value(path).or_else(loosely)
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = (&RelPath, &File)> {
        self.0.iter()
    }

    pub(crate) fn paths(&self) -> impl Iterator<Item = &RelPath> {
        self.0.keys()
    }

    /// The files anywhere below `folder`.
    pub(crate) fn within(
        &self,
        folder: &RelPath,
    ) -> impl Iterator<Item = (&RelPath, &File)> + use<'_> {
        within(&self.0, folder)
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn insert(&mut self, path: RelPath, file: File) {
        self.0.insert(path, file);
    }

    pub(crate) fn remove(&mut self, path: &RelPath) {
        self.0.remove(path);
    }

    /// Covers each path, its executable bit and its content, in path order.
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

/// The entries of `map` anywhere below `folder`.
pub(crate) fn within<'a, K: std::borrow::Borrow<str> + Ord, V>(
    map: &'a BTreeMap<K, V>,
    folder: &RelPath,
) -> impl Iterator<Item = (&'a K, &'a V)> + use<'a, K, V> {
    let prefix = if folder.is_root() {
        String::new()
    } else {
        format!("{folder}/")
    };
    let from = map.range::<str, _>((Bound::Included(prefix.as_str()), Bound::Unbounded));
    from.take_while(move |(path, _)| (*path).borrow().starts_with(&prefix))
}

/// Whether `path` is in macOS's metadata. Every reader drops it, so a tree is the same by any route.
pub(crate) fn is_metadata(path: &str) -> bool {
    path.split('/').any(|part| part.starts_with("._"))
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
