//! One shell command, from its start to what the model is told of it.

use std::fs::File;
use std::path::PathBuf;
use std::time::Duration;

use super::process::{ProcessExit, ProcessGroup};
use super::sandbox::Confinement;
use crate::base::code::Code;
use crate::base::diagnostic::{Result, bail};
use crate::model::Redactor;

/// Follows text in which some bytes could not be decoded, so that none is replaced in silence.
pub(crate) const UNDECODED_NOTE: &str = "[some bytes could not be decoded, and are shown as �]";

/// A shell command that has been started. Dropping it ends it, with all that it has started.
pub(super) struct ShellProcess {
    /// The sandbox's checks wait for the processes to end, so they are dropped first.
    pub(super) group: ProcessGroup,
    pub(super) confinement: Option<Confinement>,
    /// The code that it runs before its line. It comes on stdin, since arguments are public.
    pub(super) environment: String,
    pub(super) redactor: Redactor,
}

impl ShellProcess {
    /// Makes it copy its output to `log`, as that comes.
    pub(super) fn logging_to(mut self, log: File) -> Self {
        self.group.log_to(log);
        self
    }

    /// Waits until it ends, for `timeout` at most.
    pub(super) async fn finish(self, timeout: Duration) -> Result<ShellOutput> {
        let confinement = self.confinement;
        let finishing = self
            .group
            .finish(&self.environment, timeout, &self.redactor);
        let process = finishing.await?;

        // The line's own errors are in stdout. See `shell.sh` for what is in stderr.
        let (complaint, directory) = match process.stderr.split_once('\0') {
            Some((complaint, directory)) => (complaint, directory.strip_suffix('\n')),
            None => (process.stderr.as_str(), None),
        };
        let mut output = ShellOutput {
            exit: process.exit,
            timeout,
            text: process.stdout + complaint,
            notes: Vec::new(),
            directory: directory.map(PathBuf::from),
        };

        if process.has_undecoded_bytes {
            output.notes.push(UNDECODED_NOTE.to_owned());
        }
        if let Some(confinement) = confinement {
            let has_failed = output.exit != ProcessExit::Code(0);
            for notice in confinement.end(&output.text, has_failed).await {
                output.notes.push(format!("[{}]", notice.message()));
            }
        }
        Ok(output)
    }
}

/// How a shell command ended, and what it printed.
pub(crate) struct ShellOutput {
    pub(crate) exit: ProcessExit,
    timeout: Duration,
    /// Its stdout and stderr, in the order in which it wrote them.
    text: String,
    /// What skillpm has to say of it, a line for each.
    pub(super) notes: Vec<String>,
    /// Where it ended, if it succeeded and that is not where it began.
    pub(super) directory: Option<PathBuf>,
}

impl ShellOutput {
    /// Returns a sentence on how it ended.
    pub(super) fn ending(&self) -> String {
        match self.exit {
            ProcessExit::Code(code) => format!("Exit code {code}."),
            ProcessExit::Signal => "Killed by a signal.".to_owned(),
            ProcessExit::TimedOut => {
                format!("Timed out after {:.1} s.", self.timeout.as_secs_f32())
            }
        }
    }

    /// Returns what it printed and the notes, after how it ended if that was not with success.
    pub(crate) fn report(&self) -> String {
        let mut report = self.text.clone();
        if !self.notes.is_empty() {
            report = format!("{}\n{}", report.trim_end(), self.notes.join("\n"));
        }
        if self.exit == ProcessExit::Code(0) {
            report
        } else {
            format!("{}\n{report}", self.ending())
        }
    }

    /// Returns the report, as an error if the command failed.
    pub(crate) fn into_result(self) -> Result<String> {
        if self.exit != ProcessExit::Code(0) {
            bail!(Code::ToolFailed, "{}", self.report());
        }
        Ok(self.report())
    }
}
