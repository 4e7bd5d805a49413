//! Getting packages' files: from git, directories, archives, marketplaces and registries.
//!
//! [`Sources`] is the way in. Below it, the `fetcher` turns an address that policy admits into a
//! `snapshot` of all the files there, from which one package is extracted and put in the store.
//! Nothing here runs a package's code.

mod addresses;
mod archive;
pub(crate) mod builtin;
#[cfg(test)]
mod eval_cases;
mod fetcher;
pub(crate) mod flaws;
pub(crate) mod folder;
mod git;
mod listing;
mod market;
mod memo;
mod moved_tag;
mod restore;
mod selection;
pub(crate) mod shared_reviews;
mod snapshot;
mod sources;
mod tags;
mod warnings;

pub(crate) use self::market::{Contents, Obstacle, Offer};
pub(crate) use self::sources::{Fetched, Sources};
pub(crate) use self::tags::TaggedRelease;
