//! Running `Bash` in bubblewrap, where it can change the project but nothing that runs later outside.

#[cfg(target_os = "linux")]
mod linux;
#[cfg(not(target_os = "linux"))]
mod unsupported;

use std::time::Duration;

use tokio::process::Command;
use tokio::sync::{OnceCell, mpsc};

#[cfg(target_os = "linux")]
use self::linux as platform;
use self::platform::Bubblewrap;
pub(crate) use self::platform::recover;
#[cfg(not(target_os = "linux"))]
use self::unsupported as platform;
use super::event::Event;
use super::permission::PathPolicy;
use super::process::{Finished, Group, Launcher};
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::project::Project;
use crate::sys::config::Sandboxing;

/// Where the shell commands of one session run.
pub(super) struct Sandbox {
    mode: Sandboxing,
    context: Context,
    /// Set up at the first command, since many runs have none. `None` if there is no sandbox.
    bubblewrap: OnceCell<Option<Bubblewrap>>,
}

/// What a sandbox is built around.
#[derive(Clone)]
#[cfg_attr(
    not(target_os = "linux"),
    allow(dead_code, reason = "there is no sandbox to build")
)]
pub(super) struct Context {
    pub(super) project: Project,
    pub(super) path_policy: PathPolicy,
    pub(super) launcher: Launcher,
    /// Where files that the sandbox took out of the project are kept.
    pub(super) set_aside: std::path::PathBuf,
    pub(super) events: mpsc::UnboundedSender<Event>,
}

impl Context {
    /// Tells the user. A command chose the names in `notice`, so it may hold a key.
    fn notify(&self, mut notice: Diagnostic) {
        notice.message = self.launcher.redactor.redact(&notice.message);
        drop(self.events.send(Event::Notice(notice)));
    }
}

impl Sandbox {
    /// `asked` is the run's own choice, which cannot undo a `required` in the user's config.
    pub(super) fn new(asked: Option<Sandboxing>, context: Context) -> Self {
        let mode = match context.project.settings.config.sandbox {
            Sandboxing::Required => Sandboxing::Required,
            configured @ (Sandboxing::Auto | Sandboxing::Off) => asked.unwrap_or(configured),
        };
        Self {
            mode,
            context,
            bubblewrap: OnceCell::new(),
        }
    }

    /// Fails at once if the sandbox is required and does not work.
    pub(super) async fn require(&self) -> Result<()> {
        if self.mode == Sandboxing::Required {
            self.bubblewrap().await?;
        }
        Ok(())
    }

    /// Runs the shell line `line`, in the sandbox if there is one.
    pub(super) async fn run(&self, line: &str, timeout: Duration) -> Result<Finished> {
        if let Some(bubblewrap) = self.bubblewrap().await? {
            return bubblewrap.run(line, timeout).await;
        }
        let launcher = &self.context.launcher;
        let bash = with_line(launcher.command("bash"), line);
        Group::spawn(bash)?
            .finish("", timeout, &launcher.redactor)
            .await
    }

    async fn bubblewrap(&self) -> Result<Option<&Bubblewrap>> {
        Ok(self
            .bubblewrap
            .get_or_try_init(|| self.set_up())
            .await?
            .as_ref())
    }

    async fn set_up(&self) -> Result<Option<Bubblewrap>> {
        if self.mode == Sandboxing::Off {
            return Ok(None);
        }
        let cause = match Bubblewrap::probe(&self.context.launcher).await {
            Ok(options) => return Bubblewrap::new(options, self.context.clone()).map(Some),
            Err(cause) => cause,
        };

        if self.mode == Sandboxing::Required {
            return Err(Diagnostic::error(
                Code::Todo,
                format!("a sandbox is required, and {cause}"),
            )
            .hint("install `bwrap`, and allow user namespaces")
            .into());
        }
        self.context.notify(
            Diagnostic::warning(Code::Todo, format!("`Bash` runs with no sandbox: {cause}"))
                .hint("install `bwrap`, or pass `--sandbox off` to accept this"),
        );
        Ok(None)
    }
}

/// `bash`, told to run `line` with nothing that waits for a terminal.
fn with_line(mut bash: Command, line: &str) -> Command {
    bash.args(["-c", "--", line])
        .env("GIT_PAGER", "cat")
        .env("PAGER", "cat")
        .env("GIT_TERMINAL_PROMPT", "0");
    bash
}
