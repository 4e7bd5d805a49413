//! Reading packages and definitions as their authors really write and save them.

mod command_maps;
mod field_values;
mod frontmatter;
mod layouts;
mod listing;
mod manifest;
pub mod samples;
mod saved_files;
mod unreadable_files;
