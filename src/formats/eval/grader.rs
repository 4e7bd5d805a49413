//! A grader: one question about a finished trial, whose answer is a pass or a failure.

use std::ops::RangeInclusive;

use super::pattern::Pattern;
use crate::base::path::RelPath;

/// One check of a trial, and how it counts.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Grader {
    pub(crate) name: String,
    /// Above zero.
    pub(crate) weight: f64,
    /// Whether only a side that has the package can pass it.
    pub(crate) needs_package: bool,
    pub(crate) check: Check,
}

/// What a grader asks.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Check {
    /// A text has the pattern as often as `occurs` says.
    Regex {
        pattern: Pattern,
        subject: Subject,
        occurs: Occurs,
    },
    /// The number of such calls is within `times`.
    ToolUsed {
        call: CallPattern,
        times: RangeInclusive<usize>,
    },
    /// The first call of one kind comes before the first of another.
    ToolOrder {
        before: CallPattern,
        after: CallPattern,
    },
    /// A file that matches the glob was created, or none was.
    FileExists { glob: String, exists: bool },
    /// A judge finds that a text meets the criteria.
    Llm { criteria: String, subject: Subject },
    /// A judge finds the trial at least as good as a saved transcript.
    Baseline {
        criteria: String,
        transcript: String,
    },
    /// A shell command succeeds in the workspace, after the trial.
    Command { run: String },
    /// The flow ends with this outcome.
    Outcome { outcome: String },
    /// A finding is at one of these lines.
    Finding {
        file: RelPath,
        lines: RangeInclusive<u32>,
    },
    /// The skill is chosen at some point, or never. With no name, any skill counts.
    Trigger {
        skill: Option<String>,
        is_expected: bool,
    },
}

/// The text that a grader looks at.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Subject {
    LastMessage,
    /// Every message, as lines of JSON.
    Trace,
    /// The paths of the files that were created.
    FileNames,
    /// The content of one file of the workspace.
    File(RelPath),
    /// The last message with the tool calls that led to it.
    Work,
}

/// How often a pattern must be found.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Occurs {
    AtLeastOnce,
    Exactly(usize),
}

/// The calls of one tool, or those of them whose input, as JSON, has a pattern.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct CallPattern {
    pub(crate) tool: String,
    pub(crate) input: Option<Pattern>,
}

impl Grader {
    /// Returns a grader of ordinary weight, which either side can pass.
    pub(crate) fn new(name: impl Into<String>, check: Check) -> Self {
        Self {
            name: name.into(),
            weight: 1.0,
            needs_package: false,
            check,
        }
    }

    /// Returns the command that must be run after a trial, if this grader has one.
    pub(crate) fn command(&self) -> Option<&str> {
        if let Check::Command { run } = &self.check {
            return Some(run);
        }
        None
    }

    /// Returns the file of the workspace that must be kept after a trial, if this grader reads one.
    pub(crate) fn file(&self) -> Option<&RelPath> {
        if let Check::Regex { subject, .. } | Check::Llm { subject, .. } = &self.check
            && let Subject::File(path) = subject
        {
            return Some(path);
        }
        None
    }
}
