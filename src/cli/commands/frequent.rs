//! A quick parser for the commands that scripts run again and again.
//!
//! Building the flags of every command is a good part of a short command's time. This builds those
//! of one. It never prints: help, mistakes, aliases and all other commands are left to [`Cli`].

use std::ffi::OsString;

use clap::{Parser, Subcommand};

use super::{Cli, Command, check, install, list, run, why};
use crate::cli::args::GlobalArgs;

/// The arguments of a frequent command.
#[derive(Parser)]
struct FrequentCli {
    #[command(subcommand)]
    command: FrequentCommand,
    #[command(flatten)]
    global: GlobalArgs,
}

/// Those of [`Command`] that are parsed here.
#[derive(Subcommand)]
#[command(defer = true)]
enum FrequentCommand {
    Install(install::InstallArgs),
    List(list::ListArgs),
    Why(why::WhyArgs),
    Check(check::CheckArgs),
    Run(Box<run::RunArgs>),
}

/// Returns what `arguments` ask for, if they are a correct call of a frequent command.
pub(in crate::cli) fn parse(arguments: impl IntoIterator<Item = OsString>) -> Option<Cli> {
    let FrequentCli { command, global } = FrequentCli::try_parse_from(arguments).ok()?;
    let command = match command {
        FrequentCommand::Install(args) => Command::Install(args),
        FrequentCommand::List(args) => Command::List(args),
        FrequentCommand::Why(args) => Command::Why(args),
        FrequentCommand::Check(args) => Command::Check(args),
        FrequentCommand::Run(args) => Command::Run(args),
    };
    Some(Cli { command, global })
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use clap::CommandFactory;

    use super::*;

    fn parse_line(line: &str) -> Option<Cli> {
        parse(line.split(' ').map(OsString::from))
    }

    fn flags(command: &clap::Command) -> BTreeSet<String> {
        command.get_arguments().map(ToString::to_string).collect()
    }

    #[test]
    fn each_command_has_the_flags_that_the_whole_parser_gives_it() {
        let mut frequent = FrequentCli::command();
        let mut whole = Cli::command();
        frequent.build();
        whole.build();

        for command in frequent.get_subcommands() {
            let same = whole.find_subcommand(command.get_name()).unwrap();
            assert_eq!(flags(command), flags(same), "{command}");
        }
    }

    #[test]
    fn a_global_flag_may_come_before_or_after_the_command() {
        for line in ["skillpm --json list", "skillpm list --json"] {
            assert!(parse_line(line).unwrap().global.json, "{line}");
        }
    }

    #[test]
    fn help_and_mistakes_are_left_to_the_whole_parser() {
        for line in ["skillpm list --help", "skillpm list --no", "skillpm why"] {
            assert!(parse_line(line).is_none(), "{line}");
        }
    }
}
