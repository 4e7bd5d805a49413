//! The commands, a file each: its arguments, its call to `ops`, and its output.
//!
//! The doc comments on a command's arguments, and on the type that holds them, are its `--help`.

mod audit;
mod cache;
mod check;
mod completions;
mod disable;
mod doctor;
mod eject;
mod enable;
mod eval;
pub(super) mod frequent;
mod graph;
pub(super) mod hook;
mod import;
mod info;
mod init;
mod install;
mod list;
mod new;
mod outdated;
mod overrides;
mod patch;
mod publish;
mod registry;
mod remove;
mod run;
mod search;
mod sessions;
mod trust;
mod update;
mod vet;
mod why;
mod yank;

use std::process::ExitCode;

use clap::error::ErrorKind;
use clap::{CommandFactory, Parser, Subcommand};

use super::args::{GlobalArgs, examples};
use super::report::{ReportArgs, deliver};
use super::shell::Shell;
use super::terminal::Terminal;
use crate::base::diagnostic::{Error, Result};
use crate::ops::run::OutputFormat;
use crate::report::Report;

/// Install, override and run the skills and subagents of coding agents
#[derive(Parser)]
#[command(name = "skillpm", version, max_term_width = 100)]
#[command(after_help = examples!(
    "install pr-review",
    "override pr-reviewer custom-pr-reviewer",
    "run"
))]
pub(super) struct Cli {
    #[command(subcommand)]
    pub(super) command: Command,
    #[command(flatten)]
    pub(super) global: GlobalArgs,
}

impl Cli {
    /// Returns the arguments, or a usage error if a report wants stdout and cannot have all of it.
    pub(super) fn with_one_use_of_stdout(self) -> Result<Self, clap::Error> {
        let prints_json = self.global.json || self.command.has_json_format();
        let message = match self.command.reports_on_stdout() {
            0 => return Ok(self),
            1 if !prints_json => return Ok(self),
            1 => "a report and JSON cannot share stdout",
            _ => "two reports cannot share stdout",
        };
        let tip = "give the report a file, as in `--report markdown=FILE`";
        let message = format!("{message}\n\n  tip: {tip}\n");
        Err(clap::Error::raw(ErrorKind::ArgumentConflict, message))
    }
}

/// The commands, in the order in which `--help` lists them.
#[derive(Subcommand)]
pub(super) enum Command {
    Init(init::InitArgs),
    #[command(aliases = ["sync"])]
    Install(install::InstallArgs),
    Remove(remove::RemoveArgs),
    #[command(aliases = ["upgrade", "up"])]
    Update(update::UpdateArgs),
    Outdated(outdated::OutdatedArgs),
    Override(overrides::OverrideArgs),
    Patch(patch::PatchArgs),
    Disable(disable::DisableArgs),
    Enable(enable::EnableArgs),
    Eject(eject::EjectArgs),
    List(list::ListArgs),
    #[command(aliases = ["show", "view"])]
    Info(info::InfoArgs),
    #[command(aliases = ["find"])]
    Search(search::SearchArgs),
    #[command(aliases = ["explain"])]
    Why(why::WhyArgs),
    #[command(aliases = ["tree"])]
    Graph(graph::GraphArgs),
    #[command(aliases = ["validate", "lint"])]
    Check(check::CheckArgs),
    Doctor(doctor::DoctorArgs),
    Run(Box<run::RunArgs>),
    Eval(Box<eval::EvalArgs>),
    Sessions(sessions::SessionsArgs),
    Audit(audit::AuditArgs),
    Trust(trust::TrustArgs),
    Vet(vet::VetArgs),
    Registry(registry::RegistryArgs),
    Import(import::ImportArgs),
    New(new::NewArgs),
    Publish(publish::PublishArgs),
    Yank(yank::YankArgs),
    Cache(cache::CacheArgs),
    Completions(completions::CompletionsArgs),
    #[command(hide = true)]
    Hook,
}

