//! Keeps `docs/reference/cli.md` equal to `--help`. `SNAPSHOTS=overwrite cargo test` rewrites it.

use clap::{Command, CommandFactory};

use super::commands::Cli;

const INTRODUCTION: &str = "\
# Command line

Generated from `--help`. Exit status 0 is success, 1 failure and 2 a mistake in usage. Data goes to
stdout, and progress to stderr.
";

/// The help of one command.
struct CommandHelp {
    /// The words that call it, as in `skillpm registry add`.
    path: String,
    text: String,
}

/// Returns the help of every command that is not hidden, each before its subcommands.
fn all_help() -> Vec<CommandHelp> {
    let mut root = Cli::command();
    root.build();
    help_below(&root, "skillpm")
}

fn help_below(command: &Command, path: &str) -> Vec<CommandHelp> {
    let mut all = vec![CommandHelp {
        path: path.to_owned(),
        text: command.clone().term_width(100).render_help().to_string(),
    }];
    for inner in command.get_subcommands() {
        if !inner.is_hide_set() && inner.get_name() != "help" {
            all.extend(help_below(inner, &format!("{path} {}", inner.get_name())));
        }
    }
    all
}

#[test]
fn each_command_has_an_example() {
    for CommandHelp { path, text } in all_help() {
        let example = format!("Examples:\n  {path}");
        assert!(text.contains(&example), "`{path}` has no example");
    }
}

#[test]
fn the_reference_is_the_help() {
    let mut page = INTRODUCTION.to_owned();
    for CommandHelp { path, text } in all_help() {
        let mut paragraphs: Vec<_> = text.split("\n\n").collect();
        // The global options are shown once.
        if path != "skillpm" {
            paragraphs.retain(|paragraph| !paragraph.starts_with("Global options:"));
        }

        page += &format!("\n## {path}\n\n```text\n");
        for line in paragraphs.join("\n\n").lines() {
            page += line.trim_end();
            page.push('\n');
        }
        page += "```\n";
    }
    snapbox::assert_data_eq!(page, snapbox::file!["../../docs/reference/cli.md"].raw());
}
