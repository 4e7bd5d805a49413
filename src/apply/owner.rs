//! Who owns a path.
//!
//! All that deletes or replaces anything in a client's directories asks here first.
//!
//! A path is skillpm's only if it says so itself, by a record or a marker, and is neither a link,
//! nor a package's source, nor something that another scope put in a directory that both use.
//! A link is skillpm's only if the project's record of links lists it, and it is still as it was made.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::name::{LINK_PLUGIN, Scope};
use crate::base::{format, text};
use crate::formats::install_record::{self, InstallRecord};
use crate::formats::link_record::FolderLink;
use crate::project::Project;
use crate::sys::{atomic, fs};

/// The directory of state that lists, for each project, what it has installed outside its root.
const SHARED: &str = "shared-v1";

/// The directories, repositories and archives on this machine that packages come
/// from, as real paths.
#[derive(Default)]
pub(crate) struct LocalSources {
    /// Those of the lock before the change.
    pub(crate) before: Vec<PathBuf>,
    /// Those of the lock after it.
    pub(crate) after: Vec<PathBuf>,
}

/// Who owns a directory in which a package could be installed.
pub(super) enum FolderOwner {
    /// There is nothing there.
    Nobody,
    /// skillpm installed it, with this record.
    Skillpm(InstallRecord),
    /// skillpm installed it, but its record cannot be read.
    Damaged(Diagnostic),
    /// It has the user's files and no package, as after a removal. One can be put beside them.
    Remainder,
    /// A package is installed from inside it.
    Source,
    /// A package was installed from inside it, and no longer is.
    FormerSource,
    User,
}

/// Who owns a file where a generated agent could be.
pub(crate) enum FileOwner {
    /// There is nothing there.
    Nobody,
    /// It is as skillpm wrote it. This is its text, with LF line endings.
    Skillpm(String),
    /// skillpm wrote it, and it has changed since. This is its text, with LF line endings.
    Edited(String),
    User,
}

/// Who owns the place of a link in a listed folder.
#[derive(PartialEq)]
pub(super) enum LinkOwner {
    /// There is nothing there.
    Nobody,
    Skillpm,
    User,
}

/// What one scope knows of the owners of paths, beyond what the paths say themselves.
pub(super) struct Owners<'a> {
    project: &'a Project,
    sources: &'a LocalSources,
    /// The names of the packages in the lock before the change.
    locked_before: &'a BTreeSet<String>,
    /// What this scope last installed in shared directories.
    installed_outside: BTreeSet<PathBuf>,
}

impl<'a> Owners<'a> {
    /// Reads what the scope noted of its earlier installs.
    pub(super) fn new(
        project: &'a Project,
        sources: &'a LocalSources,
        locked_before: &'a BTreeSet<String>,
    ) -> Self {
        // If the list cannot be read, the only effect is that less is deleted.
        let list = std::fs::read(project.state_path(SHARED)).unwrap_or_default();
        let installed_outside = serde_json::from_slice(&list).unwrap_or_default();
        Self {
            project,
            sources,
            locked_before,
            installed_outside,
        }
    }

    /// Returns whether a link has taken `path` out of the project, to where others may install too.
    pub(super) fn is_shared(&self, path: &Path) -> bool {
        self.project.scope == Scope::Project && !path.starts_with(&self.project.root)
    }

    /// Returns whether what skillpm wrote at `path` was written for this scope,
    /// which may remove it.
    pub(super) fn belongs_to_scope(&self, path: &Path) -> bool {
        let name = fs::file_name(path);
        !self.is_shared(path)
            || self.installed_outside.contains(path)
            || self.locked_before.contains(&name)
            || name == LINK_PLUGIN
    }

