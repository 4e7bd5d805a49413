//! The shell commands that an agent has left running while it goes on.

use std::fs::File;
use std::future::poll_fn;
use std::io::Write;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard};
use std::task::Poll;
use std::time::Duration;

use futures_util::future::BoxFuture;
use tokio::sync::Notify;
use tokio::task::AbortHandle;

use super::Workspace;
use super::shell::ShellProcess;
use crate::base::code::Code;
use crate::base::diagnostic::{Result, bail};
use crate::base::text::one_line;
use crate::sys::fs::file_name;

/// How many commands of one agent may run at once.
const MAX_RUNNING: usize = 16;
/// How much of a command is shown where it is named.
const MAX_LINE_CHARS: usize = 120;

/// What tells one background command from another.
#[derive(Clone)]
pub(crate) struct BackgroundCommand {
    pub(crate) id: String,
    /// The beginning of its line.
    pub(crate) summary: String,
    /// The file that its output goes to.
    pub(crate) log: PathBuf,
}

/// The background commands of one agent. Dropping this ends them.
#[derive(Default)]
pub(crate) struct BackgroundCommands {
    jobs: Mutex<Vec<Job>>,
    has_ended: Arc<Notify>,
}

impl BackgroundCommands {
    /// Starts `line`, which may run for `timeout`.
    pub(crate) async fn start(
        &self,
        workspace: &Workspace,
        line: &str,
        timeout: Duration,
    ) -> Result<BackgroundCommand> {
        if self.jobs().len() >= MAX_RUNNING {
            bail!(
                Code::ToolFailed,
                "{MAX_RUNNING} commands are in the background already. Stop one, or wait for it."
            );
        }
        let process = workspace
            .start_shell(line, &workspace.current_dir())
            .await?;
        let (file, log) = workspace.create_log()?;
        let command = BackgroundCommand {
            id: file_name(&log.with_extension("")),
            summary: one_line(line, MAX_LINE_CHARS),
            log,
        };

        let process = process.logging_to(file.try_clone()?);
        let work = Box::pin(run(process, timeout, file.try_clone()?));
        let state = Arc::new(Mutex::new(JobState::Running(work)));
        let task = tokio::spawn(drive(state.clone(), self.has_ended.clone()));
        self.jobs().push(Job {
            command: command.clone(),
            log: file,
            state,
            task: task.abort_handle(),
        });
        Ok(command)
    }

    /// Ends the command `id`, and returns it. `None` if there is no such command.
    pub(crate) fn stop(&self, id: &str) -> Option<BackgroundCommand> {
        let mut jobs = self.jobs();
        let index = jobs.iter().position(|job| job.command.id == id)?;
        Some(jobs.remove(index).command.clone())
    }

    /// Ends them all. When it returns, their processes are gone and the sandbox has checked them.
    pub(crate) fn stop_all(&self) {
        self.jobs().clear();
    }

    /// Returns those whose end has not been reported.
    pub(crate) fn unreported(&self) -> Vec<BackgroundCommand> {
        self.jobs().iter().map(|job| job.command.clone()).collect()
    }

    /// Returns the message for the model on a command that has ended, if one has.
    pub(crate) fn ready_report(&self) -> Option<String> {
        let mut jobs = self.jobs();
        let index = jobs.iter().position(|job| job.report().is_some())?;
        jobs.remove(index).report()
    }

    /// Waits for the next such message. Returns `None` at once if none is to come.
    pub(crate) async fn next_report(&self) -> Option<String> {
        while !self.jobs().is_empty() {
            if let Some(report) = self.ready_report() {
                return Some(report);
            }
            self.has_ended.notified().await;
        }
        None
    }

    fn jobs(&self) -> MutexGuard<'_, Vec<Job>> {
        self.jobs.lock().expect("no holder panics")
    }
}

/// A background command, and the task that drives it. Dropping it ends the command.
struct Job {
    command: BackgroundCommand,
    log: File,
    state: Arc<Mutex<JobState>>,
    task: AbortHandle,
}

/// The work is kept here and not in its task, since a task that is aborted ends only when the
/// runtime next gets to it.
enum JobState {
    Running(BoxFuture<'static, String>),
    /// How it ended.
    Ended(String),
}

impl Job {
    fn report(&self) -> Option<String> {
        let JobState::Ended(ending) = &*self.state.lock().expect("no holder panics") else {
            return None;
        };
        let BackgroundCommand { id, summary, log } = &self.command;
        let log = log.display();
        Some(format!(
            "The background command {id} (`{summary}`) has ended. Its output is in {log}\n{ending}"
        ))
    }
}

impl Drop for Job {
    fn drop(&mut self) {
        self.task.abort();
        let mut state = self.state.lock().expect("no holder panics");
        if matches!(*state, JobState::Running(_)) {
            *state = JobState::Ended(String::new());
            drop(writeln!(self.log, "\n[Stopped.]"));
        }
    }
}

/// Polls the work in `state` until it has ended.
async fn drive(state: Arc<Mutex<JobState>>, has_ended: Arc<Notify>) {
    poll_fn(|context| {
        let mut state = state.lock().expect("no holder panics");
        if let JobState::Running(work) = &mut *state {
            let ending = std::task::ready!(work.as_mut().poll(context));
            *state = JobState::Ended(ending);
        }
        Poll::Ready(())
    })
    .await;
    has_ended.notify_one();
}

/// Waits for `process`, and returns how it ended. That is also the end of its `log`.
async fn run(process: ShellProcess, timeout: Duration, mut log: File) -> String {
    let mut ending = String::new();
    match process.finish(timeout).await {
        Ok(output) => {
            ending += &format!("[{}]", output.ending());
            for note in &output.notes {
                ending += &format!("\n{note}");
            }
        }
        Err(error) => ending += &format!("[{error}]"),
    }
    drop(writeln!(log, "\n{ending}"));
    ending
}
