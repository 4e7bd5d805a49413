//! A scratch home and project. This file makes them; `files` and `commands` work in them.

mod commands;
mod files;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use tempfile::TempDir;

use super::files::File;
use super::model::Model;

/// The binary under test.
pub const BINARY: &str = env!("CARGO_BIN_EXE_skillpm");

/// The API key that runs are given. Only the scripted model ever sees it.
pub const KEY: &str = "dummy-key-0123456789";

/// One user in one project, inside a temporary directory.
///
/// Paths are relative to the project. `~/` is the user's home, and `../` the temporary directory,
/// where tests keep repositories and registries. A clone works on the same files.
#[derive(Clone)]
pub struct World {
    /// The temporary directory.
    pub root: PathBuf,
    pub home: PathBuf,
    pub project: PathBuf,
    /// The variables that commands get, beyond the few that every command needs.
    pub env: BTreeMap<String, String>,
    _deleted_on_drop: Arc<TempDir>,
}

impl World {
    /// Makes an empty home, and a project that is an empty git repository.
    pub fn new() -> Self {
        let directory = tempfile::tempdir().unwrap();
        let root = dunce::canonicalize(directory.path()).unwrap();
        let world = Self {
            home: root.join("home"),
            project: root.join("project"),
            env: BTreeMap::new(),
            root,
            _deleted_on_drop: Arc::new(directory),
        };

        std::fs::create_dir_all(&world.home).unwrap();
        world.init_repository(".");
        world
    }

    /// Makes a world with `files` installed, and approved, from the repository `../kit`.
    #[track_caller]
    pub fn with(files: &[File]) -> Self {
        let world = Self::new();
        let url = world.commit("../kit", files);
        world.ok(&format!("install {url} --yes"));
        world
    }

    /// Makes a world with `files` in the plain directory `../kit`, and nothing installed.
    pub fn with_source(files: &[File]) -> Self {
        let world = Self::new();
        world.write_all("../kit", files);
        world
    }

    /// Makes a world with these built-in packages installed.
    #[track_caller]
    pub fn with_builtin(names: &str) -> Self {
        let world = Self::new();
        world.ok(&format!("install {names}"));
        world
    }

    /// Returns the same user, at work in another directory.
    pub fn at(&self, directory: &str) -> Self {
        Self {
            project: self.path(directory),
            ..self.clone()
        }
    }

    /// Makes another project beside this one, for the same user.
    pub fn beside(&self, name: &str) -> Self {
        let other = self.at(&format!("../{name}"));
        other.init_repository(".");
        other
    }

    /// Returns the same project, for a new user with an empty home.
    pub fn as_user(&self, name: &str) -> Self {
        let home = self.root.join(name);
        std::fs::create_dir_all(&home).unwrap();
        Self {
            home,
            ..self.clone()
        }
    }

    /// Commits all that the project holds, and returns a teammate's clone of it.
    pub fn cloned(&self, name: &str, git_options: &str) -> Self {
        self.commit(".", &[]);
        let project = self.project.display();
        self.git("..", &format!("clone -q {git_options} {project} {name}"));
        self.at(&format!("../{name}"))
            .as_user(&format!("{name}-home"))
    }

    /// Returns this world with one more environment variable.
    #[must_use]
    pub fn env(&self, name: &str, value: impl ToString) -> Self {
        let mut world = self.clone();
        world.env.insert(name.to_owned(), value.to_string());
        world
    }

    /// Returns this world with `model` in the place of Anthropic's API.
    #[must_use]
    pub fn using(&self, model: &Model) -> Self {
        self.env("ANTHROPIC_BASE_URL", &model.url)
            .env("ANTHROPIC_API_KEY", KEY)
    }

    /// Returns this world with `../managed` as the administrator's directory.
    #[must_use]
    pub fn managed(&self) -> Self {
        self.env("SKILLPM_MANAGED_DIR", self.path("../managed").display())
    }

    /// Returns this world with `directory` first on its `PATH`.
    #[must_use]
    pub fn first_on_path(&self, directory: &str) -> Self {
        let rest = std::env::var("PATH").unwrap();
        let separator = if cfg!(windows) { ';' } else { ':' };
        let first = self.path(directory);
        self.env("PATH", format!("{}{separator}{rest}", first.display()))
    }
}
