//! The account of one package's change, and whether the user must agree to it.

use std::sync::Arc;

use semver::Version;
use serde::Serialize;

use super::action::ChangeAction;
use super::capabilities::{self, CapabilityChange};
use super::definitions::{self, DefinitionChange};
use crate::base::digest::Digest;
use crate::base::file_diff::FileDiff;
use crate::base::name::PackageName;
use crate::base::path::RelPath;
use crate::base::tree::Tree;
use crate::formats::lockfile::{Locked, PackageSource};
use crate::formats::package::capability::Capability;
use crate::formats::package::{Package, code, plugin};
use crate::link::report::{self, Orphan, Rebinding};
use crate::link::{Linked, ReplacedFile};

/// A package as one lock has it.
pub(crate) struct PackageState<'a> {
    pub(crate) locked: &'a Locked,
    /// `None` if its files are not at hand.
    pub(crate) package: Option<Arc<Package>>,
}

/// How one package changes. It is an entry of `packages` in the JSON of a change.
#[derive(Serialize)]
pub(crate) struct PackageChange {
    pub(crate) name: PackageName,
    pub(crate) action: ChangeAction,
    pub(crate) from: Option<PackageSide>,
    pub(crate) to: Option<PackageSide>,
    /// For an update, the definitions that differ.
    pub(crate) definitions: Vec<DefinitionChange>,
    /// For an update, the other files that differ.
    pub(crate) files: Vec<RelPath>,
    /// For an update, the files that differ and that a capability may run.
    pub(crate) changed_code: Vec<RelPath>,
    /// For an update, the overrides whose original differs.
    pub(crate) overridden_files: Vec<ReplacedFile>,
    pub(crate) capabilities_gained: Vec<String>,
    pub(crate) capabilities_lost: Vec<String>,
    /// A line for each agent of another package to which its rules give more tools.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) widened: Vec<String>,
    /// The names and the files that it makes stand for something else.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) rebound: Vec<Rebinding>,
    /// The rules that would be left with nothing to bind.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) orphans: Vec<Orphan>,
    /// Whether the package would be allowed to do more than before, or would orphan a rule.
    pub(crate) needs_consent: bool,
    /// Whether the first of those holds.
    #[serde(skip)]
    pub(crate) allows_more: bool,
    /// Whether files that the lock had pinned give way to others.
    #[serde(skip)]
    pub(crate) moves_pin: bool,
}

impl PackageChange {
    /// Returns how the package `name` gets from `old` to `new`. `linked` is the scope afterwards.
    pub(crate) fn between(
        name: &PackageName,
        old: Option<PackageState>,
        new: Option<PackageState>,
        linked: &Linked,
    ) -> Self {
        let old_entry = old.as_ref().map(|old| old.locked);
        let new_entry = new.as_ref().map(|new| new.locked);
        let (action, moves_pin) = match (old_entry, new_entry) {
            (_, None) => (ChangeAction::Remove, false),
            (None, Some(_)) => (ChangeAction::Add, false),
            (Some(old), Some(new)) => (ChangeAction::Update, moves_pin(old, new)),
        };
        let capabilities = CapabilityChange::between_entries(old_entry, new_entry);

        let mut change = Self {
            name: name.clone(),
            action,
            from: old.map(PackageSide::new),
            to: new.map(PackageSide::new),
            definitions: Vec::new(),
            files: Vec::new(),
            changed_code: Vec::new(),
            overridden_files: Vec::new(),
            capabilities_gained: capabilities.gained,
            capabilities_lost: capabilities.lost,
            widened: Vec::new(),
            rebound: Vec::new(),
            orphans: Vec::new(),
            needs_consent: false,
            allows_more: false,
            moves_pin,
        };
        if let Some(before) = change.before().cloned()
            && let Some(after) = change.after().cloned()
        {
            change.compare_files(&before, &after, linked);
        }
        change.allows_more = change.may_do_more();
        change.needs_consent = change.allows_more;
        change
    }

    /// Adds rules that the change leaves with nothing to bind. Any of them needs a yes.
    pub(crate) fn add_orphans(&mut self, orphans: Vec<Orphan>) {
        self.needs_consent |= !orphans.is_empty();
        self.orphans.extend(orphans);
    }

    /// Adds the agents to which the package's rules give more tools. Any of them needs a yes.
    pub(crate) fn add_widened(&mut self, widened: Vec<String>) {
        self.allows_more |= !widened.is_empty();
        self.needs_consent |= self.allows_more;
        self.widened.extend(widened);
    }

    /// Returns a unified diff of every file that differs. It is empty unless both sides are at hand.
    pub(crate) fn diff(&self) -> String {
        let Some((before, after)) = self.before().zip(self.after()) else {
            return String::new();
        };

        let mut diff = String::new();
        for file in FileDiff::all(&before.tree, &after.tree) {
            let path = format!("{}/{}", self.name, file.path);
            match file.hunks {
                Some(hunks) if hunks.is_empty() => {}
                Some(hunks) => diff += &format!("--- a/{path}\n+++ b/{path}\n{hunks}"),
                None => diff += &format!("Binary files a/{path} and b/{path} differ\n"),
            }
        }
        diff
    }

