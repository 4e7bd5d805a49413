//! What `check` found.

use serde::Serialize;

use crate::base::diagnostic::{Diagnostic, Error, Severity};

/// The result of `check`, and its JSON.
#[derive(Default, Serialize)]
pub(crate) struct CheckReport {
    /// Whether none of the diagnostics is an error, nor under `--strict` a warning.
    pub(crate) ok: bool,
    /// An estimate of the tokens that the scope adds to every conversation.
    pub(crate) tokens: usize,
    pub(crate) token_budget: Option<usize>,
    pub(crate) packages: usize,
    /// The most serious come last.
    pub(crate) diagnostics: Vec<Diagnostic>,
}

impl CheckReport {
    /// Makes any warning fail the check.
    pub(crate) fn fail_on_warnings(&mut self) {
        self.ok &= self.count(Severity::Warning) == 0;
    }

    /// Returns how many diagnostics have this `severity`.
    pub(crate) fn count(&self, severity: Severity) -> usize {
        let diagnostics = self.diagnostics.iter();
        diagnostics
            .filter(|found| found.severity == severity)
            .count()
    }

    /// Records why one part of the check could not go on.
    pub(super) fn add_error(&mut self, error: &Error) {
        self.diagnostics.extend_from_slice(error.diagnostics());
    }

    /// Puts the diagnostics in order, less repeats, and gives the verdict.
    pub(super) fn finish(mut self) -> Self {
        self.diagnostics = Diagnostic::distinct(self.diagnostics);
        self.diagnostics
            .sort_by_key(|diagnostic| diagnostic.severity);
        self.ok = !self.diagnostics.iter().any(Diagnostic::is_error);
        self
    }
}
