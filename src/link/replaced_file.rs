//! A package's file that an override has replaced.

use serde::{Deserialize, Serialize};

use crate::base::digest::Digest;
use crate::base::name::PackageName;
use crate::base::path::RelPath;

/// One override of a file that is in effect. It is stored in transcripts.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct ReplacedFile {
    pub(crate) package: PackageName,
    pub(crate) path: RelPath,
    /// The file or the agent that takes its place, as the manifest names it.
    pub(crate) overridden_by: String,
    /// Where that is, as messages show it.
    pub(crate) read_from: String,
    /// The digest of what the package now has at `path`.
    pub(crate) digest: Digest,
    pub(crate) reason: String,
    /// The scope's file that it was read from. `None` for an agent's body.
    #[serde(skip)]
    pub(crate) own_file: Option<RelPath>,
    /// The baseline whose override it is, or `None` if it is the scope's.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) baseline: Option<PackageName>,
}

impl ReplacedFile {
    /// Returns `PACKAGE:PATH`.
    pub(crate) fn qualified(&self) -> String {
        format!("{}:{}", self.package, self.path)
    }
}
