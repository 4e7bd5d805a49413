//! The override map, as the `a -> b` rules of our block in CLAUDE.md.

use crate::base::name::{QualifiedName, Scope};
use crate::base::text::one_line;
use crate::formats::manifest::rules::When;
use crate::link::Linked;
use crate::link::resolution::Rule;

pub(super) fn block(linked: &Linked, scope: Scope) -> Option<String> {
    let mut lines = Vec::new();
    let mut overrides: Vec<_> = linked.layer(scope).manifest.overrides.iter().collect();
    overrides.sort_by_key(|(name, _)| QualifiedName::parse(name).is_bare());
    for (name, rule) in overrides {
        // The language is settled by now, so only conditions on the branch are left to state.
        let possible = rule.0.iter().filter(|arm| {
            linked.holds(&When {
                language: arm.when.language.clone(),
                ..When::default()
            })
        });
        for arm in possible {
            let condition = When {
                language: None,
                ..arm.when.clone()
            };
            let condition = if condition.is_always() {
                String::new()
            } else {
                format!(" (when {})", inert(&condition.to_string()))
            };
            lines.push(format!(
                "- {} -> {}{condition}\n",
                inert(name),
                inert(&arm.target)
            ));
            if condition.is_empty() {
                break;
            }
        }
    }
    for binding in linked
        .bindings()
        .filter(|binding| binding.resolution.rule == Rule::Discovery)
    {
        lines.extend(binding.resolution.winner().map(|agent| {
            format!(
                "- {} -> {}\n",
                inert(&binding.resolution.name),
                inert(&agent.name)
            )
        }));
    }
    (!lines.is_empty()).then(|| {
        format!(
            "{}\n{}",
            include_str!("rules.md").trim_end(),
            lines.concat()
        )
    })
}

/// In backticks if the client could take it for markup or an `@` import.
fn inert(text: &str) -> String {
    let line = one_line(&text.replace('`', "'"), 200);
    if line.contains(['@', '<', '*']) {
        format!("`{line}`")
    } else {
        line
    }
}
