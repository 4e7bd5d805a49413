//! The change: all that a checkout has and its base lacks, uncommitted and untracked files included.
//!
//! Reviews and the `changed` conditions both read it here. It may be a stranger's work, so nothing
//! in it decides what is listed, or which program runs.
//!
//! A [`Checkout`] asks git, and a [`Base`] is what it is compared with. [`Change`] lists the files,
//! and [`FileDiff`] is what became of one.

mod base;
mod checkout;
mod conditions;
mod diff;
mod files;

pub(crate) use self::base::{BRANCH_VARIABLES, Base, COMMIT_VARIABLES};
pub(crate) use self::checkout::Checkout;
pub(crate) use self::conditions::branch_changes;
pub(crate) use self::diff::FileDiff;
pub(crate) use self::files::{Change, ChangedFile, FileStatus};
