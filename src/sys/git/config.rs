//! The git settings that say how a server is reached, as they stand in the project.
//!
//! We fetch into a repository of our own, where neither the project's `.git/config` nor an `includeIf`
//! for its folder would apply. So they are read there, and handed on.

use std::path::Path;
use std::process::Command;

use crate::sys::settings::Settings;

const KEYS: &str = r"^(url\.|credential\.|http\.|ssh\.|core\.(sshcommand|askpass|gitproxy)$)";

/// A key, in lower case but for a URL in it, and its value.
type Setting = (String, String);

/// Settings for one git command, weakest first.
pub(super) struct Config {
    /// Those that git finds by itself, wherever it runs.
    global: Vec<Setting>,
    added: Vec<Setting>,
}

impl Config {
    /// The settings that `git ls-remote` would use in `project`.
    pub(super) fn of_project(settings: &Settings, project: &Path) -> Self {
        let global = read(settings, project.ancestors().last().unwrap_or(project));
        // Further down, git could take a folder that came with a clone for a bare repository.
        let mut added = super::working_tree(project)
            .map(|top| read(settings, top))
            .unwrap_or_default();

        // A credential helper that is named twice runs twice.
        let shared = added
            .iter()
            .zip(&global)
            .take_while(|(here, anywhere)| here == anywhere)
            .count();
        added.drain(..shared);
        // CI services keep a token for this one repository in such a header.
        added.retain(|(key, _)| !key.ends_with(".extraheader"));
        Self { global, added }
    }

    /// Whether `key` has a value.
    pub(super) fn has(&self, key: &str) -> bool {
        self.global
            .iter()
            .chain(&self.added)
            .any(|(known, _)| known == key)
    }

    /// Adds a setting that wins over the earlier ones.
    pub(super) fn set(&mut self, key: &str, value: &str) {
        self.added.push((key.to_owned(), value.to_owned()));
    }

    /// Gives these settings to `git` through its environment, where other users cannot read them.
    pub(super) fn apply(&self, git: &mut Command, settings: &Settings) {
        let mut count: usize = settings
            .var("GIT_CONFIG_COUNT")
            .and_then(|count| count.parse().ok())
            .unwrap_or_default();
        for (key, value) in &self.added {
            git.env(format!("GIT_CONFIG_KEY_{count}"), key)
                .env(format!("GIT_CONFIG_VALUE_{count}"), value);
            count += 1;
        }
        git.env("GIT_CONFIG_COUNT", count.to_string());
    }
}

/// The settings that git has in `folder`. It fails when there are none.
fn read(settings: &Settings, folder: &Path) -> Vec<Setting> {
    let mut git = super::command(settings, folder);
    let listing =
        super::run(git.args(["config", "-z", "--get-regexp", KEYS]), "").unwrap_or_default();
    let entries = listing
        .split_terminator('\0')
        .map(|entry| entry.split_once('\n').unwrap_or((entry, "true")));
    entries
        .map(|(key, value)| (key.to_owned(), value.to_owned()))
        .collect()
}
