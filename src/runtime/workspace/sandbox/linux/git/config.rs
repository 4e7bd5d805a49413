//! Carrying a branch's upstream over to the real config, and naming the settings that are not.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use crate::runtime::workspace::launcher::Launcher;
use crate::runtime::workspace::repository::config_entries;
use crate::sys::git;

/// The files of a git directory that hold settings.
pub(super) const FILES: [&str; 2] = ["config", "config.worktree"];

/// The keys of a branch that git sets along with its upstream.
const UPSTREAM_KEYS: [&str; 3] = ["remote", "merge", "rebase"];

/// The values of each key in one config file.
#[derive(Default)]
pub(super) struct Config(BTreeMap<String, Vec<String>>);

impl Config {
    /// Reads `file`, which is empty if it is absent. Returns `None` if git cannot read it.
    pub(super) fn read(file: &Path, launcher: &Launcher) -> Option<Self> {
        let mut config = Self::default();
        if file.exists() {
            for (key, value) in config_entries(file, launcher)? {
                config.0.entry(key).or_default().push(value);
            }
        }
        Some(config)
    }

    fn values(&self, key: &str) -> &[String] {
        self.0.get(key).map_or(&[], Vec::as_slice)
    }
}

/// What commands have done to one config file.
pub(super) struct ConfigChange<'a> {
    /// The real file.
    pub(super) file: &'a Path,
    pub(super) real: Config,
    /// The commands' copy, as it was when they began and as it is now.
    pub(super) before: Config,
    pub(super) after: Config,
    /// Whether another program has written the real file meanwhile.
    pub(super) is_contested: bool,
}

impl ConfigChange<'_> {
    /// Writes the changed upstreams to the real file, and returns the changed keys that it lacks.
    pub(super) fn carry_over(&self, launcher: &Launcher) -> Vec<String> {
        let keys: BTreeSet<_> = self.before.0.keys().chain(self.after.0.keys()).collect();
        let mut is_carried = BTreeMap::new();
        let mut dropped = Vec::new();
        for key in keys {
            let values = self.after.values(key);
            if values == self.before.values(key) || values == self.real.values(key) {
                continue;
            }
            let is_kept = upstream_section(key).is_some_and(|section| {
                *is_carried
                    .entry(section)
                    .or_insert_with(|| self.carry_upstream(section, launcher))
            });
            if !is_kept {
                dropped.push(key.clone());
            }
        }
        dropped
    }

    /// Returns whether the upstream in `section` was written. Half of one would name another branch,
    /// so all of it is checked first.
    fn carry_upstream(&self, section: &str, launcher: &Launcher) -> bool {
        let mut edits = Vec::new();
        for name in UPSTREAM_KEYS {
            let key = format!("{section}.{name}");
            let real = self.real.values(&key);
            if real == self.after.values(&key) {
                continue;
            }
            if self.is_contested && real != self.before.values(&key) {
                return false;
            }
            match self.after.values(&key) {
                [] => edits.push(vec!["--unset-all".to_owned(), key]),
                [value] if self.is_harmless(name, value) => {
                    edits.push(vec!["--replace-all".to_owned(), key, value.clone()]);
                }
                _ => return false,
            }
        }

        for edit in edits {
            // From the top of the disk, so that no repository's own config has a say.
            let mut command = launcher.git(Path::new("/"));
            command.args(["config", "--file"]).arg(self.file).args(edit);
            if git::run(&mut command, "").is_err() {
                return false;
            }
        }
        true
    }

    /// Git takes a remote that it does not know for a path or an address, and would run the hooks
    /// of what it finds there.
    fn is_harmless(&self, name: &str, value: &str) -> bool {
        match name {
            "remote" => {
                value == "." || !self.real.values(&format!("remote.{value}.url")).is_empty()
            }
            "merge" => value.starts_with("refs/") && is_plain(value),
            _ => matches!(value, "true" | "false" | "merges"),
        }
    }
}

/// Returns `branch.NAME`, if `key` is a part of that branch's upstream.
fn upstream_section(key: &str) -> Option<&str> {
    let (section, name) = key.rsplit_once('.')?;
    if section.starts_with("branch.") && is_plain(section) && UPSTREAM_KEYS.contains(&name) {
        return Some(section);
    }
    None
}

/// Returns whether `name` was UTF-8, and has nothing that would make it more than a ref's name.
fn is_plain(name: &str) -> bool {
    !name.contains(char::is_control) && !name.contains([' ', ':', '*', '\\', '\u{fffd}'])
}
