//! Ending the processes that a blocked thread is waiting for, such as a `git fetch` and its helpers.
//!
//! They share this process's group, so that they can ask for a password. So they are found in `/proc`.

use std::path::Path;

use rustix::process::{Pid, Signal, getpid, kill_process};

use crate::sys::fs;

/// Kills each process that this one has started, and all that those have started.
pub(super) fn kill_all() {
    let entries = fs::children(Path::new("/proc"));
    let processes: Vec<_> = entries
        .iter()
        .filter_map(|entry| Process::read(entry))
        .collect();

    let mut parents = vec![getpid()];
    while let Some(parent) = parents.pop() {
        for child in processes.iter().filter(|process| process.parent == parent) {
            // It may have ended by itself since.
            let _ = kill_process(child.id, Signal::KILL);
            parents.push(child.id);
        }
    }
}

/// A process that is running.
struct Process {
    id: Pid,
    parent: Pid,
}

impl Process {
    /// Reads an `entry` of `/proc`, if it is a process that has a parent.
    fn read(entry: &Path) -> Option<Self> {
        let id = parse_id(entry.file_name()?.to_str()?)?;
        let status = std::fs::read(entry.join("status")).ok()?;
        let status = String::from_utf8_lossy(&status);
        let parent = status.lines().find_map(|line| line.strip_prefix("PPid:"))?;
        Some(Self {
            id,
            parent: parse_id(parent)?,
        })
    }
}

fn parse_id(text: &str) -> Option<Pid> {
    Pid::from_raw(text.trim().parse().ok()?)
}
