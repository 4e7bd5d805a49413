//! Which locked packages may move, and the error for a lock that has to change and may not.

use std::collections::BTreeSet;

use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Error};
use crate::base::name::PackageName;
use crate::formats::lockfile;

/// Which packages may leave the release that the lock has.
#[derive(Clone, PartialEq)]
pub(crate) enum UpgradePolicy {
    /// None may, and none may be added.
    Frozen,
    /// Only those whose locked release no longer fits the manifest.
    Needed,
    /// Those, and the ones that are named here.
    These(BTreeSet<PackageName>),
    /// Every package.
    All,
}

impl UpgradePolicy {
    /// Returns whether `name` is to move even if its locked release still fits.
    pub(crate) fn upgrades(&self, name: &PackageName) -> bool {
        match self {
            Self::Frozen | Self::Needed => false,
            Self::These(names) => names.contains(name),
            Self::All => true,
        }
    }

    /// Lets `name` move too.
    pub(crate) fn add(&mut self, name: PackageName) {
        match self {
            Self::Frozen | Self::Needed => *self = Self::These(BTreeSet::from([name])),
            Self::These(names) => {
                names.insert(name);
            }
            Self::All => {}
        }
    }
}

/// Returns the error of `--locked`. `reason` says what is wrong with the lock.
pub(crate) fn stale_lock(reason: &str) -> Error {
    let message = format!("`{}` is out of date: {reason}", lockfile::FILE);
    Diagnostic::error(Code::StaleLock, message)
        .hint("run `skillpm install`, and commit the lock")
        .into()
}
