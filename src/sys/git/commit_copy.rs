//! A copy in the cache of as much of one commit as is asked for.
//!
//! Files are written when they are first needed, so the size of the repository hardly matters. No
//! link in the copy leads out of it.

use std::collections::BTreeSet;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use super::commit_files::{Blob, CommitFiles, Entry};
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::digest::Digest;
use crate::base::path::RelPath;
use crate::sys::cache::{self, CacheDir};
use crate::sys::lock::{Access, Lock};
use crate::sys::settings::Settings;
use crate::sys::{atomic, fs};

/// One commit of a checkout, as real files. No prune removes them while this lasts.
#[derive(Debug)]
pub(crate) struct CommitCopy {
    files: CommitFiles,
    checkout_top: PathBuf,
    /// The directory that stands for `checkout_top`.
    top: PathBuf,
    progress: Mutex<Progress>,
    _in_use: Lock,
}

/// What has been asked of a copy so far.
#[derive(Debug, Default)]
struct Progress {
    written: BTreeSet<RelPath>,
    warnings: Vec<Diagnostic>,
}

impl CommitCopy {
    /// Starts a copy of the commit that `reference` names in the repository at `checkout_top`.
    pub(crate) fn new(settings: &Settings, checkout_top: &Path, reference: &str) -> Result<Self> {
        let files = CommitFiles::list(settings, checkout_top, reference)?;
        // Prompts name a skill's directory, so a session that is resumed must find it there again.
        let id = Digest::of(format!("{} {}", files.commit, checkout_top.display()).as_bytes());
        let dir = fs::canonicalize_lenient(&CacheDir::Commits.path(settings)).join(id.short());
        let top = dir.join("files");

        let _no_pruning = Lock::wait(&settings.cache_dir, Access::Shared, "the cache", settings)?;
        cache::create_dir(settings, &dir)?;
        fs::create_private_dir(&dir)?;
        // A hook of an earlier run may have left something there.
        if let Some(_alone) = Lock::attempt(&dir, Access::Exclusive)? {
            atomic::remove_dir(&top)?;
        }
        let in_use = Lock::wait(&dir, Access::Shared, "the copy of a commit", settings)?;

        // This marks where a package's links and ignore files end, as it does in the checkout.
        fs_err::create_dir_all(top.join(".git"))?;
        Ok(Self {
            files,
            checkout_top: checkout_top.to_owned(),
            top,
            progress: Mutex::default(),
            _in_use: in_use,
        })
    }

    /// Returns the commit's id.
    pub(crate) fn commit(&self) -> &str {
        &self.files.commit
    }

    /// Returns the top directory of the copy.
    pub(crate) fn top(&self) -> &Path {
        &self.top
    }

    /// Returns the top directory of the checkout.
    pub(crate) fn checkout_top(&self) -> &Path {
        &self.checkout_top
    }

    /// Returns whether `path` leads to a directory of the commit.
    pub(crate) fn has_dir(&self, path: &RelPath) -> bool {
        let real = self.files.resolve(path);
        real.is_some_and(|real| self.files.below(&real).next().is_some())
    }

    /// Returns the size of each file below `dir`, by its path from there.
    pub(crate) fn sizes(&self, dir: &RelPath) -> Result<Vec<(RelPath, u64)>> {
        self.files.sizes(dir)
    }

    /// Returns the paths of what is directly in `dir`, but for directories.
    pub(crate) fn files_in(&self, dir: &RelPath) -> Vec<RelPath> {
        let mut paths: Vec<_> = self.files.below(dir).collect();
        paths.retain(|path| {
            path.parent() == *dir && matches!(self.files.get(path), Some(Entry::File(_)))
        });
        paths
    }

