//! The skills, agents and commands that differ between two versions of a package.

use std::collections::BTreeMap;

use serde::Serialize;

use super::action::ChangeAction;
use crate::base::name::NameKey;
use crate::formats::definition::{Definition, Kind};
use crate::formats::package::Package;
use crate::link::{BindingRule, Linked};

/// How one definition changes in an update.
#[derive(Serialize)]
pub(crate) struct DefinitionChange {
    pub(crate) name: String,
    pub(crate) kind: Kind,
    pub(crate) action: ChangeAction,
    /// The tools that an agent may use only after the update.
    pub(crate) tools_gained: Vec<String>,
    /// The definition that is used in its place, and so does not get the change.
    pub(crate) overridden_by: Option<String>,
    /// Whether a patch applies on top of it.
    pub(crate) patched: bool,
}

/// The definitions of one kind and name, before and after.
#[derive(Default)]
struct DefinitionPair<'a> {
    old: Option<&'a Definition>,
    new: Option<&'a Definition>,
}

/// Returns the definitions that differ, by kind and then by name. `linked` holds `after`.
pub(super) fn compare(before: &Package, after: &Package, linked: &Linked) -> Vec<DefinitionChange> {
    let mut pairs = BTreeMap::<_, DefinitionPair>::new();
    for old in &before.definitions {
        let key = (old.kind, NameKey::new(&old.name));
        pairs.entry(key).or_default().old = Some(old);
    }
    for new in &after.definitions {
        let key = (new.kind, NameKey::new(&new.name));
        pairs.entry(key).or_default().new = Some(new);
    }

    pairs
        .values()
        .filter_map(|pair| compare_pair(pair, after, linked))
        .collect()
}

/// Returns `None` if the definition's text is the same.
fn compare_pair(
    pair: &DefinitionPair,
    after: &Package,
    linked: &Linked,
) -> Option<DefinitionChange> {
    let Definition { kind, name, .. } = pair.new.or(pair.old)?;
    let (action, tools_gained) = match (pair.old, pair.new) {
        (Some(old), Some(new)) if old.document.text() == new.document.text() => return None,
        (Some(old), Some(new)) => (ChangeAction::Update, new.tools_gained_over(old)),
        (None, _) => (ChangeAction::Add, Vec::new()),
        (_, None) => (ChangeAction::Remove, Vec::new()),
    };

    let resolution = linked.resolve(kind.namespace(), name, linked.member(after.name.as_str()));
    let mut overridden_by = None;
    if resolution.rule != BindingRule::Package
        && let Some(winner) = resolution.winner()
        && !pair.new.is_some_and(|new| new.is(winner))
    {
        overridden_by = Some(winner.qualified());
    }

    Some(DefinitionChange {
        name: name.clone(),
        kind: *kind,
        action,
        tools_gained,
        overridden_by,
        patched: !resolution.patches.is_empty(),
    })
}
