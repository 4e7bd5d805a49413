//! `new`, `publish`, `yank` and `cache prune`: the commands that change something other than a scope.

use std::path::Path;

use serde_json::json;

use super::Shell;
use crate::base::diagnostic::Result;
use crate::base::text::{count, shell_word};
use crate::ops::{cache, publish, registries, scaffold};
use crate::project::Project;
use crate::sys::fs::canonicalize_lenient;

impl Shell {
    fn json_if_asked(&self, value: &impl serde::Serialize) -> Result<()> {
        if self.json {
            self.terminal.json(value)
        } else {
            Ok(())
        }
    }

    pub(super) fn scaffold(&self, folder: &Path) -> Result<()> {
        let (name, files) = scaffold::new(&self.cwd.join(folder))?;
        let shown = folder.display().to_string();
        self.terminal
            .status("Created", &format!("the package {name} in {shown}"));
        files
            .iter()
            .for_each(|file| self.terminal.detail(file.as_str()));
        self.terminal.status(
            "Next",
            &format!(
                "`cd {}`, edit it, and run `skillpm check`, then `skillpm publish --registry <DIR>`",
                shell_word(&shown)
            ),
        );
        self.json_if_asked(&json!({"name": name, "files": files}))
    }

    pub(super) fn publish(
        &self,
        folder: Option<&Path>,
        registry: &str,
        dry_run: bool,
    ) -> Result<()> {
        let nearest = || {
            self.cwd.ancestors().find(|folder| {
                ["skillpm.toml", ".claude-plugin", ".git"]
                    .iter()
                    .any(|mark| folder.join(mark).exists())
            })
        };
        let root = folder.map_or_else(
            || nearest().unwrap_or(&self.cwd).to_owned(),
            |folder| self.cwd.join(folder),
        );
        let registry = &self.address(registry)?;
        let done = publish::publish(&root, registry, dry_run, &self.settings)?;
        self.terminal.diagnostics(&done.diagnostics);
        let release = format!("{} v{}", done.name, done.version);
        self.terminal.status(
            "Packed",
            &format!(
                "{release}: {}, {} KiB",
                count(done.files.len(), "file"),
                done.bytes.div_ceil(1024)
            ),
        );
        done.files
            .iter()
            .filter(|_| dry_run)
            .for_each(|file| self.terminal.detail(file.as_str()));
        match (dry_run, done.published) {
            (true, _) => self.terminal.status("Dry run", "nothing was published"),
            (false, true) => self
                .terminal
                .status("Published", &format!("{release} to {registry}")),
            (false, false) => self.terminal.status(
                "Fresh",
                &format!("{registry} already has these files as {release}"),
            ),
        }
        self.json_if_asked(&done)
    }

    pub(super) fn yank(&self, release: &str, registry: &str, undo: bool) -> Result<()> {
        let (name, version) =
            publish::yank(release, &self.address(registry)?, !undo, &self.settings)?;
        self.terminal.status(
            if undo { "Restored" } else { "Yanked" },
            &format!("{name} v{version}"),
        );
        self.json_if_asked(&json!({"name": name, "version": version, "yanked": !undo}))
    }

    /// `registry` is a URL, a folder, or the name under which a folder was added.
    fn address(&self, registry: &str) -> Result<String> {
        let folder = registry.strip_prefix("file://").unwrap_or(registry);
        if folder.contains("://") {
            return Ok(registry.to_owned());
        }
        let mut folder = self.cwd.join(folder);
        if !folder.exists()
            && let Some(added) =
                registries::folder_of(&[self.here()?, Project::user(&self.settings)], registry)?
        {
            folder = added;
        }
        Ok(canonicalize_lenient(&folder).display().to_string())
    }

    pub(super) fn prune(&self, all: bool, dry_run: bool) -> Result<()> {
        let keep = if all {
            cache::Keep::Nothing
        } else {
            cache::Keep::Locked
        };
        let pruned = cache::prune(&self.here()?, keep, dry_run)?;
        let kept = if pruned.in_use > 0 {
            format!("; {} in use by a run", pruned.in_use)
        } else {
            String::new()
        };
        self.terminal.status(
            if dry_run { "Would prune" } else { "Pruned" },
            &format!(
                "{}, {} KiB{kept}",
                count(pruned.removed, "item"),
                pruned.bytes.div_ceil(1024)
            ),
        );
        self.json_if_asked(&pruned)
    }
}
