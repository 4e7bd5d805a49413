//! Who owns a path. All that deletes or replaces anything in a client's folders asks here first.
//!
//! A path is skillpm's only if it says so itself, by a record or a marker, and is neither a link, nor a
//! package's source, nor something that another scope put in a folder that both use.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::name::{LINK_PLUGIN, Scope};
use crate::base::{format, text};
use crate::formats::install_record::{self, InstallRecord};
use crate::project::Project;
use crate::sys::{atomic, fs};

/// In the state folder: what a project has installed in folders outside its root.
const SHARED: &str = "shared-v1";

/// The folders, repositories and archives on this machine that packages come from, as real paths.
#[derive(Default)]
pub(crate) struct LocalSources {
    /// Those of the lock before the change.
    pub(crate) before: Vec<PathBuf>,
    /// Those of the lock after it.
    pub(crate) after: Vec<PathBuf>,
}

/// Whose a folder is.
pub(super) enum FolderOwner {
    /// There is nothing there.
    Nobody,
    Skillpm(InstallRecord),
    /// skillpm's, but its record cannot be read.
    Damaged(Diagnostic),
    /// The user's files and no package, as a removal leaves them. A package can be put beside them.
    Remainder,
    /// A package is installed from inside it.
    Source,
    /// A package was installed from inside it, and no longer is.
    FormerSource,
    User,
}

/// Whose a lone file is.
pub(crate) enum FileOwner {
    /// There is nothing there.
    Nobody,
    /// It is as skillpm wrote it. This is its text, with LF line endings.
    Skillpm(String),
    /// skillpm wrote it, and it has changed since. This is its text, with LF line endings.
    Edited(String),
    User,
}

/// What one scope knows of the owners of paths, beyond what the paths say themselves.
pub(super) struct Owners<'a> {
    project: &'a Project,
    sources: &'a LocalSources,
    locked_before: &'a BTreeSet<String>,
    installed_outside: BTreeSet<PathBuf>,
}

impl<'a> Owners<'a> {
    pub(super) fn new(
        project: &'a Project,
        sources: &'a LocalSources,
        locked_before: &'a BTreeSet<String>,
    ) -> Self {
        // With the list gone, less is deleted.
        let list = std::fs::read(project.state_path(SHARED)).unwrap_or_default();
        let installed_outside = serde_json::from_slice(&list).unwrap_or_default();
        Self {
            project,
            sources,
            locked_before,
            installed_outside,
        }
    }

    /// Whether `path` is in a folder that a link has taken out of the project, where others may install too.
    pub(super) fn is_shared(&self, path: &Path) -> bool {
        self.project.scope == Scope::Project && !path.starts_with(&self.project.root)
    }

    /// Whether something that skillpm wrote at `path`, and that is not wanted, was written for this scope.
    pub(super) fn is_this_scopes(&self, path: &Path) -> bool {
        let name = file_name(path);
        !self.is_shared(path)
            || self.installed_outside.contains(path)
            || self.locked_before.contains(&name)
            || name == LINK_PLUGIN
    }

    pub(super) fn of_folder(&self, place: &Path) -> Result<FolderOwner> {
        if place.is_symlink() {
            return Ok(FolderOwner::User);
        }
        if !place.exists() {
            return Ok(FolderOwner::Nobody);
        }
        if self
            .sources
            .after
            .iter()
            .any(|source| source.starts_with(place))
        {
            return Ok(FolderOwner::Source);
        }
        if self.sources.before.iter().any(|source| source == place) {
            return Ok(FolderOwner::FormerSource);
        }

        let path = place.join(install_record::FILE);
        let Some(bytes) = fs::read_bytes(&path)? else {
            return Ok(if is_remainder(place) {
                FolderOwner::Remainder
            } else {
                FolderOwner::User
            });
        };
        let shown = self.project.show(&path);
        if let Ok(declared) = format::json::<format::Versioned>(&bytes, &shown) {
            install_record::VERSION.check(declared.version, &shown)?;
        }
        Ok(match InstallRecord::parse(&bytes, &shown) {
            Ok(record) if record.folder == file_name(place) => FolderOwner::Skillpm(record),
            // A copy under another name is the user's.
            Ok(_) => FolderOwner::User,
            Err(error) => FolderOwner::Damaged(
                Diagnostic::error(
                    Code::Todo,
                    format!("the install record `{shown}` is damaged"),
                )
                .at(error.first().location.clone())
                .hint("run `skillpm install --force`, which keeps a backup of whatever differs"),
            ),
        })
    }
}

/// Whose the file at `path` is. It fails if a newer skillpm wrote it.
pub(crate) fn owner_of_file(path: &Path, project: &Project) -> Result<FileOwner> {
    if path.is_symlink() {
        return Ok(FileOwner::User);
    }
    let bytes = match fs::read_bytes(path) {
        Ok(None) => return Ok(FileOwner::Nobody),
        Ok(Some(bytes)) if install_record::is_marked(&bytes) => bytes,
        Ok(Some(_)) | Err(_) => return Ok(FileOwner::User),
    };
    let found =
        text::lf(String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}')).into_owned();
    if install_record::is_intact(&file_name(path), &found, &project.show(path))? {
        Ok(FileOwner::Skillpm(found))
    } else {
        Ok(FileOwner::Edited(found))
    }
}

/// Notes what the scope now has in shared folders, so that it may remove just that later.
pub(super) fn remember_shared(project: &Project, paths: &BTreeSet<PathBuf>) -> Result<()> {
    let list = project.state_path(SHARED);
    if paths.is_empty() && !list.exists() {
        return Ok(());
    }
    atomic::put(&list, &serde_json::to_vec(paths).unwrap_or_default())
}

pub(super) fn file_name(path: &Path) -> String {
    path.file_name()
        .unwrap_or_default()
        .to_string_lossy()
        .into_owned()
}

/// Whether `place` is a folder that no client would load anything from.
fn is_remainder(place: &Path) -> bool {
    let Ok(entries) = std::fs::read_dir(place) else {
        return false;
    };
    let mut names = entries.flatten().map(|entry| entry.file_name());
    !names.any(|name| name.eq_ignore_ascii_case("SKILL.md") || name == ".claude-plugin")
}
