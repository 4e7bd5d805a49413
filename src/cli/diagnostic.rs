//! How a diagnostic or a finding looks on a terminal.

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use anstyle::{AnsiColor, Style};

use crate::base::diagnostic::{Diagnostic, Location, Severity};
use crate::base::text::escape_for_terminal;
use crate::flow::{Finding, FindingSeverity};

/// The style of a failure.
pub(super) const RED: Style = AnsiColor::Red.on_default().bold();
/// The style of a warning, and of what the user must answer.
pub(super) const YELLOW: Style = AnsiColor::Yellow.on_default().bold();
const CYAN: Style = AnsiColor::Cyan.on_default().bold();

/// The width past which a line of source is cut.
const SNIPPET_WIDTH: usize = 110;

/// Returns the styled lines of `diagnostic`, with all its text escaped.
pub(super) fn render(diagnostic: &Diagnostic) -> String {
    let (style, label) = match diagnostic.severity {
        Severity::Error => (RED, "error"),
        Severity::Warning => (YELLOW, "warning"),
        Severity::Note => (CYAN, "note"),
    };
    let message = indented(&diagnostic.message);

    let mut lines = vec![format!("{style}{label}:{style:#} {message}")];
    if let Some(location) = &diagnostic.location {
        lines.push(snippet(location));
    }
    for note in &diagnostic.notes {
        lines.push(format!("  {}", indented(note)));
    }
    for hint in &diagnostic.hints {
        lines.push(format!("{CYAN}hint:{CYAN:#} {}", indented(hint)));
    }
    lines.join("\n")
}

/// Returns the styled lines of `finding`, with all its text escaped.
pub(super) fn render_finding(finding: &Finding) -> String {
    let severity = finding.severity;
    let style = match severity {
        FindingSeverity::High => RED,
        FindingSeverity::Medium => YELLOW,
        FindingSeverity::Low => CYAN,
    };
    let mut lines = vec![format!(
        "{style}{severity}:{style:#} {}",
        indented(&finding.title)
    )];

    if let Some(source) = &finding.source_line {
        let indent = source.len() - source.trim_start().len();
        lines.push(snippet(&Location {
            line: finding.line as usize,
            ..Location::new(&finding.file, source, indent..source.len())
        }));
    } else {
        lines.push(format!(" --> {}:{}", indented(&finding.file), finding.line));
    }

    if !finding.detail.is_empty() {
        lines.push(format!("  {}", indented(&finding.detail)));
    }
    lines.push(format!("  found by {}", indented(&finding.agent)));
    lines.join("\n")
}

/// Escapes `text` and indents its later lines, so that none can pass for a message of its own.
fn indented(text: &str) -> String {
    escape_for_terminal(text).replace('\n', "\n  ")
}

/// Returns the line at `location`, with the part that is at fault underlined.
fn snippet(location: &Location) -> String {
    let source = escape_for_terminal(&location.text);
    let path = escape_for_terminal(&location.path);
    let start = escaped_offset(&location.text, location.span.start);
    let end = escaped_offset(&location.text, location.span.end);

    let snippet = Snippet::source(&source)
        .line_start(location.line)
        .path(&path)
        .annotation(AnnotationKind::Primary.span(start..end));
    let group = Group::with_level(Level::ERROR).element(snippet);
    Renderer::styled()
        .term_width(SNIPPET_WIDTH)
        .render(&[group])
}

/// Returns where the byte at `offset` of `text` is once that is escaped.
fn escaped_offset(text: &str, offset: usize) -> usize {
    let before = text.get(..offset).unwrap_or_default();
    escape_for_terminal(before).len()
}
