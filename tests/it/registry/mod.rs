//! Making a package, publishing it, and fetching it from a registry that may misbehave.

mod authoring;
mod bucket;
mod fetching;
mod git_dependencies;
mod in_git;
mod packing;
pub mod publishing;
