//! Static registries: files that any web server, CDN or object store can serve.
//!
//! [`wire`] is their format, [`RegistryReader`] reads one, and [`publish`] writes one.

mod aws;
mod bucket;
pub(crate) mod publish;
mod reader;
mod storage;
mod summary;
pub(crate) mod wire;

pub(crate) use self::reader::RegistryReader;
pub(crate) use self::summary::PackageSummary;
