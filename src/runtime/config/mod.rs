//! What a run takes from the project whose configuration it uses, and from the user's settings.
//!
//! All of it is read once, before the session begins. Nothing here knows where tools work.

mod directories;
mod restrictions;
mod rules;
mod variables;

pub(crate) use self::directories::additional_directories;
pub(crate) use self::restrictions::{allows_inline_shell, leave_out_unwanted, unenforced_settings};
pub(crate) use self::rules::{check_tool_rules, permission_rules};
pub(crate) use self::variables::settings_variables;
