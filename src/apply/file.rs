//! Comparing one generated agent with what it should hold.

use std::path::Path;

use super::change::{Cause, FileChange};
use super::gate::Gate;
use super::owner::{FileOwner, Owners, file_name, owner_of_file};
use crate::base::diagnostic::Result;
use crate::base::{conflict, text};
use crate::formats::install_record;
use crate::host;
use crate::sys::fs;

/// The change that gives `path` the marked text `wanted`, or with `None` removes it if it is ours.
pub(super) fn survey(
    path: &Path,
    wanted: Option<&str>,
    owners: &Owners,
    gate: &mut Gate,
) -> Result<Option<FileChange>> {
    if wanted.is_none() && !owners.is_this_scopes(path) {
        return Ok(None);
    }
    let mut cause = Cause::Content;
    let is_due = match owner_of_file(path, gate.project)? {
        FileOwner::Nobody => wanted.is_some(),
        FileOwner::Skillpm(found) => {
            if wanted.is_some_and(|wanted| host::is_earlier_form(&found, wanted)) {
                cause = Cause::EarlierRelease;
            }
            wanted != Some(&found)
        }
        FileOwner::Edited(found) if conflict::line(&found).is_some() => {
            has_only_our_text(path, &found, wanted) || gate.may_replace_merged(path)
        }
        FileOwner::Edited(found)
            if wanted.is_some_and(|wanted| install_record::has_same_marker(wanted, &found)) =>
        {
            gate.restores_edit(path)
        }
        FileOwner::Edited(_) => gate.may_replace_edit(path),
        FileOwner::User => {
            wanted.is_some_and(|wanted| !holds(path, wanted) && gate.may_replace_foreign(path))
        }
    };
    if !is_due {
        return Ok(None);
    }
    Ok(Some(FileChange {
        path: path.to_owned(),
        text: wanted.map(str::to_owned),
        replaces_link: path.is_symlink(),
        cause,
    }))
}

/// Whether each side of the merge conflict in `found` is intact, or is what is wanted but for its marker.
fn has_only_our_text(path: &Path, found: &str, wanted: Option<&str>) -> bool {
    let name = file_name(path);
    let (ours, theirs) = conflict::sides(found);
    [ours, theirs].iter().all(|side| {
        install_record::is_intact(&name, side, &name).unwrap_or(false)
            || wanted.is_some_and(|wanted| {
                install_record::unmark(side) == install_record::unmark(wanted)
            })
    })
}

/// Whether the user's link at `path` already leads to the `wanted` text.
fn holds(path: &Path, wanted: &str) -> bool {
    path.is_file()
        && fs::read_text(path)
            .is_ok_and(|found| found.is_some_and(|found| text::lf(&found) == wanted))
}
