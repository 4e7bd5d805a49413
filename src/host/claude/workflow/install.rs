//! Which flows of a scope are compiled, and what is said of the others.

use super::enforced::EnforcedFlow;
use super::launcher::with_launcher;
use super::script;
use crate::base::code::Code;
use crate::base::diagnostic::Diagnostic;
use crate::base::name::Scope;
use crate::base::text::fill;
use crate::base::tree::{File, Tree};
use crate::formats::definition::document::Document;
use crate::formats::definition::{Definition, Kind};
use crate::host::rewrite::{PLUGIN_ROOT, SKILL_DIR, plugin_dir};
use crate::link::{self, Binding, BindingRule, Linked};

/// If `scope` enforces a flow of `binding`, puts its script in the plugin's `tree`.
///
/// Returns `document`, which is the file for that name, made to start any such script.
pub(in crate::host::claude) fn compile(
    linked: &Linked,
    scope: Scope,
    binding: &Binding,
    document: Document,
    tree: &mut Tree,
) -> Document {
    if linked.layer(scope).manifest.project.enforce_flows
        && let Some(Ok(mut flow)) = enforced(linked, binding)
        && let Some(skill) = binding.resolution.winner()
    {
        complete_text(linked, skill, &mut flow);
        tree.insert(flow.name.path(), File::plain(script::text(&flow)));
        return with_launcher(&document, &flow.name);
    }
    document
}

/// A warning for each flow that `scope` would enforce, and cannot.
pub(in crate::host::claude) fn warnings(linked: &Linked, scope: Scope) -> Vec<Diagnostic> {
    let mut warnings = Vec::new();
    if !linked.layer(scope).manifest.project.enforce_flows {
        return warnings;
    }

    for binding in linked.bindings() {
        if let Some(Err(reason)) = enforced(linked, &binding) {
            warnings.push(stays_prose(&binding.resolution.qualified(), &reason));
        }
    }
    for own in linked.own_definitions(scope) {
        if linked.flow_of(own).is_some() {
            let reason = "it is in no package, and skillpm does not change your files";
            warnings.push(stays_prose(&own.name, reason));
        }
    }
    warnings
}

/// The flow of the skill that wins `binding`, or why it stays prose. `None` if it has none.
fn enforced(linked: &Linked, binding: &Binding) -> Option<Result<EnforcedFlow, String>> {
    let resolution = &binding.resolution;
    let skill = resolution.winner()?;
    let flow = linked.flow_of(skill)?;

    if resolution.is_won_by(binding.original?) {
        Some(EnforcedFlow::new(linked, binding.member, skill, flow))
    } else if resolution.rule == BindingRule::Package {
        // This is a command that loses to its own package's skill, which has the script.
        None
    } else {
        Some(Err(format!("it is a copy of `{}`", skill.shown)))
    }
}

/// Gives the text of `flow` what the client would give that of `skill`, since a script gets none.
fn complete_text(linked: &Linked, skill: &Definition, flow: &mut EnforcedFlow) {
    let (Some(root), Some(path)) = (plugin_dir(linked, skill), skill.path()) else {
        return;
    };
    let directory = format!("{root}/{}", path.parent());

    let mut paragraphs = Vec::new();
    if skill.kind == Kind::Skill {
        let template = include_str!("prompts/files.md");
        paragraphs.push(fill(template, &[("folder", &directory)]));
    }
    paragraphs.extend(link::preface(linked, skill));
    paragraphs.extend(link::discovery_note(linked, skill));

    let plan = &mut flow.plan;
    paragraphs.push(plan.preamble.trim().to_owned());
    plan.preamble = paragraphs.join("\n\n");

    let steps = plan.steps.iter_mut().map(|step| &mut step.text);
    for text in steps.chain([&mut plan.preamble]) {
        *text = text
            .replace(PLUGIN_ROOT, &root)
            .replace(SKILL_DIR, &directory)
            .replace("{baseDir}", &directory);
    }
}

fn stays_prose(skill: &str, reason: &str) -> Diagnostic {
    let message =
        format!("in Claude Code the flow `{skill}` runs as an ordinary skill, since {reason}");
    Diagnostic::warning(Code::HostLimitation, message)
        .hint("`skillpm run` still keeps its steps in order")
}
