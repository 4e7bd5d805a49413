//! Reading packages and definitions as their authors really write and save them.

pub mod agent_plugins;
mod command_maps;
mod field_values;
mod frontmatter;
mod layouts;
mod listing;
mod manifest;
pub mod samples;
mod saved_files;
mod unreadable_files;
