//! Keeping single paths of a writable workspace as they are.

mod janitor;
mod placeholder;
mod protection;
mod watch;

pub(super) use self::janitor::Janitor;
pub(super) use self::placeholder::Placeholder;
pub(super) use self::protection::{IfAbsent, Protection};
pub(super) use self::watch::{disable, restore_owner_access, unused_name};
