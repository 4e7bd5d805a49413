//! Asking git about a working tree, without letting the files in it run a program.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::base::code::Code;
use crate::base::diagnostic::{Result, bail};
use crate::project::Project;
use crate::sys::git;
use crate::sys::settings::Settings;

/// A project's directory, as part of a git working tree.
pub(crate) struct Checkout {
    root: PathBuf,
    settings: Settings,
}

impl Checkout {
    /// Returns the checkout at `root`, in which git gets the variables of `settings`.
    pub(crate) fn new(root: &Path, settings: Settings) -> Self {
        Self {
            root: root.to_owned(),
            settings,
        }
    }

    /// Returns the checkout of `project`.
    pub(crate) fn of(project: &Project) -> Self {
        Self::new(&project.checkout().root, project.settings.clone())
    }

    /// Returns the project's directory, from which all paths are given.
    pub(crate) fn root(&self) -> &Path {
        &self.root
    }

    /// Returns the settings with which programs are run in it.
    pub(crate) fn settings(&self) -> &Settings {
        &self.settings
    }

    /// Returns the path of the project's directory in its repository. It fails if there is none.
    pub(super) fn prefix(&self) -> Result<String> {
        match self.ask(&["rev-parse", "--show-prefix"]) {
            Ok(prefix) => Ok(prefix.trim_end_matches('\n').to_owned()),
            Err(cause) => bail!(
                Code::NotFound,
                "git cannot say what has changed here: {cause}";
                "run this in a git repository"
            ),
        }
    }

    /// Returns the id of the commit that `name` means, if there is one.
    pub(crate) fn commit(&self, name: &str) -> Option<String> {
        if name.starts_with('-') {
            return None;
        }
        let revision = format!("{name}^{{commit}}");
        let id = self.ask(&["rev-parse", "--verify", "--quiet", &revision]);
        // Git answers `^main` with an id that has the `^` before it.
        let id = id.ok()?.trim().to_owned();
        if id.starts_with('^') { None } else { Some(id) }
    }

    /// Returns whether the commit `ancestor` is `descendant`, or is in its history.
    pub(crate) fn is_ancestor(&self, ancestor: &str, descendant: &str) -> bool {
        self.ask(&["merge-base", "--is-ancestor", ancestor, descendant])
            .is_ok()
    }

    /// Returns what git prints for `arguments`, which must not compare files.
    pub(super) fn ask(&self, arguments: &[&str]) -> Result<String> {
        git::query(&self.settings, &self.root, arguments)
    }

    /// Returns what `git diff` prints with `options`, for the working tree against the commit `base`.
    pub(super) fn diff(&self, base: &str, options: &[&str]) -> Result<String> {
        let mut git = git::command(&self.settings, &self.root);
        git.args(["-c", "core.fsmonitor=false"])
            // A diff may refresh the index, and a project may keep the hook for that among its files.
            .args(["-c", "core.hooksPath=/dev/null"])
            .args(["-c", "diff.autoRefreshIndex=true"])
            .env("GIT_ATTR_SOURCE", base);
        self.turn_off_filters(&mut git);

        git.args(["diff", "-z", "--no-ext-diff", "--no-textconv"])
            // `.gitmodules` could otherwise have a submodule's new commit ignored.
            .arg("--ignore-submodules=dirty")
            .args(options)
            .args([base, "--"]);
        git::run(&mut git, "")
    }

    /// Returns the bytes of the blob `id`, as they are stored.
    pub(super) fn blob(&self, id: &str) -> Result<Vec<u8>> {
        let mut git = git::command(&self.settings, &self.root);
        let output = git.args(["cat-file", "blob", id]).output()?;
        if !output.status.success() {
            bail!(Code::Io, "git cannot read the object {id}");
        }
        Ok(output.stdout)
    }

    /// A filter is named in the user's config, but it may be a script that the change has rewritten.
    fn turn_off_filters(&self, git: &mut Command) {
        // Git fails when no key matches.
        let listing = self.ask(&["config", "-z", "--name-only", "--get-regexp", r"^filter\."]);
        git.env("SKILLPM_NOTHING", "");
        for key in listing.unwrap_or_default().split_terminator('\0') {
            // Unlike `-c`, this takes a key with `=` in it.
            git.arg(format!("--config-env={key}=SKILLPM_NOTHING"));
        }
    }
}
