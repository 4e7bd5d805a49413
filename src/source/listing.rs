//! The list of what a commit or an archive holds, and following links through it.
//!
//! A link is followed within the listing alone, so nothing on this machine is ever
//! read through one.

use std::collections::BTreeMap;

use super::flaws::Omission;
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Error, Result};
use crate::base::path::{self, RelPath};
use crate::base::tree;

// The kernel's own bounds on a chain of links, and on one link's target.
const MAX_HOPS: usize = 40;
const MAX_TARGET_BYTES: usize = 4096;

/// What is at one path of a commit or an archive.
pub(super) enum ListedItem {
    File {
        /// The key of its content: a blob's id in a commit, and its own path in an archive.
        id: String,
        executable: bool,
    },
    /// A symbolic link, with its target.
    Link(String),
    Submodule,
    /// A device or a pipe.
    Special,
}

/// A file whose content is wanted.
#[derive(Clone, Copy)]
pub(super) struct ContentRequest<'a> {
    /// Its path, for messages.
    pub(super) path: &'a RelPath,
    /// The `id` of its [`ListedItem::File`].
    pub(super) id: &'a str,
}

/// All that a commit or an archive holds, by path. A path is checked only when a package takes it.
#[derive(Default)]
pub(super) struct FileListing(BTreeMap<String, ListedItem>);

impl FileListing {
    /// Adds the item at `path`.
    pub(super) fn insert(&mut self, path: String, item: ListedItem) {
        self.0.insert(path, item);
    }

    /// Returns the item at `path`, without following a link. A directory is not an item.
    pub(super) fn get(&self, path: &RelPath) -> Option<&ListedItem> {
        self.0.get(path.as_str())
    }

    /// Returns the items anywhere below `dir`, each with its whole path.
    pub(super) fn within(
        &self,
        dir: &RelPath,
    ) -> impl Iterator<Item = (&String, &ListedItem)> + use<'_> {
        tree::within(&self.0, dir)
    }

    /// Returns whether anything is below `dir`.
    pub(super) fn has_dir(&self, dir: &RelPath) -> bool {
        self.within(dir).next().is_some()
    }

    /// Returns `path` with every link on the way followed. A link that leads nowhere is an error.
    pub(super) fn real_path(&self, path: &RelPath) -> Result<RelPath> {
        self.resolve(path.as_str(), &mut 0)
            .map_err(|reason| unreadable(path, &reason))
    }

    /// Returns `path` with every link on the way followed.
    ///
    /// `steps` grows by the parts of their targets.
    pub(super) fn resolve(&self, path: &str, steps: &mut usize) -> Result<RelPath, Omission> {
        // The parts that are still to be walked, with the next one last.
        let mut pending: Vec<&str> = path::parts(path).rev().collect();
        let mut real = String::new();
        let mut followed: Vec<&str> = Vec::new();

        while let Some(part) = pending.pop() {
            if part == ".." {
                if real.is_empty() {
                    let target = followed.first().copied().unwrap_or(path).to_owned();
                    return Err(Omission::Outside { target });
                }
                real.truncate(real.rfind('/').unwrap_or_default());
                continue;
            }

            let parent_length = real.len();
            if !real.is_empty() {
                real.push('/');
            }
            real.push_str(part);

            match self.0.get(&real) {
                Some(ListedItem::Link(target)) => {
                    check_link(target, followed.len())?;
                    followed.push(target);
                    *steps += target.split('/').count();
                    pending.extend(path::parts(target).rev());
                    real.truncate(parent_length);
                }
                Some(ListedItem::Submodule) => return Err(Omission::Submodule { path: real }),
                Some(ListedItem::File { .. } | ListedItem::Special) | None => {}
            }
        }
        Ok(RelPath::trusted(real))
    }
}

/// Fails if a link to `target` may not be followed, after `hops` others.
fn check_link(target: &str, hops: usize) -> Result<(), Omission> {
    if target.starts_with('/') {
        Err(Omission::Outside {
            target: target.to_owned(),
        })
    } else if target.len() > MAX_TARGET_BYTES {
        Err(Omission::Dangling {
            target: target.to_owned(),
        })
    } else if hops > MAX_HOPS {
        Err(Omission::Loop)
    } else {
        Ok(())
    }
}

/// Returns the error for a path that a package cannot do without.
pub(super) fn unreadable(path: &RelPath, reason: &Omission) -> Error {
    Diagnostic::error(
        Code::InvalidSource,
        format!("cannot read `{path}`: {reason}"),
    )
    .hint(reason.hint())
    .into()
}

#[cfg(test)]
impl FileListing {
    /// Builds a listing from lines such as `file`, `link -> target` and `directory (submodule)`.
    pub(super) fn from_lines(lines: &[&str]) -> Self {
        let mut listing = Self::default();
        for line in lines {
            if let Some((path, target)) = line.split_once(" -> ") {
                listing.insert(path.to_owned(), ListedItem::Link(target.to_owned()));
            } else if let Some(path) = line.strip_suffix(" (submodule)") {
                listing.insert(path.to_owned(), ListedItem::Submodule);
            } else {
                let id = (*line).to_owned();
                listing.insert(
                    id.clone(),
                    ListedItem::File {
                        id,
                        executable: false,
                    },
                );
            }
        }
        listing
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn resolve(path: &str) -> Result<RelPath, Omission> {
        let listing = FileListing::from_lines(&[
            "shared/deep/a.md",
            "kit/docs -> ../shared/deep",
            "kit/again -> docs",
            "kit/up -> ../..",
            "kit/absolute -> /etc",
            "kit/self -> self",
            "kit/vendored -> ../vendor/lib",
            "vendor (submodule)",
        ]);
        listing.resolve(path, &mut 0)
    }

    #[test]
    fn links_are_followed_as_the_kernel_follows_them() {
        for (path, expected) in [
            ("kit/docs/a.md", "shared/deep/a.md"),
            ("kit/again/a.md", "shared/deep/a.md"),
            ("kit/docs/..", "shared"),
        ] {
            assert_eq!(resolve(path), Ok(RelPath::trusted(expected)), "{path}");
        }
    }

    #[test]
    fn a_link_that_leaves_the_listing_is_not_followed() {
        for (path, expected) in [
            (
                "kit/up",
                Omission::Outside {
                    target: "../..".into(),
                },
            ),
            (
                "kit/absolute",
                Omission::Outside {
                    target: "/etc".into(),
                },
            ),
            ("kit/self", Omission::Loop),
            (
                "kit/vendored",
                Omission::Submodule {
                    path: "vendor".into(),
                },
            ),
        ] {
            assert_eq!(resolve(path), Err(expected), "{path}");
        }
    }
}
