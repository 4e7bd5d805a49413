//! `import`: adopting what other tools installed, and the rules that people wrote in CLAUDE.md.
//!
//! The other tools' files are only read. Whatever cannot be carried over becomes a warning.

mod apm;
mod claude_settings;
mod entry;
mod hand_rules;
mod skills_lock;

pub(super) use self::hand_rules::rules_about_agents;
use super::load::{self, LinkRequest};
use super::sync::{self, SyncOptions, SyncPlan, Transaction};
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::name::Scope;
use crate::project::Project;
use crate::sys::fs;

/// Plans to carry over all that is found in the scope.
pub(crate) fn import(project: &Project, options: SyncOptions) -> Result<SyncPlan<'_>> {
    let (transaction, mut edits) = Transaction::begin(project, options)?;
    claude_settings::import(&transaction, &mut edits)?;
    if project.scope == Scope::Project {
        apm::import(&transaction, &mut edits)?;
        skills_lock::import(&transaction, &mut edits)?;
    }
    hand_rules::import(&transaction, &mut edits)?;

    let has_changes = edits.editor.changed().is_some() || edits.instructions.is_some();
    if !has_changes && edits.diagnostics.is_empty() {
        let message = "there is nothing new to import from `enabledPlugins`, `apm.yml`, \
                       `skills-lock.json` or CLAUDE.md";
        edits
            .diagnostics
            .push(Diagnostic::note(Code::NothingToShow, message));
    }
    sync::plan(transaction, edits)
}

/// Returns the project's files in which [`import`] would find something. It fetches nothing new.
pub(super) fn importable_files(project: &Project) -> Vec<String> {
    let mut paths = Vec::new();
    let settings_path = project.claude_dir().join("settings.json");
    let settings = entry::read_json(&settings_path, project).unwrap_or_default();
    if !sync::enabled_plugins(&settings).is_empty() {
        paths.push(settings_path);
    }

    for name in ["apm.yml", "skills-lock.json"] {
        let path = project.root.join(name);
        if path.is_file() {
            paths.push(path);
        }
    }

    if let Ok(Some(text)) = fs::read_text(&project.instructions_path())
        && let Ok(linked) = load::link_installed(project, &LinkRequest::default())
        && !rules_about_agents(&text, &linked).is_empty()
    {
        paths.push(project.instructions_path());
    }
    paths.iter().map(|path| project.show(path)).collect()
}
