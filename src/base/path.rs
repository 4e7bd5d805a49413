//! Relative paths that cannot leave the folder they are joined to.

use crate::base::code::Code;
use std::borrow::Borrow;
use std::fmt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::diagnostic::{Error, Result, bail};

const MAX_DEPTH: usize = 32;
const MAX_BYTES: usize = 1024;
/// What common file systems allow for one name.
const MAX_NAME_BYTES: usize = 255;

/// The file that `typed` names from the folder `base`, where `~/` stands for `home`.
pub(crate) fn expand_user_path(typed: &str, base: &Path, home: &Path) -> PathBuf {
    typed
        .strip_prefix("~/")
        .map_or_else(|| base.join(typed), |rest| home.join(rest))
}

/// The parts of a `/`-separated path, less those that say nothing.
pub(crate) fn parts(path: &str) -> impl DoubleEndedIterator<Item = &str> {
    path.split('/').filter(|part| !matches!(*part, "" | "."))
}

/// Whether `path` is absolute, or climbs.
pub(crate) fn escapes(path: &str) -> bool {
    let has_drive = matches!(path.as_bytes(), [_, b':', b'/' | b'\\', ..]);
    path.starts_with('/') || has_drive || parts(path).any(|part| part == "..")
}

/// Why no file of a package can have the path `path`, if a name in it is at fault.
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
            Code::Todo,
            "the path `{path}` is over the depth limit of {MAX_DEPTH}"
        );
    }
    if path.len() > MAX_BYTES {
        bail!(
            Code::Todo,
            "a path is over the limit of {MAX_BYTES} bytes: `{path:.80}…`"
        );
    }
    Ok(())
}

fn has_odd_character(path: &str) -> bool {
    path.contains(|c: char| c == '\\' || c.is_control())
}

fn is_inside_git(path: &str) -> bool {
    parts(path).any(|part| {
        part.trim_end_matches(['.', ' '])
            .eq_ignore_ascii_case(".git")
    })
}

/// A `/`-separated path with no `.`, `..` or `.git` part. The empty path is the folder itself.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(try_from = "String")]
pub(crate) struct RelPath(String);

impl RelPath {
    /// Accepts `./a//b/` as `a/b`.
    pub(crate) fn new(path: &str) -> Result<Self> {
        if escapes(path) || (cfg!(windows) && path.contains(':')) {
            bail!(Code::Todo, "the path `{path}` leaves its folder");
        }
        if has_odd_character(path) {
            bail!(
                Code::Todo,
                "the path `{path}` holds a backslash or a control character"
            );
        }
        if is_inside_git(path) {
            bail!(Code::Todo, "the path `{path}` is inside `.git`");
        }
        check_limits(path)?;
        Ok(Self(parts(path).collect::<Vec<_>>().join("/")))
    }

    /// A path that skillpm itself put together from checked parts.
    pub(crate) fn trusted(path: impl Into<String>) -> Self {
        Self(path.into())
    }

    /// The path of `file` below `root`.
    pub(crate) fn between(root: &Path, file: &Path) -> Result<Self> {
        match file.strip_prefix(root).ok().and_then(Path::to_str) {
            Some(path) => Self::new(&path.replace(std::path::MAIN_SEPARATOR, "/")),
            None => bail!(Code::Todo, "the name of `{}` is not UTF-8", file.display()),
        }
    }

    /// Follows `relative`, which may climb, as long as it stays below the root.
    pub(crate) fn follow(&self, relative: &str) -> Option<Self> {
        if relative.starts_with('/') {
            return None;
        }
        let mut parts: Vec<_> = self.parts().collect();
        for part in relative
            .split('/')
            .filter(|part| !matches!(*part, "" | "."))
        {
            match part {
                ".." => drop(parts.pop()?),
                _ => parts.push(part),
            }
        }
        Self::new(&parts.join("/")).ok()
    }

    pub(crate) fn as_str(&self) -> &str {
        &self.0
    }

    pub(crate) fn is_root(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn parts(&self) -> impl Iterator<Item = &str> {
        self.0.split('/').filter(|part| !part.is_empty())
    }

    pub(crate) fn join(&self, rest: &Self) -> Self {
        Self(
            self.parts()
                .chain(rest.parts())
                .collect::<Vec<_>>()
                .join("/"),
        )
    }

    pub(crate) fn parent(&self) -> Self {
        Self(
            self.0
                .rsplit_once('/')
                .map_or("", |(parent, _)| parent)
                .to_owned(),
        )
    }

    pub(crate) fn file_name(&self) -> &str {
        self.0.rsplit('/').next().unwrap_or_default()
    }

    /// The file name less `.md`, if this is a Markdown file.
    pub(crate) fn markdown_stem(&self) -> Option<&str> {
        let (stem, extension) = self.file_name().rsplit_once('.')?;
        (extension.eq_ignore_ascii_case("md") && !stem.is_empty()).then_some(stem)
    }

    /// What is left of this path below `folder`.
    pub(crate) fn below(&self, folder: &Self) -> Option<Self> {
        if folder.is_root() {
            return Some(self.clone());
        }
        Some(Self(
            self.0
                .strip_prefix(&folder.0)?
                .strip_prefix('/')?
                .to_owned(),
        ))
    }

    pub(crate) fn under(&self, root: &Path) -> PathBuf {
        self.parts()
            .fold(root.to_owned(), |path, part| path.join(part))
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