    /// Returns who owns `dir`. It fails if a newer skillpm installed it.
    pub(super) fn of_folder(&self, dir: &Path) -> Result<FolderOwner> {
        if dir.is_symlink() {
            return Ok(FolderOwner::User);
        }
        if !dir.exists() {
            return Ok(FolderOwner::Nobody);
        }

        let LocalSources { before, after } = self.sources;
        if after.iter().any(|source| source.starts_with(dir)) {
            return Ok(FolderOwner::Source);
        }
        if before.iter().any(|source| source == dir) {
            return Ok(FolderOwner::FormerSource);
        }

        let record_path = dir.join(install_record::FILE);
        match fs::read_bytes(&record_path)? {
            Some(bytes) => owner_by_record(dir, &bytes, &self.project.show(&record_path)),
            None if is_remainder(dir) => Ok(FolderOwner::Remainder),
            None => Ok(FolderOwner::User),
        }
    }
}

/// Returns who owns `dir`, whose install record has these `bytes` and is at the path `shown`.
fn owner_by_record(dir: &Path, bytes: &[u8], shown: &str) -> Result<FolderOwner> {
    // A record of a newer format is not damaged, and `--force` must not replace it.
    if let Ok(declared) = format::json::<format::Versioned>(bytes, &shown) {
        install_record::VERSION.check(declared.version, &shown)?;
    }

    match InstallRecord::parse(bytes, &shown) {
        Ok(record) if record.folder == fs::file_name(dir) => Ok(FolderOwner::Skillpm(record)),
        // A copy under another name is the user's.
        Ok(_) => Ok(FolderOwner::User),
        Err(error) => {
            let message = format!("the install record `{shown}` is damaged");
            let problem = Diagnostic::error(Code::InvalidFile, message)
                .at(error.first().location.clone())
                .hint("run `skillpm install --force`, which keeps a backup of whatever differs");
            Ok(FolderOwner::Damaged(problem))
        }
    }
}

/// Returns who owns the file at `path`. It fails if a newer skillpm wrote it.
pub(crate) fn owner_of_file(path: &Path, project: &Project) -> Result<FileOwner> {
    if path.is_symlink() {
        return Ok(FileOwner::User);
    }
    let bytes = match fs::read_bytes(path) {
        Ok(None) => return Ok(FileOwner::Nobody),
        Ok(Some(bytes)) if install_record::is_marked(&bytes) => bytes,
        Ok(Some(_)) | Err(_) => return Ok(FileOwner::User),
    };

    let decoded = String::from_utf8_lossy(&bytes);
    let found = text::lf(decoded.trim_start_matches('\u{feff}')).into_owned();
    if install_record::is_intact(&fs::file_name(path), &found, &project.show(path))? {
        Ok(FileOwner::Skillpm(found))
    } else {
        Ok(FileOwner::Edited(found))
    }
}

/// Returns who owns the place of `link`, given the links that are `recorded` as skillpm's.
pub(super) fn owner_of_link(
    project: &Project,
    link: &FolderLink,
    recorded: &BTreeSet<FolderLink>,
) -> LinkOwner {
    // Behind a link of the user's, a relative target would lead somewhere else.
    let dir = link.path().parent().under(&project.root);
    if fs::canonicalize_lenient(&dir) != dir || dir.is_file() {
        return LinkOwner::User;
    }

    let path = link.path().under(&project.root);
    match path.read_link() {
        Ok(target) if recorded.contains(link) && target == Path::new(&link.target()) => {
            LinkOwner::Skillpm
        }
        Err(error) if fs::is_absent(&error) => LinkOwner::Nobody,
        Ok(_) | Err(_) => LinkOwner::User,
    }
}

/// Notes what the scope now has in shared directories, so that it may remove just that later.
pub(super) fn remember_shared(project: &Project, paths: &BTreeSet<PathBuf>) -> Result<()> {
    let list = project.state_path(SHARED);
    if paths.is_empty() && !list.exists() {
        return Ok(());
    }
    atomic::put(&list, &serde_json::to_vec(paths).unwrap_or_default())
}

/// Returns whether `dir` is a directory that no client would load anything from.
fn is_remainder(dir: &Path) -> bool {
    let Ok(entries) = std::fs::read_dir(dir) else {
        return false;
    };
    let mut names = entries.flatten().map(|entry| entry.file_name());
    !names.any(|name| name.eq_ignore_ascii_case("SKILL.md") || name == ".claude-plugin")
}
