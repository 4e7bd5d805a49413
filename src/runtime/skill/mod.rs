//! A definition's text as a model gets it, with arguments, variables and inline shell put in.

mod arguments;
mod placeholders;
mod renderer;
#[cfg(test)]
mod tests;

pub(crate) use self::renderer::{InlineShell, SkillRenderer, SkillUse};
