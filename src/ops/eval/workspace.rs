//! The files of a trial's workspace: making them from a case, and reading what became of them.

use std::collections::BTreeSet;
use std::path::Path;
use std::time::Duration;

use walkdir::WalkDir;

use super::failure::TrialFailure;
use super::repository;
use crate::base::code::Code;
use crate::base::diagnostic::{Error, Result, bail};
use crate::base::path::RelPath;
use crate::base::text::{one_line, shell_word};
use crate::base::tree::MAX_FILE_BYTES;
use crate::formats::eval::Setup;
use crate::runtime::Session;
use crate::sys::fs::{self, canonicalize_lenient};
use crate::sys::settings::Settings;

/// How long a scaffold script or a grader's command may take.
pub(super) const COMMAND_TIMEOUT: Duration = Duration::from_secs(300);

/// Writes the files of `setup` into the empty directory `root`.
pub(super) fn write_files(setup: &Setup, root: &Path, settings: &Settings) -> Result<()> {
    for path in setup.files.paths() {
        if path.parts().any(|part| part.eq_ignore_ascii_case(".git")) {
            bail!(Code::InvalidPath, "`{path}` is one of git's own files");
        }
    }
    fs::write_tree(&setup.files, root)?;
    repository::init_if_needed(setup, root, settings)
}

/// Runs the scaffold `script` in the sandbox of `session`.
pub(super) async fn run_scaffold(script: &str, session: &Session) -> Result<(), TrialFailure> {
    let line = format!("bash -c {}", shell_word(script));
    let ended = session.run_command(&line, COMMAND_TIMEOUT).await?;
    if !ended.has_succeeded {
        let message = format!(
            "its scaffold script failed: {}",
            one_line(&ended.output, 300)
        );
        return Err(TrialFailure::Case(Error::new(Code::ToolFailed, message)));
    }
    Ok(())
}

/// Returns the path of each file below `root`, but for git's own.
pub(super) fn list(root: &Path) -> BTreeSet<String> {
    let walk = WalkDir::new(root).into_iter();
    let mut paths = BTreeSet::new();
    for entry in walk
        .filter_entry(|entry| entry.file_name() != ".git")
        .flatten()
    {
        if !entry.file_type().is_dir()
            && let Ok(path) = RelPath::between(root, entry.path())
        {
            paths.insert(path.to_string());
        }
    }
    paths
}

/// Returns the text of the file `path` below `root`. A link that leads out of there is not followed.
pub(super) fn read(root: &Path, path: &RelPath) -> Option<String> {
    let real = canonicalize_lenient(&path.under(root));
    let metadata = real.metadata().ok()?;
    if !real.starts_with(canonicalize_lenient(root))
        || !metadata.is_file()
        || metadata.len() > MAX_FILE_BYTES
    {
        return None;
    }
    Some(String::from_utf8_lossy(&std::fs::read(real).ok()?).into_owned())
}

/// Copies the directories, files and links below `from` into `to`.
pub(super) fn copy(from: &Path, to: &Path) -> Result<()> {
    for entry in WalkDir::new(from) {
        let entry = entry.map_err(fs::walk_error)?;
        let target = to.join(
            entry
                .path()
                .strip_prefix(from)
                .expect("the walk began there"),
        );
        let kind = entry.file_type();
        if kind.is_dir() {
            fs_err::create_dir_all(target)?;
        } else if kind.is_file() || kind.is_symlink() {
            fs::copy_file_or_link(entry.path(), &target)?;
        }
    }
    Ok(())
}

/// Fails if the `change` of `setup` does not apply. Behind a scaffold, which is not run, it may.
pub(super) fn try_change(setup: &Setup, settings: &Settings) -> Result<()> {
    let (Some(diff), None) = (&setup.change, &setup.scaffold) else {
        return Ok(());
    };
    fs_err::create_dir_all(&settings.temp_dir)?;
    let directory = tempfile::tempdir_in(&settings.temp_dir)?;
    let root = directory.path().join("work");
    fs_err::create_dir(&root)?;
    write_files(setup, &root, settings)?;
    repository::commit_change(diff, &root, settings)
        .map_err(|error| error.context("its `change` cannot be applied"))
}
