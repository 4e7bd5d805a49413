//! The hosts other than Claude Code: skills flat in one directory, and agents translated for each.

pub(super) mod codex;
pub(super) mod cursor;
pub(super) mod gemini;
mod names;
pub(super) mod opencode;
mod render;
mod skill;
#[cfg(test)]
mod tests;

pub(super) use self::names::FlatNames;
pub(super) use self::render::{PortableHost, render};
pub(super) use self::skill::{SHARED_DIR, SKILLS_DIR};
