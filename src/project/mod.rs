//! One scope on disk: where its files are, and what it already holds. Nothing here fetches.
//!
//! [`Project`] knows the paths. Each module beside it reads one kind of thing from there.

pub(crate) mod change;
pub(crate) mod client;
pub(crate) mod committed;
pub(crate) mod facts;
pub(crate) mod fingerprint;
pub(crate) mod folders;
pub(crate) mod installed;
pub(crate) mod layer;
pub(crate) mod managed;
mod own_definitions;
pub(crate) mod own_file;
pub(crate) mod saved_edits;
pub(crate) mod trust;

use std::path::{Path, PathBuf};

use self::managed::{PolicyCache, SharedReviews};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::digest::Digest;
use crate::base::name::Scope;
use crate::base::path::RelPath;
use crate::formats::lockfile::{self, Lockfile};
use crate::formats::manifest::edit::Editor;
use crate::formats::manifest::policy::Policy;
use crate::formats::manifest::{self, Manifest};
use crate::formats::reviews::{self, ReviewFile};
use crate::formats::{claude_md, install_record};
use crate::host::{self, Area, UserDir};
use crate::sys::fs::{self, canonicalize_lenient};
use crate::sys::git::CommitCopy;
use crate::sys::lock::{Access, Lock};
use crate::sys::settings::Settings;
use crate::sys::view::FileView;

/// A folder with a `skillpm.toml`, or one that could have it.
#[derive(Clone, Debug)]
pub struct Project {
    pub(crate) root: PathBuf,
    /// The directory from which it was opened, which is the root or is below it.
    pub(crate) opened_in: PathBuf,
    /// `Scope::Project`, or `Scope::User` for the user scope, which is handled as a project too.
    pub(crate) scope: Scope,
    pub(crate) settings: Settings,
    /// Which version of its files is read. For a commit's, `root` is in a copy of that commit.
    pub(crate) files: FileView,
    overlaps_user_scope: bool,
    policies: PolicyCache,
}

impl Project {
    /// The project that `folder` is in: the nearest with a manifest, else the git
    /// root, else `folder`.
    pub fn open(folder: impl AsRef<Path>, settings: &Settings) -> Result<Self> {
        let start = fs_err::canonicalize(folder.as_ref())?;
        let root = find_root(dunce::simplified(&start), settings);

        let claude_dir = canonicalize_lenient(&root.join(".claude"));
        let overlaps_user_scope =
            root == settings.config_dir || claude_dir == canonicalize_lenient(&settings.claude_dir);
        Ok(Self {
            root: root.to_owned(),
            opened_in: dunce::simplified(&start).to_owned(),
            scope: Scope::Project,
            settings: settings.clone(),
            files: FileView::Disk,
            overlaps_user_scope,
            policies: PolicyCache::default(),
        })
    }

    /// The folder that holds the manifest.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// Returns the id of the commit from which it is read, if it is not read from disk.
    pub(crate) fn commit(&self) -> Option<&str> {
        self.files.copy().map(CommitCopy::commit)
    }

    /// Returns this project as it is on disk, where tools work and where its changes are.
    pub(crate) fn checkout(&self) -> Self {
        Self {
            root: self.files.in_checkout(&self.root),
            opened_in: self.files.in_checkout(&self.opened_in),
            files: FileView::Disk,
            ..self.clone()
        }
    }

    /// Returns the user scope, whose manifest and lock are beside `config.toml`.
    pub(crate) fn user(settings: &Settings) -> Self {
        Self {
            root: settings.config_dir.clone(),
            opened_in: settings.config_dir.clone(),
            scope: Scope::User,
            settings: settings.clone(),
            files: FileView::Disk,
            overlaps_user_scope: false,
            policies: PolicyCache::default(),
        }
    }

    /// Returns the user scope beside this one, under the same reading of the policies.
    pub(crate) fn user_scope(&self) -> Self {
        Self {
            policies: self.policies.clone(),
            ..Self::user(&self.settings)
        }
    }

    /// Returns whether this project's files are really the user scope's, as in the home directory.
    ///
    /// Such a project has no definitions, settings or packages of its own, and cannot be changed.
    pub(crate) fn overlaps_user_scope(&self) -> bool {
        self.overlaps_user_scope
    }

    /// Returns the administrator's policies. They are read once, so one command sees one version.
    pub(crate) fn policies(&self) -> Result<Vec<Policy>> {
        self.policies.get(&self.settings)
    }

    /// Returns the review files that the policies name. `fetch` is called once in a command.
    pub(crate) fn shared_reviews(
        &self,
        fetch: impl FnOnce() -> Result<SharedReviews>,
    ) -> Result<SharedReviews> {
        self.policies.reviews(fetch)
    }

    /// Has the policies read again when next needed.
    ///
    /// An embedder's project outlives a command, so each public operation starts with this.
    pub(crate) fn forget_policies(&self) {
        self.policies.clear();
    }

    /// Returns where `skillpm.toml` is, or would be.
    pub(crate) fn manifest_path(&self) -> PathBuf {
        self.root.join(manifest::FILE)
    }

    /// Returns where `skillpm.lock` is, or would be.
    pub(crate) fn lock_path(&self) -> PathBuf {
        self.root.join(lockfile::FILE)
    }

    /// Returns where `skillpm-reviews.toml` is, or would be.
    pub(crate) fn reviews_path(&self) -> PathBuf {
        self.root.join(reviews::FILE)
    }

    /// Returns this project's own entry in the directory `kind` of the user's state directory.
    pub(crate) fn state_path(&self, kind: &str) -> PathBuf {
        let root = self.files.in_checkout(&self.root);
        let id = Digest::of(root.as_os_str().as_encoded_bytes());
        self.settings.state_dir.join(kind).join(id.short())
    }

