//! Whether the rules let a tool call go ahead. Denials come first, and nothing approves what they
//! catch.
//!
//! This module only judges. It asks nobody, and imports nothing from the rest of the runtime.

mod action;
mod advice;
mod call;
mod current_dir;
mod environment;
mod isolation;
mod mode;
mod path_pattern;
mod path_policy;
mod protected;
mod rule;
mod rules;
mod sensitive;
mod shell;
#[cfg(test)]
mod tests;

pub(crate) use self::action::ToolAction;
pub(crate) use self::advice::Advice;
pub(crate) use self::call::CallToJudge;
pub(crate) use self::current_dir::CurrentDir;
pub(crate) use self::environment::ShellEnvironment;
pub(crate) use self::isolation::Isolation;
#[cfg(target_os = "linux")]
pub(crate) use self::isolation::PathVisibility;
pub(crate) use self::mode::PermissionMode;
pub(crate) use self::path_policy::PathPolicy;
pub(crate) use self::protected::ProtectedPaths;
pub(crate) use self::rule::PermissionRule;
pub(crate) use self::rules::{PermissionRules, RuleVerdict};
pub(crate) use self::shell::last_program;
