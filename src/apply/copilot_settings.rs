//! Comparing Copilot's settings, which are the user's file, with the entries that they should have.

use serde::de::IgnoredAny;

use super::change::{Cause, PlannedFile};
use super::links;
use super::overwrite_guard::OverwriteGuard;
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::name::Scope;
use crate::formats::copilot_settings::{self, FILE};
use crate::sys::fs;

/// Returns the change that makes the settings enable just `plugins`, of all that skillpm installs.
///
/// With no plugins, a file that has no entry of skillpm's is left alone, whatever it holds.
pub(super) fn survey(
    plugins: &[String],
    guard: &mut OverwriteGuard,
) -> Result<Option<PlannedFile>> {
    let project = guard.project;
    let path = project.root.join(FILE);
    if project.scope != Scope::Project {
        return Ok(None);
    }
    if plugins.is_empty() {
        // Opening a pipe would never end.
        let has_entries = path.is_file()
            && matches!(fs::read_text(&path), Ok(Some(old)) if copilot_settings::has_entries(&old));
        if !has_entries {
            return Ok(None);
        }
    }

    links::require_inside(project, &path)?;
    let old = fs::read_text(&path)?;
    let source = old.as_deref().unwrap_or("{}\n");
    // `None` means that nothing is left, and the file is deleted.
    let mut text = copilot_settings::with_plugins(source, plugins, &FILE)?;
    if let Some(text) = &text
        && !plugins.is_empty()
        && serde_json::from_str::<IgnoredAny>(text).is_err()
    {
        guard.notes.warnings.push(not_plain_json());
    }

    // A link stays a link, even when all that its file held was ours.
    if text.is_none() && path.is_symlink() {
        text = Some("{}\n".to_owned());
    }
    if text == old {
        return Ok(None);
    }
    Ok(Some(PlannedFile {
        path,
        text,
        replaces_link: false,
        cause: Cause::Content,
    }))
}

fn not_plain_json() -> Diagnostic {
    let message =
        format!("`{FILE}` is not plain JSON, so Copilot CLI ignores it and loads no plugin");
    Diagnostic::warning(Code::HostLimitation, message)
        .hint("take out its comments, and any comma before a closing bracket")
}
