//! The process of a local server, and the last that it wrote to its error output.

use std::time::Duration;

use tokio::io::AsyncReadExt;
use tokio::process::{ChildStderr, ChildStdin, ChildStdout, Command};
use tokio::sync::watch;

use crate::base::diagnostic::Result;
use crate::model::Redactor;
use crate::runtime::workspace::ProcessGroup;

const KEPT_BYTES: usize = 4 << 10;

/// Node.js prints the cause above its stack trace, and Python below.
const SHOWN_LINES: usize = 30;

/// How long the rest of a failed server's output is waited for.
const DRAIN_TIMEOUT: Duration = Duration::from_secs(1);

/// A running server. Dropping this kills it, with all that it has started.
pub(super) struct ServerProcess {
    _group: ProcessGroup,
    stderr_tail: watch::Receiver<Vec<u8>>,
}

impl ServerProcess {
    /// Starts `command`, and returns it with the pipes on which it speaks the protocol.
    pub(super) fn spawn(
        command: Command,
        redactor: &Redactor,
    ) -> Result<(Self, (ChildStdout, ChildStdin))> {
        let mut group = ProcessGroup::spawn(command)?;
        let (stdin, stdout, stderr) = group.take_pipes().expect("a new group has its pipes");
        let (sender, stderr_tail) = watch::channel(Vec::new());
        tokio::spawn(keep_tail(stderr, sender, redactor.clone()));

        let process = Self {
            _group: group,
            stderr_tail,
        };
        Ok((process, (stdout, stdin)))
    }

    /// Returns the last lines of its error output.
    pub(super) async fn last_words(&self) -> Vec<String> {
        let mut tail = self.stderr_tail.clone();
        let closed = async { while tail.changed().await.is_ok() {} };
        let _ = tokio::time::timeout(DRAIN_TIMEOUT, closed).await;

        let text = String::from_utf8_lossy(&tail.borrow()).into_owned();
        let lines: Vec<_> = text.trim().lines().map(str::to_owned).collect();
        lines[lines.len().saturating_sub(SHOWN_LINES)..].to_vec()
    }
}

/// Reads `stderr` to its end, since a server would block on a full pipe.
async fn keep_tail(mut stderr: ChildStderr, tail: watch::Sender<Vec<u8>>, redactor: Redactor) {
    let mut stream = redactor.stream();
    let mut piece = Vec::with_capacity(8 << 10);
    while stderr.read_buf(&mut piece).await.is_ok_and(|read| read > 0) {
        tail.send_modify(|tail| {
            tail.extend(stream.push(&piece));
            tail.drain(..tail.len().saturating_sub(KEPT_BYTES));
        });
        piece.clear();
    }
    tail.send_modify(|tail| tail.extend(stream.finish()));
}
