//! The vocabulary that every layer shares. Nothing here knows what a skill is.

pub(crate) mod code;
pub(crate) mod conflict;
pub(crate) mod diagnostic;
pub(crate) mod digest;
pub(crate) mod format;
pub(crate) mod language;
pub(crate) mod name;
pub(crate) mod path;
pub(crate) mod placeholder;
pub(crate) mod spelling;
pub(crate) mod text;
pub(crate) mod tree;
