//! The keys of `[overrides]` that name a package's file, and not a definition.

use std::fmt;

use crate::base::code::Code;
use crate::base::diagnostic::{Result, bail};
use crate::base::path::{self, RelPath};
use crate::base::tree::Tree;

/// The endings that make a word with no `/` a file. `js` is not one: skills are named `next.js`.
const EXTENSIONS: [&str; 10] = [
    "md", "txt", "json", "toml", "yaml", "yml", "sh", "py", "mjs", "cjs",
];

/// `PACKAGE:PATH`, as it is written. The path may be only the end of a file's.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct FileKey {
    pub(crate) package: String,
    pub(crate) path: String,
}

impl FileKey {
    /// Reads `written`, or returns `None` if it is a definition's name.
    pub(crate) fn parse(written: &str) -> Option<Self> {
        let (package, path) = written.split_once(':')?;
        if !is_path(path) {
            return None;
        }
        Some(Self {
            package: package.to_owned(),
            path: path.to_owned(),
        })
    }

    /// Returns the files of `tree` that it could mean: the one at its path, or else all that end so.
    ///
    /// One in a hidden directory counts only if there is no other, since packages keep copies of
    /// their skills there for other clients.
    pub(crate) fn candidates<'a>(&self, tree: &'a Tree) -> Vec<&'a RelPath> {
        if let Some((exact, _)) = tree.find(&tidy(&self.path)) {
            return vec![exact];
        }

        let (hidden, visible): (Vec<_>, Vec<_>) = tree
            .paths()
            .filter(|path| self.is_end_of(path.as_str()))
            .partition(|path| path.as_str().starts_with('.'));
        if visible.is_empty() { hidden } else { visible }
    }

    /// Whether its path is `other`, or the last parts of it.
    pub(crate) fn is_end_of(&self, other: &str) -> bool {
        let end = format!("/{}", tidy(&self.path)).to_lowercase();
        format!("/{}", tidy(other)).to_lowercase().ends_with(&end)
    }
}

impl fmt::Display for FileKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.package, self.path)
    }
}

/// Fails if an arm of the override `key` has `also`.
pub(crate) fn refuse_also(key: &FileKey, also: bool) -> Result<()> {
    if also {
        bail!(
            Code::BrokenOverride,
            "`also` runs one agent beside another, and `{key}` is a file";
            "leave out `also` to replace the file"
        );
    }
    Ok(())
}

/// Whether `written` is a file's path, and not a definition's name.
pub(crate) fn is_path(written: &str) -> bool {
    written.contains('/')
        || written
            .rsplit_once('.')
            .is_some_and(|(_, extension)| EXTENSIONS.contains(&extension.to_lowercase().as_str()))
}

/// Writes `path` so that it cannot be taken for a name.
pub(crate) fn as_path(path: &RelPath) -> String {
    if is_path(path.as_str()) {
        path.to_string()
    } else {
        format!("./{path}")
    }
}

/// Returns `written` with a `/` between its parts, and no part that is empty or `.`.
fn tidy(written: &str) -> String {
    let slashed = written.replace('\\', "/");
    path::parts(&slashed).collect::<Vec<_>>().join("/")
}
