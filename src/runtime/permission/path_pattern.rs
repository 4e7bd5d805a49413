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
    /// The workspace's root.
    Root,
    /// The pattern starts with one slash. That is the workspace's root, unless the pattern is an
    /// absolute path into the workspace.
    RootOrFileSystem,
}

/// A compiled pattern. It matches a file if it matches that file or a directory above it.
#[derive(Debug)]
pub(super) struct PathPattern {
    purpose: Purpose,
    anchor: Anchor,
    /// How many directories above the anchor the glob starts.
    levels_up: usize,
    /// `None` if it could not be compiled, and so matches nothing.
    glob: Option<GlobMatcher>,
}

impl PathPattern {
    /// Compiles `pattern` as it is read for `purpose`.
    pub(super) fn new(pattern: &str, purpose: Purpose) -> Self {
        let (anchor, glob) = split_anchor(pattern, purpose);
        let (levels_up, glob) = match (purpose, &anchor) {
            (Purpose::Restrict, _) => resolve_dots(&glob),
            (Purpose::Approve, Anchor::Root) => split_leading_parents(&glob),
            (Purpose::Approve, Anchor::FileSystem | Anchor::Home | Anchor::RootOrFileSystem) => {
                (0, glob)
            }
        };
        Self {
            purpose,
            anchor,
            levels_up,
            glob: compile(&glob, purpose).or_else(|| compile(&as_literal(&glob), purpose)),
        }
    }

    /// Returns whether it matches the absolute `path`.
    pub(super) fn matches(&self, path: &Path, policy: &PathPolicy) -> bool {
        let root = &policy.root;
        match self.anchor {
            Anchor::FileSystem => self.matches_from(Path::new("/"), path),
            Anchor::Home => self.matches_from(&policy.home, path),
            Anchor::Root => self.matches_from(root, path),
            Anchor::RootOrFileSystem => {
                self.matches_from(root, path)
                    || (path.starts_with(root) && self.matches_from(Path::new("/"), path))
            }
        }
    }

    fn matches_from(&self, anchor: &Path, path: &Path) -> bool {
        let Some(glob) = &self.glob else {
            return false;
        };
        let base = match (anchor.ancestors().nth(self.levels_up), self.purpose) {
            (Some(base), _) => base,
            // The pattern climbs past `/`, so it may be meant for a checkout that lies deeper.
            (None, Purpose::Restrict) => Path::new("/"),
            (None, Purpose::Approve) => return false,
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
/// | `..` | `**/..`, which matches nothing | `..` |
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

    let relative = pattern.trim_start_matches("./");
    let name = relative.trim_end_matches('/').trim_end_matches("/**");
    let is_one_name = !name.contains('/') && !matches!(name, "" | "." | "..");
    let has_slash = pattern.trim_end_matches('/').contains('/');
    let glob = match purpose {
        Purpose::Restrict if is_one_name => format!("**/{relative}"),
        Purpose::Approve if !has_slash => format!("**/{pattern}"),
        Purpose::Restrict | Purpose::Approve => relative.to_owned(),
    };
    (Anchor::Root, glob)
}

/// Returns how many `../` start `glob`, and the rest of it.
fn split_leading_parents(glob: &str) -> (usize, String) {
    let rest = glob.trim_start_matches("../");
    let levels_up = (glob.len() - rest.len()) / "../".len();
    (levels_up, rest.to_owned())
}

/// Reads each `.` and `..` of `glob` as a path would. Returns how many directories it climbs, and
/// the glob from there: `a/../../b/.` gives 1 and `b`.
fn resolve_dots(glob: &str) -> (usize, String) {
    let mut levels_up = 0;
    let mut parts: Vec<&str> = Vec::new();
    for part in glob.split('/') {
        match (part, parts.last()) {
            ("" | ".", _) => {}
            ("..", None) => levels_up += 1,
            // Neither `**` nor a part of `{a/b,c}` stands for exactly one directory.
            ("..", Some(last)) if *last != "**" && !last.contains('{') => {
                parts.pop();
            }
            _ => parts.push(part),
        }
    }
    (levels_up, parts.join("/"))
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
