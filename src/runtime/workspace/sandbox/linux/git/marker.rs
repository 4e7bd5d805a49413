//! A `.git` that is a file: the pointer of a linked work tree, or the stop that stands in for a
//! disabled repository.

use std::io::Write;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use crate::base::diagnostic::Result;

/// Git fails at a pointer that leads nowhere, and prints it. Nothing can be made below `/dev/null`.
const STOP: &str = "gitdir: /dev/null/ (skillpm's sandbox disabled the repository in this \
                    folder or submodule: delete its .git file to go on without it)\n";

/// The size of the longest file that holds one path.
const MAX_BYTES: u64 = 8192;

/// Returns whether `path` is a file with no other name, through which it could be changed later.
pub(super) fn is_lone_file(path: &Path) -> bool {
    path.symlink_metadata()
        .is_ok_and(|metadata| metadata.is_file() && metadata.nlink() == 1)
}

/// Returns the text of a short file that a command may have made.
pub(super) fn read_short(path: &Path) -> Option<String> {
    if !is_lone_file(path) || path.metadata().ok()?.len() > MAX_BYTES {
        return None;
    }
    std::fs::read_to_string(path).ok()
}

/// Returns the git directory that `marker` names. No link is resolved, so one that is named through
/// a link equals no real directory.
pub(super) fn target(marker: &Path) -> Option<PathBuf> {
    let text = read_short(marker)?;
    Some(path_in(text.strip_prefix("gitdir: ")?, marker.parent()?))
}

/// Returns the path in `line`, which if relative starts from the real directory `base`.
pub(super) fn path_in(line: &str, base: &Path) -> PathBuf {
    let mut base = base.to_owned();
    let mut rest = Path::new(line.trim_end_matches(['\n', '\r']));
    while let Ok(below) = rest.strip_prefix("..") {
        base.pop();
        rest = below;
    }
    base.join(rest)
}

/// Returns whether `marker` is a stop.
pub(crate) fn is_stop(marker: &Path) -> bool {
    read_short(marker).is_some_and(|text| text == STOP)
}

/// Makes git fail in `directory`, where it would otherwise go on to the repository around it.
/// Returns whether that took a new file.
pub(super) fn put_stop(directory: &Path) -> Result<bool> {
    let marker = directory.join(".git");
    let mut above = directory.ancestors().map(|above| above.join(".git"));
    let nearest = above.find(|marker| marker.symlink_metadata().is_ok());
    if nearest.is_some_and(|nearest| nearest == marker || is_stop(&nearest)) {
        return Ok(false);
    }
    fs_err::File::create_new(marker)?.write_all(STOP.as_bytes())?;
    Ok(true)
}
