//! The files of a project that decide what runs later, and that a run therefore never changes unasked.

use std::path::PathBuf;

use crate::project::Project;

/// Where clients keep a project's settings, hooks, servers and definitions.
const CLIENT_PATHS: [&str; 11] = [
    ".mcp.json",
    ".agents",
    ".codex",
    ".cursor",
    ".gemini",
    ".opencode",
    "opencode.json",
    "opencode.jsonc",
    // Each of these may be a link to a file elsewhere in the project.
    ".claude/settings.json",
    ".claude/settings.local.json",
    ".gemini/settings.json",
];

/// skillpm's and the clients' files, in the project and for the user. They may be absent, or links.
pub(super) fn paths(project: &Project) -> Vec<PathBuf> {
    let settings = &project.settings;
    let mut paths = vec![
        project.manifest_path(),
        project.lock_path(),
        project.claude_dir(),
    ];
    paths.extend(CLIENT_PATHS.map(|path| project.root.join(path)));
    for folder in [
        &settings.config_dir,
        &settings.state_dir,
        &settings.cache_dir,
        &settings.claude_dir,
    ] {
        paths.push(folder.clone());
    }
    paths
}
