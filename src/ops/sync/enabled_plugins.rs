//! The plugins that Claude Code's settings tell it to install itself, from their marketplaces.

use serde_json::Value;

use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Location};
use crate::base::{format, text};
use crate::formats::manifest::Host;
use crate::link::{Linked, Member};
use crate::project::Project;
use crate::sys::fs;

/// Returns the id of each such plugin in `settings`. An id is `NAME@MARKETPLACE`.
pub(crate) fn enabled_plugins(settings: &Value) -> Vec<&str> {
    let mut ids = Vec::new();
    for (id, is_enabled) in settings["enabledPlugins"].as_object().into_iter().flatten() {
        // That marketplace stands for the directory into which skillpm installs.
        if *is_enabled == true && !id.ends_with("@skills-dir") {
            ids.push(id.as_str());
        }
    }
    ids
}

/// Reports each package of the scope that the client also installs, since its own copy wins.
///
/// That is an error if anything in the package is overridden, patched or disabled, and otherwise a
/// warning.
pub(crate) fn shadowed_packages(project: &Project, linked: &Linked) -> Vec<Diagnostic> {
    let hosts = &linked.layer(project.scope).manifest.project.hosts;
    if !hosts.contains(&Host::Claude) {
        return Vec::new();
    }

    // Settings that do not parse enable nothing.
    let path = project.claude_dir().join("settings.json");
    let source = fs::read_text(&path).ok().flatten().unwrap_or_default();
    let settings: Value = format::json(source.as_bytes(), &"").unwrap_or_default();

    let mut problems = Vec::new();
    for id in enabled_plugins(&settings) {
        if let Some((name, _)) = id.split_once('@')
            && let Some(member) = linked.member(name)
            && member.package.scope == project.scope
        {
            let problem = shadowed(id, &project.show(&path), &source, project);
            if differs_from_original(linked, member) {
                problems.push(problem);
            } else {
                problems.push(problem.tolerated());
            }
        }
    }
    problems
}

/// Returns the error for the plugin `id` in the settings file `shown`, whose text is `source`.
fn shadowed(id: &str, shown: &str, source: &str, project: &Project) -> Diagnostic {
    let location = source.find(&format!("\"{id}\"")).map(|quote| {
        let start = quote + 1;
        Location::new(shown, source, start..start + id.len())
    });
    let message = format!(
        "`{shown}` has Claude Code install `{id}` itself, \
         and that copy hides the one that skillpm links"
    );
    let hint = format!(
        "delete that line, or run `claude plugin uninstall {} --scope {}`",
        text::shell_word(id),
        project.scope
    );
    Diagnostic::error(Code::ShadowedInClient, message)
        .at(location)
        .hint(hint)
}

/// Returns whether the linked package is other than its author ships it.
fn differs_from_original(linked: &Linked, member: &Member) -> bool {
    let has_disabled = member.definitions().count() < member.package.definitions.len();
    if has_disabled {
        return true;
    }

    for binding in linked.bindings_of(member) {
        let resolution = binding.resolution;
        let is_replaced = resolution
            .winner()
            .is_some_and(|winner| winner.package() != Some(member.name()));
        if is_replaced
            || resolution.rule.is_override()
            || resolution.depends_on_branch
            || !resolution.patches.is_empty()
        {
            return true;
        }
    }
    false
}
