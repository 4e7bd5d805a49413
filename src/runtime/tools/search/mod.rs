//! `Glob` and `Grep`. They see hidden files and `.claude/`, and skip what git ignores elsewhere.

mod glob;
mod grep;
mod walk;

pub(super) use self::glob::GlobInput;
pub(super) use self::grep::GrepInput;
pub(crate) use self::walk::Search;
