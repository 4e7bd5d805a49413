//! Keeps `docs/cli.md` equal to `--help`. `SNAPSHOTS=overwrite cargo test` rewrites it.

use clap::{Command, CommandFactory};

use super::args::Cli;

fn sections(command: &Command, path: &str, all: &mut Vec<(String, String)>) {
    all.push((
        path.to_owned(),
        command.clone().term_width(100).render_help().to_string(),
    ));
    for inner in command
        .get_subcommands()
        .filter(|inner| !inner.is_hide_set() && inner.get_name() != "help")
    {
        sections(inner, &format!("{path} {}", inner.get_name()), all);
    }
}

#[test]
fn the_reference_is_the_help_and_each_command_has_an_example() {
    let (mut root, mut all) = (Cli::command(), Vec::new());
    root.build();
    sections(&root, "skillpm", &mut all);
    let mut page = "# Command line\n\nGenerated from `--help`. Exit status 0 is success, 1 failure and 2 a mistake in usage. Data goes to\nstdout, and progress to stderr.\n".to_owned();
    for (path, help) in all {
        assert!(
            help.contains(&format!("Examples:\n  {path}")),
            "`{path}` has no example"
        );
        // The global options are shown once.
        let parts = help
            .split("\n\n")
            .filter(|part| path == "skillpm" || !part.starts_with("Global options:"));
        let lines = parts
            .collect::<Vec<_>>()
            .join("\n\n")
            .lines()
            .map(|line| format!("{}\n", line.trim_end()))
            .collect::<String>();
        page += &format!("\n## {path}\n\n```text\n{lines}```\n");
    }
    snapbox::assert_data_eq!(page, snapbox::file!["../../docs/cli.md"].raw());
}
