//! Comparing one generated agent with what it should hold.

use std::path::Path;

use super::change::{Cause, PlannedFile};
use super::overwrite_guard::OverwriteGuard;
use super::owner::{FileOwner, Owners, owner_of_file};
use crate::base::diagnostic::Result;
use crate::base::{conflict, text};
use crate::formats::install_record;
use crate::host;
use crate::sys::fs;

/// Returns the change that gives `path` the marked text `wanted`, or with `None`
/// removes it if ours.
pub(super) fn survey(
    path: &Path,
    wanted: Option<&str>,
    owners: &Owners,
    guard: &mut OverwriteGuard,
) -> Result<Option<PlannedFile>> {
    if wanted.is_none() && !owners.belongs_to_scope(path) {
        return Ok(None);
    }
    let owner = owner_of_file(path, guard.project)?;

    let is_to_change = match &owner {
        FileOwner::Nobody => wanted.is_some(),
        FileOwner::Skillpm(found) => wanted != Some(found),
        FileOwner::Edited(found) => may_replace_edited(path, found, wanted, guard),
        FileOwner::User => match wanted {
            Some(wanted) => !leads_to_text(path, wanted) && guard.may_replace_foreign(path),
            None => false,
        },
    };
    if !is_to_change {
        return Ok(None);
    }

    Ok(Some(PlannedFile {
        path: path.to_owned(),
        text: wanted.map(str::to_owned),
        replaces_link: path.is_symlink(),
        cause: cause_of(&owner, wanted),
    }))
}

fn may_replace_edited(
    path: &Path,
    found: &str,
    wanted: Option<&str>,
    guard: &mut OverwriteGuard,
) -> bool {
    if conflict::line(found).is_some() {
        let name = fs::file_name(path);
        let (ours, theirs) = conflict::sides(found);
        let is_all_ours = is_our_text(&name, &ours, wanted) && is_our_text(&name, &theirs, wanted);
        return is_all_ours || guard.may_replace_merged(path);
    }

    // The marker holds the digest of what was written, so the same marker means no new content.
    if wanted.is_some_and(|wanted| install_record::has_same_marker(wanted, found)) {
        guard.may_restore_edit(path)
    } else {
        guard.may_replace_edit(path)
    }
}

/// Returns whether one side of a merge conflict is intact, or is what is wanted but for its marker.
fn is_our_text(name: &str, side: &str, wanted: Option<&str>) -> bool {
    install_record::is_intact(name, side, &name).unwrap_or(false)
        || wanted
            .is_some_and(|wanted| install_record::unmark(side) == install_record::unmark(wanted))
}

/// Returns whether the user's link at `path` already leads to the `wanted` text.
fn leads_to_text(path: &Path, wanted: &str) -> bool {
    // Opening a pipe would never end.
    if !path.is_file() {
        return false;
    }
    matches!(fs::read_text(path), Ok(Some(found)) if text::lf(&found) == wanted)
}

fn cause_of(owner: &FileOwner, wanted: Option<&str>) -> Cause {
    if let FileOwner::Skillpm(found) = owner
        && let Some(wanted) = wanted
        && host::is_earlier_form(found, wanted)
    {
        return Cause::EarlierRelease;
    }
    Cause::Content
}
