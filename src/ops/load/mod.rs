//! The one way to make a [`Linked`](crate::link::Linked). Nothing here solves or changes anything.
//!
//! A caller picks the scopes to link, and says in a [`LinkRequest`] what else it wants. Each link
//! comes with the facts that its rules read.

mod authored;
mod baseline_files;
mod facts;
mod file_overrides;
mod filter;
mod layers;
mod link;
mod package_files;
mod request;
mod saved_edits;
#[cfg(test)]
mod tests;

pub(super) use self::authored::{add_authored, add_authored_at, authored_root, is_package_root};
pub(super) use self::filter::PackageFilter;
pub(super) use self::layers::{
    filtered_layer, installed_layer, locked_layer, package, scopes, shown, sources,
};
pub(super) use self::link::{
    link, link_all_scopes, link_as_fetched, link_for_run, link_installed, link_one_scope,
    link_with_authored, link_without_packages, link_without_project, relink_for_run,
    unreadable_files,
};
pub(super) use self::request::{Branch, LanguagePin, LinkRequest};
pub(super) use self::saved_edits::{edit_conflict, upstream_text};
