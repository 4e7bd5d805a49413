//! The overrides as `a -> b` and `a + b` lines, for skillpm's block in CLAUDE.md.

use crate::base::name::{QualifiedName, Scope};
use crate::base::text::one_line;
use crate::formats::definition::Namespace;
use crate::formats::manifest::rules::{Arm, Override, When};
use crate::link::{BindingOutcome, BindingRule, Facts, Linked, report};

const HEADING: &str = include_str!("prompts/override-map.md");
const ALSO_HEADING: &str = include_str!("prompts/also-map.md");

/// The longest name or condition that a line shows whole.
const MAX_CHARS: usize = 200;

/// The text of the block for `scope`, if it overrides or discovers anything.
pub(super) fn block(linked: &Linked, scope: Scope) -> Option<String> {
    // The first line that applies wins, so `PACKAGE:NAME` goes before `NAME`.
    let mut overrides: Vec<_> = linked.layer(scope).manifest.overrides.iter().collect();
    overrides.sort_by_key(|(name, _)| QualifiedName::parse(name).is_bare());

    let mut lines = Vec::new();
    for (name, arms) in overrides {
        lines.extend(override_lines(name, arms, linked.facts()));
    }
    for (name, arms) in report::inherited_overrides(linked, scope) {
        lines.extend(override_lines(&name, &arms, linked.facts()));
    }
    for binding in linked.bindings() {
        let resolution = binding.resolution;
        if resolution.rule == BindingRule::Discovery
            && let Some(agent) = resolution.winner()
        {
            lines.push(line(&resolution.name, &agent.name));
        }
    }

    let mut sections = Vec::new();
    for (heading, lines) in [(HEADING, lines), (ALSO_HEADING, also_lines(linked, scope))] {
        if !lines.is_empty() {
            sections.push(format!("{}\n{}\n", heading.trim_end(), lines.join("\n")));
        }
    }
    if sections.is_empty() {
        None
    } else {
        Some(sections.join("\n"))
    }
}

/// A line for each arm that can win `name`.
fn override_lines(name: &str, arms: &Override, facts: &Facts) -> Vec<String> {
    let mut lines = Vec::new();
    for arm in arms.choices() {
        let Some(condition) = condition(arm, facts) else {
            continue;
        };
        lines.push(line(name, &arm.target) + &condition);
        if condition.is_empty() {
            break;
        }
    }
    lines
}

/// A line for each `also` arm of `scope` that can apply.
fn also_lines(linked: &Linked, scope: Scope) -> Vec<String> {
    let mut overrides = Vec::from_iter(linked.layer(scope).manifest.overrides.clone().into_map());
    overrides.extend(report::inherited_overrides(linked, scope));

    let mut lines = Vec::new();
    for (name, arms) in &overrides {
        for arm in arms.additions() {
            // A call of an overridden target would start the one in its place.
            if let Some(BindingOutcome::Bound(agent)) = linked.find(Namespace::Agents, &arm.target)
                && !linked.answers_to_own_name(&agent)
            {
                continue;
            }
            if let Some(condition) = condition(arm, linked.facts()) {
                lines.push(format!(
                    "- {} + {}{condition}",
                    escape(name),
                    escape(&arm.target)
                ));
            }
        }
    }
    lines
}

/// What ends the line of `arm`, or `None` if it cannot apply. The language is settled, so only the
/// branch is left to state.
fn condition(arm: &Arm, facts: &Facts) -> Option<String> {
    if arm.when.language.is_some() && arm.when.language != facts.language {
        return None;
    }
    let on_branch = When {
        language: None,
        ..arm.when.clone()
    };
    if on_branch.is_always() {
        Some(String::new())
    } else {
        Some(format!(" (when {})", escape(&on_branch.to_string())))
    }
}

fn line(name: &str, target: &str) -> String {
    format!("- {} -> {}", escape(name), escape(target))
}

/// `text` on one line, and in backticks if the client could take it for markup or an `@` import.
fn escape(text: &str) -> String {
    let line = one_line(&text.replace('`', "'"), MAX_CHARS);
    if line.contains(['@', '<', '*']) {
        format!("`{line}`")
    } else {
        line
    }
}
