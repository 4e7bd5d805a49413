//! A package's file that an override has replaced.

use crate::base::name::PackageName;
use crate::base::path::RelPath;

/// One override of a file that is in effect.
#[derive(Clone)]
pub(crate) struct ReplacedFile {
    pub(crate) package: PackageName,
    pub(crate) path: RelPath,
    /// The scope's file that it was read from. `None` for an agent's body.
    pub(crate) own_file: Option<RelPath>,
}
