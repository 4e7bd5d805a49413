//! The one owner of stdout and stderr. It escapes all text, whoever wrote it.
//!
//! Data goes to stdout, where a failure to write is an error. Progress and diagnostics go to
//! stderr, where it is not. No line of either can be a command to a CI runner.

use std::io::{ErrorKind, IsTerminal, Write};

use anstyle::{AnsiColor, Style};
use rustyline::error::ReadlineError;
use rustyline::history::DefaultHistory;
use rustyline::{Behavior, CompletionType, Config, Editor, Helper};
use serde::Serialize;
use unicode_width::UnicodeWidthStr;

use super::diagnostic::{self, RED, YELLOW};
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Error, Result};
use crate::base::text::{escape_for_terminal, escape_json};
use crate::base::{format, job_log};
use crate::flow::Finding;

const GREEN: Style = AnsiColor::Green.on_default().bold();
const DIM: Style = Style::new().dimmed();
const BOLD: Style = Style::new().bold();

/// The spaces between two columns of a table.
const COLUMN_GAP: usize = 2;

/// The process's standard streams.
#[derive(Clone, Copy, Default)]
pub(super) struct Terminal {
    quiet: bool,
    is_in_job: bool,
    /// Whether stdout is kept for a report, so that other text goes to stderr.
    is_stdout_taken: bool,
}

impl Terminal {
    /// Returns the terminal. A `quiet` one leaves out progress, warnings and notes.
    pub(super) fn new(quiet: bool) -> Self {
        Self {
            quiet,
            is_in_job: std::env::var_os("GITHUB_ACTIONS").is_some(),
            is_stdout_taken: false,
        }
    }

    /// Returns a terminal that keeps stdout for [`Self::report`].
    pub(super) fn with_stdout_taken(mut self) -> Self {
        self.is_stdout_taken = true;
        self
    }

    /// Returns whether this is a job of GitHub Actions, whose runner may be reading stdout.
    pub(super) fn is_in_job(self) -> bool {
        self.is_in_job
    }

    /// Returns whether a person is there to see a question and answer it.
    pub(super) fn can_ask(self) -> bool {
        std::io::stdin().is_terminal() && std::io::stderr().is_terminal()
    }

    /// Prints a line on stdout.
    pub(super) fn print(self, line: &str) -> Result<()> {
        self.write_text(&(escape_for_terminal(line) + "\n"))
    }

    /// Prints text on stdout, and does not end the line.
    pub(super) fn stream(self, piece: &str) -> Result<()> {
        self.write_text(&escape_for_terminal(piece))
    }

    /// Prints a line on stdout in bold.
    pub(super) fn heading(self, line: &str) -> Result<()> {
        self.write_text(&format!("{BOLD}{}{BOLD:#}\n", escape_for_terminal(line)))
    }

    /// Prints a value on stdout after a right-aligned label.
    pub(super) fn field(self, label: &str, value: &str) -> Result<()> {
        self.print(&format!("{label:>10}  {value}"))
    }

    /// Prints a finding on stdout after an empty line, with its line of source.
    pub(super) fn finding(self, finding: &Finding) -> Result<()> {
        self.write_text(&format!("\n{}\n", diagnostic::render_finding(finding)))
    }

    /// Prints `value` on stdout as an indented JSON document.
    pub(super) fn json(self, value: &impl Serialize) -> Result<()> {
        write_stdout(&escape_json(&format::to_json(value)))
    }

    /// Prints `value` on stdout as one line of JSON.
    pub(super) fn json_line(self, value: &impl Serialize) -> Result<()> {
        write_stdout(&(escape_json(&format::to_json_line(value)) + "\n"))
    }

    /// Prints a failure as the one JSON document on stdout.
    pub(super) fn json_error(self, error: &Error) {
        // If stdout is what failed, stderr has said so.
        drop(self.json(&serde_json::json!({"diagnostics": error.diagnostics()})));
    }

    /// Prints rows on stdout in aligned columns, under a header. Each cell is kept to one line.
    pub(super) fn table<const N: usize>(
        self,
        header: [&str; N],
        rows: impl IntoIterator<Item = [String; N]>,
    ) -> Result<()> {
        let rows: Vec<_> = rows
            .into_iter()
            .map(|row| row.map(|cell| escape_for_terminal(&cell.replace(['\n', '\t'], " "))))
            .collect();
        let mut widths = header.map(UnicodeWidthStr::width);
        for row in &rows {
            for (width, cell) in widths.iter_mut().zip(row) {
                *width = cell.width().max(*width);
            }
        }

        let mut table = format!("{BOLD}{}{BOLD:#}\n", table_line(&header, &widths));
        for row in &rows {
            table += &table_line(row, &widths);
            table.push('\n');
        }
        self.write_text(&table)
    }

