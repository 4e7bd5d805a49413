//! Running `Bash` in bubblewrap, where it can change the workspace but nothing that later runs
//! outside.

mod context;
#[cfg(target_os = "linux")]
mod linux;
#[cfg(not(target_os = "linux"))]
mod unsupported;

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::OnceCell;

pub(super) use self::context::SandboxContext;
use self::context::with_line;
#[cfg(target_os = "linux")]
use self::linux as platform;
use self::platform::Bubblewrap;
pub(crate) use self::platform::recover;
#[cfg(not(target_os = "linux"))]
use self::unsupported as platform;
use super::blocking::run_to_completion;
use super::process::{ProcessGroup, ProcessOutput};
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Result, bail};
use crate::sys::config::Sandboxing;

/// Runs the shell commands of one workspace, in bubblewrap if that is wanted and works.
pub(super) struct Sandbox {
    mode: Sandboxing,
    context: SandboxContext,
    /// Set up at the first command, since many runs have none. `None` if there is no sandbox.
    bubblewrap: OnceCell<Option<Arc<Bubblewrap>>>,
}

impl Sandbox {
    /// Returns a sandbox that is not set up yet. `asked` is the run's own choice, which cannot undo
    /// a `required` in the user's config.
    pub(super) fn new(asked: Option<Sandboxing>, context: SandboxContext) -> Self {
        let mode = match context.directory.settings().config.sandbox {
            Sandboxing::Required => Sandboxing::Required,
            configured @ (Sandboxing::Auto | Sandboxing::Off) => asked.unwrap_or(configured),
        };
        Self {
            mode,
            context,
            bubblewrap: OnceCell::new(),
        }
    }

    /// Fails if the sandbox is required and does not work.
    pub(super) async fn check(&self) -> Result<()> {
        if self.mode == Sandboxing::Required {
            self.bubblewrap().await?;
        }
        Ok(())
    }

    /// Runs the shell line `line`, in the sandbox if there is one.
    pub(super) async fn run(&self, line: &str, timeout: Duration) -> Result<ProcessOutput> {
        if let Some(bubblewrap) = self.bubblewrap().await? {
            return bubblewrap.run(line, timeout).await;
        }
        let launcher = &self.context.launcher;
        let group = ProcessGroup::spawn(with_line(launcher.command("bash"), line))?;
        group.finish("", timeout, launcher.redactor()).await
    }

    async fn bubblewrap(&self) -> Result<Option<Arc<Bubblewrap>>> {
        let bubblewrap = self.bubblewrap.get_or_try_init(|| self.set_up()).await;
        bubblewrap.cloned()
    }

    async fn set_up(&self) -> Result<Option<Arc<Bubblewrap>>> {
        if self.mode == Sandboxing::Off {
            return Ok(None);
        }

        match Bubblewrap::probe(&self.context.launcher).await {
            Ok(options) => {
                let context = self.context.clone();
                let bubblewrap = run_to_completion(move || Bubblewrap::new(options, context));
                Ok(Some(Arc::new(bubblewrap.await?)))
            }
            Err(cause) if self.mode == Sandboxing::Required => bail!(
                Code::Sandbox,
                "a sandbox is required, and {cause}";
                "install `bwrap`, and allow user namespaces"
            ),
            Err(cause) => {
                let message = format!("`Bash` runs with no sandbox: {cause}");
                let warning = Diagnostic::warning(Code::Sandbox, message)
                    .hint("install `bwrap`, or pass `--sandbox off` to accept this");
                self.context.events.notify(warning);
                Ok(None)
            }
        }
    }
}
