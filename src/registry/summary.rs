//! What a reader takes from a list of packages. Only a publisher needs the fields that we do not know.

use semver::Version;
use serde::{Deserialize, Serialize};

/// A package that a registry or a marketplace offers, with its newest version.
#[derive(Serialize, Deserialize)]
pub(crate) struct PackageSummary {
    pub(crate) name: String,
    pub(crate) version: Option<Version>,
    pub(crate) description: String,
}

/// A [`Catalogue`](super::wire::Catalogue), as it is read for a search.
#[derive(Deserialize)]
pub(super) struct CatalogueSummaries {
    pub(super) packages: Vec<PackageSummary>,
}
