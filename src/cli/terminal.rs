//! The one owner of stdout and stderr. All text passes through `harmless`, whoever wrote it.

use std::io::{ErrorKind, IsTerminal, Write};

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use anstyle::{AnsiColor, Style};
use rustyline::error::ReadlineError;
use serde::Serialize;
use unicode_width::UnicodeWidthStr;

use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Error, Location, Result, Severity};
use crate::base::format;
use crate::base::text::{self, escape_for_terminal};

const GREEN: Style = AnsiColor::Green.on_default().bold();
const CYAN: Style = AnsiColor::Cyan.on_default().bold();
const YELLOW: Style = AnsiColor::Yellow.on_default().bold();
const RED: Style = AnsiColor::Red.on_default().bold();
const DIM: Style = Style::new().dimmed();
const BOLD: Style = Style::new().bold();

#[derive(Clone, Copy)]
pub(super) struct Terminal {
    quiet: bool,
}

impl Terminal {
    pub(super) fn new(quiet: bool) -> Self {
        Self { quiet }
    }

    pub(super) fn can_ask(self) -> bool {
        std::io::stdin().is_terminal() && std::io::stderr().is_terminal()
    }

    /// A reader that has gone away is no failure.
    fn stdout(self, text: &str) -> Result<()> {
        let mut out = anstream::stdout().lock();
        match out.write_all(text.as_bytes()).and_then(|()| out.flush()) {
            Err(error) if error.kind() != ErrorKind::BrokenPipe => {
                Err(Error::caused(Code::Todo, "cannot write the output", &error))
            }
            _ => Ok(()),
        }
    }

    fn stderr(self, text: &str) {
        drop(anstream::stderr().write_all(format!("{text}\n").as_bytes()));
    }

    pub(super) fn print(self, line: &str) -> Result<()> {
        self.stdout(&(escape_for_terminal(line) + "\n"))
    }

    /// A piece of a line.
    pub(super) fn stream(self, piece: &str) -> Result<()> {
        self.stdout(&escape_for_terminal(piece))
    }

    pub(super) fn heading(self, line: &str) -> Result<()> {
        self.stdout(&format!("{BOLD}{}{BOLD:#}\n", escape_for_terminal(line)))
    }

    pub(super) fn json(self, value: &impl Serialize) -> Result<()> {
        self.stdout(&inert_json(&format::to_json(value)))
    }

    pub(super) fn json_line(self, value: &impl Serialize) -> Result<()> {
        self.stdout(&(inert_json(&format::to_json_line(value)) + "\n"))
    }

    /// Rows in aligned columns, under a header. Each cell is kept to one line.
    pub(super) fn table<const N: usize>(
        self,
        header: [&str; N],
        rows: impl IntoIterator<Item = [String; N]>,
    ) -> Result<()> {
        let rows: Vec<_> = rows
            .into_iter()
            .map(|row| row.map(|cell| escape_for_terminal(&cell.replace(['\n', '\t'], " "))))
            .collect();
        let header = header.map(str::to_owned);
        let widths: [usize; N] = std::array::from_fn(|column| {
            rows.iter()
                .chain([&header])
                .map(|row| row[column].width())
                .max()
                .unwrap_or_default()
        });
        let line = |row: &[String; N]| {
            let cells = row
                .iter()
                .zip(widths)
                .map(|(cell, width)| format!("{cell}{}", " ".repeat(width - cell.width() + 2)));
            cells.collect::<String>().trim_end().to_owned()
        };
        self.stdout(&format!(
            "{BOLD}{}{BOLD:#}\n{}",
            line(&header),
            rows.iter().map(|row| line(row) + "\n").collect::<String>()
        ))
    }

    /// Progress, as a right-aligned verb and its object.
    pub(super) fn status(self, verb: &str, object: &str) {
        let style = if matches!(verb, "Failed" | "Denied" | "Stopped") {
            RED
        } else {
            GREEN
        };
        if !self.quiet {
            self.stderr(&format!(
                "{style}{verb:>12}{style:#} {}",
                escape_for_terminal(&object.replace('\n', " "))
            ));
        }
    }

