//! What a shell line would do, as far as can be told without running it.
//!
//! Whatever cannot be read is marked as such, and is then neither approved nor cleared by a rule.

mod approval;
mod edits;
mod escape;
mod expansion;
mod glob;
mod heredoc;
mod line;
mod options;
mod pattern;
mod read_only;
mod syntax;
mod word;
mod working_directory;
mod wrapper;

pub(super) use self::approval::{LineGrants, Obstacle};
pub(super) use self::expansion::Expansion;
pub(super) use self::line::ShellLine;
pub(crate) use self::line::last_program;
pub(super) use self::pattern::CommandPattern;
pub(super) use self::word::Word;
