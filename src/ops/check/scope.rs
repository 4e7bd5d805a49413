//! Checking a scope: its lock, its installed files, its names, its policy, its reviews and its budget.

use super::hooks::unquoted_directories;
use super::installed_files;
use super::report::CheckReport;
use super::yanked;
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Location, Result, Severity};
use crate::formats::claude_md::Instructions;
use crate::formats::package::lean;
use crate::host::claude::{listing, shadowed_in_client};
use crate::link::{Layer, Linked, report};
use crate::ops::import::rules_about_agents;
use crate::ops::load::{self, LinkRequest};
use crate::ops::reviews;
use crate::ops::sync::{self, Inventory};
use crate::project::Project;
use crate::sys::fs;

/// Adds all that is wrong with the scope to `found`. It fails if the scope cannot be linked.
pub(super) fn check(project: &Project, found: &mut CheckReport) -> Result<()> {
    match sync::check_lock(project) {
        Ok(plan) => found.diagnostics.extend(installed_files::problems(&plan)),
        Err(error) => found.add_error(&error),
    }

    let linked = load::link(project, &LinkRequest::default())?;
    let layer = linked.layer(project.scope);
    let inventory = Inventory::of(&linked, project.scope);
    found.tokens = inventory.tokens();
    found.token_budget = layer.manifest.project.token_budget;
    found.packages = inventory.packages.len();

    let vetted =
        reviews::require_all(project, &linked).and_then(|()| reviews::warnings(project, &linked));
    match vetted {
        Ok(warnings) => found.diagnostics.extend(warnings),
        Err(error) => found.add_error(&error),
    }

    let diagnostics = &mut found.diagnostics;
    diagnostics.extend(report::policy_errors(&linked, &project.policies()?));
    diagnostics.extend(report::problems(&linked, project.scope));
    diagnostics.extend(report::unmatched_rules(&linked, project.scope));
    diagnostics.extend(over_budget(layer, found.tokens));
    diagnostics.extend(hidden_text(layer));
    diagnostics.extend(misread_frontmatter(layer));
    diagnostics.extend(invalid_settings(layer, &linked));
    diagnostics.extend(shadowed_in_client(&linked));
    diagnostics.extend(listing::overflow(&linked, project.scope));
    diagnostics.extend(sync::shadowed_packages(project, &linked));
    diagnostics.extend(hand_written_rules(project, &linked));
    diagnostics.extend(yanked::releases(project)?);
    // Elsewhere such a hook works, and only its author can mend it.
    if project.root.to_string_lossy().contains(char::is_whitespace) {
        for package in &layer.packages {
            diagnostics.extend(unquoted_directories(package));
        }
    }
    Ok(())
}

fn over_budget(layer: &Layer, tokens: usize) -> Option<Diagnostic> {
    let budget = layer.manifest.project.token_budget?;
    if tokens <= budget {
        return None;
    }

    let message = format!(
        "about {tokens} tokens are loaded in every conversation, over the budget of {budget}"
    );
    let error = Diagnostic::error(Code::ContextCost, message)
        .at(layer.locate("token-budget"))
        .hint("see the costs with `skillpm list`, and cut them with `skillpm disable <NAME>`");
    Some(error)
}

/// Returns an error for each installed file that has a tag or direction character.
fn hidden_text(layer: &Layer) -> Vec<Diagnostic> {
    let mut errors = Vec::new();
    for package in &layer.packages {
        for (path, mut problem) in package.hidden_text() {
            if lean::installed_paths(None, package).contains(path) {
                problem.severity = Severity::Error;
                let hint = "take it out, and keep that edit with `skillpm patch <PATH>`";
                errors.push(problem.hint(hint));
            }
        }
    }
    errors
}

/// Warns of the scope's own files whose frontmatter a client reads otherwise than it is meant.
fn misread_frontmatter(layer: &Layer) -> Vec<Diagnostic> {
    let mut warnings = Vec::new();
    for own in &layer.own {
        for flaw in own.flaws() {
            if flaw.is_misread {
                warnings.push(flaw.warning);
            }
        }
    }
    warnings
}

/// Warns of the settings that have no effect in the scope's own definitions, and in patched ones.
fn invalid_settings(layer: &Layer, linked: &Linked) -> Vec<Diagnostic> {
    let mut warnings = Vec::new();
    for own in &layer.own {
        warnings.extend(own.invalid_settings());
    }
    for binding in linked.bindings() {
        if let Some(winner) = binding.resolution.winner()
            && !binding.resolution.patches.is_empty()
        {
            warnings.extend(winner.invalid_settings());
        }
    }
    warnings
}

/// Warns of each rule in CLAUDE.md that `import` would make an override of.
fn hand_written_rules(project: &Project, linked: &Linked) -> Vec<Diagnostic> {
    let path = project.instructions_path();
    let source = fs::read_text(&path).ok().flatten().unwrap_or_default();
    let file = Instructions::parse(&source, &"").ok();
    let user_text = file.and_then(|file| file.rest).unwrap_or_default();

    let mut warnings = Vec::new();
    for rule in rules_about_agents(&user_text, linked) {
        let start = source.rfind(&user_text[rule.span]);
        let location =
            start.map(|start| Location::new(project.show(&path), &source, start..source.len()));
        let message = format!(
            "this rule asks the model to replace `{}`, but nothing enforces it",
            rule.name
        );
        let warning = Diagnostic::warning(Code::HandWrittenRule, message)
            .at(location)
            .hint("make it an override with `skillpm import`");
        warnings.push(warning);
    }
    warnings
}
