//! What a package holds that a reviewer should look at. Facts are never scored, and never locked.
//!
//! Start at [`PackageFacts`]. `escapes` finds what the lock does not pin, with `fetches`, `installs`,
//! `programs`, `specs` and `words` to read a command.
//! `files` sorts and shows files, and `limits` applies a policy.

mod escapes;
mod fetches;
mod files;
mod installs;
mod limits;
mod programs;
mod specs;
#[cfg(test)]
mod tests;
mod words;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use regex::Regex;
use serde::Serialize;

use self::escapes::Escape;
pub(crate) use self::escapes::escape_warning;
pub(crate) use self::files::ShownFile;
pub(crate) use self::limits::forbidden_parts;
use crate::base::path::RelPath;
use crate::formats::eval;
use crate::formats::package::capability::Capability;
use crate::formats::package::{Package, lean};

/// Matches a URL from the end of its scheme, and captures its host.
static HOST: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r#"://(?:[^/\s@"'`]*@)?([\w-]+(?:\.[\w-]+)*|\[[0-9a-fA-F:]+\])"#;
    Regex::new(pattern).expect("the pattern is valid")
});

/// The facts of one whole package.
#[derive(Default, Serialize)]
pub(crate) struct PackageFacts {
    /// Its hooks, servers, grants and commands, with no setting left out.
    pub(crate) capabilities: Vec<String>,
    /// Those in its capabilities and its installed scripts.
    pub(crate) escapes: Vec<Escape>,
    /// Those that its other files spell out.
    pub(crate) mentioned_escapes: Vec<Escape>,
    /// Its skills, agents and commands, each as its kind and its name.
    pub(crate) definitions: Vec<String>,
    pub(crate) scripts: Vec<RelPath>,
    /// The eval cases that run a script to make their workspace.
    pub(crate) scaffolds: Vec<RelPath>,
    pub(crate) not_text: Vec<RelPath>,
    /// The hosts of all the URLs in its text, each with the first line of each file that names it.
    pub(crate) hosts: BTreeMap<String, Vec<String>>,
    pub(crate) not_installed: BTreeSet<RelPath>,
}

impl PackageFacts {
    /// Reads every file of `package`.
    pub(crate) fn of(package: &Package) -> Self {
        let mut facts = Self {
            escapes: Vec::from_iter(escapes::in_what_runs(package)),
            mentioned_escapes: escapes::mentioned(package),
            not_installed: BTreeSet::from_iter(lean::left_out(package)),
            ..Self::default()
        };

        for capability in package.capabilities() {
            facts.capabilities.push(in_full(&capability));
            // A marketplace's entry can declare what is in none of the files.
            for host in hosts_in(capability.settings()).into_keys() {
                facts
                    .hosts
                    .entry(host)
                    .or_default()
                    .push(capability.to_string());
            }
        }
        for definition in &package.definitions {
            facts
                .definitions
                .push(format!("{} {}", definition.kind, definition.name));
        }
        for (path, file) in package.tree.iter() {
            if files::is_script(path, file) {
                facts.scripts.push(path.clone());
            }
            if files::text_of(file).is_none() {
                facts.not_text.push(path.clone());
            }
            if let Some(text) = files::readable_text(path, file) {
                facts.add_hosts(path, &text);
            }
        }
        for case in eval::read_suite(&package.tree).cases {
            if case.setup.scaffold.is_some() {
                facts.scaffolds.push(case.path);
            }
        }
        facts
    }

    fn add_hosts(&mut self, path: &RelPath, text: &str) {
        for (host, line) in hosts_in(text) {
            let mut place = format!("{path}:{line}");
            if self.not_installed.contains(path) {
                place += " (not installed)";
            }
            self.hosts.entry(host).or_default().push(place);
        }
    }
}

/// Returns the host of each URL in `text`, with the number of the first line that names it.
fn hosts_in(text: &str) -> BTreeMap<String, usize> {
    let mut hosts = BTreeMap::new();
    for (index, line) in text.lines().enumerate() {
        for found in HOST.captures_iter(line) {
            hosts.entry(found[1].to_lowercase()).or_insert(index + 1);
        }
    }
    hosts
}

/// Returns the line of `capability`, with its settings if the line leaves out any value.
fn in_full(capability: &Capability) -> String {
    let settings = capability.settings();
    let hides_values = capability.summary().contains('…')
        || settings.contains("\"if\":")
        || settings.contains("\"env\":")
        || settings.contains("\"headers\":");
    if hides_values {
        format!("{capability} {settings}")
    } else {
        capability.to_string()
    }
}
