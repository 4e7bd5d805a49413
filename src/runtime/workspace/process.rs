//! Child processes that are bounded in time and output, and are killed with all that they started.

use std::fs::File;
use std::io::Write;
use std::pin::pin;
use std::process::Stdio;
use std::time::Duration;

use futures_util::future::maybe_done;
use process_wrap::tokio::{ChildWrapper, CommandWrap};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio::process::{ChildStderr, ChildStdin, ChildStdout, Command};
use tokio::sync::oneshot;

use crate::base::code::Code;
use crate::base::diagnostic::{Error, Result};
use crate::model::{Redacted, Redactor};

/// How much is kept of each end of an output, at the least.
const KEPT_BYTES: usize = 256 << 10;

/// How much of an output is copied to a log.
const MAX_LOG_BYTES: usize = 32 << 20;

/// How long output is still read once a group is killed. A process that left the group may keep a
/// pipe open for good.
const DRAIN_TIMEOUT: Duration = Duration::from_secs(1);

/// How a process ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ProcessExit {
    Code(i32),
    Signal,
    TimedOut,
}

/// How a process ended, and what it printed. Keys were taken out before anything was cut.
pub(crate) struct ProcessOutput {
    pub(crate) exit: ProcessExit,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
    /// Whether it printed bytes that are not UTF-8, which have been replaced.
    pub(crate) has_undecoded_bytes: bool,
}

/// Makes `command` start a session of its own, so that it cannot use the terminal and one signal
/// ends all of it.
fn in_own_group(command: Command) -> CommandWrap {
    let mut wrapped = CommandWrap::from(command);
    #[cfg(unix)]
    wrapped.wrap(process_wrap::tokio::ProcessSession);
    #[cfg(windows)]
    wrapped.wrap(process_wrap::tokio::JobObject);
    wrapped
}

/// A process and all that it starts. Dropping it kills them, which is how an interrupted turn ends
/// its children.
pub(crate) struct ProcessGroup {
    child: Box<dyn ChildWrapper>,
    /// Where its stdout is copied to.
    log: Option<OutputLog>,
    /// Who wants to see how its stdout begins.
    first_output: Option<oneshot::Sender<Redacted>>,
    /// Whether the others may go on once the first process has ended by itself.
    may_leave_jobs: bool,
    has_leader_ended: bool,
}

impl ProcessGroup {
    /// Starts `command`, with pipes for its input and output.
    pub(crate) fn spawn(mut command: Command) -> Result<Self> {
        let program = command.as_std().get_program().to_owned();
        command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        let child = in_own_group(command).spawn().map_err(|error| {
            let message = format!("cannot run `{}`", program.display());
            Error::caused(Code::Io, message, &error)
        })?;
        Ok(Self {
            child,
            log: None,
            first_output: None,
            may_leave_jobs: false,
            has_leader_ended: false,
        })
    }

    /// Lets the jobs that the first process starts outlive it. A timeout still kills them all.
    pub(crate) fn leaving_jobs(mut self) -> Self {
        self.may_leave_jobs = true;
        self
    }

    /// Sends the first piece of its stdout to `sender`, as soon as that comes.
    pub(crate) fn reporting_first_output(mut self, sender: oneshot::Sender<Redacted>) -> Self {
        self.first_output = Some(sender);
        self
    }

    /// Copies its stdout to `file` as that comes, with no key in it.
    pub(super) fn log_to(&mut self, file: File) {
        self.log = Some(OutputLog { file, length: 0 });
    }

    /// Returns the id of the first process, which is also the group's.
    #[cfg(target_os = "linux")]
    pub(super) fn id(&self) -> Option<u32> {
        self.child.id()
    }

    /// Takes its input, its output and its error output, for a caller that talks to it.
    pub(crate) fn take_pipes(&mut self) -> Option<(ChildStdin, ChildStdout, ChildStderr)> {
        let child = &mut self.child;
        Some((
            child.stdin().take()?,
            child.stdout().take()?,
            child.stderr().take()?,
        ))
    }

