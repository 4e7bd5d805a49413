//! What a caller asks of a link.

use std::collections::BTreeMap;

use super::filter::PackageFilter;
use crate::formats::definition::Namespace;

/// All that a link depends on, besides the files of its scopes.
///
/// The default is the link that an install sees: no overrides for a run, and no branch.
#[derive(Clone, Debug, Default)]
pub(crate) struct LinkRequest {
    /// The target of each name that is bound for this run alone, as by `run --override`.
    pub(crate) overrides: BTreeMap<String, String>,
    pub(crate) branch: Branch,
    /// What the branch is compared with, if the user has said, as by `run --base`.
    pub(crate) base: Option<String>,
    pub(crate) language: LanguagePin,
    /// Which of the user's packages join a project's.
    pub(crate) user_packages: PackageFilter,
}

impl LinkRequest {
    /// A request for the link that holds on the branch as it is now.
    pub(crate) fn on_branch() -> Self {
        Self {
            branch: Branch::Read,
            ..Self::default()
        }
    }
}

/// Whether git is asked for the branch's changes.
#[derive(Clone, Debug, Default)]
pub(crate) enum Branch {
    /// It is not, so no condition on the branch holds.
    #[default]
    Ignore,
    /// It is, if any override has such a condition.
    Read,
    /// It is, if such a condition could decide this one name.
    ReadFor { namespace: Namespace, name: String },
}

/// What becomes of a language that the lock pins. One that the manifest gives beats either.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum LanguagePin {
    /// It is used. The language is detected only if there is no pin.
    #[default]
    Keep,
    /// The language is detected anew.
    Refresh,
}
