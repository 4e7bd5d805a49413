//! What a shell line would do, as far as can be told without running it.
//!
//! Whatever cannot be read is marked as such, and is then neither approved nor cleared by a rule.

mod escape;
mod expansion;
mod glob;
mod line;
mod pattern;
mod syntax;
mod word;

pub(super) use self::expansion::Expansion;
pub(super) use self::line::ShellLine;
pub(crate) use self::line::last_program;
pub(super) use self::pattern::CommandPattern;
pub(super) use self::word::Word;