    /// Returns how each file differs, if that can be told. All those of a new package are new.
    pub(crate) fn file_diffs(&self) -> Vec<FileDiff> {
        match (self.before(), self.after()) {
            (Some(before), Some(after)) => FileDiff::all(&before.tree, &after.tree),
            (None, Some(after)) if self.action == ChangeAction::Add => {
                FileDiff::all(&Tree::default(), &after.tree)
            }
            (None, _) | (_, None) => Vec::new(),
        }
    }

    /// Whether `path` is the file of a definition, before the change or after it.
    pub(crate) fn has_definition_at(&self, path: &RelPath) -> bool {
        let mut sides = self.before().into_iter().chain(self.after());
        sides.any(|package| is_definition(package, path))
    }

    /// Whether the package had a file at `path`, and has it no longer.
    pub(crate) fn deletes(&self, path: &RelPath) -> bool {
        let path = path.as_str();
        self.before()
            .is_some_and(|old| old.tree.get(path).is_some())
            && self.after().is_some_and(|new| new.tree.get(path).is_none())
    }

    /// Returns the package as it was, if its files are at hand.
    pub(crate) fn before(&self) -> Option<&Arc<Package>> {
        self.from.as_ref()?.package.as_ref()
    }

    /// Returns the package as it will be, unless it is removed.
    pub(crate) fn after(&self) -> Option<&Arc<Package>> {
        self.to.as_ref()?.package.as_ref()
    }

    /// Fills in what only the files of both sides can tell.
    fn compare_files(&mut self, before: &Package, after: &Package, linked: &Linked) {
        self.definitions = definitions::compare(before, after, linked);

        let differing = before.tree.differing(&after.tree);
        for path in &differing {
            let replaced = report::replacement_of(linked, after, path);
            self.overridden_files.extend(replaced.cloned());
            if !is_definition(before, path) && !is_definition(after, path) {
                self.files.push(RelPath::clone(path));
            }
        }

        self.changed_code = code::among(after, differing);
        if capabilities::options_change_code(before, after) {
            self.changed_code.push(RelPath::trusted(plugin::FILE));
        }

        let capabilities = CapabilityChange::between_packages(before, after);
        self.capabilities_gained = capabilities.gained;
        self.capabilities_lost = capabilities.lost;
    }

    /// Returns whether the change lets the package do more, or may and cannot be shown not to.
    fn may_do_more(&self) -> bool {
        match self.action {
            ChangeAction::Remove => false,
            ChangeAction::Add => self
                .after()
                .is_some_and(|new| new.capabilities().iter().any(Capability::runs_by_itself)),
            ChangeAction::Update => {
                let mut definitions = self.definitions.iter();
                let gains_tools = definitions.any(|changed| !changed.tools_gained.is_empty());
                let cannot_be_compared = self.moves_pin
                    && self.before().is_none()
                    && self
                        .after()
                        .is_some_and(|new| capabilities::can_widen_unseen(new));

                gains_tools
                    || cannot_be_compared
                    || !self.capabilities_gained.is_empty()
                    || !self.changed_code.is_empty()
            }
        }
    }
}

fn moves_pin(old: &Locked, new: &Locked) -> bool {
    old.digest.is_some() && (old.digest != new.digest || old.entry != new.entry)
}

fn is_definition(package: &Package, path: &RelPath) -> bool {
    let mut definitions = package.definitions.iter();
    definitions.any(|definition| definition.path() == Some(path))
}

/// A package before or after a change.
#[derive(Serialize)]
pub(crate) struct PackageSide {
    pub(crate) version: Option<Version>,
    pub(crate) source: PackageSource,
    pub(crate) digest: Option<Digest>,
    /// An estimate of what it adds to every conversation. `None` if its files are not at hand.
    pub(crate) tokens: Option<usize>,
    /// Its version and its commit or directory, as messages show them.
    #[serde(skip)]
    pub(crate) label: String,
    /// Whether its registry is known to have yanked it.
    #[serde(skip)]
    pub(crate) is_yanked: bool,
    /// `None` if its files are not at hand.
    #[serde(skip)]
    pub(crate) package: Option<Arc<Package>>,
}

impl PackageSide {
    fn new(PackageState { locked, package }: PackageState) -> Self {
        Self {
            version: locked.version.clone(),
            source: locked.source.clone(),
            digest: locked.digest.clone(),
            tokens: package.as_deref().map(listed_tokens),
            label: locked.label(),
            is_yanked: false,
            package,
        }
    }
}

fn listed_tokens(package: &Package) -> usize {
    let definitions = package.definitions.iter();
    definitions
        .map(|definition| definition.listed_tokens())
        .sum()
}
