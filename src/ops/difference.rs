//! An account of how one package changes: its text, its tools, its capabilities and its cost.

use std::collections::{BTreeMap, BTreeSet};

use semver::Version;
use serde::Serialize;

use crate::base::name::{NameKey, PackageName};
use crate::base::path::RelPath;
use crate::base::tree::Tree;
use crate::formats::definition::{Definition, Kind};
use crate::formats::lockfile::{Locked, PackageSource};
use crate::formats::package::capability::{self, Capability};
use crate::formats::package::{Package, code, plugin};
use crate::link::{BindingRule, Linked};

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Action {
    Add,
    Update,
    Remove,
}

#[derive(Clone, Serialize)]
pub(crate) struct Change {
    pub(crate) name: PackageName,
    pub(crate) action: Action,
    pub(crate) from: Option<Side>,
    pub(crate) to: Option<Side>,
    /// For an update, the definitions that differ.
    pub(crate) definitions: Vec<DefinitionChange>,
    /// For an update, the other files that differ.
    pub(crate) files: Vec<RelPath>,
    /// For an update, the files that differ and that a capability may run.
    pub(crate) changed_code: Vec<RelPath>,
    pub(crate) capabilities_gained: Vec<String>,
    pub(crate) capabilities_lost: Vec<String>,
    pub(crate) needs_consent: bool,
    /// Whether bytes that the lock had pinned give way to others.
    #[serde(skip)]
    pub(crate) moves_pin: bool,
    /// The old files and the new, if both are at hand.
    #[serde(skip)]
    trees: Option<(Tree, Tree)>,
}

/// A package before or after.
#[derive(Clone, Serialize)]
pub(crate) struct Side {
    pub(crate) version: Option<Version>,
    pub(crate) source: PackageSource,
    pub(crate) digest: Option<crate::base::digest::Digest>,
    /// An estimate of what it adds to every conversation. `None` if its files are not at hand.
    pub(crate) tokens: Option<usize>,
    #[serde(skip)]
    pub(crate) label: String,
    /// How many skills, agents and commands it has.
    #[serde(skip)]
    pub(crate) counts: [(Kind, usize); 3],
}

#[derive(Clone, Serialize)]
pub(crate) struct DefinitionChange {
    pub(crate) name: String,
    pub(crate) kind: Kind,
    pub(crate) action: Action,
    pub(crate) tools_gained: Vec<String>,
    /// The definition that is used in its place, and so does not get the change.
    pub(crate) overridden_by: Option<String>,
    pub(crate) patched: bool,
}

/// A package's entry in a lock, and its files if they are at hand.
pub(super) type State<'a> = Option<(&'a Locked, Option<&'a Package>)>;

impl Side {
    fn of((locked, package): (&Locked, Option<&Package>)) -> Self {
        Self {
            version: locked.version.clone(),
            source: locked.source.clone(),
            digest: locked.digest.clone(),
            tokens: package.map(|package| {
                package
                    .definitions
                    .iter()
                    .map(|it| it.listed_tokens())
                    .sum()
            }),
            label: locked.label(),
            counts: [Kind::Skill, Kind::Agent, Kind::Command].map(|kind| {
                (
                    kind,
                    package.map_or(0, |package| package.of_kind(kind).count()),
                )
            }),
        }
    }
}

impl Change {
    pub(super) fn of(name: &PackageName, old: State, new: State, linked: &Linked) -> Self {
        let capabilities = |state: State| {
            state
                .iter()
                .flat_map(|(locked, _)| locked.capabilities.clone())
                .collect::<BTreeSet<_>>()
        };
        let (had, has) = (capabilities(old), capabilities(new));
        let mut change = Self {
            name: name.clone(),
            action: Action::Update,
            from: old.map(Side::of),
            to: new.map(Side::of),
            definitions: Vec::new(),
            files: Vec::new(),
            changed_code: Vec::new(),
            capabilities_gained: has.difference(&had).cloned().collect(),
            capabilities_lost: had.difference(&has).cloned().collect(),
            needs_consent: false,
            moves_pin: false,
            trees: None,
        };
        match (old, new) {
            (_, None) => change.action = Action::Remove,
            (None, Some((_, package))) => {
                change.action = Action::Add;
                change.needs_consent = package.is_some_and(|package| {
                    package.capabilities().iter().any(|it| it.runs_by_itself())
                });
            }
            (Some((was, before)), Some((is, after))) => {
                change.moves_pin =
                    was.digest.is_some() && (&was.digest, &was.entry) != (&is.digest, &is.entry);
                if let (Some(before), Some(after)) = (before, after) {
                    change.compare(before, after, linked);
                }
                // With the old files gone, nobody can say that no agent gained a tool and no script changed.
                let is_blind =
                    change.moves_pin && before.is_none() && after.is_some_and(can_widen_unseen);
                change.needs_consent = is_blind
                    || !change.capabilities_gained.is_empty()
                    || !change.changed_code.is_empty()
                    || change
                        .definitions
                        .iter()
                        .any(|it| !it.tools_gained.is_empty());
            }
        }
        change
    }

