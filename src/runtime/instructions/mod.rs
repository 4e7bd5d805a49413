//! Instruction files, found and read as Claude Code does: CLAUDE.md, AGENTS.md, rules and imports.
//!
//! Most go into each system prompt. Those of a subdirectory, and rules with `paths`, are given to an
//! agent when it first works on a file that they are about.

mod catalog;
mod file;
mod loader;
mod mention;

pub(crate) use self::catalog::Instructions;
pub(crate) use self::mention::Mention;
