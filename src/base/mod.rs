//! The vocabulary that every layer shares: names, paths, digests, trees of files, text and
//! diagnostics. Nothing here does input or output.

pub(crate) mod code;
pub(crate) mod conflict;
pub(crate) mod diagnostic;
pub(crate) mod digest;
pub(crate) mod file_diff;
pub(crate) mod format;
pub(crate) mod job_log;
pub(crate) mod language;
pub(crate) mod money;
pub(crate) mod name;
pub(crate) mod name_table;
pub(crate) mod path;
pub(crate) mod placeholder;
pub(crate) mod spelling;
pub(crate) mod text;
pub(crate) mod tree;
