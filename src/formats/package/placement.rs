//! How a scope has chosen to install a package.

use super::plugin::Fields;
use crate::base::name::{PackageName, Scope};

/// The choices about a package that are its user's, and not in its own files.
#[derive(Clone)]
pub(crate) struct Placement {
    /// The name that it is installed under.
    pub(crate) name: PackageName,
    pub(crate) scope: Scope,
    /// What its marketplace entry adds to its manifest.
    pub(crate) entry: Option<Fields>,
    /// Whether Markdown with no `name` counts as commands, if nothing else is found. That is so when
    /// the user named this very directory, and not a repository around it.
    pub(crate) plain_markdown_is_commands: bool,
    /// The directory that messages show its files under, with a final `/`.
    pub(crate) shown: String,
}
