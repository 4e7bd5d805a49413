//! The pattern of a rule about files.
//!
//! It is written as in `.gitignore`, from the workspace's root. One that starts with `//` is from
//! the root of the file system, and one with `~/` from the home directory.

use std::path::Path;

use globset::{GlobBuilder, GlobMatcher};

use super::path_policy::PathPolicy;

/// What a rule is for. One that takes something away reaches further, as it does in Claude Code.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Purpose {
    Approve,
    /// To deny, or to insist on asking. Letter case is ignored, and `./NAME` and `NAME/**` hold at
    /// any depth.
    Restrict,
}

/// The directory from which a pattern starts.
#[derive(Debug)]
enum Anchor {
    FileSystem,
    Home,
    /// The workspace's root, or this many directories above it.
    Root {
        levels_up: usize,
    },
    /// The pattern starts with one slash. That is the workspace's root, unless the pattern is an
    /// absolute path into the workspace.
    RootOrFileSystem,
}

/// A compiled pattern. It matches a file if it matches that file or a directory above it.
#[derive(Debug)]
pub(super) struct PathPattern {
    anchor: Anchor,
    /// `None` if it could not be compiled, and so matches nothing.
    glob: Option<GlobMatcher>,
}

impl PathPattern {
    /// Compiles `pattern` as it is read for `purpose`.
    pub(super) fn new(pattern: &str, purpose: Purpose) -> Self {
        let (anchor, glob) = split_anchor(pattern, purpose);
        Self {
            anchor,
            glob: compile(&glob, purpose).or_else(|| compile(&as_literal(&glob), purpose)),
        }
    }

    /// Returns whether it matches the absolute `path`.
    pub(super) fn matches(&self, path: &Path, policy: &PathPolicy) -> bool {
        let root = &policy.root;
        match self.anchor {
            Anchor::FileSystem => self.matches_from(Path::new("/"), path),
            Anchor::Home => self.matches_from(&policy.home, path),
            Anchor::Root { levels_up } => root
                .ancestors()
                .nth(levels_up)
                .is_some_and(|base| self.matches_from(base, path)),
            Anchor::RootOrFileSystem => {
                self.matches_from(root, path)
                    || (path.starts_with(root) && self.matches_from(Path::new("/"), path))
            }
        }
    }

    fn matches_from(&self, base: &Path, path: &Path) -> bool {
        let Some(glob) = &self.glob else {
            return false;
        };
        let Ok(inside) = path.strip_prefix(base) else {
            return false;
        };
        inside.ancestors().any(|part| glob.is_match(part))
    }
}

/// Returns where `pattern` starts, and the glob that it means from there.
///
/// | Pattern | To approve | To restrict |
/// |---|---|---|
/// | `.env` | `**/.env` | the same |
/// | `./.env` | `.env` | `**/.env` |
/// | `../a/b` | `a/b`, one level up | the same |
/// | `..` | nothing, as in `.gitignore` | everything, one level up |
fn split_anchor(pattern: &str, purpose: Purpose) -> (Anchor, String) {
    if let Some(glob) = pattern.strip_prefix("//") {
        return (Anchor::FileSystem, glob.to_owned());
    }
    if let Some(glob) = pattern.strip_prefix("~/") {
        return (Anchor::Home, glob.to_owned());
    }
    if let Some(glob) = pattern.strip_prefix('/') {
        return (Anchor::RootOrFileSystem, glob.to_owned());
    }

    let parts: Vec<_> = pattern.split_terminator('/').collect();
    let is_only_dots = !parts.is_empty() && parts.iter().all(|part| matches!(*part, "." | ".."));
    if purpose == Purpose::Restrict && is_only_dots {
        let levels_up = parts.iter().filter(|part| **part == "..").count();
        return (Anchor::Root { levels_up }, String::new());
    }

    let relative = pattern.trim_start_matches("./");
    let name = relative.trim_end_matches('/').trim_end_matches("/**");
    let is_one_name = !name.contains('/') && !matches!(name, "" | "." | "..");
    if purpose == Purpose::Restrict && is_one_name {
        return (Anchor::Root { levels_up: 0 }, format!("**/{relative}"));
    }
    if !pattern.trim_end_matches('/').contains('/') {
        return (Anchor::Root { levels_up: 0 }, format!("**/{pattern}"));
    }

    let glob = relative.trim_start_matches("../");
    let levels_up = (relative.len() - glob.len()) / "../".len();
    (Anchor::Root { levels_up }, glob.to_owned())
}

fn compile(glob: &str, purpose: Purpose) -> Option<GlobMatcher> {
    let compiled = GlobBuilder::new(glob.trim_end_matches('/'))
        .literal_separator(true)
        .case_insensitive(purpose == Purpose::Restrict || !cfg!(target_os = "linux"))
        .build();
    Some(compiled.ok()?.compile_matcher())
}

/// Escapes text that is not a valid glob, such as a name with one bracket, so that it means itself.
fn as_literal(glob: &str) -> String {
    match glob.strip_prefix("**/") {
        Some(name) => format!("**/{}", globset::escape(name)),
        None => globset::escape(glob),
    }
}
