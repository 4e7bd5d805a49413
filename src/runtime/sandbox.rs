//! Running `Bash` in bubblewrap: the project and a scratch folder are writable, and nothing else is.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Duration;

use tokio::sync::OnceCell;

use super::process;
use super::shared::Shared;
use crate::base::config::Sandboxing;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::path::resolved;

#[derive(Default)]
pub(super) struct Sandbox {
    /// Set up at the first command, since many runs have none.
    walls: OnceCell<Option<Walls>>,
}

struct Walls {
    arguments: Vec<OsString>,
    _scratch: tempfile::TempDir,
    /// An empty `.claude` that we made, only so that there is something to mount read-only.
    placeholder: Option<PathBuf>,
}

impl Drop for Walls {
    fn drop(&mut self) {
        drop(self.placeholder.as_ref().map(std::fs::remove_dir));
    }
}

impl Shared {
    fn sandboxing(&self) -> Sandboxing {
        match self.project.settings.config.sandbox {
            Sandboxing::Required => Sandboxing::Required,
            configured => self.options.sandbox.unwrap_or(configured),
        }
    }

    /// Fails at once if the sandbox is required and does not work.
    pub(super) async fn require_sandbox(&self) -> Result<()> {
        if self.sandboxing() == Sandboxing::Required { self.walls().await.map(drop) } else { Ok(()) }
    }

    /// A command that runs `line`, in the sandbox if there is one.
    pub(super) async fn shell(&self, line: &str) -> Result<tokio::process::Command> {
        let walls = self.walls().await?;
        let mut command = self.launcher.command(if walls.is_some() { "bwrap" } else { "bash" });
        if let Some(walls) = walls {
            command.args(&walls.arguments).arg("bash");
        }
        command
            .args(["-c", "--", line])
            .env("GIT_PAGER", "cat")
            .env("PAGER", "cat")
            .env("GIT_TERMINAL_PROMPT", "0");
        Ok(command)
    }

    async fn walls(&self) -> Result<Option<&Walls>> {
        let build = async || {
            if self.sandboxing() == Sandboxing::Off {
                return Ok::<_, crate::Error>(None);
            }
            let walls = self.plan_walls()?;
            let mut probe = self.launcher.command("bwrap");
            probe.args(&walls.arguments).args(["bash", "-c", ":"]);
            let cause = match async {
                process::Group::spawn(probe)?
                    .finish("", Duration::from_secs(20), &self.launcher.redactor)
                    .await
            }
            .await
            {
                Ok(finished) if finished.code == Some(0) => return Ok(Some(walls)),
                Ok(finished) => format!("bubblewrap does not work here ({})", finished.stderr.trim()),
                Err(_) => "bubblewrap is not installed".to_owned(),
            };
            if self.sandboxing() == Sandboxing::Required {
                return Err(Diagnostic::error(format!("a sandbox is required, and {cause}"))
                    .hint("install `bwrap`, and allow user namespaces")
                    .into());
            }
            self.notice(
                Diagnostic::warning(format!("`Bash` runs with no sandbox: {cause}"))
                    .hint("install `bwrap`, or pass `--sandbox off` to accept this"),
            );
            Ok(None)
        };
        self.sandbox.walls.get_or_try_init(build).await.map(Option::as_ref)
    }

    /// Later mounts cover earlier ones, so the order is the policy.
    fn plan_walls(&self) -> Result<Walls> {
        let (settings, territory) = (&self.project.settings, &self.territory);
        let scratch = tempfile::Builder::new().prefix("tmp-").tempdir_in(&self.folder)?;
        let placeholder =
            Some(territory.root.join(".claude")).filter(|folder| std::fs::create_dir(folder).is_ok());
        fs_err::create_dir_all(&territory.hand_over)?;
        territory
            .readable
            .iter()
            .filter(|folder| folder.starts_with(resolved(&settings.cache_dir)))
            .try_for_each(fs_err::create_dir_all)?;

        let fixed = [
            "--unshare-pid",
            "--unshare-ipc",
            "--die-with-parent",
            "--cap-drop",
            "ALL",
            "--ro-bind",
            "/",
            "/",
            "--dev",
            "/dev",
            "--proc",
            "/proc",
        ];
        let mut arguments: Vec<OsString> =
            fixed.into_iter().chain(["--setenv", "TMPDIR", "/tmp"]).map(Into::into).collect();
        let mut mount =
            |how: &str, from: &Path, to: &Path| arguments.extend([how.into(), from.into(), to.into()]);
        mount("--bind", scratch.path(), Path::new("/tmp"));
        // The private `/tmp` hides the real one, where a CI job may keep its home, its tools or the project.
        let tools = settings.var("PATH").into_iter().flat_map(std::env::split_paths);
        let needed = tools
            .chain([territory.root.clone(), territory.home.clone()])
            .chain(territory.readable.iter().cloned());
        let tops = needed.filter_map(|path| {
            Some(Path::new("/tmp").join(resolved(&path).strip_prefix("/tmp").ok()?.iter().next()?))
        });
        tops.collect::<std::collections::BTreeSet<_>>()
            .iter()
            .for_each(|top| mount("--ro-bind-try", top, top));
        mount("--bind", &territory.root, &territory.root);
        // Git can commit, even from a worktree, but cannot be given a hook or a setting that runs later.
        let git = self
            .project
            .git(&["rev-parse", "--path-format=absolute", "--git-common-dir"])
            .ok()
            .map(|folder| PathBuf::from(folder.trim_end()));
        git.iter().for_each(|git| mount("--bind", git, git));
        let in_git = git.iter().flat_map(|git| [git.join("hooks"), git.join("config")]);
        let link_to_git = Some(territory.root.join(".git")).filter(|path| path.is_file());
        territory
            .protected
            .iter()
            .cloned()
            .chain(in_git)
            .chain(link_to_git)
            .for_each(|path| mount("--ro-bind-try", &path, &path));
        mount("--bind", &territory.hand_over, &territory.hand_over);
        if let Ok(config) = settings.config_dir.join("config.toml").canonicalize() {
            mount("--ro-bind", Path::new("/dev/null"), &config);
        }
        arguments.extend(["--chdir".into(), territory.root.clone().into()]);
        Ok(Walls { arguments, _scratch: scratch, placeholder })
    }
}
