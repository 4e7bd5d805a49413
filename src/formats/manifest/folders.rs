//! `[project] folders`: where, below a project's root, people start Claude Code.

use std::fmt;

use globset::{GlobBuilder, GlobMatcher};
use serde::{Deserialize, Serialize};

use crate::base::code::Code;
use crate::base::diagnostic::{Error, Result, bail};
use crate::base::path::RelPath;

/// A folder's path from the project's root, or a glob for several. Only `**` matches a `/`.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub(crate) struct FolderPattern {
    written: RelPath,
    matcher: GlobMatcher,
}

impl FolderPattern {
    /// Checks `written`, which must stay below the root.
    pub(crate) fn new(written: &str) -> Result<Self> {
        let path = RelPath::new(written)?;
        if path.is_root() {
            bail!(
                Code::InvalidPath,
                "`{written}` is the project's root, which needs no link"
            );
        }

        let glob = GlobBuilder::new(path.as_str())
            .literal_separator(true)
            .build()
            .map_err(|error| Error::new(Code::InvalidPath, error.to_string()))?;
        Ok(Self {
            written: path,
            matcher: glob.compile_matcher(),
        })
    }

    /// Returns whether it names `folder`.
    pub(crate) fn matches(&self, folder: &RelPath) -> bool {
        self.matcher.is_match(folder.as_str())
    }

    /// Returns a depth below the root that no match exceeds.
    pub(crate) fn max_depth(&self) -> usize {
        if self.written.as_str().contains("**") {
            usize::MAX
        } else {
            self.written.parts().count()
        }
    }
}

impl TryFrom<String> for FolderPattern {
    type Error = Error;

    fn try_from(written: String) -> Result<Self> {
        Self::new(&written)
    }
}

impl From<FolderPattern> for String {
    fn from(pattern: FolderPattern) -> Self {
        pattern.to_string()
    }
}

impl fmt::Display for FolderPattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.written.as_str())
    }
}