    /// Writes whatever the commit has at or below `paths`, and all that its links lead to.
    pub(crate) fn write(&self, paths: Vec<RelPath>) -> Result<()> {
        let mut progress = self.progress.lock().expect("no holder panics");
        let mut visited = BTreeSet::new();
        let mut wanted = Vec::new();
        let mut pending = paths;

        while let Some(path) = pending.pop() {
            if progress.written.contains(&path) || !visited.insert(path.clone()) {
                continue;
            }
            match self.first_entry_on(&path) {
                None => pending.extend(self.content_of(&path)),
                Some((at, Entry::File(blob))) => wanted.push((at, blob)),
                Some((at, Entry::Submodule)) => {
                    progress.warnings.push(self.left_out(&at, "a submodule"));
                }
                Some((at, Entry::Link(_))) => match self.files.resolve(&at) {
                    Some(real) => {
                        self.write_link(&at, &real)?;
                        pending.push(real.join(&path.below(&at).unwrap_or_default()));
                    }
                    None => {
                        let what = "a link that does not lead into the repository";
                        progress.warnings.push(self.left_out(&at, what));
                    }
                },
            }
        }

        let blobs: Vec<_> = wanted.iter().map(|(_, blob)| *blob).collect();
        self.files.read(&blobs, |position, bytes| {
            let (path, blob) = &wanted[position];
            self.write_file(path, blob, bytes)
        })?;
        progress.written.extend(visited);
        Ok(())
    }

    /// Returns a warning for each thing that was left out since this was last called.
    pub(crate) fn take_warnings(&self) -> Vec<Diagnostic> {
        let mut progress = self.progress.lock().expect("no holder panics");
        Diagnostic::distinct(std::mem::take(&mut progress.warnings))
    }

    /// Returns the entry that is `path` or stands on the way to it. A directory has none.
    fn first_entry_on(&self, path: &RelPath) -> Option<(RelPath, &Entry)> {
        let mut so_far = RelPath::default();
        for part in path.parts() {
            so_far = so_far.join(&RelPath::trusted(part));
            if let Some(entry) = self.files.get(&so_far) {
                return Some((so_far, entry));
            }
        }
        None
    }

    /// Returns all that is below `dir`, and the ignore files above it, which a package heeds.
    fn content_of(&self, dir: &RelPath) -> Vec<RelPath> {
        let mut paths: Vec<_> = self.files.below(dir).collect();
        let mut above = dir.clone();
        while !paths.is_empty() && !above.is_root() {
            above = above.parent();
            paths.push(above.join(&RelPath::trusted(".gitignore")));
        }
        paths
    }

    /// Another run may be using the copy, so the file appears by a rename from outside it.
    fn write_file(&self, path: &RelPath, blob: &Blob, bytes: &[u8]) -> Result<()> {
        let mut file = tempfile::NamedTempFile::new_in(self.top.with_file_name(""))?;
        file.write_all(bytes)?;
        if blob.is_executable {
            #[cfg(unix)]
            {
                use std::os::unix::fs::PermissionsExt;

                let mode = std::fs::Permissions::from_mode(0o700);
                file.as_file().set_permissions(mode)?;
            }
        }

        fs_err::create_dir_all(path.parent().under(&self.top))?;
        let closed = file.into_temp_path();
        let renamed = closed.persist(path.under(&self.top));
        Ok(renamed.map_err(|failure| failure.error)?)
    }

    fn write_link(&self, path: &RelPath, real: &RelPath) -> Result<()> {
        fs_err::create_dir_all(path.parent().under(&self.top))?;
        let link = path.under(&self.top);
        let target = real.under(&self.top);

        #[cfg(unix)]
        let made = fs_err::os::unix::fs::symlink(target, link);
        #[cfg(windows)]
        let made = if self.has_dir(real) {
            fs_err::os::windows::fs::symlink_dir(target, link)
        } else {
            fs_err::os::windows::fs::symlink_file(target, link)
        };
        match made {
            Err(error) if error.kind() != std::io::ErrorKind::AlreadyExists => Err(error.into()),
            Ok(()) | Err(_) => Ok(()),
        }
    }

    fn left_out(&self, path: &RelPath, what: &str) -> Diagnostic {
        let commit = self.commit();
        let message = format!("`{path}` is left out: in the commit `{commit:.8}` it is {what}");
        Diagnostic::warning(Code::FileLeftOut, message).hint("commit the files themselves")
    }
}
