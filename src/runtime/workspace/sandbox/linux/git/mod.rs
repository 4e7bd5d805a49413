//! Letting commands use git, without letting them choose what git runs outside the sandbox.

mod checkout;
mod config;
mod copy;
mod files;
pub(super) mod hooks;
mod index;
pub(super) mod marker;
mod mirror;
pub(super) mod nested;
mod trees;

pub(super) use self::checkout::Checkout;
pub(super) use self::files::{
    COPIED_DIRS, LOCK_REASON, MODULES, OBJECTS_INFO, SHARED_DIRS, WORKTREES,
};
pub(super) use self::index::submodules;
pub(super) use self::mirror::Mirror;
pub(super) use self::trees::WorkTrees;
