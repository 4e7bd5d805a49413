//! Listing a `.tar.gz` in memory, as if it were a commit.

use std::collections::BTreeMap;
use std::io::BufRead;
use std::sync::Arc;

use super::listing::{ContentRequest, FileListing, ListedItem};
use crate::base::diagnostic::Result;
use crate::base::path;
use crate::base::tree::{Allowance, File};
use crate::formats::archive::{self, ArchiveEntry, Gunzip};

/// An archive that holds only one of these directories is a package, and not a wrapper around one.
const CONTENT_DIRS: [&str; 5] = ["skills", "agents", "commands", ".claude", ".claude-plugin"];

/// The content of an archive's files, by their ids in its listing.
pub(super) struct ArchiveContents(BTreeMap<String, Arc<[u8]>>);

impl ArchiveContents {
    /// Returns the content of each file, within a package's limits.
    pub(super) fn read(&self, requests: &[ContentRequest]) -> Result<Vec<Arc<[u8]>>> {
        // Links let a package take one file many times, so the archive's own size is no bound.
        let mut allowance = Allowance::default();
        let mut contents = Vec::with_capacity(requests.len());
        for request in requests {
            let bytes = &self.0[request.id];
            allowance.spend(request.path, bytes.len() as u64)?;
            contents.push(bytes.clone());
        }
        Ok(contents)
    }
}

/// Reads a `.tar.gz`. If all of it is in one wrapping directory, that directory is the root.
pub(super) fn read(gzip: impl BufRead) -> Result<(FileListing, ArchiveContents)> {
    let entries = archive::unpack(Gunzip::new(gzip))?;
    let wrapper = wrapping_dir(entries.keys().map(String::as_str)).unwrap_or_default();

    let mut listing = FileListing::default();
    let mut contents = BTreeMap::new();
    for (path, entry) in entries {
        let path = path.strip_prefix(&wrapper).unwrap_or(&path).to_owned();
        let item = match entry {
            ArchiveEntry::File(File { bytes, executable }) => {
                contents.insert(path.clone(), bytes);
                ListedItem::File {
                    id: path.clone(),
                    executable,
                }
            }
            ArchiveEntry::Link(target) => ListedItem::Link(target),
            ArchiveEntry::HardLink(target) => {
                ListedItem::Link(as_symlink_target(&path, &target, &wrapper))
            }
            ArchiveEntry::Special => ListedItem::Special,
        };
        listing.insert(path, item);
    }
    Ok((listing, ArchiveContents(contents)))
}

/// Returns what an archive would hold whose one file is `bytes`, at `path`.
pub(super) fn of_one_file(path: &str, bytes: Vec<u8>) -> (FileListing, ArchiveContents) {
    let item = ListedItem::File {
        id: path.to_owned(),
        executable: false,
    };
    let mut listing = FileListing::default();
    listing.insert(path.to_owned(), item);

    let contents = BTreeMap::from([(path.to_owned(), bytes.into())]);
    (listing, ArchiveContents(contents))
}

/// Rewrites the `target` of a hard link, which starts from the archive's top, to start from `link`.
fn as_symlink_target(link: &str, target: &str, wrapper: &str) -> String {
    if target.starts_with('/') {
        return target.to_owned();
    }
    let target = path::parts(target).collect::<Vec<_>>().join("/");
    let up_to_root = "../".repeat(link.matches('/').count());
    up_to_root + target.strip_prefix(wrapper).unwrap_or(&target)
}

/// Returns the directory, with its slash, that holds each of `paths` that a package could take.
fn wrapping_dir<'a>(paths: impl Iterator<Item = &'a str>) -> Option<String> {
    let mut usable = paths.filter(|path| path::flaw(path).is_none());
    let (name, _) = usable.next()?.split_once('/')?;
    let dir = format!("{name}/");
    if CONTENT_DIRS.contains(&name) || !usable.all(|path| path.starts_with(&dir)) {
        return None;
    }
    Some(dir)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_directory_around_the_whole_package_is_a_wrapper() {
        for (paths, expected) in [
            (
                ["kit-1.0/README.md", "kit-1.0/skills/a/SKILL.md"],
                Some("kit-1.0/"),
            ),
            (["bad\\name", "kit/README.md"], Some("kit/")),
            (["kit/README.md", "kit2/README.md"], None),
            (["README.md", "kit/README.md"], None),
            (["skills/a/SKILL.md", "skills/b/SKILL.md"], None),
        ] {
            assert_eq!(
                wrapping_dir(paths.into_iter()).as_deref(),
                expected,
                "{paths:?}"
            );
        }
    }

    #[test]
    fn a_hard_link_is_read_from_the_top_of_the_archive() {
        assert_eq!(as_symlink_target("a/b/c", "./kit/d", "kit/"), "../../d");
    }
}
