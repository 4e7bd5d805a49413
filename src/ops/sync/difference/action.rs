//! The three things that can happen to a package or a definition.

use serde::Serialize;

/// What happens to a package, or to a definition in one.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum ChangeAction {
    Add,
    Update,
    Remove,
}
