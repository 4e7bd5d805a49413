//! Digests of all that can alter a trial. No grader is part of one.

use std::path::Path;

use super::cases;
use super::side::Side;
use crate::base::diagnostic::Result;
use crate::base::digest::Digest;
use crate::base::name::Scope;
use crate::formats::eval::Case;
use crate::formats::package::lean;
use crate::link::Layer;
use crate::project::client::ClientSettings;
use crate::project::trust;
use crate::source::folder;
use crate::sys::fs;
use crate::sys::settings::Settings;

/// The instruction files at a project's root. What they import is known only to a session.
const INSTRUCTIONS: [&str; 5] = [
    "CLAUDE.md",
    "CLAUDE.local.md",
    "AGENTS.md",
    ".claude/CLAUDE.md",
    ".claude/rules",
];

/// Returns the digest of what `side` gives a session. Two sides with the same one behave alike.
pub(super) fn of_side(side: &Side) -> Result<Digest> {
    let Side {
        project, linked, ..
    } = side;
    let mut parts = Vec::new();
    for member in linked.members() {
        let files = cases::without_cases(lean::files(&member.package)).digest();
        parts.push(format!("{} {files}", member.name()));
    }
    for definition in linked.definitions() {
        parts.push(format!(
            "{} {}",
            definition.qualified(),
            definition.document.text()
        ));
        if let Some(directory) = cases::directory_of(definition) {
            parts.push(of_path(&directory)?);
        }
    }
    for binding in linked.bindings() {
        let winner = binding.resolution.winner().map(|winner| winner.qualified());
        parts.push(format!("{} {winner:?}", binding.resolution.qualified()));
    }
    for scope in [Scope::Project, Scope::User] {
        parts.push(rules_of(linked.layer(scope)));
    }

    let client = ClientSettings::read(project)?;
    parts.push(format!("{client:?}"));
    for subject in trust::subjects(project, linked, &client) {
        parts.extend(
            subject
                .capabilities
                .iter()
                .map(|found| found.digest().to_string()),
        );
    }
    for policy in project.policies()? {
        parts.extend(policy.denied_tools);
    }
    for name in INSTRUCTIONS {
        parts.push(of_path(&project.files.tree(&project.root.join(name))?)?);
    }
    Ok(Digest::of_parts(parts))
}

/// Returns the digest of which capabilities of `side` the user has approved.
pub(super) fn of_approvals(side: &Side) -> Result<Digest> {
    let client = ClientSettings::read(&side.project)?;
    let mut parts = Vec::new();
    for subject in trust::subjects(&side.project, &side.linked, &client) {
        let approved = subject.approved(&side.project.settings).unwrap_or_default();
        parts.extend(approved.iter().map(|found| found.digest().to_string()));
    }
    Ok(Digest::of_parts(parts))
}

/// Returns the digest of this release, and of the user's settings for models.
pub(super) fn of_machine(settings: &Settings) -> Result<Digest> {
    let mut parts = vec![
        env!("CARGO_PKG_VERSION").to_owned(),
        of_path(&settings.config_dir.join("config.toml"))?,
        of_path(&settings.claude_dir.join("rules"))?,
    ];
    for (name, value) in settings.variables() {
        let name = name.to_string_lossy();
        if name.ends_with("_MODEL") || name.ends_with("_BASE_URL") || name.starts_with("EVAL_") {
            parts.push(format!("{name}={}", value.display()));
        }
    }
    Ok(Digest::of_parts(parts))
}

/// Returns the digest of the user's Claude Code: its version, instructions and settings.
pub(super) fn of_claude(settings: &Settings) -> Result<Digest> {
    // If it cannot be run, the first trial says so.
    let version = match settings.command("claude").arg("--version").output() {
        Ok(output) => String::from_utf8_lossy(&output.stdout).into_owned(),
        Err(_) => String::new(),
    };
    Ok(Digest::of_parts([
        version,
        of_path(&settings.claude_dir.join("CLAUDE.md"))?,
        of_path(&settings.claude_dir.join("settings.json"))?,
    ]))
}

/// Returns the digest of what `case` asks, and of the workspace in which it does.
pub(super) fn of_case(case: &Case) -> Digest {
    let setup = &case.setup;
    let asked = format!(
        "{:?}",
        (&case.name, &case.task, &setup.scaffold, &setup.change)
    );
    Digest::of_parts([asked, setup.files.digest().to_string()])
}

fn rules_of(layer: &Layer) -> String {
    let manifest = &layer.manifest;
    let rules = (
        &manifest.overrides,
        &manifest.patches,
        &manifest.slots,
        &manifest.flows,
    );
    format!("{rules:?} {:?}", layer.patch_texts)
}

/// Returns the digest of the file or the directory at `path`, which is empty if there is none.
fn of_path(path: &Path) -> Result<String> {
    if path.is_dir() {
        let files = folder::read(path)?.tree;
        if files.is_empty() {
            return Ok(String::new());
        }
        return Ok(cases::without_cases(&files).digest().to_string());
    }
    let bytes = fs::read_bytes(path)?;
    Ok(bytes
        .map(|bytes| Digest::of(bytes).to_string())
        .unwrap_or_default())
}
