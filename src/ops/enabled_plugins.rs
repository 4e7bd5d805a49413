//! Packages that Claude Code's settings also tell it to install, from their marketplace.

use serde_json::Value;

use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Location};
use crate::base::{format, text};
use crate::formats::manifest::Host;
use crate::link::{Linked, Member};
use crate::project::Project;
use crate::sys::fs;

/// The client's own copy of a plugin beats the one that skillpm links. So this is an error for a package
/// in which anything is overridden, patched or disabled, and a warning for any other.
pub(super) fn shadowing(project: &Project, linked: &Linked) -> Vec<Diagnostic> {
    if !linked
        .layer(project.scope)
        .manifest
        .project
        .hosts
        .contains(&Host::Claude)
    {
        return Vec::new();
    }
    // Settings that do not parse enable nothing.
    let path = project.claude_dir().join("settings.json");
    let source = fs::read_text(&path).ok().flatten().unwrap_or_default();
    let settings: Value = format::json(source.as_bytes(), &"").unwrap_or_default();

    let shown = project.show(&path);
    let mut found = Vec::new();
    for (id, is_on) in settings["enabledPlugins"].as_object().into_iter().flatten() {
        let Some((name, marketplace)) = id.split_once('@') else {
            continue;
        };
        let Some(member) = linked
            .member(name)
            .filter(|member| member.package.scope == project.scope)
        else {
            continue;
        };
        if *is_on != true || marketplace == "skills-dir" {
            continue;
        }
        let at = source
            .find(&format!("\"{id}\""))
            .map(|start| Location::new(&shown, &source, start + 1..start + 1 + id.len()));
        let problem = Diagnostic::error(Code::Todo, format!(
            "`{shown}` has Claude Code install `{id}` itself, and that copy hides the one that skillpm links"
        ))
        .at(at)
        .hint(format!(
            "delete that line, or run `claude plugin uninstall {} --scope {}`",
            text::shell_word(id),
            project.scope
        ));
        found.push(if is_changed(linked, member) {
            problem
        } else {
            problem.tolerated()
        });
    }
    found
}

/// Whether the linked package is other than its author ships it.
fn is_changed(linked: &Linked, member: &Member) -> bool {
    if member.definitions().count() < member.package.definitions.len() {
        return true;
    }
    linked.bindings_of(member).iter().any(|binding| {
        let is_replaced = binding
            .resolution
            .winner()
            .is_some_and(|winner| winner.package() != Some(member.name()));
        is_replaced
            || binding.resolution.rule.is_override()
            || binding.resolution.depends_on_branch
            || !binding.resolution.patches.is_empty()
    })
}
