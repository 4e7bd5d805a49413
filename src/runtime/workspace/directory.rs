//! The directory in which tools work, and the files in it that decide what runs later.

use std::path::{Path, PathBuf};

use crate::formats::saved_edit;
use crate::project::Project;
use crate::runtime::permission::Isolation;
use crate::sys::settings::Settings;

/// Where clients keep a project's settings, hooks, servers and definitions.
const CLIENT_PATHS: [&str; 16] = [
    ".mcp.json",
    ".agents",
    ".codex",
    ".cursor",
    ".gemini",
    ".github/agents",
    ".github/copilot",
    ".github/hooks",
    ".github/mcp.json",
    ".github/skills",
    ".opencode",
    "opencode.json",
    "opencode.jsonc",
    // Each of these may be a link to a file elsewhere in the project.
    ".claude/settings.json",
    ".claude/settings.local.json",
    ".gemini/settings.json",
];

/// The root directory of a workspace.
///
/// A later run there would take it for a project, so a project's files in it are protected. But no
/// configuration can be read through this type.
#[derive(Clone)]
pub(crate) struct WorkDir {
    project: Project,
    isolation: Option<Isolation>,
}

impl WorkDir {
    /// Returns the root directory of `project`.
    pub(crate) fn of(project: &Project) -> Self {
        Self {
            project: project.clone(),
            isolation: None,
        }
    }

    /// Keeps the tools that work in it to what `isolation` lets them see.
    pub(crate) fn isolated(self, isolation: Isolation) -> Self {
        Self {
            isolation: Some(isolation),
            ..self
        }
    }

    /// Returns what its tools may see, if that is limited.
    pub(super) fn isolation(&self) -> Option<&Isolation> {
        self.isolation.as_ref()
    }

    /// Returns its path, which has its links resolved.
    pub(super) fn root(&self) -> &Path {
        self.project.root()
    }

    /// Returns the settings of the user who works in it.
    pub(super) fn settings(&self) -> &Settings {
        &self.project.settings
    }

    /// Returns `path` as the user should see it: from the root, if it is inside.
    pub(super) fn show(&self, path: &Path) -> String {
        self.project.show(path)
    }

    /// Returns the directory that holds one directory for each sandbox that works in it.
    #[cfg(target_os = "linux")]
    pub(super) fn sandboxes(&self) -> PathBuf {
        self.project.state_path("sandboxes")
    }

    /// Returns the directory of the packages' data that tools may write while they work in it.
    pub(super) fn package_data(&self) -> PathBuf {
        self.project.state_path("project-plugin-data")
    }

    /// Returns skillpm's and the clients' files, both here and the user's own. They may be absent,
    /// or links.
    pub(super) fn protected_paths(&self) -> Vec<PathBuf> {
        let project = &self.project;
        let mut paths = vec![
            project.manifest_path(),
            project.lock_path(),
            project.reviews_path(),
            project.root.join(saved_edit::DIRECTORY),
            project.claude_dir(),
        ];
        paths.extend(CLIENT_PATHS.map(|path| self.root().join(path)));

        let settings = self.settings();
        paths.extend([
            settings.config_dir.clone(),
            settings.state_dir.clone(),
            settings.cache_dir.clone(),
            settings.claude_dir.clone(),
        ]);
        paths
    }
}
