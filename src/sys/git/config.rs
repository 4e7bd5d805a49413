//! The git settings that say how a server is reached, as they stand in the project.
//!
//! We fetch into a repository of our own, where neither the project's `.git/config` nor an
//! `includeIf` for its directory would apply. So they are read in the project, and handed on.

use std::path::Path;
use std::process::Command;

use super::local::{command, run, working_tree};
use crate::sys::parallel;
use crate::sys::settings::Settings;

/// Matches the keys that bear on reaching a server.
const KEYS: &str = r"^(url\.|credential\.|http\.|ssh\.|core\.(sshcommand|askpass|gitproxy)$)";

/// One line of git's configuration.
#[derive(PartialEq)]
struct GitSetting {
    /// In lower case, but for a URL in it.
    key: String,
    value: String,
}

/// The configuration for one git command. Each list has its weakest setting first.
pub(super) struct GitConfig {
    /// The settings that git finds by itself, wherever it runs.
    global: Vec<GitSetting>,
    /// The settings that it must be given.
    added: Vec<GitSetting>,
}

impl GitConfig {
    /// Reads the settings that `git ls-remote` would use in `project_dir`.
    pub(super) fn of_project(settings: &Settings, project_dir: &Path) -> Self {
        let file_system_root = project_dir.ancestors().last().unwrap_or(project_dir);
        let (global, mut added) = parallel::join(
            || read(settings, file_system_root),
            || read_in_project(settings, project_dir),
        );

        // The global settings are not repeated: a credential helper that is named twice runs twice.
        let repeated = added
            .iter()
            .zip(&global)
            .take_while(|(here, anywhere)| here == anywhere)
            .count();
        added.drain(..repeated);
        // CI services keep a token for this one repository in such a header.
        added.retain(|setting| !setting.key.ends_with(".extraheader"));
        Self { global, added }
    }

    /// Returns whether `key` has a value.
    pub(super) fn has(&self, key: &str) -> bool {
        let mut all = self.global.iter().chain(&self.added);
        all.any(|setting| setting.key == key)
    }

    /// Adds a setting that wins over the earlier ones.
    pub(super) fn set(&mut self, key: &str, value: &str) {
        self.added.push(GitSetting {
            key: key.to_owned(),
            value: value.to_owned(),
        });
    }

    /// Gives these settings to `git` through its environment, where other users cannot read them.
    pub(super) fn apply(&self, git: &mut Command, settings: &Settings) {
        // Ours are numbered after any that the user passes in the same way.
        let mut count: usize = settings
            .var("GIT_CONFIG_COUNT")
            .and_then(|count| count.parse().ok())
            .unwrap_or_default();
        for setting in &self.added {
            git.env(format!("GIT_CONFIG_KEY_{count}"), &setting.key)
                .env(format!("GIT_CONFIG_VALUE_{count}"), &setting.value);
            count += 1;
        }
        git.env("GIT_CONFIG_COUNT", count.to_string());
    }
}

/// Returns the settings that git has in the repository of `project_dir`, if it is in one.
fn read_in_project(settings: &Settings, project_dir: &Path) -> Vec<GitSetting> {
    // Below the top, git could take a directory that came with a clone for a bare repository.
    match working_tree(project_dir) {
        Some(top) => read(settings, top),
        None => Vec::new(),
    }
}

/// Returns the settings that git has in `dir`.
fn read(settings: &Settings, dir: &Path) -> Vec<GitSetting> {
    let mut git = command(settings, dir);
    git.args(["config", "-z", "--get-regexp", KEYS]);
    // Git fails when no key matches.
    let listing = run(&mut git, "").unwrap_or_default();

    let mut found = Vec::new();
    for entry in listing.split_terminator('\0') {
        let (key, value) = entry.split_once('\n').unwrap_or((entry, "true"));
        found.push(GitSetting {
            key: key.to_owned(),
            value: value.to_owned(),
        });
    }
    found
}
