//! The names and the files that a change of packages binds to something else.

use std::collections::BTreeSet;
use std::fmt;

use serde::Serialize;

use super::baselines::{governs, overrides_of};
use crate::base::name::{PackageName, Scope, is_same_name};
use crate::base::path::RelPath;
use crate::formats::package::renamed;
use crate::link::linked::{Binding, Linked};
use crate::link::member::Member;
use crate::link::resolution::{BindingOutcome, BindingRule};

/// A name or a file that stands for one thing before a change, and for another after it.
#[derive(PartialEq, Serialize)]
pub(crate) struct Rebinding {
    pub(crate) name: String,
    pub(crate) from: String,
    pub(crate) to: String,
}

impl fmt::Display for Rebinding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {} -> {}", self.name, self.from, self.to)
    }
}

/// What changes its winner between `before` and `after`, each with the one of the `changed`
/// packages that causes it.
pub(crate) fn rebindings(
    before: &Linked,
    after: &Linked,
    scope: Scope,
    changed: &[PackageName],
) -> Vec<(PackageName, Rebinding)> {
    let mut found = Vec::new();
    for member in after.members() {
        let Some(old_member) = before.member(member.name().as_str()) else {
            continue;
        };
        let baseline = changed
            .iter()
            .find(|name| governs(before, name, member) || governs(after, name, member));

        let old_bindings = before.bindings_of(old_member);
        for new in after.bindings_of(member) {
            let Some(old) = old_bindings.iter().find(|old| is_comparable(old, &new)) else {
                continue;
            };
            let Some(cause) = baseline.or_else(|| changed_party(old, &new, changed)) else {
                continue;
            };
            let rebinding = Rebinding {
                name: new.resolution.name.clone(),
                from: describe(before, old, cause),
                to: describe(after, &new, cause),
            };
            if rebinding.from != rebinding.to {
                found.push((cause.clone(), rebinding));
            }
        }

        if let Some(baseline) = baseline {
            for rebinding in of_files(before, after, scope, member) {
                found.push((baseline.clone(), rebinding));
            }
        }
    }
    found
}

/// Whether `old` and `new` are bindings of one name, and the old winner is known.
fn is_comparable(old: &Binding, new: &Binding) -> bool {
    // Installed files, which have no source, hold a copy of whatever filled a slot.
    let may_be_a_copy = old.member.package.source.is_none()
        && old.resolution.rule == BindingRule::Package
        && new.original.is_none();
    old.resolution.namespace == new.resolution.namespace
        && old.resolution.name == new.resolution.name
        && !may_be_a_copy
}

/// The one of `changed` that has the name, or either winner.
fn changed_party<'a>(
    old: &Binding,
    new: &Binding,
    changed: &'a [PackageName],
) -> Option<&'a PackageName> {
    let mut parties = vec![new.member.name()];
    for binding in [old, new] {
        let winner = binding.resolution.winner();
        parties.extend(winner.and_then(|winner| winner.package()));
    }
    changed.iter().find(|name| parties.contains(name))
}

/// The winner of `binding`, and what baselines add to it or choose on some branch. A definition of
/// `cause` needs no prefix, unless it has the very name.
fn describe(linked: &Linked, binding: &Binding, cause: &PackageName) -> String {
    let resolution = &binding.resolution;
    let mut text = match &resolution.outcome {
        BindingOutcome::Bound(winner)
            if winner.package() == Some(cause) && winner.name != resolution.name =>
        {
            winner.name.clone()
        }
        BindingOutcome::Bound(winner) => winner.qualified(),
        BindingOutcome::Main => "the main agent".to_owned(),
        BindingOutcome::Ambiguous(_) | BindingOutcome::Broken(_) | BindingOutcome::Unbound => {
            "nothing".to_owned()
        }
    };
    for (_, rule) in overrides_of(linked, binding) {
        for arm in &rule.0 {
            if arm.when.reads_changes() {
                text += &format!(" ({} when {})", arm.describe_target(), arm.when);
            } else if arm.also && linked.facts().satisfy(&arm.when) {
                text += &format!(" ({})", arm.describe_target());
            }
        }
    }
    text
}

/// The files of `member` that baselines replace otherwise than before, but for those that the
/// scope replaces itself.
fn of_files(before: &Linked, after: &Linked, scope: Scope, member: &Member) -> Vec<Rebinding> {
    let mut paths = BTreeSet::new();
    for linked in [before, after] {
        for file in &linked.layer(scope).replaced_files {
            if file.package == *member.name() {
                paths.insert(&file.path);
            }
        }
    }
    for key in after.layer(scope).manifest.file_overrides.keys() {
        if is_same_name(&key.package, member.name().as_str()) {
            let own = renamed::files_named(&member.package, key);
            paths.retain(|path| !own.contains(path));
        }
    }

    let mut found = Vec::new();
    for path in paths {
        let rebinding = Rebinding {
            name: format!("{}:{path}", member.name()),
            from: text_source(before, member, path),
            to: text_source(after, member, path),
        };
        if rebinding.from != rebinding.to && member.package.tree.get(path.as_str()).is_some() {
            found.push(rebinding);
        }
    }
    found
}

fn text_source(linked: &Linked, member: &Member, path: &RelPath) -> String {
    match super::files::replacement_of(linked, &member.package, path) {
        Some(file) => file.overridden_by.clone(),
        None => "the original".to_owned(),
    }
}
