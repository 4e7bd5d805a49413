//! `Bash` and `TaskStop`.

use std::time::Duration;

use serde::Deserialize;

use crate::base::code::Code;
use crate::base::diagnostic::{Result, bail};
use crate::runtime::permission::last_program;
use crate::runtime::workspace::{BackgroundCommands, ProcessExit, Workspace};

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(120);
const MAX_TIMEOUT: Duration = Duration::from_secs(600);
const DEFAULT_BACKGROUND_TIMEOUT: Duration = Duration::from_secs(600);
const MAX_BACKGROUND_TIMEOUT: Duration = Duration::from_secs(7200);

/// Programs for which exit code 1 is an answer, such as "no match", and not a failure.
const ANSWERING_PROGRAMS: [&str; 6] = ["grep", "rg", "diff", "find", "test", "["];

/// The input of `Bash`.
#[derive(Deserialize)]
pub(crate) struct BashInput {
    pub(crate) command: String,
    #[serde(rename = "timeout")]
    timeout_millis: Option<f64>,
    #[serde(default)]
    run_in_background: bool,
}

/// What `Bash` needs to know of the agent that calls it.
pub(crate) struct ShellCaller<'a> {
    pub(crate) workspace: &'a Workspace,
    pub(crate) background: &'a BackgroundCommands,
    /// Whether its `cd` lasts. Only the main agent's does, as subagents work side by side.
    pub(crate) keeps_directory: bool,
}

impl BashInput {
    /// Runs the command and returns its output, or starts it in the background and says so.
    pub(crate) async fn run(&self, caller: ShellCaller<'_>) -> Result<String> {
        let workspace = caller.workspace;
        let timeout = self.timeout(workspace);
        if self.run_in_background {
            let starting = caller.background.start(workspace, &self.command, timeout);
            let started = starting.await?;
            return Ok(format!(
                "Started in the background, with ID: {}. You will be told when it ends. \
                 To see its output, Read {}",
                started.id,
                started.log.display()
            ));
        }

        let process = workspace.run_shell_in(&self.command, workspace.current_dir(), timeout);
        let mut output = process.await?;
        let stays_at_root = workspace
            .variable("CLAUDE_BASH_MAINTAIN_PROJECT_WORKING_DIR")
            .is_some_and(|value| matches!(value, "1" | "true"));
        if caller.keeps_directory && !stays_at_root {
            workspace.adopt_final_directory(&mut output);
        }

        if output.exit == ProcessExit::Code(1) && self.exit_1_is_success() {
            return Ok(output.report());
        }
        output.into_result()
    }

    fn timeout(&self, workspace: &Workspace) -> Duration {
        let mut default = DEFAULT_BACKGROUND_TIMEOUT;
        let mut max = duration_in("BASH_MAX_TIMEOUT_MS", workspace).unwrap_or(MAX_TIMEOUT);
        if self.run_in_background {
            max = max.max(MAX_BACKGROUND_TIMEOUT);
        } else {
            default = duration_in("BASH_DEFAULT_TIMEOUT_MS", workspace).unwrap_or(DEFAULT_TIMEOUT);
        }

        let asked = self.timeout_millis.and_then(positive_duration);
        asked.unwrap_or(default).min(max.max(default))
    }

    fn exit_1_is_success(&self) -> bool {
        last_program(&self.command).is_some_and(|name| ANSWERING_PROGRAMS.contains(&name.as_str()))
    }
}

/// Returns the time that the variable `name` gives in milliseconds.
fn duration_in(name: &str, workspace: &Workspace) -> Option<Duration> {
    positive_duration(workspace.variable(name)?.trim().parse().ok()?)
}

fn positive_duration(millis: f64) -> Option<Duration> {
    let duration = Duration::try_from_secs_f64(millis / 1000.0).ok();
    duration.filter(|duration| !duration.is_zero())
}

/// The input of `TaskStop`.
#[derive(Deserialize)]
pub(crate) struct TaskStopInput {
    #[serde(default, alias = "shell_id")]
    task_id: String,
}

impl TaskStopInput {
    /// Ends one of the commands in `background`.
    pub(crate) fn run(&self, background: &BackgroundCommands) -> Result<String> {
        let id = &self.task_id;
        let Some(command) = background.stop(id) else {
            bail!(
                Code::ToolFailed,
                "You have no background command running with the task_id `{id}`."
            );
        };
        Ok(format!("Stopped {id} (`{}`).", command.summary))
    }
}
