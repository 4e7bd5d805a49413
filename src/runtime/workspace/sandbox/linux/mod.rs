//! The sandbox on Linux.
//!
//! Mounts prevent what they can. What they cannot is checked when the last running command has
//! ended, and only then do the commands' changes to git reach the real repository. So nothing is
//! checked while it can still change, and a kill leaves git as it was.

mod bubblewrap;
mod caches;
mod confinement;
mod git;
mod journal;
mod layout;
mod mounts;
mod protect;
mod refusal;
mod state_files;
mod stored_path;
mod writable;

pub(super) use self::bubblewrap::Bubblewrap;
pub(crate) use self::confinement::Confinement;
pub(crate) use self::journal::recover;
