//! Letting commands use git, without letting them choose what git runs outside the sandbox.

mod checkout;
mod copy;
mod files;
mod index;
mod mirror;
pub(super) mod nested;

pub(super) use self::checkout::Checkout;
pub(super) use self::files::{COPIED_DIRS, OBJECTS_INFO, SHARED_DIRS};
pub(super) use self::index::submodules;
pub(super) use self::mirror::Mirror;
