//! `Glob` and `Grep`. Both see hidden files. `Grep` skips what git ignores, outside `.claude/`.

mod glob;
mod grep;
mod hits;
mod walk;

pub(super) use self::glob::GlobInput;
pub(super) use self::grep::GrepInput;
pub(crate) use self::walk::Search;