    /// Returns the directory from which Claude Code loads this scope's definitions.
    pub(crate) fn claude_dir(&self) -> PathBuf {
        if self.scope == Scope::User {
            self.settings.claude_dir.clone()
        } else {
            self.root.join(".claude")
        }
    }

    /// Returns where this scope's `CLAUDE.md` is, or would be.
    pub(crate) fn instructions_path(&self) -> PathBuf {
        if self.scope == Scope::User {
            self.settings.claude_dir.join(claude_md::FILE)
        } else {
            self.root.join(claude_md::FILE)
        }
    }

    /// Returns the directory that `area` is in this scope.
    pub(crate) fn area(&self, area: Area) -> PathBuf {
        let directory = host::directory_of(area);
        if self.scope != Scope::User {
            return RelPath::trusted(directory.project).under(&self.root);
        }

        let settings = &self.settings;
        match directory.user {
            UserDir::Home(path) => RelPath::trusted(path).under(&settings.home),
            UserDir::Claude(path) => RelPath::trusted(path).under(&settings.claude_dir),
            UserDir::Config(path) => {
                RelPath::trusted(path).under(&settings.config_dir.with_file_name(""))
            }
        }
    }

    /// Returns `path` for a person to read: from the project's root or from `~`, with `/`.
    pub(crate) fn show(&self, path: &Path) -> String {
        let shown = if self.scope == Scope::Project {
            let root = self.files.in_checkout(&self.root);
            self.settings
                .show(&self.files.in_checkout(path), Some(&root))
        } else {
            self.settings.show(path, None)
        };
        shown.replace(std::path::MAIN_SEPARATOR, "/")
    }

    /// Returns ` -g` for the user scope and else nothing, to put in a suggested command.
    pub(crate) fn flag(&self) -> &'static str {
        if self.scope == Scope::User { " -g" } else { "" }
    }

    /// Takes the lock between processes under which this scope is changed.
    pub(crate) fn lock(&self, access: Access) -> Result<Lock> {
        let shown = format!("`{}`", self.root.display());
        Lock::wait(&self.root, access, &shown, &self.settings)
    }

    /// Reads the manifest, which is empty if there is none yet.
    pub(crate) fn manifest(&self) -> Result<Manifest> {
        Manifest::parse(&self.manifest_text()?, &self.show(&self.manifest_path()))
    }

    /// Opens the manifest for editing in memory.
    pub(crate) fn editor(&self) -> Result<Editor> {
        Editor::new(self.manifest_text()?, self.show(&self.manifest_path()))
    }

    /// Reads `skillpm.lock`, if there is one. The two sides of a merge conflict are merged.
    pub(crate) fn lockfile(&self) -> Result<Option<Lockfile>> {
        Ok(self.lockfile_with_conflict()?.map(|(lock, _)| lock))
    }

    /// Does what [`Project::lockfile`] does, and also returns the merge conflict, if there is one.
    pub(crate) fn lockfile_with_conflict(&self) -> Result<Option<(Lockfile, Option<Diagnostic>)>> {
        let path = self.lock_path();
        match fs::read_text(&path)? {
            Some(source) => Ok(Some(Lockfile::parse(&source, &self.show(&path))?)),
            None => Ok(None),
        }
    }

    /// Reads the scope's own reviews. The two sides of a merge conflict are merged, and it is returned.
    pub(crate) fn review_file(&self) -> Result<(ReviewFile, Option<Diagnostic>)> {
        let path = self.reviews_path();
        match fs::read_text(&path)? {
            Some(source) => ReviewFile::parse(&source, &self.show(&path)),
            None => Ok((ReviewFile::default(), None)),
        }
    }

    fn manifest_text(&self) -> Result<String> {
        Ok(fs::read_text(&self.manifest_path())?.unwrap_or_default())
    }
}

/// Returns the root of the project that the directory `start` is in.
fn find_root<'a>(start: &'a Path, settings: &Settings) -> &'a Path {
    for dir in start.ancestors() {
        // An installed package has a manifest too, and so has the user scope.
        if dir.join(manifest::FILE).is_file()
            && !dir.join(install_record::FILE).exists()
            && dir != settings.config_dir
        {
            return dir;
        }
    }

    // A home directory that is kept in git does not make one project of everything in it.
    let home = canonicalize_lenient(&settings.home);
    for dir in start.ancestors() {
        if dir.join(".git").exists() && dir != home {
            return dir;
        }
    }
    start
}

#[cfg(test)]
mod tests {
    use tempfile::TempDir;

    use super::*;
    use crate::formats::manifest::policy;

    /// Returns a project in a scratch home, which is also the administrator's directory.
    fn managed_project() -> (TempDir, Project) {
        let home = tempfile::tempdir().unwrap();
        let mut settings = Settings::new(home.path(), [("", ""); 0]).unwrap();
        settings.managed_dirs = vec![home.path().to_owned()];
        let project = Project::open(home.path(), &settings).unwrap();
        (home, project)
    }

    #[test]
    fn both_scopes_of_a_command_see_one_reading_of_the_policies() {
        let (home, project) = managed_project();
        assert_eq!(project.policies().unwrap().len(), 0);

        std::fs::write(home.path().join(policy::FILE), "").unwrap();
        assert_eq!(project.user_scope().policies().unwrap().len(), 0);
    }

    #[test]
    fn a_project_that_is_kept_open_sees_a_new_policy_when_it_is_linked() {
        let (home, project) = managed_project();
        project.link().unwrap();

        let requirement = r#"required-packages = ["kit"]"#;
        std::fs::write(home.path().join(policy::FILE), requirement).unwrap();
        let error = project.link().unwrap_err().to_string();
        assert!(error.contains("requires the package `kit`"), "{error}");
    }
}
