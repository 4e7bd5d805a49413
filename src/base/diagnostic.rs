//! Errors and warnings as values: a message, the line at fault, and the way out.

use std::collections::HashSet;
use std::fmt;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::code::Code;
use super::spelling::suggestion;

/// The result of anything in skillpm that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Returns an [`Error`] with a code, a formatted message and, after a `;`, a formatted hint.
macro_rules! bail {
    ($code:expr, $($message:expr),+ ; $($hint:expr),+ $(,)?) => {
        return Err($crate::base::diagnostic::Diagnostic::error($code, format!($($message),+))
            .hint(format!($($hint),+))
            .into())
    };
    ($code:expr, $($message:expr),+ $(,)?) => {
        return Err($crate::base::diagnostic::Error::new($code, format!($($message),+)))
    };
}
pub(crate) use bail;

/// How serious a diagnostic is, the least first. Only an error stops a command.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Severity {
    Note,
    Warning,
    Error,
}

/// One line of a file, and the part of it that is at fault.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Location {
    pub(crate) path: String,
    /// Counted from 1.
    pub(crate) line: usize,
    /// Counted in characters, from 1.
    pub(crate) column: usize,
    /// The whole line.
    pub(crate) text: String,
    /// The bytes of `text` that are at fault.
    pub(crate) span: Range<usize>,
}

impl Location {
    /// Returns the location of the bytes `span` of `source`, as far as the end of their first line.
    pub(crate) fn new(path: impl fmt::Display, source: &str, span: Range<usize>) -> Self {
        let offset = source.floor_char_boundary(span.start);
        let line_start = source[..offset]
            .rfind('\n')
            .map_or(0, |newline| newline + 1);
        let text = source[line_start..].lines().next().unwrap_or_default();

        let start = (offset - line_start).min(text.len());
        let end = text.floor_char_boundary(span.end.saturating_sub(line_start));
        Self {
            path: path.to_string(),
            line: source[..line_start].matches('\n').count() + 1,
            column: text[..start].chars().count() + 1,
            text: text.to_owned(),
            span: start..end.max(start),
        }
    }

    /// Returns the location of the whole line `number`, counted from 1.
    pub(crate) fn line(path: impl fmt::Display, source: &str, number: usize) -> Self {
        let lines_before = source.split_inclusive('\n').take(number.saturating_sub(1));
        let line_start = lines_before.map(str::len).sum();
        Self::new(path, source, line_start..source.len())
    }
}

/// Something to tell the user about their files.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Diagnostic {
    pub(crate) severity: Severity,
    #[serde(default)]
    pub(crate) code: Code,
    pub(crate) message: String,
    pub(crate) location: Option<Location>,
    pub(crate) notes: Vec<String>,
    pub(crate) hints: Vec<String>,
}

impl Diagnostic {
    fn new(severity: Severity, code: Code, message: String) -> Self {
        Self {
            severity,
            code,
            message,
            location: None,
            notes: Vec::new(),
            hints: Vec::new(),
        }
    }

    /// Returns a diagnostic that stops the command.
    pub(crate) fn error(code: Code, message: impl Into<String>) -> Self {
        Self::new(Severity::Error, code, message.into())
    }

    /// Returns a diagnostic that the user should act on, though the command goes on.
    pub(crate) fn warning(code: Code, message: impl Into<String>) -> Self {
        Self::new(Severity::Warning, code, message.into())
    }

    /// Returns a diagnostic that only informs.
    pub(crate) fn note(code: Code, message: impl Into<String>) -> Self {
        Self::new(Severity::Note, code, message.into())
    }

    /// Sets the line that is at fault.
    pub(crate) fn at(mut self, location: impl Into<Option<Location>>) -> Self {
        self.location = location.into();
        self
    }

    /// Adds lines of supporting fact.
    pub(crate) fn detail(mut self, lines: impl IntoIterator<Item = String>) -> Self {
        self.notes.extend(lines);
        self
    }

    /// Adds a way out, which is best given as a command to run.
    pub(crate) fn hint(mut self, hint: impl Into<String>) -> Self {
        self.hints.push(hint.into());
        self
    }

