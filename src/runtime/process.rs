//! Child processes: given no keys, bounded in time and output, and killed with all that they started.

use std::process::Stdio;
use std::time::Duration;

use process_wrap::tokio::{ChildWrapper, CommandWrap};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt};

use crate::base::code::Code;
use crate::base::diagnostic::{Error, Result};
use crate::model::keys::{Redactor, is_key_variable};
use crate::sys::fs::canonicalize_lenient;
use crate::sys::settings::Settings;

/// What is kept of each end of an output.
const KEPT_BYTES: usize = 256 << 10;

/// Makes the commands of a run.
#[derive(Clone)]
pub(super) struct Launcher {
    settings: Settings,
    root: std::path::PathBuf,
    pub(super) redactor: Redactor,
}

/// How a process ended, and what it printed, less any key.
pub(super) struct Finished {
    /// `None` if it timed out or was killed.
    pub(super) code: Option<i32>,
    pub(super) timed_out: bool,
    pub(super) stdout: String,
    pub(super) stderr: String,
}

impl Launcher {
    pub(super) fn new(settings: &Settings, root: &std::path::Path) -> Self {
        Self {
            settings: settings.clone(),
            root: root.to_owned(),
            redactor: Redactor::new(settings),
        }
    }

    /// A command in the project's root, with the user's environment less their keys, under whatever name.
    pub(super) fn command(&self, program: &str) -> tokio::process::Command {
        let mut command = self.settings.command(program);
        self.withhold_keys(&mut command);
        command.current_dir(&self.root);
        command.into()
    }

    /// The same for a program that guards the run. A sandboxed command could plant its own in a folder of the
    /// project, such as `node_modules/.bin`, so it is not looked for there.
    #[cfg(target_os = "linux")]
    pub(super) fn system_command(&self, program: &str) -> std::process::Command {
        let mut command = self.command(program).into_std();
        self.withhold_project_path(&mut command);
        command
    }

    /// Git in `folder`, found in the same way.
    pub(super) fn git(&self, folder: &std::path::Path) -> std::process::Command {
        let mut git = crate::sys::git::command(&self.settings, folder);
        self.withhold_keys(&mut git);
        self.withhold_project_path(&mut git);
        git
    }

    fn withhold_project_path(&self, command: &mut std::process::Command) {
        let Some(path) = self.settings.var("PATH") else {
            return;
        };
        let is_outside = |folder: &std::path::PathBuf| {
            folder.is_absolute()
                && !folder.starts_with(&self.root)
                && !canonicalize_lenient(folder).starts_with(&self.root)
        };
        // An empty `PATH` would mean the working folder.
        match std::env::join_paths(std::env::split_paths(path).filter(is_outside)) {
            Ok(outside) if !outside.is_empty() => command.env("PATH", outside),
            _ => command.env_remove("PATH"),
        };
    }

    fn withhold_keys(&self, command: &mut std::process::Command) {
        for (name, value) in self.settings.variables() {
            let holds_key = self.redactor.finds_key_in(&value.to_string_lossy());
            if holds_key || name.to_str().is_some_and(is_key_variable) {
                command.env_remove(name);
            }
        }
    }
}

/// A session of its own, so that it cannot use the terminal and one signal ends all of it.
pub(super) fn grouped(command: tokio::process::Command) -> CommandWrap {
    let mut wrapped = CommandWrap::from(command);
    #[cfg(unix)]
    wrapped.wrap(process_wrap::tokio::ProcessSession);
    #[cfg(windows)]
    wrapped.wrap(process_wrap::tokio::JobObject);
    wrapped
}

/// A process and all that it starts. Dropping it kills them, which is how an interrupted turn ends its children.
pub(super) struct Group(Box<dyn ChildWrapper>);

impl Drop for Group {
    fn drop(&mut self) {
        drop(self.0.start_kill());
    }
}

impl Group {
    /// Starts `command`, with pipes for its input and output.
    pub(super) fn spawn(mut command: tokio::process::Command) -> Result<Self> {
        let program = command
            .as_std()
            .get_program()
            .to_string_lossy()
            .into_owned();
        command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        let child = grouped(command).spawn();
        Ok(Self(child.map_err(|error| {
            Error::caused(Code::Todo, format!("cannot run `{program}`"), &error)
        })?))
    }

    /// The id of the first process, which is also the group's.
    #[cfg(target_os = "linux")]
    pub(super) fn id(&self) -> Option<u32> {
        self.0.id()
    }

    /// Feeds it `input`, and waits for it to end or for `timeout`.
    pub(super) async fn finish(
        mut self,
        input: &str,
        timeout: Duration,
        redactor: &Redactor,
    ) -> Result<Finished> {
        let (stdin, stdout, stderr) = (
            self.0.stdin().take(),
            self.0.stdout().take(),
            self.0.stderr().take(),
        );
        let (mut out, mut err) = (Ends::default(), Ends::default());
        let status = {
            let feed = async move {
                if let Some(mut stdin) = stdin {
                    drop(stdin.write_all(input.as_bytes()).await);
                }
            };
            let mut pipes = std::pin::pin!(futures_util::future::maybe_done(async {
                tokio::join!(feed, out.fill(stdout, redactor), err.fill(stderr, redactor))
            }));
            let exited = async {
                // The leader alone: a job that it left in the background must not hold up the call.
                let mut leader = std::pin::pin!(self.0.inner_mut().wait());
                tokio::select! {
                    status = &mut leader => status,
                    () = &mut pipes => leader.await,
                }
            };
            let status = tokio::time::timeout(timeout, exited).await;
            drop(self);
            // Something that left the group may keep a pipe open for good.
            let _ = tokio::time::timeout(Duration::from_secs(1), pipes).await;
            status
        };
        Ok(Finished {
            timed_out: status.is_err(),
            code: status.ok().transpose()?.and_then(|status| status.code()),
            stdout: out.text(),
            stderr: err.text(),
        })
    }
}

/// The beginning and the end of an output of any length.
#[derive(Default)]
struct Ends(Vec<u8>);

impl Ends {
    async fn fill(&mut self, pipe: Option<impl AsyncRead + Unpin>, redactor: &Redactor) {
        let Some(mut pipe) = pipe else { return };
        let mut stream = redactor.stream();
        let mut piece = Vec::with_capacity(64 << 10);
        while pipe.read_buf(&mut piece).await.is_ok_and(|read| read > 0) {
            self.0.extend(stream.push(&piece));
            piece.clear();
            if self.0.len() > 3 * KEPT_BYTES {
                self.0.drain(KEPT_BYTES..self.0.len() - KEPT_BYTES);
            }
        }
        self.0.extend(stream.finish());
    }

    fn text(&self) -> String {
        String::from_utf8_lossy(&self.0).into_owned()
    }
}
