//! `--timeout`: the time by which a run must have ended.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use super::ending::Ending;
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Error};
use crate::base::text::count;

/// The end of the time that a run was given, if it was given one.
#[derive(Clone, Copy)]
pub(in crate::cli) struct Deadline {
    started: Instant,
    timeout: Option<Duration>,
}

impl Deadline {
    /// Returns the deadline of a run that starts now.
    pub(in crate::cli) fn after(timeout: Option<Duration>) -> Self {
        Self {
            started: Instant::now(),
            timeout,
        }
    }

    /// Waits until it has passed, which with no timeout is never. If it has, this is ready at once.
    pub(super) async fn passed(self) {
        match self.time_left() {
            Some(Duration::ZERO) => {}
            Some(left) => tokio::time::sleep(left).await,
            None => std::future::pending().await,
        }
    }

    /// Returns the error of a run that it has ended.
    pub(super) fn error(self) -> Diagnostic {
        let seconds = count(
            self.timeout.unwrap_or_default().as_secs() as usize,
            "second",
        );
        let message = format!("the run reached its timeout of {seconds}");
        Diagnostic::error(Code::TimedOut, message)
    }

    /// Returns the error of a run that it has ended before the first turn.
    pub(super) fn start_up_error(self) -> Error {
        self.error()
            .hint("no model had been asked yet; raise `--timeout`")
            .into()
    }

    /// Does `work`, which blocks. If the deadline passes first, the process reports that and exits.
    ///
    /// Blocking work cannot be dropped as a turn is. It may only be what survives a kill, as a sync does.
    pub(in crate::cli) fn guard<T>(self, ending: &Ending, work: impl FnOnce() -> T) -> T {
        let Some(left) = self.time_left() else {
            return work();
        };
        std::thread::scope(|scope| {
            // Nothing is sent. The watch ends when the sender is dropped, after the work.
            let (_at_work, watch) = mpsc::channel::<()>();
            scope.spawn(move || {
                if watch.recv_timeout(left) == Err(RecvTimeoutError::Timeout) {
                    self.give_up(ending);
                }
            });
            work()
        })
    }

    fn give_up(self, ending: &Ending) -> ! {
        let error = self.start_up_error();
        // If stdout is closed, stderr still says why the run ended.
        drop(ending.after_error(&error));
        ending.terminal().error(&error);
        #[cfg(target_os = "linux")]
        super::descendants::kill_all();
        std::process::exit(1)
    }

    fn time_left(self) -> Option<Duration> {
        Some(self.timeout?.saturating_sub(self.started.elapsed()))
    }
}
