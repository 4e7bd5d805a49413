//! One entry of a list of packages, as a search shows it.
//!
//! `wire::Listing` also keeps unknown fields, for a publisher to write back. Reading them is slow.

use semver::Version;
use serde::{Deserialize, Serialize};

/// A package that a registry or a marketplace offers, with its newest version.
#[derive(Serialize, Deserialize)]
pub(crate) struct PackageListing {
    pub(crate) name: String,
    pub(crate) version: Option<Version>,
    pub(crate) description: String,
}

/// A [`Catalogue`](super::wire::Catalogue), as it is read for a search.
#[derive(Deserialize)]
pub(super) struct CatalogueListings {
    pub(super) packages: Vec<PackageListing>,
}