    /// Adds a "did you mean" if a name in `known` is close to `typed`, and else the
    /// hint `otherwise`.
    pub(crate) fn suggest<S: AsRef<str>>(
        self,
        typed: &str,
        known: impl IntoIterator<Item = S>,
        otherwise: impl Into<String>,
    ) -> Self {
        match suggestion(typed, known) {
            Some(near) => self.hint(format!("did you mean `{near}`?")),
            None => self.hint(otherwise),
        }
    }

    /// Turns an error into a warning, for where it need not stop the command.
    pub(crate) fn tolerated(mut self) -> Self {
        self.severity = self.severity.min(Severity::Warning);
        self
    }

    /// Returns `all` in its order, without repeats.
    pub(crate) fn distinct(mut all: Vec<Self>) -> Vec<Self> {
        let mut seen = HashSet::new();
        all.retain(|diagnostic| seen.insert(diagnostic.clone()));
        all
    }

    /// Whether it is an error, and not a warning or a note.
    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }

    /// What is wrong, in one phrase.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// What to do about it.
    pub fn hints(&self) -> &[String] {
        &self.hints
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)?;
        if let Some(at) = &self.location {
            write!(f, "\n  --> {}:{}:{}", at.path, at.line, at.column)?;
        }
        for note in &self.notes {
            write!(f, "\n  {note}")?;
        }
        for hint in &self.hints {
            write!(f, "\nhint: {hint}")?;
        }
        Ok(())
    }
}

/// Why an operation failed: one diagnostic, or several that were found together.
#[derive(Clone, Debug)]
pub struct Error(Vec<Diagnostic>);

impl Error {
    /// Returns an error of one diagnostic, with no hint.
    pub(crate) fn new(code: Code, message: impl Into<String>) -> Self {
        Diagnostic::error(code, message).into()
    }

    /// Returns an error that says `what` failed, and then gives the innermost source of `cause`.
    pub(crate) fn caused(
        code: Code,
        what: impl fmt::Display,
        cause: &dyn std::error::Error,
    ) -> Self {
        let mut root = cause;
        while let Some(source) = root.source() {
            root = source;
        }
        Self::new(code, format!("{what}: {root}"))
    }

    /// Fails with all of `diagnostics`, if there are any.
    pub(crate) fn all(diagnostics: Vec<Diagnostic>) -> Result<()> {
        if diagnostics.is_empty() {
            Ok(())
        } else {
            Err(Self(diagnostics))
        }
    }

    /// Puts `what` before each message.
    pub(crate) fn context(mut self, what: impl fmt::Display) -> Self {
        for diagnostic in &mut self.0 {
            diagnostic.message = format!("{what}: {}", diagnostic.message);
        }
        self
    }

    /// Replaces each diagnostic with what `change` makes of it.
    pub(crate) fn map(self, change: impl Fn(&Diagnostic) -> Diagnostic) -> Self {
        Self(self.0.iter().map(change).collect())
    }

    /// Gives `hint` to each diagnostic that has none.
    pub(crate) fn or_hint(mut self, hint: impl Into<String>) -> Self {
        let hint = hint.into();
        for diagnostic in &mut self.0 {
            if diagnostic.hints.is_empty() {
                diagnostic.hints.push(hint.clone());
            }
        }
        self
    }

    /// Adds `hint` to each diagnostic that has `code`.
    pub(crate) fn hint_for(mut self, code: Code, hint: &str) -> Self {
        for diagnostic in &mut self.0 {
            if diagnostic.code == code {
                diagnostic.hints.push(hint.to_owned());
            }
        }
        self
    }

    /// Returns the diagnostics as warnings, for a caller that can go on without what failed.
    pub(crate) fn into_warnings(self) -> impl Iterator<Item = Diagnostic> {
        self.0.into_iter().map(Diagnostic::tolerated)
    }

    /// Returns the first diagnostic, which stands for the error where there is room for only one.
    pub(crate) fn first(&self) -> &Diagnostic {
        &self.0[0]
    }

    /// The findings behind this error. There is at least one.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.0
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let all: Vec<_> = self.0.iter().map(Diagnostic::to_string).collect();
        f.write_str(&all.join("\n"))
    }
}

impl std::error::Error for Error {}

impl From<Diagnostic> for Error {
    fn from(diagnostic: Diagnostic) -> Self {
        Self(vec![diagnostic])
    }
}

/// File errors come from `fs_err`, so they already name their path.
impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        Self::new(Code::Io, error.to_string())
    }
}
