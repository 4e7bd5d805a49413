//! From the process's arguments to its exit code.

use std::path::Path;
use std::process::ExitCode;

use clap::Parser;

use super::commands::{self, Cli, Command};
use super::shell::Shell;
use super::terminal::Terminal;
use super::{exit, guess};
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Error, Result};
use crate::base::text::one_line;

/// Runs the command in the process's arguments.
pub fn main() -> ExitCode {
    let Cli { command, global } = parse();
    let mut terminal = Terminal::new(global.quiet);
    if command.reports_on_stdout() > 0 {
        terminal = terminal.with_stdout_taken();
    }

    let mut owes_json = global.json;
    let result = if let Err(error) = enter(global.directory.as_deref()) {
        Err(error)
    } else if matches!(command, Command::Hook) {
        // Most calls are none of the hook's business, and it answers those without any settings.
        commands::hook::run(terminal).map(|()| ExitCode::SUCCESS)
    } else {
        match Shell::new(&global, terminal) {
            Ok(shell) => {
                if command.reports_failure_in_json() {
                    owes_json = false;
                }
                command.run(&shell)
            }
            Err(error) => {
                command.report_not_started(terminal, &error);
                Err(error)
            }
        }
    };

    result.unwrap_or_else(|error| {
        terminal.error(&error);
        if owes_json {
            terminal.json_error(&error);
        }
        exit::of_error(&error)
    })
}

/// Makes the folder of `-C` the working one, from which every other path then starts.
fn enter(directory: Option<&Path>) -> Result<()> {
    let Some(directory) = directory else {
        return Ok(());
    };
    std::env::set_current_dir(directory).map_err(|error| {
        let what = format!("cannot go to the folder `{}`", directory.display());
        Error::caused(Code::Io, what, &error)
    })
}

/// Returns the parsed arguments. For `--help`, `--version` and a usage error, it ends the process.
fn parse() -> Cli {
    // The hook runs before every delegation, and building the whole parser would be much of its time.
    if std::env::args_os().skip(1).eq(["hook"]) {
        return Cli {
            command: Command::Hook,
            global: Default::default(),
        };
    }

    let parsed = commands::frequent::parse(std::env::args_os())
        .map_or_else(Cli::try_parse, Ok)
        .map_err(guess::with_advice)
        .and_then(Cli::with_one_use_of_stdout);
    parsed.unwrap_or_else(|error| {
        let terminal = Terminal::new(false);
        if error.use_stderr() && asks_for_json() {
            terminal.json_error(&usage_error(&error));
        }
        // Clap would repeat an argument as it is, and in a job that may be a stranger's text.
        if error.use_stderr() && terminal.is_in_job() {
            terminal.error(&usage_error(&error));
            std::process::exit(error.exit_code());
        }
        error.exit()
    })
}

/// Returns whether `--json` is among arguments that do not parse.
fn asks_for_json() -> bool {
    let arguments = std::env::args_os().skip(1);
    let mut flags = arguments.take_while(|argument| argument != "--");
    flags.any(|flag| flag == "--json")
}

/// Returns a usage error as one of ours: clap's first paragraph is the message, and its tips are hints.
fn usage_error(error: &clap::Error) -> Error {
    let rendered = error.render().to_string();
    let (message, rest) = rendered.split_once("\n\n").unwrap_or((&rendered, ""));
    // Where a command lacks its subcommand, clap gives the help and no message.
    let message = message
        .strip_prefix("error: ")
        .unwrap_or("a subcommand is missing");

    let mut diagnostic = Diagnostic::error(Code::InvalidArgument, one_line(message, usize::MAX));
    for line in rest.lines() {
        if let Some(tip) = line.trim().strip_prefix("tip: ") {
            diagnostic = diagnostic.hint(tip);
        }
    }
    diagnostic.hint("see the usage with `--help`").into()
}
