//! Why a name has no winner, and how to give it one.

use std::sync::Arc;

use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Location};
use crate::base::name::{Scope, slug};
use crate::base::text::{quoted, shell_word};
use crate::formats::definition::{Definition, Namespace};
use crate::link::linked::Linked;
use crate::link::resolution::{BindingOutcome, BindingRule, Resolution};

/// The error for a `resolution` that has no winner.
///
/// `subject` begins the message, and says who wants the name: "`p` calls the agent `a`".
pub(crate) fn explain(linked: &Linked, resolution: &Resolution, subject: &str) -> Diagnostic {
    if let Some(unreadable) = &resolution.unreadable
        && let Some(error) =
            unreadable.read_error(&format!("{subject}, but its definition cannot be read"))
    {
        return error;
    }

    match &resolution.outcome {
        BindingOutcome::Broken(_) if resolution.rule == BindingRule::Disputed => {
            disputed(resolution)
        }
        BindingOutcome::Broken(target) if resolution.rule == BindingRule::Baseline => {
            missing_baseline_target(linked, resolution, target)
        }
        BindingOutcome::Broken(target) => {
            missing_target(linked, target).at(locate_override(linked, resolution, target))
        }
        BindingOutcome::Ambiguous(rivals) => ambiguous(resolution, rivals, subject),
        BindingOutcome::Unbound if resolution.is_only_in_claude_code() => {
            only_in_claude_code(resolution, subject)
        }
        BindingOutcome::Unbound | BindingOutcome::Main | BindingOutcome::Bound(_) => {
            unbound(linked, resolution, subject)
        }
    }
}

/// The error for an override whose `target` does not exist.
pub(super) fn missing_target(linked: &Linked, target: &str) -> Diagnostic {
    let message =
        format!("an override names `{target}`, and nothing of the right kind has that name");
    let names = linked.definitions().map(|definition| &definition.name);
    let hint = format!(
        "add `{}`, or undo it with `skillpm override --remove <NAME>`",
        file_to_add(linked, Namespace::Agents, target)
    );
    Diagnostic::error(Code::BrokenOverride, message).suggest(target, names, hint)
}

fn missing_baseline_target(linked: &Linked, resolution: &Resolution, target: &str) -> Diagnostic {
    let message = format!(
        "a baseline overrides `{}` with `{target}`, and nothing of the right kind has that name",
        resolution.qualified()
    );
    let hint = format!(
        "add `{}`, or run `{}`",
        file_to_add(linked, resolution.namespace, target),
        resolution.override_command()
    );
    Diagnostic::error(Code::BrokenOverride, message)
        .detail([resolution.reason.clone()])
        .hint(hint)
}

fn disputed(resolution: &Resolution) -> Diagnostic {
    let message = format!("baselines disagree about `{}`", resolution.qualified());
    let hint = format!(
        "choose one with `{}`, or set a field with `skillpm patch {} --set FIELD=VALUE`",
        resolution.override_command(),
        shell_word(&resolution.name)
    );
    Diagnostic::error(Code::BaselineConflict, message)
        .detail([resolution.reason.clone()])
        .hint(hint)
}

fn ambiguous(resolution: &Resolution, rivals: &[Arc<Definition>], subject: &str) -> Diagnostic {
    let names: Vec<_> = rivals.iter().map(|rival| rival.qualified()).collect();
    let message = format!("{subject}, which could be any of {}", quoted(&names));
    let hint = format!(
        "choose one: `skillpm override {} {}`",
        shell_word(&resolution.name),
        shell_word(&names[0])
    );
    Diagnostic::error(Code::AmbiguousName, message)
        .detail([resolution.reason.clone()])
        .hint(hint)
}

fn only_in_claude_code(resolution: &Resolution, subject: &str) -> Diagnostic {
    let message = format!(
        "{subject}, which is Claude Code's own: `skillpm run` and other clients do not have it"
    );
    let hint = format!(
        "where it is needed, use `skillpm run --via claude`, or run `{}`",
        resolution.override_command()
    );
    Diagnostic::error(Code::UnboundName, message).hint(hint)
}

fn unbound(linked: &Linked, resolution: &Resolution, subject: &str) -> Diagnostic {
    let mut message = format!("{subject}, which nothing provides");
    if resolution.depends_on_branch {
        message.push_str(" unless a condition on the branch holds");
    }
    let hint = format!(
        "add `{}`, or run `{}`",
        file_to_add(linked, resolution.namespace, &resolution.name),
        resolution.override_command()
    );
    Diagnostic::error(Code::UnboundName, message).hint(hint)
}

/// The file in which a project would define `name`.
fn file_to_add(linked: &Linked, namespace: Namespace, name: &str) -> String {
    let directory = linked.symbols().inputs().hint_dir;
    match namespace {
        Namespace::Agents => format!("{directory}/agents/{}.md", slug(name)),
        Namespace::Skills => format!("{directory}/skills/{}/SKILL.md", slug(name)),
    }
}

/// Where the override that decided `resolution` names `target`, if it is in a manifest.
fn locate_override(linked: &Linked, resolution: &Resolution, target: &str) -> Option<Location> {
    if resolution.rule == BindingRule::RunOverride {
        return None;
    }
    let layer = if resolution.rule == BindingRule::UserOverride {
        linked.layer(Scope::User)
    } else {
        linked.layer(Scope::Project)
    };
    let overrides = &layer.manifest.overrides;

    let mut keys = Vec::new();
    for name in [&resolution.qualified(), &resolution.name] {
        if let Some((key, _)) = overrides.by_name(name) {
            keys.push(key);
        }
    }
    // A borrowed name may have been decided under the key of another package.
    keys.extend(overrides.keys());

    keys.into_iter()
        .find_map(|key| layer.source.override_target(key, target))
}
