//! The rules that a change of packages leaves with nothing to bind.

use std::collections::BTreeMap;
use std::fmt;

use serde::Serialize;

use crate::base::code::Code;
use crate::base::diagnostic::Diagnostic;
use crate::base::name::{NameKey, PackageName, QualifiedName, Scope, is_same_name};
use crate::formats::definition::Namespace;
use crate::formats::manifest::Manifest;
use crate::formats::package::{Package, renamed};
use crate::link::index::by_name;
use crate::link::linked::Linked;
use crate::link::member::Member;

/// How alike, from 0 to 1, a new name or its text must be to an old one to be taken for its successor.
const MIN_LIKENESS: f64 = 0.6;

/// A rule that a change leaves with nothing to bind.
#[derive(Serialize)]
pub(crate) struct Orphan {
    /// The rule in words, such as "the patch of `reviewer`".
    pub(crate) rule: String,
    /// The name or the path that the package no longer has.
    pub(crate) name: String,
    /// The new name or path that seems to have taken its place.
    pub(crate) successor: Option<String>,
    /// Whether it is the rule that is at fault, and not a package that has lost `name`.
    #[serde(skip)]
    pub(super) is_miswritten: bool,
}

impl fmt::Display for Orphan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_miswritten {
            write!(f, "{} matches nothing in its dependencies", self.rule)?;
            if let Some(successor) = &self.successor {
                write!(f, ", and may mean `{successor}`")?;
            }
            return Ok(());
        }

        write!(f, "{} stops applying: `{}` is gone", self.rule, self.name)?;
        if let Some(successor) = &self.successor {
            write!(f, ", and may now be `{successor}`")?;
        }
        Ok(())
    }
}

/// What a change of one package does to the rules for the names and the files that it loses.
#[derive(Default)]
pub(crate) struct LostNames {
    pub(crate) orphans: Vec<Orphan>,
    /// A note for each rule that `[renamed]` carries over.
    pub(crate) carried: Vec<Diagnostic>,
}

/// The text under each name of a package. A name that it only calls or has a slot for has none.
pub(super) type Names<'a> = BTreeMap<(Namespace, String), &'a str>;

/// Finds the rules of `scope` and of its baselines for what `package` had `before`, and lacks `after`.
pub(crate) fn lost_names(
    before: &Linked,
    after: &Linked,
    scope: Scope,
    package: &PackageName,
) -> LostNames {
    let mut lost = LostNames::default();
    let Some(old) = before.member(package.as_str()) else {
        return lost;
    };
    let new = after.member(package.as_str());
    let old_names = names_of(before, old);
    let new_names = new.map(|new| names_of(after, new)).unwrap_or_default();
    let authors = rule_authors(after, scope, new);

    for ((namespace, name), text) in &old_names {
        if has(&new_names, *namespace, name) {
            continue;
        }
        let was_only_called = !renamed::has_name(&old.package, *namespace, name);
        // Installed files, which have no source, also hold the calls of what was put in them.
        let is_doubtful = old.package.source.is_none();
        if was_only_called && (is_doubtful || is_provided_elsewhere(after, *namespace, name)) {
            continue;
        }

        let mut rules = Vec::new();
        for author in &authors {
            rules.extend(author.rules_for(after, package, *namespace, name));
        }
        if let Some(own) = after.own(scope, *namespace, name) {
            rules.push(format!("`{}`", own.shown));
        }

        let mut added = Vec::new();
        for ((new_namespace, new_name), new_text) in &new_names {
            if new_namespace == namespace && !has(&old_names, *namespace, new_name) {
                added.push((new_name.as_str(), *new_text));
            }
        }
        let declared = new.and_then(|new| declared_name(new, &new_names, *namespace, name));
        for rule in rules {
            match declared {
                Some(new_name) => lost.carried.push(carried(package, &rule, name, new_name)),
                None => lost.orphans.push(Orphan {
                    rule,
                    name: name.clone(),
                    successor: successor(name, text, &added),
                    is_miswritten: false,
                }),
            }
        }
    }

    for author in &authors {
        let new_package = new.map(|new| new.package.as_ref());
        lost.orphans
            .extend(author.lost_files(&old.package, new_package));
    }
    lost
}

/// Every name that `member` defines, disabled or not, has a slot for, or calls.
pub(super) fn names_of<'a>(linked: &Linked, member: &'a Member) -> Names<'a> {
    let package = &member.package;
    let mut names = Names::new();
    for definition in &package.definitions {
        for used in linked.uses(definition) {
            if QualifiedName::parse(&used.reference.name).is_bare() {
                names.insert((used.resolution.namespace, used.resolution.name), "");
            }
        }
    }
    for slot in package.manifest().slots.keys() {
        names.insert((Namespace::Agents, slot.clone()), "");
    }
    for definition in package.definitions.iter().chain(&package.unreadable) {
        let key = (definition.kind.namespace(), definition.name.clone());
        names.insert(key, definition.document.body());
    }

    // A package that renames a definition may leave a mention of the old name behind.
    names.retain(|(namespace, name), _| {
        let mut renames = package.manifest().renamed.keys();
        !renames.any(|old| is_same_name(old, name)) || renamed::has_name(package, *namespace, name)
    });
    names
}

fn has(names: &Names, namespace: Namespace, name: &str) -> bool {
    if names.contains_key(&(namespace, name.to_owned())) {
        return true;
    }
    let wanted = NameKey::new(name);
    let mut keys = names.keys();
    keys.any(|(known_namespace, known)| *known_namespace == namespace && wanted.matches(known))
}

