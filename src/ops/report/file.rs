//! A file that is to take a report, in a checkout that may be a stranger's.

use std::path::{Path, PathBuf};

use crate::base::code::Code;
use crate::base::diagnostic::{Error, Result, bail};
use crate::sys::fs::{canonicalize_lenient, is_absent};
use crate::sys::git;
use crate::sys::settings::Settings;

/// Returns the real path of `typed`, if a report can be written there. It changes nothing.
pub(super) fn resolve(typed: &Path, cwd: &Path) -> Result<PathBuf> {
    let path = cwd.join(typed);
    refuse_links(&path, cwd)?;

    let real = canonicalize_lenient(&path);
    let what = format!("cannot write a report to `{}`", typed.display());
    match std::fs::metadata(&real) {
        Ok(found) if !found.is_file() => {
            bail!(Code::InvalidPath, "{what}: it is not a file"; "name a file")
        }
        Err(error) if !is_absent(&error) => return Err(Error::caused(Code::Io, what, &error)),
        Ok(_) | Err(_) => {}
    }

    // The folders that are missing are made when the report is written.
    let mut above = real.ancestors().skip(1);
    let nearest = above.find(|folder| folder.exists()).unwrap_or(cwd);
    if let Err(error) = tempfile::tempfile_in(nearest) {
        let error = Error::caused(Code::Io, what, &error);
        return Err(error.or_hint("name a file in a folder that you can write to"));
    }
    Ok(real)
}

/// Fails if `path` is a link, or if a link in the checkout around `cwd` is on the way to it.
fn refuse_links(path: &Path, cwd: &Path) -> Result<()> {
    let checkout = canonicalize_lenient(git::working_tree(cwd).unwrap_or(cwd));
    for step in path.ancestors() {
        let (Some(parent), Some(name)) = (step.parent(), step.file_name()) else {
            continue;
        };
        let folder = canonicalize_lenient(parent);
        if folder.join(name).is_symlink() && (step == path || folder.starts_with(&checkout)) {
            bail!(
                Code::UnsafeLink,
                "`{}` is a link, and no report is written through one", step.display();
                "name a file outside the checkout"
            );
        }
    }
    Ok(())
}

/// Fails if git tracks the file at the real path `path`, which a report would then change.
pub(super) fn refuse_tracked(path: &Path, settings: &Settings) -> Result<()> {
    let Some(checkout) = git::working_tree(path) else {
        return Ok(());
    };
    let shown = path.strip_prefix(checkout).unwrap_or(path).display();

    let pathspec = format!(":(literal){shown}");
    if !git::query(settings, checkout, &["ls-files", "--", &pathspec])?.is_empty() {
        bail!(
            Code::InvalidPath,
            "git tracks `{shown}`, so a report there would be part of the change";
            "name a file outside the checkout"
        );
    }
    Ok(())
}
