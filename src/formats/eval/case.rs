//! A case: one task, how it is run, and the graders of its result.

use std::collections::BTreeMap;
use std::time::Duration;

use super::grader::Grader;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::path::RelPath;
use crate::base::tree::Tree;

/// All the cases of a package or a project.
#[derive(Debug, Default)]
pub(crate) struct Suite {
    /// In the order of their files. No two have the same name.
    pub(crate) cases: Vec<Case>,
    pub(crate) unreadable: Vec<UnreadableCase>,
    /// About files that are not read, though they seem meant to be.
    pub(crate) warnings: Vec<Diagnostic>,
}

impl Suite {
    /// Adds a case, or, under `name`, the reason that the one at `path` could not be read.
    pub(super) fn add(&mut self, name: &str, path: &RelPath, read: Result<Case>) {
        match read {
            Ok(case) => self.cases.push(case),
            Err(error) => self.unreadable.push(UnreadableCase {
                name: name.to_owned(),
                path: path.clone(),
                reason: error.first().clone(),
            }),
        }
    }
}

/// A case, or a file of cases, that cannot be run. It never counts as a pass.
#[derive(Clone, Debug)]
pub(crate) struct UnreadableCase {
    pub(crate) name: String,
    /// Its folder, or its JSON file.
    pub(crate) path: RelPath,
    pub(crate) reason: Diagnostic,
}

/// One task with its graders, whichever format it was written in.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Case {
    /// It may hold anything, so it is never used as a path.
    pub(crate) name: String,
    /// Its folder, or its JSON file.
    pub(crate) path: RelPath,
    /// How many trials it asks for.
    pub(crate) runs: Option<u32>,
    pub(crate) task: Task,
    pub(crate) setup: Setup,
    /// There is at least one.
    pub(crate) graders: Vec<Grader>,
    /// About keys that are ignored.
    pub(crate) warnings: Vec<Diagnostic>,
}

/// What the agent is asked, and within which limits. A limit that the case does not set is `None`.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Task {
    /// It is empty only if there is a `target`.
    pub(crate) prompt: String,
    /// The skill, agent or package to start, as `skillpm run` takes it.
    pub(crate) target: Option<String>,
    /// The arguments of `target`.
    pub(crate) args: Vec<String>,
    pub(crate) model: Option<String>,
    pub(crate) max_turns: Option<u32>,
    pub(crate) timeout: Option<Duration>,
    pub(crate) allowed_tools: Vec<String>,
    pub(crate) disallowed_tools: Vec<String>,
    pub(crate) append_system_prompt: Option<String>,
    /// Each name begins with `EVAL_`.
    pub(crate) env: BTreeMap<String, String>,
}

impl Task {
    /// Returns how many requests the main agent may make. The default is `claude plugin eval`'s.
    pub(crate) fn max_turns_or_default(&self) -> u32 {
        self.max_turns.unwrap_or(10)
    }

    /// Returns how long a trial may take. The default is `claude plugin eval`'s.
    pub(crate) fn timeout_or_default(&self) -> Duration {
        self.timeout.unwrap_or(Duration::from_secs(300))
    }
}

/// What a trial's workspace is made from, in the order of the fields.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Setup {
    /// The files that it starts with, by their paths in the workspace.
    pub(crate) files: Tree,
    /// The text of a Bash script to run in it.
    pub(crate) scaffold: Option<String>,
    /// A diff for `git apply`, to go on a branch whose base holds all of the above.
    pub(crate) change: Option<String>,
}