    /// Prints a report on stdout as it is. Its renderer has escaped it, as its format requires.
    pub(super) fn report(self, rendered: &str) -> Result<()> {
        write_stdout(rendered)
    }

    /// Writes escaped text where data goes. Only in a job is it changed for the runner's sake.
    fn write_text(self, text: &str) -> Result<()> {
        if self.is_stdout_taken {
            write_stderr(text.strip_suffix('\n').unwrap_or(text));
            Ok(())
        } else if self.is_in_job {
            write_stdout(&defused(text))
        } else {
            write_stdout(text)
        }
    }

    /// Shows progress, as a right-aligned verb and its object.
    pub(super) fn status(self, verb: &str, object: &str) {
        if self.quiet {
            return;
        }
        let is_failure = matches!(verb, "Failed" | "Denied" | "Stopped");
        let style = if is_failure { RED } else { GREEN };
        write_stderr(&format!(
            "{style}{verb:>12}{style:#} {}",
            on_one_line(object)
        ));
    }

    /// Shows a line of detail under a status.
    pub(super) fn detail(self, line: &str) {
        if !self.quiet {
            write_stderr(&format!("{:13}{DIM}{}{DIM:#}", "", on_one_line(line)));
        }
    }

    /// Shows what the user must see in order to answer, even under `--quiet`.
    pub(super) fn attention(self, title: &str, lines: &str) {
        let mut text = format!("{YELLOW}{}{YELLOW:#}", escape_for_terminal(title));
        for line in lines.lines() {
            text += &format!("\n  {}", escape_for_terminal(line));
        }
        write_stderr(&text);
    }

    /// Shows diagnostics. Under `--quiet`, it shows only the errors.
    pub(super) fn diagnostics<'a>(self, diagnostics: impl IntoIterator<Item = &'a Diagnostic>) {
        for shown in diagnostics {
            if shown.is_error() || !self.quiet {
                write_stderr(&diagnostic::render(shown));
            }
        }
    }

    /// Shows all of a failure, even under `--quiet`.
    pub(super) fn error(self, error: &Error) {
        for shown in error.diagnostics() {
            write_stderr(&diagnostic::render(shown));
        }
    }

    /// Reads one line from the user. Returns `None` if they press Ctrl-C or Ctrl-D.
    pub(super) fn ask(self, prompt: &str) -> Option<String> {
        let line = editor::<()>().ok()?.readline(prompt).ok()?;
        Some(line.trim().to_owned())
    }

    /// Asks a question, and returns whether the answer is yes.
    pub(super) fn confirm(self, question: &str) -> bool {
        let answer = self.ask(&format!("{question} [y/N] ")).unwrap_or_default();
        matches!(answer.to_lowercase().as_str(), "y" | "yes")
    }
}

/// Returns a line editor on the terminal itself, so that a prompt never lands in redirected output.
pub(super) fn editor<H: Helper>() -> Result<Editor<H, DefaultHistory>, ReadlineError> {
    let config = Config::builder().behavior(Behavior::PreferTerm);
    Editor::with_config(config.completion_type(CompletionType::List).build())
}

/// Writes to stdout. A reader that has gone away is no failure.
fn write_stdout(text: &str) -> Result<()> {
    let mut stdout = anstream::stdout().lock();
    let written = stdout.write_all(text.as_bytes());
    if let Err(error) = written.and_then(|()| stdout.flush())
        && error.kind() != ErrorKind::BrokenPipe
    {
        return Err(Error::caused(Code::Io, "cannot write the output", &error));
    }
    Ok(())
}

fn write_stderr(line: &str) {
    drop(anstream::stderr().write_all(format!("{}\n", defused(line)).as_bytes()));
}

/// Returns `styled` with no workflow command. If it had one, it loses its styles, which could hide it.
fn defused(styled: &str) -> String {
    let unstyled = anstream::adapter::strip_str(styled).to_string();
    let defused = job_log::defuse(&unstyled);
    if defused == unstyled {
        styled.to_owned()
    } else {
        defused
    }
}

fn on_one_line(text: &str) -> String {
    escape_for_terminal(&text.replace('\n', " "))
}

fn table_line(cells: &[impl AsRef<str>], widths: &[usize]) -> String {
    let mut line = String::new();
    for (cell, width) in cells.iter().zip(widths) {
        let cell = cell.as_ref();
        line += cell;
        line += &" ".repeat(width - cell.width() + COLUMN_GAP);
    }
    line.trim_end().to_owned()
}
