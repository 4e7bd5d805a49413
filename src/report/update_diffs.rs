//! The last section of an update's report: the diffs that fit, and the names of those that do not.

use super::changed_package::ChangedPackage;
use super::markup::{block, span};
use crate::base::text::count;

/// The characters that are kept free for the heading, and for the words around the names.
pub(super) const FRAME: usize = 300;

/// The most characters that diffs give up to the names of those that do not fit.
const MAX_ROOM_FOR_NAMES: usize = 8_000;

/// The two ways to show one file.
struct Entry {
    diff: String,
    name: String,
}

/// Returns the section, in at most `room` characters besides its [`FRAME`].
pub(super) fn render(packages: &[ChangedPackage], is_latest: bool, mut room: usize) -> String {
    let entries = entries(packages);
    if entries.is_empty() {
        return String::new();
    }

    let mut room_for_names = 0;
    let all_diffs: usize = entries.iter().map(|entry| entry.diff.chars().count()).sum();
    if all_diffs > room {
        let all_names: usize = entries.iter().map(|entry| entry.name.chars().count()).sum();
        room_for_names = all_names.min(MAX_ROOM_FOR_NAMES).min(room);
        room -= room_for_names;
    }

    let mut text = "### Changed files\n\n".to_owned();
    let mut left_out = Vec::new();
    for Entry { diff, name } in entries {
        if let Some(rest) = room.checked_sub(diff.chars().count()) {
            room = rest;
            text += &diff;
        } else {
            left_out.push(name);
        }
    }
    if !left_out.is_empty() {
        text += &list_left_out(is_latest, &left_out, room + room_for_names);
    }
    text
}

/// Returns the installed files of every package: code, then definitions, then the rest.
fn entries(packages: &[ChangedPackage]) -> Vec<Entry> {
    let mut files = Vec::new();
    for package in packages {
        files.extend(package.files.iter().map(|file| (&package.name, file)));
    }
    files.sort_by_key(|(_, file)| file.role);

    let mut entries = Vec::new();
    for (package, file) in files {
        let title = span(&format!("{package}: {}", file.diff.path));
        let body = match &file.diff.hunks {
            Some(hunks) => block(hunks),
            None => "It is not text.\n\n".to_owned(),
        };
        entries.push(Entry {
            diff: format!("#### {title}\n\n{body}"),
            name: format!("- {title}\n"),
        });
    }
    entries
}

/// Returns the command that shows every diff, and as many of `names` as fit in `room`.
fn list_left_out(is_latest: bool, names: &[String], mut room: usize) -> String {
    let latest = if is_latest { " --latest" } else { "" };
    let mut text = format!(
        "**{} did not fit here.** To read every diff, run \
         `skillpm update{latest} --dry-run --diff` on a checkout without this update.\n\n",
        count(names.len(), "file")
    );
    for (index, name) in names.iter().enumerate() {
        let Some(rest) = room.checked_sub(name.chars().count()) else {
            text += &format!("- and {} more\n", names.len() - index);
            break;
        };
        room = rest;
        text += name;
    }
    text
}