/// Whether a package or skillpm itself has `name`, so that a rule for it still binds something.
fn is_provided_elsewhere(linked: &Linked, namespace: Namespace, name: &str) -> bool {
    linked.symbols().providers(namespace, name).next().is_some()
        || linked.own(Scope::Builtin, namespace, name).is_some()
}

/// The one of `names` that `member` says `old` has become.
fn declared_name<'a>(
    member: &Member,
    names: &'a Names,
    namespace: Namespace,
    old: &str,
) -> Option<&'a str> {
    for (known_namespace, name) in names.keys() {
        let former = renamed::former_names(&member.package, namespace, name);
        if *known_namespace == namespace && former.iter().any(|name| is_same_name(name, old)) {
            return Some(name);
        }
    }
    None
}

/// The name among `added` that is most like `name` or has a text most like `text`, or the only one.
fn successor(name: &str, text: &str, added: &[(&str, &str)]) -> Option<String> {
    if let [(only, _)] = added {
        return Some((*only).to_owned());
    }

    let mut best = None;
    let mut best_likeness = MIN_LIKENESS;
    for (new_name, new_text) in added {
        let mut likeness = strsim::sorensen_dice(name, new_name);
        if !text.is_empty() {
            likeness = likeness.max(strsim::sorensen_dice(text, new_text));
        }
        if likeness > best_likeness {
            best = Some((*new_name).to_owned());
            best_likeness = likeness;
        }
    }
    best
}

fn carried(package: &PackageName, rule: &str, old: &str, new: &str) -> Diagnostic {
    let message = format!("`{package}` has renamed `{old}` to `{new}`, and {rule} follows it");
    Diagnostic::note(Code::Renamed, message)
}

/// A manifest whose rules apply to some package.
struct RuleAuthor<'a> {
    manifest: &'a Manifest,
    /// The baseline that it belongs to, or `None` if it is the scope's.
    baseline: Option<&'a PackageName>,
}

/// The manifest of `scope`, and those of the baselines over `member`.
fn rule_authors<'a>(
    linked: &'a Linked,
    scope: Scope,
    member: Option<&Member>,
) -> Vec<RuleAuthor<'a>> {
    let mut authors = vec![RuleAuthor {
        manifest: &linked.layer(scope).manifest,
        baseline: None,
    }];
    if let Some(member) = member {
        for baseline in linked.symbols().baselines_over(member) {
            authors.push(RuleAuthor {
                manifest: baseline.package.manifest(),
                baseline: Some(baseline.name()),
            });
        }
    }
    authors
}

impl RuleAuthor<'_> {
    /// Its rules for the `name` of `package`, and its overrides that need that as a target, in words.
    fn rules_for(
        &self,
        linked: &Linked,
        package: &PackageName,
        namespace: Namespace,
        name: &str,
    ) -> Vec<String> {
        let manifest = self.manifest;
        let qualified = QualifiedName::in_package(package, name).to_string();
        let mut rules = Vec::new();
        for key in [qualified.as_str(), name] {
            if let Some((key, _)) = manifest.overrides.by_name(key) {
                rules.push(self.describe("override", key));
            }
            if let Some((key, _)) = manifest.patches.by_name(key) {
                rules.push(self.describe("patch", key));
            }
            if self.baseline.is_none()
                && let Some((key, _)) = by_name(&manifest.flows, key)
            {
                rules.push(self.describe("flow", key));
            }
            let mut disabled = manifest.project.disable.iter();
            if let Some(entry) = disabled.find(|entry| is_same_name(entry, key)) {
                rules.push(self.describe("`disable` entry", entry));
            }
        }

        for (key, rule) in &manifest.overrides {
            let described = self.describe("override", key);
            for arm in &rule.0 {
                let target = &arm.target;
                if (is_same_name(target, &qualified) || is_same_name(target, name))
                    && linked.find(namespace, target).is_none()
                    && !rules.contains(&described)
                {
                    rules.push(described.clone());
                }
            }
        }
        rules
    }

    /// Its overrides that named one file of `old`, and name none or several of `new`.
    fn lost_files(&self, old: &Package, new: Option<&Package>) -> Vec<Orphan> {
        let mut orphans = Vec::new();
        for key in self.manifest.file_overrides.keys() {
            if is_same_name(&key.package, old.name.as_str())
                && let [path] = renamed::files_named(old, key)[..]
                && new.is_none_or(|new| renamed::files_named(new, key).len() != 1)
            {
                orphans.push(Orphan {
                    rule: self.describe("override", &key.to_string()),
                    name: path.to_string(),
                    successor: new.and_then(|new| successor_of_file(path.as_str(), old, new)),
                    is_miswritten: false,
                });
            }
        }
        orphans
    }

    fn describe(&self, kind: &str, key: &str) -> String {
        match self.baseline {
            Some(baseline) => format!("the {kind} of `{key}` in the baseline `{baseline}`"),
            None => format!("the {kind} of `{key}`"),
        }
    }
}

/// The file that `new` has, `old` lacks, and is most like the one that `old` has at `path`.
fn successor_of_file(path: &str, old: &Package, new: &Package) -> Option<String> {
    let mut added = Vec::new();
    for (new_path, file) in new.tree.iter() {
        if old.tree.get(new_path.as_str()).is_none() {
            let text = str::from_utf8(&file.bytes).unwrap_or_default();
            added.push((new_path.as_str(), text));
        }
    }
    let text = str::from_utf8(&old.tree.get(path)?.bytes).unwrap_or_default();
    successor(path, text, &added)
}
