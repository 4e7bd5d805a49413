//! `patch PATH`: saving a hand edit of an installed file, and giving it up again.

mod installed;
mod remove;
mod save;

pub(super) use self::remove::remove;
pub(crate) use self::save::save;
