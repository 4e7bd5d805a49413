//! What a report says, whatever its format.

use crate::base::diagnostic::{Diagnostic, Error, Severity};
use crate::base::text::count;

/// What a command came to. Each `String` in it may be anyone's text, and each `&str` is ours.
#[derive(Debug)]
pub(crate) struct Report {
    /// The command's name, such as `check`.
    pub(crate) command: &'static str,
    pub(crate) verdict: Verdict,
    /// Short values with their labels, such as what a run cost.
    pub(crate) facts: Vec<(&'static str, String)>,
    pub(crate) problems: Vec<Problem>,
    /// A run's last reply.
    pub(crate) result: String,
    /// The manifest's path, for a format in which every problem must have a file.
    pub(crate) manifest: String,
}

/// How a command ended.
#[derive(Debug)]
pub(crate) enum Verdict {
    /// It did its work, and nothing that it found was set to fail it.
    Finished,
    /// It did its work, and the answer is no.
    Failed,
    /// It broke off or could not start, so what it found is not all there is to find.
    Unfinished(Error),
}

/// A finding or a diagnostic.
#[derive(Clone, Debug)]
pub(crate) struct Problem {
    /// The stable name of its kind.
    pub(crate) rule: String,
    pub(crate) severity: Severity,
    /// The severity in the command's own words, such as `High`.
    pub(crate) label: &'static str,
    pub(crate) title: String,
    pub(crate) detail: String,
    pub(crate) place: Option<Place>,
    /// The agent that found it.
    pub(crate) agent: Option<String>,
}

/// A line of a file in the repository.
#[derive(Clone, Debug)]
pub(crate) struct Place {
    /// From the repository's root, with `/`.
    pub(crate) file: String,
    /// Counted from 1.
    pub(crate) line: usize,
    /// What the line says, if that is known.
    pub(crate) source: Option<String>,
}

impl Report {
    /// Returns a report that has a verdict, and as yet nothing else.
    pub(crate) fn new(command: &'static str, verdict: Verdict) -> Self {
        Self {
            command,
            verdict,
            facts: Vec::new(),
            problems: Vec::new(),
            result: String::new(),
            manifest: "skillpm.toml".to_owned(),
        }
    }

    /// Returns the report of a command that `error` kept from starting.
    pub(crate) fn not_started(command: &'static str, error: &Error) -> Self {
        Self::new(command, Verdict::Unfinished(error.clone()))
    }

    /// Returns the verdict on one line, which holds only our own words.
    pub(super) fn headline(&self) -> String {
        let ending = match self.verdict {
            Verdict::Finished => "finished",
            Verdict::Failed => "says no",
            Verdict::Unfinished(_) => "did not finish",
        };
        let headline = format!("skillpm {} {ending}", self.command);
        match self.problems.len() {
            0 => headline,
            found => format!("{headline}, with {}", count(found, "problem")),
        }
    }

    /// Returns the problems to show, the most serious first.
    ///
    /// A bad verdict that no problem explains is a problem itself, since a reader who sees an empty
    /// list takes it for a pass.
    pub(super) fn listed(&self) -> Vec<Problem> {
        let mut listed = Vec::new();
        match &self.verdict {
            Verdict::Unfinished(error) => {
                listed.push(self.verdict_as_problem("unfinished", error.to_string()));
            }
            Verdict::Failed if self.problems.is_empty() => {
                let facts = self.facts.iter();
                let lines: Vec<_> = facts
                    .map(|(label, value)| format!("{label}: {value}"))
                    .collect();
                listed.push(self.verdict_as_problem("failed", lines.join("\n")));
            }
            Verdict::Failed | Verdict::Finished => {}
        }

        listed.extend_from_slice(&self.problems);
        listed.sort_by_key(|problem| std::cmp::Reverse(problem.severity));
        listed
    }

    fn verdict_as_problem(&self, rule: &str, detail: String) -> Problem {
        Problem {
            rule: rule.to_owned(),
            severity: Severity::Error,
            label: "Error",
            title: self.headline(),
            detail,
            place: None,
            agent: None,
        }
    }
}

impl Problem {
    /// Returns `diagnostic` as a problem at `place`. With no place, the detail has any location.
    pub(crate) fn of_diagnostic(diagnostic: &Diagnostic, place: Option<Place>) -> Self {
        let mut lines = Vec::new();
        if let (None, Some(at)) = (&place, &diagnostic.location) {
            lines.push(format!("at {}:{}", at.path, at.line));
        }
        lines.extend_from_slice(&diagnostic.notes);
        for hint in &diagnostic.hints {
            lines.push(format!("hint: {hint}"));
        }

        let code = serde_json::json!(diagnostic.code);
        Self {
            rule: code.as_str().unwrap_or_default().to_owned(),
            severity: diagnostic.severity,
            label: match diagnostic.severity {
                Severity::Error => "Error",
                Severity::Warning => "Warning",
                Severity::Note => "Note",
            },
            title: diagnostic.message.clone(),
            detail: lines.join("\n"),
            place,
            agent: None,
        }
    }

    /// Returns the title, and the detail below it.
    pub(super) fn message(&self) -> String {
        let message = format!("{}\n{}", self.title, self.detail);
        message.trim_end().to_owned()
    }
}