    fn compare(&mut self, before: &Package, after: &Package, linked: &Linked) {
        let mut pairs = BTreeMap::<_, [Option<&Definition>; 2]>::new();
        for (side, package) in [before, after].into_iter().enumerate() {
            package.definitions.iter().for_each(|it| {
                pairs.entry((it.kind, NameKey::new(&it.name))).or_default()[side] = Some(it)
            });
        }
        for [old, new] in pairs.into_values() {
            let Some(&Definition { kind, ref name, .. }) = new.or(old) else {
                continue;
            };
            let (action, tools_gained) = match (old, new) {
                (Some(old), Some(new)) if old.document.text() == new.document.text() => continue,
                (Some(old), Some(new)) => (Action::Update, new.tools_gained_over(old)),
                (None, _) => (Action::Add, Vec::new()),
                (_, None) => (Action::Remove, Vec::new()),
            };
            let resolution =
                linked.resolve(kind.namespace(), name, linked.member(after.name.as_str()));
            let other = resolution.winner().filter(|winner| {
                resolution.rule != BindingRule::Package && new.is_none_or(|new| !new.is(winner))
            });
            let (overridden_by, patched) = (
                other.map(|winner| winner.qualified()),
                !resolution.patches.is_empty(),
            );
            self.definitions.push(DefinitionChange {
                name: name.clone(),
                kind,
                action,
                tools_gained,
                overridden_by,
                patched,
            });
        }
        let defines = |path: &RelPath| {
            before
                .definitions
                .iter()
                .chain(&after.definitions)
                .any(|it| it.path() == Some(path))
        };
        self.trees = Some((before.tree.clone(), after.tree.clone()));
        self.files = self
            .differing()
            .into_iter()
            .filter(|path| !defines(path))
            .cloned()
            .collect();
        self.changed_code = code::among(after, self.differing());

        self.compare_capabilities(before, after);
    }

    /// The lock has only a line for each capability, and the files have all its settings.
    fn compare_capabilities(&mut self, before: &Package, after: &Package) {
        let had = before.capabilities();
        let has = after.capabilities();
        let mut gained: BTreeSet<_> = has.difference(&had).cloned().collect();
        // A grant that one skill has is still new to another.
        for new in &after.definitions {
            let old = before.of_kind(new.kind).find(|old| old.name == new.name);
            let had = old
                .map(|old| capability::of_definition(old))
                .unwrap_or_default();
            gained.extend(
                capability::of_definition(new)
                    .into_iter()
                    .filter(|it| !had.contains(it)),
            );
        }
        self.capabilities_gained = gained.iter().map(ToString::to_string).collect();
        self.capabilities_lost = had.difference(&has).map(ToString::to_string).collect();
        // The same line on both sides stands for a change in values that are not shown.
        self.capabilities_lost
            .retain(|line| !self.capabilities_gained.contains(line));

        // The defaults of a plugin's options are put into the commands of its hooks and servers.
        let options = |package: &Package| {
            package
                .metadata
                .plugin
                .as_ref()?
                .fields
                .get("userConfig")
                .cloned()
        };
        if options(before) != options(after) && has.iter().any(Capability::runs_code) {
            self.changed_code.push(RelPath::trusted(plugin::FILE));
        }
    }

    fn differing(&self) -> BTreeSet<&RelPath> {
        let Some((old, new)) = &self.trees else {
            return BTreeSet::new();
        };
        old.paths()
            .chain(new.paths())
            .filter(|path| old.get(path.as_str()) != new.get(path.as_str()))
            .collect()
    }

    /// A unified diff of every file that differs.
    pub(crate) fn diff(&self) -> String {
        let Some((old, new)) = &self.trees else {
            return String::new();
        };
        let file = |path: &RelPath| {
            let texts = [old, new].map(|tree| {
                std::str::from_utf8(tree.get(path.as_str()).map_or(&[][..], |file| &file.bytes))
            });
            let [from, to] = ["a", "b"].map(|side| format!("{side}/{}/{path}", self.name));
            match texts {
                [Ok(old), Ok(new)] => similar::TextDiff::from_lines(old, new)
                    .unified_diff()
                    .header(&from, &to)
                    .to_string(),
                _ => format!("Binary files {from} and {to} differ\n"),
            }
        };
        self.differing().into_iter().map(file).collect()
    }
}

/// Whether `package` has anything that an update could widen with no change to its entry in the lock.
fn can_widen_unseen(package: &Package) -> bool {
    package.of_kind(Kind::Agent).count() > 0
        || package.capabilities().iter().any(Capability::runs_code)
}
