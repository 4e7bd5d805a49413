//! Running `Bash` in bubblewrap, where it can change the workspace but nothing that later runs
//! outside.

mod context;
#[cfg(target_os = "linux")]
mod linux;
mod tmp;
#[cfg(not(target_os = "linux"))]
mod unsupported;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use tokio::sync::OnceCell;

pub(super) use self::context::SandboxContext;
use self::context::with_line;
#[cfg(target_os = "linux")]
use self::linux as platform;
use self::platform::Bubblewrap;
pub(super) use self::platform::Confinement;
pub(crate) use self::platform::recover;
use self::tmp::PrivateTmp;
#[cfg(not(target_os = "linux"))]
use self::unsupported as platform;
use super::blocking::run_to_completion;
use super::process::ProcessGroup;
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Result, bail};
use crate::sys::atomic;
use crate::sys::config::Sandboxing;

/// Runs the shell commands of one workspace, in bubblewrap if that is wanted and works.
pub(super) struct Sandbox {
    mode: Sandboxing,
    context: SandboxContext,
    tmp: Arc<PrivateTmp>,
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
            tmp: Arc::new(PrivateTmp::new(&context)),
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

    /// Settles what commands will see of the real `/tmp`, unless that is done.
    pub(super) fn settle_tmp(&self) {
        self.tmp.shared();
    }

    /// Returns the file that commands have at `path` in place of the real one, if they have one.
    pub(super) fn own_file(&self, path: &Path) -> Option<PathBuf> {
        self.bubblewrap.get()?.as_ref()?;
        self.tmp.counterpart(path).filter(|file| file.is_file())
    }

    /// Writes a file for a tool. Where commands would not see it, they get a copy.
    pub(super) fn write_file(&self, path: &Path, bytes: &[u8]) -> Result<()> {
        self.replace(path, bytes)?;
        if self.mode != Sandboxing::Off
            && let Some(copy) = self.tmp.counterpart(path)
        {
            self.replace(&copy, bytes)?;
        }
        Ok(())
    }

    fn replace(&self, path: &Path, bytes: &[u8]) -> Result<()> {
        match self.bubblewrap.get() {
            Some(Some(bubblewrap)) => bubblewrap.replace_file(path, bytes),
            Some(None) | None => atomic::replace(path, bytes),
        }
    }

    /// Starts the shell line `line` in `directory`, in the sandbox if there is one.
    pub(super) async fn start(
        &self,
        line: &str,
        directory: &Path,
    ) -> Result<(ProcessGroup, Option<Confinement>)> {
        if let Some(bubblewrap) = self.bubblewrap().await? {
            let (group, confinement) = bubblewrap.start(line, directory).await?;
            return Ok((group, Some(confinement)));
        }
        let mut bash = with_line(self.context.launcher.command("bash"), line);
        bash.current_dir(directory);
        Ok((ProcessGroup::spawn(bash)?, None))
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
                let tmp = self.tmp.clone();
                let bubblewrap = run_to_completion(move || Bubblewrap::new(options, context, tmp));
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