    /// A line of detail under a status.
    pub(super) fn detail(self, line: &str) {
        if !self.quiet {
            self.stderr(&format!(
                "{:13}{DIM}{}{DIM:#}",
                "",
                escape_for_terminal(&line.replace('\n', " "))
            ));
        }
    }

    /// What the user must see in order to answer, even under `--quiet`.
    pub(super) fn attention(self, title: &str, lines: &str) {
        let lines: String = lines
            .lines()
            .map(|line| format!("\n  {}", escape_for_terminal(line)))
            .collect();
        self.stderr(&format!(
            "{YELLOW}{}{YELLOW:#}{lines}",
            escape_for_terminal(title)
        ));
    }

    pub(super) fn diagnostics<'a>(self, all: impl IntoIterator<Item = &'a Diagnostic>) {
        all.into_iter()
            .filter(|it| !self.quiet || it.is_error())
            .for_each(|it| self.stderr(&render(it)));
    }

    pub(super) fn error(self, error: &Error) {
        error
            .diagnostics()
            .iter()
            .for_each(|it| self.stderr(&render(it)));
    }

    /// A failure as the one JSON document on stdout. If stdout is what failed, stderr has said so.
    pub(super) fn json_error(self, error: &Error) {
        drop(self.json(&serde_json::json!({"diagnostics": error.diagnostics()})));
    }

    /// One line from the user. `None` if they pressed Ctrl-C or Ctrl-D.
    pub(super) fn ask(self, prompt: &str) -> Option<String> {
        editor()
            .and_then(|mut editor| editor.readline(prompt))
            .ok()
            .map(|line| line.trim().to_owned())
    }

    pub(super) fn confirm(self, question: &str) -> bool {
        self.ask(&format!("{question} [y/N] "))
            .is_some_and(|answer| ["y", "yes"].contains(&&*answer.to_lowercase()))
    }
}

/// A line editor on the terminal itself, so that a prompt never lands in redirected output.
pub(super) fn editor() -> Result<rustyline::DefaultEditor, ReadlineError> {
    rustyline::DefaultEditor::with_config(
        rustyline::Config::builder()
            .behavior(rustyline::Behavior::PreferTerm)
            .build(),
    )
}

/// JSON escapes only the lowest control characters, and a terminal acts on more than those.
fn inert_json(json: &str) -> String {
    let mut inert = String::with_capacity(json.len());
    for c in json.chars() {
        if c >= '\u{7f}' && (c.is_control() || text::is_invisible(c)) {
            inert.extend(
                c.encode_utf16(&mut [0; 2])
                    .iter()
                    .map(|unit| format!("\\u{unit:04x}")),
            );
        } else {
            inert.push(c);
        }
    }
    inert
}

fn render(diagnostic: &Diagnostic) -> String {
    let (style, label) = match diagnostic.severity {
        Severity::Error => (RED, "error"),
        Severity::Warning => (YELLOW, "warning"),
        Severity::Note => (CYAN, "note"),
    };
    let indented = |text: &str| escape_for_terminal(text).replace('\n', "\n  ");
    let mut lines = vec![format!(
        "{style}{label}:{style:#} {}",
        indented(&diagnostic.message)
    )];
    lines.extend(diagnostic.location.as_ref().map(snippet));
    lines.extend(
        diagnostic
            .notes
            .iter()
            .map(|note| format!("  {}", indented(note))),
    );
    lines.extend(
        diagnostic
            .hints
            .iter()
            .map(|hint| format!("{CYAN}hint:{CYAN:#} {}", indented(hint))),
    );
    lines.join("\n")
}

fn snippet(at: &Location) -> String {
    let (source, path) = (escape_for_terminal(&at.text), escape_for_terminal(&at.path));
    let offset = |end: usize| {
        at.text
            .get(..end)
            .map_or(0, |before| escape_for_terminal(before).len())
    };
    let marked = AnnotationKind::Primary.span(offset(at.span.start)..offset(at.span.end));
    let group = Group::with_level(Level::ERROR).element(
        Snippet::source(&source)
            .line_start(at.line)
            .path(&path)
            .annotation(marked),
    );
    Renderer::styled().term_width(110).render(&[group])
}
