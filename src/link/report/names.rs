//! The names that a user can give to a command.

use std::collections::{BTreeMap, BTreeSet};

use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::name::{NameKey, QualifiedName, Scope, is_same_name};
use crate::formats::definition::{Definition, Namespace};
use crate::formats::package::renamed;
use crate::link::index::by_name;
use crate::link::linked::Linked;

/// A name that the user typed, as the link knows it.
pub(crate) struct KnownName {
    /// The name as some scope spells it.
    pub(crate) name: String,
    /// Whether it is an agent's name, a skill's or both, in that order. It is never empty.
    pub(crate) namespaces: Vec<Namespace>,
}

/// Every name that some scope defines, declares or calls, both bare and qualified.
pub(crate) fn known_names(linked: &Linked) -> BTreeSet<(Namespace, String)> {
    let mut names = BTreeSet::new();
    for definition in linked.definitions().chain(linked.unreadable()) {
        let namespace = definition.kind.namespace();
        names.insert((namespace, definition.name.clone()));
        names.insert((namespace, definition.qualified()));
    }

    for definition in linked.definitions() {
        if let Some(alias) = definition.alias() {
            names.insert((definition.kind.namespace(), alias));
        }
        add_called_names(linked, definition, &mut names);
    }

    for member in linked.members() {
        for slot in member.slots.keys() {
            names.insert((Namespace::Agents, slot.clone()));
            let qualified = QualifiedName::in_package(member.name(), slot);
            names.insert((Namespace::Agents, qualified.to_string()));
        }
    }
    for slot in linked.layer(Scope::Project).manifest.slots.keys() {
        names.insert((Namespace::Agents, slot.clone()));
    }
    names
}

fn add_called_names(
    linked: &Linked,
    caller: &Definition,
    names: &mut BTreeSet<(Namespace, String)>,
) {
    for used in linked.uses(caller) {
        let namespace = used.resolution.namespace;
        if let Some(package) = caller.package() {
            let qualified = QualifiedName::in_package(package, &used.resolution.name);
            names.insert((namespace, qualified.to_string()));
        }
        names.insert((namespace, used.reference.name));
        names.insert((namespace, used.resolution.name));
    }
}

/// Every key for what `typed` names, if a package has renamed that: the present name, and then the
/// former ones. Those of a bare name come first bare, and then with the package before them.
pub(crate) fn renamed_keys(linked: &Linked, typed: &str) -> Vec<String> {
    let mut keys = Vec::new();
    for member in linked.members() {
        let package = &member.package;
        for new in package.manifest().renamed.values() {
            for namespace in Namespace::BOTH {
                if !renamed::has_name(package, namespace, new) {
                    continue;
                }
                let mut bare = vec![new.clone()];
                for old in renamed::former_names(package, namespace, new) {
                    bare.push(old.to_owned());
                }
                let qualified: Vec<_> = bare
                    .iter()
                    .map(|name| QualifiedName::in_package(member.name(), name).to_string())
                    .collect();

                if bare.iter().any(|name| is_same_name(name, typed)) {
                    keys.extend(bare);
                    keys.extend(qualified);
                } else if qualified.iter().any(|name| is_same_name(name, typed)) {
                    keys.extend(qualified);
                }
            }
        }
    }
    keys
}

/// The key that `table` has for `typed` under any of its [`renamed_keys`].
pub(crate) fn renamed_key<T>(
    linked: &Linked,
    table: &BTreeMap<String, T>,
    typed: &str,
) -> Option<String> {
    let keys = renamed_keys(linked, typed);
    let (key, _) = keys.iter().find_map(|key| by_name(table, key))?;
    Some(key.clone())
}

/// Finds the name that the user means by `typed`, which may be a former one, or fails with a
/// suggestion.
pub(crate) fn lookup_typed_name(linked: &Linked, typed: &str) -> Result<KnownName> {
    let known = known_names(linked);
    let bare = typed.trim_start_matches('/');
    let mut wanted = NameKey::new(bare);
    if !known.iter().any(|(_, name)| wanted.matches(name))
        && let Some(present) = renamed_keys(linked, bare).first()
    {
        wanted = NameKey::new(present);
    }
    let mut matches: Vec<_> = known
        .iter()
        .filter(|(_, name)| wanted.matches(name))
        .collect();

    // An agent comes before a skill, and then the exact spelling before a loose one.
    matches.sort_by_key(|(namespace, name)| (*namespace, name != typed));
    if let Some((_, name)) = matches.first() {
        let mut namespaces: Vec<_> = matches.iter().map(|(namespace, _)| *namespace).collect();
        namespaces.dedup();
        return Ok(KnownName {
            name: name.clone(),
            namespaces,
        });
    }

    let message = format!("nothing defines or calls an agent or skill named `{typed}`");
    let error = Diagnostic::error(Code::UnknownName, message);
    if linked.member(typed).is_some() {
        let hint = format!("that is a package; `skillpm info {typed}` shows its names");
        return Err(error.hint(hint).into());
    }
    let names = known.iter().map(|(_, name)| name);
    let hint = "install its package first; `skillpm list` shows the names";
    Err(error.suggest(typed, names, hint).into())
}
