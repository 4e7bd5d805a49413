//! Fetching one commit of a git repository into the cache, and reading its files.
//!
//! Each fetch goes into a new bare repository, which is then renamed after its commit. So nothing
//! needs a lock, and a fetch that fails or is killed spoils nothing. There is never a checkout.

mod cat_file;
mod commit;
mod refs;
mod remote;
mod repository;
mod server;

pub(super) use self::commit::CommitReader;
pub(super) use self::remote::Remote;
