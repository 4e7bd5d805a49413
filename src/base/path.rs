//! Relative paths that cannot leave the directory they are joined to.

use std::borrow::Borrow;
use std::fmt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::code::Code;
use super::diagnostic::{Error, Result, bail};

const MAX_DEPTH: usize = 32;
const MAX_BYTES: usize = 1024;
/// What common file systems allow for one name.
const MAX_NAME_BYTES: usize = 255;

/// A `/`-separated path with no `.`, `..` or `.git` part. The empty path is the folder itself.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(try_from = "String")]
pub(crate) struct RelPath(String);

impl RelPath {
    /// Checks `path`, and tidies it: `./a//b/` becomes `a/b`.
    pub(crate) fn new(path: &str) -> Result<Self> {
        if escapes(path) || (cfg!(windows) && path.contains(':')) {
            bail!(Code::InvalidPath, "the path `{path}` leaves its folder");
        }
        if has_odd_character(path) {
            bail!(
                Code::InvalidPath,
                "the path `{path}` holds a backslash or a control character"
            );
        }
        if is_inside_git(path) {
            bail!(Code::InvalidPath, "the path `{path}` is inside `.git`");
        }
        check_limits(path)?;
        Ok(Self(parts(path).collect::<Vec<_>>().join("/")))
    }

    /// Takes `path` unchecked. It must be one that skillpm itself put together from checked parts.
    pub(crate) fn trusted(path: impl Into<String>) -> Self {
        Self(path.into())
    }

    /// Returns the path from `root` to `file`, which is below it.
    pub(crate) fn between(root: &Path, file: &Path) -> Result<Self> {
        let Some(path) = file.strip_prefix(root).ok().and_then(Path::to_str) else {
            bail!(
                Code::InvalidPath,
                "the name of `{}` is not UTF-8",
                file.display()
            );
        };
        Self::new(&path.replace(std::path::MAIN_SEPARATOR, "/"))
    }

    /// Returns where `relative` leads from here. It may have `..`, but not climb above the root.
    pub(crate) fn follow(&self, relative: &str) -> Option<Self> {
        if relative.starts_with('/') {
            return None;
        }
        let mut followed: Vec<_> = self.parts().collect();
        for part in parts(relative) {
            if part == ".." {
                followed.pop()?;
            } else {
                followed.push(part);
            }
        }
        Self::new(&followed.join("/")).ok()
    }

    /// Returns the path as text, with `/` on every system.
    pub(crate) fn as_str(&self) -> &str {
        &self.0
    }

    /// Returns whether this is the empty path.
    pub(crate) fn is_root(&self) -> bool {
        self.0.is_empty()
    }

    /// Returns the names between the slashes. The root has none.
    pub(crate) fn parts(&self) -> impl Iterator<Item = &str> {
        self.0.split('/').filter(|part| !part.is_empty())
    }

    /// Returns this path with `rest` after it. Either may be the root.
    pub(crate) fn join(&self, rest: &Self) -> Self {
        let parts: Vec<_> = self.parts().chain(rest.parts()).collect();
        Self(parts.join("/"))
    }

    /// Returns the directory that holds this path. The root is its own parent.
    pub(crate) fn parent(&self) -> Self {
        match self.0.rsplit_once('/') {
            Some((parent, _name)) => Self(parent.to_owned()),
            None => Self::default(),
        }
    }

    /// Returns the last part, which is empty for the root.
    pub(crate) fn file_name(&self) -> &str {
        self.0.rsplit('/').next().unwrap_or_default()
    }

    /// Returns the file name without `.md`, if this is a Markdown file.
    pub(crate) fn markdown_stem(&self) -> Option<&str> {
        let (stem, extension) = self.file_name().rsplit_once('.')?;
        if stem.is_empty() || !extension.eq_ignore_ascii_case("md") {
            return None;
        }
        Some(stem)
    }

    /// Returns the rest of this path after `dir`, if it is below that directory.
    pub(crate) fn below(&self, dir: &Self) -> Option<Self> {
        if dir.is_root() {
            return Some(self.clone());
        }
        let rest = self.0.strip_prefix(&dir.0)?.strip_prefix('/')?;
        Some(Self(rest.to_owned()))
    }

    /// Returns where this path is on disk, when it starts from `root`.
    pub(crate) fn under(&self, root: &Path) -> PathBuf {
        let mut path = root.to_owned();
        path.extend(self.parts());
        path
    }
}

impl TryFrom<String> for RelPath {
    type Error = Error;

    fn try_from(path: String) -> Result<Self> {
        Self::new(&path)
    }
}

impl Borrow<str> for RelPath {
    fn borrow(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for RelPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

/// Returns the file that `typed` names from the directory `base`, where `~/` stands for `home`.
pub(crate) fn expand_user_path(typed: &str, base: &Path, home: &Path) -> PathBuf {
    match typed.strip_prefix("~/") {
        Some(rest) => home.join(rest),
        None => base.join(typed),
    }
}

/// Returns the parts of a `/`-separated path, without those that are empty or `.`.
pub(crate) fn parts(path: &str) -> impl DoubleEndedIterator<Item = &str> {
    path.split('/').filter(|part| !matches!(*part, "" | "."))
}

/// Returns whether `path` is absolute, or has a `..`.
pub(crate) fn escapes(path: &str) -> bool {
    let has_drive = matches!(path.as_bytes(), [_, b':', b'/' | b'\\', ..]);
    path.starts_with('/') || has_drive || parts(path).any(|part| part == "..")
}

/// Returns what is wrong with a name in `path`, if no file of a package may have that name.
pub(crate) fn flaw(path: &str) -> Option<&'static str> {
    if has_odd_character(path) {
        Some("its name holds a backslash or a control character")
    } else if is_inside_git(path) {
        Some("some file systems take its name for `.git`")
    } else if parts(path).any(|part| part.len() > MAX_NAME_BYTES) {
        Some("its name is too long for a file system")
    } else if cfg!(windows) && path.contains(':') {
        Some("its name holds a colon")
    } else {
        None
    }
}

/// Fails if `path` is too deep or too long.
pub(crate) fn check_limits(path: &str) -> Result<()> {
    if parts(path).count() > MAX_DEPTH {
        bail!(
            Code::OverLimit,
            "the path `{path}` is over the depth limit of {MAX_DEPTH}"
        );
    }
    if path.len() > MAX_BYTES {
        bail!(
            Code::OverLimit,
            "a path is over the limit of {MAX_BYTES} bytes: `{path:.80}…`"
        );
    }
    Ok(())
}

fn has_odd_character(path: &str) -> bool {
    path.contains(|c: char| c == '\\' || c.is_control())
}

/// Windows drops dots and spaces from the end of a name, and it and macOS ignore letter case.
fn is_inside_git(path: &str) -> bool {
    parts(path).any(|part| {
        part.trim_end_matches(['.', ' '])
            .eq_ignore_ascii_case(".git")
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_cannot_leave_its_folder() {
        let deep = "a/".repeat(33);
        for bad in [
            "/etc",
            "../x",
            "a/../../x",
            "C:/x",
            "a\\b",
            "a\nb",
            ".GIT/config",
            &deep,
        ] {
            assert!(RelPath::new(bad).is_err(), "{bad}");
        }
        assert_eq!(RelPath::new("./a//b/").unwrap().as_str(), "a/b");
    }

    #[test]
    fn following_stops_at_the_root() {
        let from = RelPath::trusted("a/b");
        assert_eq!(from.follow("../../c").unwrap().as_str(), "c");
        assert_eq!(from.follow("../../../c"), None);
        assert_eq!(from.follow("/c"), None);
    }
}
