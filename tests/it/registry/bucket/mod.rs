//! A registry in an S3-compatible store.

mod credentials;
mod publishing;
mod reading;
mod store;
