//! Getting a package's exact files from git, a folder, an archive or a marketplace.

mod archives;
mod caches;
mod exact_files;
mod folders;
mod git;
mod limits;
mod marketplaces;
#[cfg(unix)]
mod stray_files;
