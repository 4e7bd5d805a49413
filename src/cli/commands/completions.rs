//! `skillpm completions`.

use clap::{Args, Command};

use crate::base::diagnostic::Result;
use crate::cli::args::examples;
use crate::cli::shell::Shell;

/// Print a completion script
#[derive(Args)]
#[command(after_help = examples!("completions zsh > ~/.zfunc/_skillpm"))]
pub(in crate::cli) struct CompletionsArgs {
    /// The shell
    shell: clap_complete::Shell,
}

/// Prints the script that completes `command_line`.
pub(super) fn run(shell: &Shell, args: CompletionsArgs, mut command_line: Command) -> Result<()> {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut command_line, "skillpm", &mut script);
    shell
        .terminal
        .print(String::from_utf8_lossy(&script).trim_end())
}
