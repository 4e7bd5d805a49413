//! The directory that sandboxed commands see as `/tmp`.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use super::context::SandboxContext;
use crate::sys::atomic;
use crate::sys::fs::canonicalize_lenient;

const TMP: &str = "/tmp";

/// One session's private `/tmp`. Dropping it removes it.
pub(crate) struct PrivateTmp {
    directory: PathBuf,
    /// The paths that every command needs, wherever they are.
    needed: Vec<PathBuf>,
    /// Found when first needed, since resolving every directory of `PATH` is slow.
    shared: OnceLock<BTreeSet<PathBuf>>,
    /// Whether the user has made the real `/tmp` writable, which then covers this one.
    is_covered: bool,
}

impl PrivateTmp {
    /// Returns the one for `context`. Its directory is made when it is first needed.
    pub(super) fn new(context: &SandboxContext) -> Self {
        // A CI job may keep its home, its tools or the workspace in `/tmp`.
        let paths = &context.paths;
        let mut needed = vec![
            paths.root.clone(),
            paths.home.clone(),
            paths.hand_over.clone(),
        ];
        needed.extend(paths.readable.iter().chain(&context.writable).cloned());
        let search_path = context.directory.settings().var("PATH");
        needed.extend(std::env::split_paths(search_path.unwrap_or_default()));

        Self {
            directory: context.session_dir.join("tmp"),
            is_covered: context.writable.iter().any(|folder| folder == TMP),
            needed,
            shared: OnceLock::new(),
        }
    }

    /// Returns the entries of the real `/tmp` that commands see all the same.
    ///
    /// The first call settles them. It must come before a model can add one by making a link.
    pub(super) fn shared(&self) -> &BTreeSet<PathBuf> {
        self.shared.get_or_init(|| {
            let entries = self.needed.iter().filter_map(|path| entry_of(path));
            entries.collect()
        })
    }

    /// Returns where it really is.
    #[cfg(target_os = "linux")]
    pub(super) fn directory(&self) -> &Path {
        &self.directory
    }

    /// Returns the entries of the real `/tmp` that a command needs, if it needs `more` paths too.
    #[cfg(target_os = "linux")]
    pub(super) fn shared_with(&self, more: &BTreeSet<PathBuf>) -> BTreeSet<PathBuf> {
        let mut entries = self.shared().clone();
        entries.extend(more.iter().filter_map(|path| entry_of(path)));
        entries
    }

    /// Returns the file that a command means by `path`, if that is in here.
    ///
    /// A link that a command has made is never followed, since no rule has seen where it leads.
    pub(super) fn counterpart(&self, path: &Path) -> Option<PathBuf> {
        if self.is_covered || self.shared().contains(&entry_of(path)?) {
            return None;
        }
        let real = canonicalize_lenient(path);
        let private = self.directory.join(real.strip_prefix(TMP).ok()?);
        if canonicalize_lenient(&private) != private {
            return None;
        }
        Some(private)
    }
}

impl Drop for PrivateTmp {
    fn drop(&mut self) {
        drop(atomic::remove_dir(&self.directory));
    }
}

/// Returns the entry of the real `/tmp` that `path` leads into.
fn entry_of(path: &Path) -> Option<PathBuf> {
    let real = canonicalize_lenient(path);
    let name = real.strip_prefix(TMP).ok()?.iter().next()?;
    Some(Path::new(TMP).join(name))
}
