//! Static registries: files that any web server, CDN or object store can serve.
//!
//! [`wire`] is their format, [`RegistryReader`] reads one, and [`publish`] writes one.

mod aws;
mod bucket;
mod listing;
pub(crate) mod publish;
mod reader;
mod storage;
pub(crate) mod wire;

pub(crate) use self::listing::PackageListing;
pub(crate) use self::reader::RegistryReader;
