//! Ending a git command whose server has gone silent.
//!
//! Git has no timeout of its own but over HTTP. So it is asked to trace its traffic, and is taken
//! to be alive for as long as the trace goes on or the repository grows.

use std::io::{BufRead, BufReader, Read};
use std::path::Path;
use std::process::{Child, ChildStderr};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use crate::sys::fs::size_on_disk;

/// The variables that make git trace packets and HTTP headers on stderr.
pub(super) const TRACING: [(&str, &str); 4] = [
    ("GIT_TRACE_BARE", "1"),
    ("GIT_TRACE_PACKET", "2"),
    ("GIT_TRACE_CURL", "2"),
    ("GIT_TRACE_CURL_NO_DATA", "1"),
];
/// How each line of that trace starts.
const TRACE_PREFIXES: [&str; 4] = ["packet:", "== Info:", "=> Send", "<= Recv"];

/// How many timeouts a silence may last when the user or git itself may be the one who is busy.
const PATIENCE: u32 = 10;
const POLL: Duration = Duration::from_millis(100);
const MAX_STDERR_BYTES: usize = 64 << 10;

/// How far a command has come, which decides how long a silence may last.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Phase {
    /// Nothing is traced yet. If the transport is ssh, it may be asking the user.
    Starting,
    /// Git waits for the server.
    Waiting,
    /// An HTTP server has answered.
    ///
    /// From here curl times the transfer, and git may ask for a password.
    Http,
    /// All has arrived, and git is indexing it.
    Indexing,
}

impl Phase {
    /// Returns the phase after a line of the trace.
    fn after(self, line: &str) -> Self {
        let is_connecting =
            line.starts_with("== Info:") && (line.contains("Trying ") || line.contains("ALPN"));
        if is_connecting {
            Self::Waiting
        } else if self == Self::Http || line.starts_with("<= Recv header") {
            Self::Http
        } else if self == Self::Indexing || line.trim_end().ends_with("sideband< 0000") {
            Self::Indexing
        } else {
            Self::Waiting
        }
    }
}

/// A watch over one git command, which kills it after too long a silence.
pub(super) struct Watchdog<'a> {
    pub(super) timeout: Duration,
    /// Whether ssh has a way to ask the user for a password.
    pub(super) may_prompt: bool,
    /// The directory in which a pack arrives. The trace leaves packs out.
    pub(super) git_dir: &'a Path,
}

impl Watchdog<'_> {
    /// Waits for `git` to end, and returns its stderr without the trace.
    ///
    /// `None` if it had to be killed.
    pub(super) fn watch(&self, git: &mut Child) -> Option<String> {
        let lines = read_lines(git.stderr.take().expect("it was piped"));
        let mut stderr = String::new();
        let mut phase = Phase::Starting;
        let mut last_activity = Instant::now();
        let mut last_size = None;
        let mut has_ended = false;

        loop {
            match lines.recv_timeout(POLL) {
                Ok(line) if is_trace(&line) => {
                    phase = phase.after(&line);
                    last_activity = Instant::now();
                    continue;
                }
                Ok(line) if stderr.len() < MAX_STDERR_BYTES => stderr.push_str(&line),
                Ok(_) => {}
                Err(RecvTimeoutError::Disconnected) => return Some(stderr),
                // An ssh that stays to share its connection keeps the pipe open.
                Err(RecvTimeoutError::Timeout) if has_ended => return Some(stderr),
                Err(RecvTimeoutError::Timeout) => has_ended = matches!(git.try_wait(), Ok(Some(_))),
            }

            let size = Some(size_on_disk(self.git_dir));
            if size != last_size {
                last_size = size;
                last_activity = Instant::now();
            }
            if !has_ended && last_activity.elapsed() > self.longest_silence(phase) {
                drop(git.kill());
                drop(git.wait());
                return None;
            }
        }
    }

    fn longest_silence(&self, phase: Phase) -> Duration {
        match phase {
            Phase::Starting if self.may_prompt => self.timeout * PATIENCE,
            Phase::Starting | Phase::Waiting => self.timeout,
            Phase::Http | Phase::Indexing => self.timeout * PATIENCE,
        }
    }
}

fn is_trace(line: &str) -> bool {
    TRACE_PREFIXES.iter().any(|prefix| line.starts_with(prefix))
}

/// Returns the lines of `stderr` as they come.
///
/// The thread that reads them is never joined, since git's children may keep the pipe open.
fn read_lines(stderr: ChildStderr) -> Receiver<String> {
    let (sender, receiver) = mpsc::sync_channel(256);
    std::thread::spawn(move || {
        let mut reader = BufReader::new(stderr);
        while let Some(line) = read_line(&mut reader) {
            if sender.send(line).is_err() {
                break;
            }
        }
    });
    receiver
}

/// Reads one line, or a bounded part of a very long one. `None` at the end.
fn read_line(reader: &mut impl BufRead) -> Option<String> {
    let mut line = Vec::new();
    let mut bounded = reader.take(MAX_STDERR_BYTES as u64);
    match bounded.read_until(b'\n', &mut line) {
        Ok(0) | Err(_) => None,
        Ok(_) => Some(String::from_utf8_lossy(&line).into_owned()),
    }
}

#[cfg(test)]
mod tests {
    use super::Phase::{Http, Indexing, Starting, Waiting};

    #[test]
    fn the_trace_tells_who_is_being_waited_for() {
        for (before, line, after) in [
            (Starting, "packet: fetch< version 2\n", Waiting),
            (Waiting, "<= Recv header: HTTP/1.1 200 OK\n", Http),
            (Http, "packet: sideband< 0000\n", Http),
            (Http, "== Info:   Trying 127.0.0.1:80...\n", Waiting),
            (Waiting, "packet: sideband< 0000\n", Indexing),
            (Indexing, "packet: fetch> 0000\n", Indexing),
        ] {
            assert_eq!(before.after(line), after, "{before:?}, {line}");
        }
    }
}
