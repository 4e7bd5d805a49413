//! `skillpm init`.

use std::collections::BTreeSet;

use clap::Args;

use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Result, bail};
use crate::base::text::quoted;
use crate::cli::args::{ChangeArgs, examples};
use crate::cli::change;
use crate::cli::shell::Shell;
use crate::cli::terminal::Terminal;
use crate::formats::manifest::Host;
use crate::formats::manifest::folders::FolderPattern;
use crate::ops;
use crate::ops::init::InitChoices;

/// Create a `skillpm.toml` for this project, asking a few questions in a terminal
#[derive(Args)]
#[command(after_help = examples!("init"))]
pub(in crate::cli) struct InitArgs {}

/// Writes the manifest, and offers to import what other tools have installed.
pub(super) fn run(shell: &Shell) -> Result<()> {
    let terminal = shell.terminal;
    let project = shell.here()?;
    ops::init::require_new(&project)?;

    let asks = terminal.can_ask() && !shell.json;
    let choices = if asks {
        ask_choices(terminal)?
    } else {
        InitChoices::default()
    };
    let report = ops::init::init(&project, choices)?;
    let shown = shell.settings.show(&report.manifest, Some(&shell.cwd));
    terminal.status("Created", &shown);

    let found = quoted(&report.importable);
    if report.importable.is_empty() {
        terminal.status("Next", "add a package, as with `skillpm install pr-review`");
    } else if asks && terminal.confirm(&format!("Import from {found}?")) {
        let args = ChangeArgs::default();
        let plan = ops::import::import(&project, args.options())?;
        change::carry_out(shell, plan, &args)?;
    } else {
        terminal.status("Next", &format!("`skillpm import` can import {found}"));
    }
    shell.json_if_asked(&report)
}

fn ask_choices(terminal: Terminal) -> Result<InitChoices> {
    terminal.attention(
        "skillpm installs for these clients:",
        &Host::names().join(", "),
    );
    let question = "Which of them does the team use? [claude] ";
    let hosts = ask_until_valid(terminal, question, parse_hosts)?;

    let question = "Commit the installed files, so that a teammate needs no skillpm? [Y/n] ";
    let vendor = ask_until_valid(terminal, question, parse_yes_or_no)?;

    let mut folders = Vec::new();
    if hosts.contains(&Host::Claude) {
        let question = "Where else is Claude Code started, as in `backend, packages/*`? [nowhere] ";
        folders = ask_until_valid(terminal, question, parse_folders)?;
    }
    Ok(InitChoices {
        hosts,
        vendor,
        folders,
    })
}

/// Asks until `parse` takes the answer. It fails if the user gives up.
fn ask_until_valid<T>(
    terminal: Terminal,
    question: &str,
    parse: fn(&str) -> Result<T>,
) -> Result<T> {
    while let Some(answer) = terminal.ask(question) {
        match parse(&answer) {
            Ok(value) => return Ok(value),
            Err(error) => terminal.error(&error),
        }
    }
    bail!(Code::Interrupted, "nothing was changed")
}

fn parse_hosts(answer: &str) -> Result<BTreeSet<Host>> {
    let mut hosts = BTreeSet::new();
    for word in answer.to_lowercase().replace(',', " ").split_whitespace() {
        let Some(host) = Host::all().find(|host| host.to_string() == word) else {
            let error = Diagnostic::error(Code::InvalidArgument, format!("`{word}` is no client"));
            let hint = "choose from the list";
            return Err(error.suggest(word, Host::names(), hint).into());
        };
        hosts.insert(host);
    }

    if hosts.is_empty() {
        hosts.insert(Host::Claude);
    }
    Ok(hosts)
}

fn parse_yes_or_no(answer: &str) -> Result<bool> {
    match answer.to_lowercase().as_str() {
        "" | "y" | "yes" => Ok(true),
        "n" | "no" => Ok(false),
        _ => bail!(Code::InvalidArgument, "the answer is `y` or `n`"),
    }
}

fn parse_folders(answer: &str) -> Result<Vec<FolderPattern>> {
    let written = answer.split(',').map(str::trim);
    written
        .filter(|pattern| !pattern.is_empty())
        .map(FolderPattern::new)
        .collect()
}