impl Command {
    /// Runs the command. One that returns a failing code has already said why.
    // Its large stack frame would otherwise be set up for the hook as well.
    #[inline(never)]
    pub(super) fn run(self, shell: &Shell) -> Result<ExitCode> {
        match self {
            Self::Check(args) => return check::run(shell, args),
            Self::Doctor(_) => return doctor::run(shell),
            Self::Update(args) => return update::run(shell, args),
            Self::Outdated(args) => return outdated::run(shell, args),
            Self::Run(args) => return run::run(shell, *args),
            Self::Eval(args) => return eval::run(shell, *args),
            Self::Vet(args) => return vet::run(shell, args),

            Self::Init(_) => init::run(shell)?,
            Self::Install(args) => install::run(shell, args)?,
            Self::Remove(args) => remove::run(shell, args)?,
            Self::Override(args) => overrides::run(shell, args)?,
            Self::Patch(args) => patch::run(shell, args)?,
            Self::Disable(args) => disable::run(shell, args)?,
            Self::Enable(args) => enable::run(shell, args)?,
            Self::Eject(args) => eject::run(shell, args)?,
            Self::List(args) => list::run(shell, args)?,
            Self::Info(args) => info::run(shell, args)?,
            Self::Search(args) => search::run(shell, args)?,
            Self::Why(args) => why::run(shell, args)?,
            Self::Graph(args) => graph::run(shell, args)?,
            Self::Sessions(args) => sessions::run(shell, args)?,
            Self::Audit(args) => audit::run(shell, args)?,
            Self::Trust(args) => trust::run(shell, args)?,
            Self::Registry(args) => registry::run(shell, args)?,
            Self::Import(args) => import::run(shell, args)?,
            Self::New(args) => new::run(shell, args)?,
            Self::Publish(args) => publish::run(shell, args)?,
            Self::Yank(args) => yank::run(shell, args)?,
            Self::Cache(args) => cache::run(shell, args)?,
            Self::Completions(args) => completions::run(shell, args, Cli::command())?,
            Self::Hook => hook::run(shell.terminal)?,
        }
        Ok(ExitCode::SUCCESS)
    }

    /// Returns the command's name and its `--report` flags, if it has that flag.
    fn reports(&self) -> Option<(&'static str, &ReportArgs)> {
        if let Self::Check(args) = self {
            Some(("check", &args.reports))
        } else if let Self::Run(args) = self {
            Some(("run", &args.reports))
        } else if let Self::Update(args) = self {
            Some(("update", &args.reports))
        } else if let Self::Outdated(args) = self {
            Some(("outdated", &args.reports))
        } else {
            None
        }
    }

    /// Returns how many reports want stdout.
    pub(super) fn reports_on_stdout(&self) -> usize {
        if let Self::Eval(args) = self {
            return args.reports.on_stdout();
        }
        if let Self::Vet(args) = self {
            return args.reports.on_stdout();
        }
        self.reports().map_or(0, |(_, reports)| reports.on_stdout())
    }

    /// Writes any reports that were asked for, saying that `error` kept the command from starting.
    pub(super) fn report_not_started(&self, terminal: Terminal, error: &Error) {
        let is_dry_run = matches!(self, Self::Run(args) if args.dry_run);
        if !is_dry_run && let Some((name, reports)) = self.reports() {
            let report = Report::not_started(name, error);
            deliver(terminal, &reports.delivery(terminal), &report);
        }
    }

    /// Returns whether a flag of the command's own asks for JSON on stdout.
    fn has_json_format(&self) -> bool {
        matches!(self, Self::Run(args) if args.output_format != OutputFormat::Text)
    }

    /// Returns whether the command's own JSON tells of a failure, as the result of a run does.
    pub(super) fn reports_failure_in_json(&self) -> bool {
        matches!(self, Self::Run(args) if !args.dry_run)
    }
}
