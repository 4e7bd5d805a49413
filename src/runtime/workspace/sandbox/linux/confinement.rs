//! One command's stay in the sandbox.

use std::time::{Duration, Instant};

use super::refusal;
use crate::base::diagnostic::Diagnostic;
use crate::runtime::events::EventSink;
use crate::runtime::workspace::blocking::run_to_completion;

/// How long the processes of a killed command are given to disappear.
const EXIT_TIMEOUT: Duration = Duration::from_secs(10);

/// Counts a command out of its sandbox, and returns what the checks found.
type Leave = Box<dyn FnOnce() -> Vec<Diagnostic> + Send>;

/// A command that is counted as running. Dropping it, as an interrupted turn does, still runs the
/// checks.
pub(crate) struct Confinement {
    /// `None` once it has been counted out.
    leave: Option<Leave>,
    events: EventSink,
    /// Its process group, once it has been started.
    pub(super) group: Option<u32>,
}

impl Confinement {
    /// Returns the stay of a command that is not started yet. `leave` is called once it is gone.
    pub(super) fn new(leave: Leave, events: EventSink) -> Self {
        Self {
            leave: Some(leave),
            events,
            group: None,
        }
    }

    /// Counts out a command that has printed `output`. Returns what was refused, undone or held
    /// back, which the user has been told.
    pub(crate) async fn end(mut self, output: &str, has_failed: bool) -> Vec<Diagnostic> {
        let refusal = refusal::explain(output, has_failed);
        self.events.notify_once(refusal.clone());

        let mut notices = Vec::from_iter(refusal);
        notices.extend(run_to_completion(move || self.leave()).await);
        notices
    }

    fn leave(&mut self) -> Vec<Diagnostic> {
        let Some(leave) = self.leave.take() else {
            return Vec::new();
        };
        if let Some(group) = self.group {
            wait_for_exit(group);
        }
        leave()
    }
}

impl Drop for Confinement {
    fn drop(&mut self) {
        self.leave();
    }
}

/// Waits until the killed process group `group` is gone. The sandbox's first process is in it, and
/// the kernel ends that one only after every other in the sandbox.
fn wait_for_exit(group: u32) {
    let group = group.to_string();
    let deadline = Instant::now() + EXIT_TIMEOUT;
    while has_live_member(&group) && Instant::now() < deadline {
        std::thread::sleep(Duration::from_millis(1));
    }
}

fn has_live_member(group: &str) -> bool {
    for process in std::fs::read_dir("/proc").into_iter().flatten().flatten() {
        let Ok(stat) = std::fs::read_to_string(process.path().join("stat")) else {
            continue;
        };
        // The program's name is in parentheses, and may hold anything.
        let after_name = stat.rsplit(')').next().unwrap_or_default();
        let fields: Vec<_> = after_name.split_whitespace().take(3).collect();
        if let [state, _parent, its_group] = fields[..]
            && its_group == group
            && state != "Z"
        {
            return true;
        }
    }
    false
}
