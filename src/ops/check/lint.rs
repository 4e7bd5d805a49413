//! What a package's author should fix before publishing it.

use std::sync::Arc;

use super::draft::DraftPackage;
use super::hooks::unquoted_directories;
use super::skills_spec;
use crate::base::code::Code;
use crate::base::diagnostic::Diagnostic;
use crate::base::name::Scope;
use crate::formats::definition::document::Document;
use crate::formats::definition::{Definition, Home, Kind, Namespace};
use crate::formats::manifest::file_key::is_path;
use crate::formats::package::{Package, renamed};
use crate::host::claude::listing;
use crate::link::report::{self, UnresolvedUse};
use crate::link::{BindingOutcome, Layer, Linked};
use crate::ops::load;
use crate::source::flaws;

/// Returns all that is wrong with a package. Its dependencies are not fetched.
pub(crate) fn lint(draft: &DraftPackage) -> Vec<Diagnostic> {
    let package = &draft.package;
    let linked = link_with_filled_slots(package);

    let mut found = draft.omissions.clone();
    found.extend(flaws::of_tree(&package.name, &package.tree));
    found.extend(package.warnings());
    found.extend(unquoted_directories(package));
    for definition in &package.definitions {
        found.extend(definition.flaws().into_iter().map(|flaw| flaw.warning));
        found.extend(missing_description(definition));
        found.extend(skills_spec::breaches(definition));
        found.extend(unresolved_calls(definition, package, &linked));
        found.extend(report::flow_problems(&linked, definition));
    }

    if let Some(entry) = package.entry() {
        found.extend(unknown_name("entry", entry, package, &linked));
    }
    for flow in package.manifest().flows.keys() {
        found.extend(unknown_name("flow", flow, package, &linked));
    }

    if package.baseline.is_in_force() {
        found.extend(report::missing_files(package));
    }
    found.extend(idle_renames(package, &linked));

    found.extend(versions_out_of_step(package));
    found.extend(nothing_to_install(package));
    found.extend(report::advice(&linked, &package.definitions));
    found.extend(listing::cut_descriptions(&package.definitions));
    found
}

/// Links `package` as if a project had an agent for each slot that it leaves empty.
fn link_with_filled_slots(package: &Arc<Package>) -> Linked {
    let mut layer = Layer {
        packages: vec![package.clone()],
        ..Layer::default()
    };
    for slot in package.manifest().slots.keys() {
        if package
            .of_kind(Kind::Agent)
            .any(|agent| agent.name == *slot)
        {
            continue;
        }
        layer.own.push(Arc::new(Definition {
            kind: Kind::Agent,
            name: slot.clone(),
            scope: Scope::Project,
            home: Home::Builtin,
            shown: String::new(),
            document: Document::from_text(String::new()),
        }));
    }
    load::link_without_project(Scope::Project, layer)
}

fn missing_description(definition: &Definition) -> Option<Diagnostic> {
    if definition.kind == Kind::Command || definition.document.description().is_some() {
        return None;
    }
    let shown = &definition.shown;
    let message = format!("`{shown}` has no `description`, so no model will choose it");
    Some(Diagnostic::warning(Code::InvalidFrontmatter, message).hint("add one to its header"))
}

/// Reports the names that `definition` calls and Claude Code would not find.
fn unresolved_calls(
    definition: &Definition,
    package: &Package,
    linked: &Linked,
) -> Vec<Diagnostic> {
    let has_dependencies = !package.manifest().dependencies.is_empty();
    let mut problems = Vec::new();
    for unresolved in report::unresolved_in_claude_code(linked, definition) {
        let UnresolvedUse {
            outcome,
            mut problem,
        } = unresolved;
        if matches!(outcome, BindingOutcome::Unbound) {
            // A dependency may have the name.
            if has_dependencies {
                continue;
            }
            let hint = "add it to the package, or declare it under `[slots]` in `skillpm.toml`, so that each project supplies its own";
            problem.hints = vec![hint.to_owned()];
        }
        problems.push(problem);
    }
    problems
}

/// Reports that the manifest gives `name` as its `role`, if the package does not define it.
fn unknown_name(role: &str, name: &str, package: &Package, linked: &Linked) -> Option<Diagnostic> {
    if let Some(member) = linked.member(package.name.as_str()) {
        for namespace in Namespace::BOTH {
            if member.get(namespace, name).is_some() {
                return None;
            }
        }
    }

    let message = format!("the {role} `{name}` in `skillpm.toml` is not in the package");
    let known = package
        .definitions
        .iter()
        .map(|definition| &definition.name);
    let error = Diagnostic::error(Code::UnknownName, message);
    Some(error.suggest(name, known, "name one of its skills"))
}

/// Warns of each entry of `[renamed]` that would carry no rule over.
fn idle_renames(package: &Package, linked: &Linked) -> Vec<Diagnostic> {
    let mut carried = Vec::new();
    for (namespace, name) in report::known_names(linked) {
        carried.extend(renamed::former_names(package, namespace, &name));
    }

    let mut warnings = Vec::new();
    for (old, new) in &package.manifest().renamed {
        let is_path_in_use = is_path(new)
            && package
                .tree
                .paths()
                .any(|path| path.as_str().starts_with(new.as_str()));
        let is_renamed_again = is_path(new) && package.manifest().renamed.contains_key(new);
        if !carried.contains(&old.as_str()) && !is_path_in_use && !is_renamed_again {
            let message =
                format!("`[renamed]` has no effect for the rename from `{old}` to `{new}`");
            let hint = "the package must have the new name, and no longer the old one";
            warnings.push(Diagnostic::warning(Code::UnusedRule, message).hint(hint));
        }
    }
    warnings
}

/// Warns if skillpm and Claude Code would each read another version.
fn versions_out_of_step(package: &Package) -> Option<Diagnostic> {
    let ours = package.metadata.version()?;
    let theirs = package.metadata.plugin_version()?;
    if ours == theirs {
        return None;
    }
    let message = format!("the version is {ours} in `skillpm.toml`, and {theirs} in `plugin.json`");
    let hint = "keep it in `plugin.json` alone, where skillpm and Claude Code both read it";
    Some(Diagnostic::warning(Code::InvalidFile, message).hint(hint))
}

fn nothing_to_install(package: &Package) -> Option<Diagnostic> {
    if !package.definitions.is_empty()
        || !package.capabilities().is_empty()
        || !package.manifest().dependencies.is_empty()
    {
        return None;
    }
    let message = format!("`{}` has no skill, agent or command", package.name);
    let hint = "add `skills/NAME/SKILL.md` or `agents/NAME.md`";
    Some(Diagnostic::error(Code::EmptyPackage, message).hint(hint))
}
