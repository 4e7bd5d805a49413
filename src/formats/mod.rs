//! Parsing and editing the files that skillpm reads and writes. Values in, values out; no I/O.

pub(crate) mod address;
pub(crate) mod archive;
pub(crate) mod bash;
pub(crate) mod claude_md;
pub(crate) mod copilot_settings;
pub(crate) mod definition;
pub(crate) mod effort;
pub(crate) mod eval;
pub(crate) mod gitignore;
pub(crate) mod install_record;
pub(crate) mod link_record;
pub(crate) mod lockfile;
pub(crate) mod manifest;
pub(crate) mod package;
pub(crate) mod reviews;
pub(crate) mod saved_edit;
pub(crate) mod tool;
pub(crate) mod yaml;