    /// Feeds it `input`, waits for its first process to end or for `timeout`, and kills the rest.
    pub(crate) async fn finish(
        mut self,
        input: &str,
        timeout: Duration,
        redactor: &Redactor,
    ) -> Result<ProcessOutput> {
        let mut stdout = HeadAndTail::default();
        let mut stderr = HeadAndTail::default();
        let feeding = feed(self.child.stdin().take(), input);
        let reading_stdout = stdout.read(
            self.child.stdout().take(),
            redactor,
            self.log.take(),
            self.first_output.take(),
        );
        let reading_stderr = stderr.read(self.child.stderr().take(), redactor, None, None);

        let status = {
            let all_pipes = async { tokio::join!(feeding, reading_stdout, reading_stderr) };
            let mut pipes = pin!(maybe_done(all_pipes));
            let exited = async {
                // Only the leader is waited for, so that a job in the background holds nothing up.
                let mut leader = pin!(self.child.inner_mut().wait());
                tokio::select! {
                    status = &mut leader => status,
                    () = &mut pipes => leader.await,
                }
            };
            let status = tokio::time::timeout(timeout, exited).await;

            self.has_leader_ended = status.is_ok();
            drop(self);
            let _ = tokio::time::timeout(DRAIN_TIMEOUT, pipes).await;
            status
        };

        let exit = match status {
            Ok(status) => status?
                .code()
                .map_or(ProcessExit::Signal, ProcessExit::Code),
            Err(_) => ProcessExit::TimedOut,
        };
        let (stdout, stdout_had_errors) = encoding_rs::UTF_8.decode_without_bom_handling(&stdout.0);
        let (stderr, stderr_had_errors) = encoding_rs::UTF_8.decode_without_bom_handling(&stderr.0);
        Ok(ProcessOutput {
            exit,
            stdout: stdout.into_owned(),
            stderr: stderr.into_owned(),
            has_undecoded_bytes: stdout_had_errors || stderr_had_errors,
        })
    }
}

impl Drop for ProcessGroup {
    fn drop(&mut self) {
        if !(self.may_leave_jobs && self.has_leader_ended) {
            drop(self.child.start_kill());
        }
    }
}

/// Writes `input` and closes the pipe. It is no error if the process does not read it.
async fn feed(pipe: Option<impl AsyncWrite + Unpin>, input: &str) {
    if let Some(mut pipe) = pipe {
        drop(pipe.write_all(input.as_bytes()).await);
    }
}

/// A file that holds the beginning of an output.
struct OutputLog {
    file: File,
    length: usize,
}

impl OutputLog {
    /// A full disk costs the log, and must not stop the process.
    fn append(&mut self, bytes: &[u8]) {
        if self.length >= MAX_LOG_BYTES {
            return;
        }
        self.length += bytes.len();
        drop(self.file.write_all(bytes));
        if self.length >= MAX_LOG_BYTES {
            drop(writeln!(self.file, "\n[… the rest is left out …]"));
        }
    }
}

/// The beginning and the end of an output of any length.
#[derive(Default)]
struct HeadAndTail(Vec<u8>);

impl HeadAndTail {
    async fn read(
        &mut self,
        pipe: Option<impl AsyncRead + Unpin>,
        redactor: &Redactor,
        mut log: Option<OutputLog>,
        mut first_output: Option<oneshot::Sender<Redacted>>,
    ) {
        let Some(mut pipe) = pipe else {
            return;
        };
        let mut stream = redactor.stream();
        let mut piece = Vec::with_capacity(64 << 10);
        while pipe.read_buf(&mut piece).await.is_ok_and(|read| read > 0) {
            if let Some(sender) = first_output.take() {
                drop(sender.send(redactor.redact_text(String::from_utf8_lossy(&piece))));
            }
            self.append(&stream.push(&piece), log.as_mut());
            piece.clear();
            if self.0.len() > 3 * KEPT_BYTES {
                let head_end = self.character_start(KEPT_BYTES);
                let tail_start = self.character_start(self.0.len() - KEPT_BYTES);
                self.0.drain(head_end..tail_start);
            }
        }
        self.append(&stream.finish(), log.as_mut());
    }

    fn append(&mut self, bytes: &[u8], log: Option<&mut OutputLog>) {
        self.0.extend(bytes);
        if let Some(log) = log {
            log.append(bytes);
        }
    }

    /// Returns where the UTF-8 character at `index` starts, so that a cut there splits none.
    fn character_start(&self, index: usize) -> usize {
        let mut candidates = index - 3..=index;
        let start = candidates.rfind(|at| !matches!(self.0[*at], 0x80..=0xBF));
        start.unwrap_or(index)
    }
}
