//! What `vet` last showed this user of each package, so that a verdict goes to no other files.

use std::path::PathBuf;

use crate::base::code::Code;
use crate::base::diagnostic::{Result, bail};
use crate::base::digest::Digest;
use crate::formats::lockfile::{Locked, Pin};
use crate::project::Project;
use crate::sys::{atomic, fs};

/// Notes that `locked` is the release of its package that the user has seen last.
pub(super) fn remember(project: &Project, locked: &Locked) -> Result<()> {
    for (path, text) in notes(project, locked) {
        atomic::put(&path, text.as_bytes())?;
    }
    Ok(())
}

/// Fails if the user last saw other files of the package than those of `locked`.
pub(super) fn require_same(project: &Project, locked: &Locked) -> Result<()> {
    for (path, text) in notes(project, locked) {
        if fs::read_text(&path)?.is_some_and(|seen| seen != text) {
            bail!(
                Code::DigestMismatch,
                "`{}` {} is not what `vet` last showed you, so nothing is recorded", locked.name, locked.label();
                "read it: run the command again without a verdict"
            );
        }
    }
    Ok(())
}

/// Returns each file that notes `locked`, with its text. A release can rename its package, so
/// there is one for the name and one for the place.
fn notes(project: &Project, locked: &Locked) -> Vec<(PathBuf, String)> {
    let Some(digest) = &locked.digest else {
        return Vec::new();
    };
    let dir = project.settings.state_dir.join("shown-v1");
    let entry = locked.entry.as_deref().unwrap_or_default();
    let by_name = Digest::of(locked.upstream_name().as_str());
    let mut notes = vec![(dir.join(by_name.short()), format!("{digest} {entry}"))];

    if let Pin::Git {
        git: address,
        subdir,
        ..
    }
    | Pin::Archive {
        archive: address,
        subdir,
    } = &locked.pin
    {
        let by_place = Digest::of(format!("{address} {subdir}"));
        notes.push((dir.join(by_place.short()), digest.to_string()));
    }
    notes
}
