//! HTTP: the client that everything uses, the rules for retrying, and the installer's downloads.

mod blocking;
mod client;
mod download;
mod retry;
mod token;

pub(crate) use self::blocking::block_on;
pub(crate) use self::client::{client, is_gzip};
pub(crate) use self::download::{Download, Downloader};
pub(crate) use self::retry::{Failure, retry_after};
