//! The overrides as `a -> b` lines, for skillpm's block in CLAUDE.md.

use crate::base::name::{QualifiedName, Scope};
use crate::base::text::one_line;
use crate::formats::manifest::rules::{Override, When};
use crate::link::{BindingRule, Facts, Linked};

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
    for binding in linked.bindings() {
        let resolution = binding.resolution;
        if resolution.rule == BindingRule::Discovery
            && let Some(agent) = resolution.winner()
        {
            lines.push(line(&resolution.name, &agent.name));
        }
    }

    if lines.is_empty() {
        return None;
    }
    let heading = include_str!("prompts/override-map.md").trim_end();
    Some(format!("{heading}\n{}\n", lines.join("\n")))
}

/// A line for each arm that can apply. The language is settled, so only the branch is left to
/// state.
fn override_lines(name: &str, arms: &Override, facts: &Facts) -> Vec<String> {
    let mut lines = Vec::new();
    for arm in &arms.0 {
        if arm.when.language.is_some() && arm.when.language != facts.language {
            continue;
        }
        let line = line(name, &arm.target);
        let on_branch = When {
            language: None,
            ..arm.when.clone()
        };
        if on_branch.is_always() {
            lines.push(line);
            break;
        }
        lines.push(format!("{line} (when {})", escape(&on_branch.to_string())));
    }
    lines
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
