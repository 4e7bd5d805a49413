//! `skillpm run`.

use std::cell::RefCell;
use std::ops::RangeInclusive;
use std::path::Path;
use std::process::ExitCode;
use std::time::Duration;

use clap::{Args, value_parser};
use serde_json::json;

use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Error, Result};
use crate::base::money::Usd;
use crate::cli::args::{choice, examples, key_value};
use crate::cli::report::ReportArgs;
use crate::cli::run::{Deadline, Ending};
use crate::cli::shell::Shell;
use crate::cli::terminal::Terminal;
use crate::cli::{self, call_tree, capabilities};
use crate::formats::tool::split_list;
use crate::ops::run::{
    ClaudeRun, OutputFormat, PreparedRun, RunPreview, RunRequest, Runner, prepare_run, read_schema,
};
use crate::runtime::{PermissionMode, RunOptions};
use crate::sys::config::Sandboxing;

/// The bounds of `--max-budget-usd`. A value outside them is a slip of the hand.
const BUDGET_DOLLARS: RangeInclusive<f64> = 0.000_001..=1_000_000.0;

/// A year.
const MAX_TIMEOUT_SECONDS: u64 = 365 * 24 * 60 * 60;

/// Run a skill, command, agent or prompt
#[derive(Args)]
#[command(after_help = examples!(
    "run",
    "run pr-review-flow 123 --allowed-tools Edit",
    "run -p \"what does this project do?\" --output-format json",
    "run --continue"
))]
#[command(mut_arg("report", |flag| flag.conflicts_with_all(["interactive", "via"])))]
pub(in crate::cli) struct RunArgs {
    /// A skill, command or agent (default: the one that the installed package names, if any)
    target: Option<String>,
    /// Its arguments. Put `--` before any that start with a dash
    #[arg(value_name = "ARGS")]
    arguments: Vec<String>,
    /// Start from this prompt; `-` reads it from stdin
    #[arg(long, short, value_name = "TEXT", allow_hyphen_values = true)]
    prompt: Option<String>,
    /// Open a conversation, even if a package names something to run by default
    #[arg(long, short, conflicts_with_all = ["dry_run", "output_format"])]
    interactive: bool,
    /// An alias or id, with an optional anthropic/ or openai/ prefix
    #[arg(long, short)]
    model: Option<String>,
    /// Use WITH instead of NAME for this run; may be repeated
    #[arg(long = "override", value_name = "NAME=WITH", value_parser = key_value)]
    overrides: Vec<(String, String)>,
    /// The git ref to diff against (default: the pull request's base, or the default branch)
    #[arg(long, value_name = "REF")]
    base: Option<String>,
    /// Run the skill's `Step N` sections one by one, each in a fresh context
    #[arg(long)]
    steps: bool,
    /// Show which skills and agents would run, and any warnings, without calling a model
    #[arg(long)]
    pub(super) dry_run: bool,
    /// Run in this client, with the project's packages and overrides
    #[arg(long, value_name = "CLIENT", value_parser = ["claude"])]
    via: Option<String>,
    /// Read skills, agents, settings, hooks and instructions from this commit, but work on the
    /// checked-out files
    #[arg(long, value_name = "REF")]
    config_from: Option<String>,
    /// Load only this package and its dependencies, and none of the project's servers; may be repeated
    #[arg(long, value_name = "PACKAGE", value_delimiter = ',')]
    only: Vec<String>,
    /// Fail if the lockfile would change
    #[arg(long, visible_alias = "frozen")]
    locked: bool,
    /// Resume this session
    #[arg(long, short, value_name = "ID")]
    resume: Option<String>,
    /// Resume the latest session
    #[arg(long = "continue", short = 'c', conflicts_with = "resume")]
    latest: bool,
    /// What to print on stdout
    #[arg(long, value_name = "FORMAT", value_parser = choice::<OutputFormat>(), default_value_t)]
    pub(super) output_format: OutputFormat,
    /// Make the result fit this JSON Schema, given as a file or as JSON
    #[arg(long, value_name = "FILE|JSON", conflicts_with = "interactive")]
    json_schema: Option<String>,
    /// Exit 3 if a flow's last outcome is WORD. With high, medium or low, exit 3 on a finding of at
    /// least that severity
    #[arg(long, value_name = "WORD", conflicts_with_all = ["interactive", "via"])]
    fail_on: Vec<String>,
    #[command(flatten)]
    pub(super) reports: ReportArgs,

    /// Give the model only these tools, such as Read,Grep
    #[arg(long, value_name = "TOOLS", help_heading = "Limits")]
    tools: Option<Vec<String>>,
    /// Approve what these rules match, such as "Edit,Bash(git diff:*)"
    #[arg(long, alias = "allowedTools")]
    #[arg(value_name = "RULES", help_heading = "Limits")]
    allowed_tools: Vec<String>,
    /// Deny what these rules match, whatever else approves it
    #[arg(long, alias = "disallowedTools")]
    #[arg(value_name = "RULES", help_heading = "Limits")]
    disallowed_tools: Vec<String>,
    /// How to handle a tool call that no rule matches
    #[arg(long, value_parser = choice::<PermissionMode>())]
    #[arg(value_name = "MODE", help_heading = "Limits")]
    permission_mode: Option<PermissionMode>,
    /// Whether `Bash` runs in the bubblewrap sandbox
    #[arg(long, value_parser = choice::<Sandboxing>())]
    #[arg(value_name = "WHEN", help_heading = "Limits")]
    sandbox: Option<Sandboxing>,
    /// Use unapproved hooks, servers and other capabilities, for this run only
    #[arg(long, help_heading = "Limits")]
    trust: bool,
    /// Stop after this many model requests, counted across all agents
    #[arg(long, value_parser = value_parser!(u64).range(1..))]
    #[arg(value_name = "N", help_heading = "Limits")]
    max_turns: Option<u64>,
    /// Stop after this many tokens across all agents: input, output, and a tenth of cache reads
    #[arg(long, value_parser = value_parser!(u64).range(1..))]
    #[arg(value_name = "N", help_heading = "Limits")]
    max_tokens: Option<u64>,
    /// Stop once the session has cost this many US dollars, its earlier runs included
    #[arg(long, value_parser = parse_budget, allow_hyphen_values = true)]
    #[arg(value_name = "N", help_heading = "Limits")]
    max_budget_usd: Option<Usd>,
    /// Stop after this many seconds, start-up included
    #[arg(long, value_parser = parse_timeout, allow_hyphen_values = true)]
    #[arg(value_name = "SECONDS", help_heading = "Limits")]
    timeout: Option<Duration>,
}

impl RunArgs {
    /// Returns what the flags ask for. The prompt `-` is read from stdin.
    fn into_request(self, terminal: Terminal, cwd: &Path) -> Result<RunRequest> {
        let mut result_schema = None;
        if let Some(argument) = &self.json_schema {
            result_schema = Some(read_schema(argument, cwd)?);
        }
        let mut prompt = self.prompt;
        if prompt.as_deref() == Some("-") {
            prompt = Some(read_prompt()?);
        }
        let runner = match self.via {
            Some(_) => Runner::Claude,
            None => Runner::Skillpm,
        };

        let options = RunOptions {
            model: self.model,
            tools: self.tools.as_deref().map(split_lists),
            allowed_tools: split_lists(&self.allowed_tools),
            disallowed_tools: split_lists(&self.disallowed_tools),
            mode: self.permission_mode,
            sandbox: self.sandbox,
            max_turns: self.max_turns,
            max_tokens: self.max_tokens,
            max_budget: self.max_budget_usd,
            result_schema,
            steps: self.steps,
            base: self.base,
            trust: self.trust,
            interactive: terminal.can_ask(),
            resume: self.resume,
            only: self.only,
            is_gate: !self.fail_on.is_empty(),
            ..RunOptions::default()
        };
        Ok(RunRequest {
            target: self.target,
            arguments: self.arguments,
            prompt,
            wants_conversation: self.interactive,
            continues_latest: self.latest,
            overrides: self.overrides.into_iter().collect(),
            config_from: self.config_from,
            locked: self.locked,
            fail_on: self.fail_on,
            wants_report: !self.reports.is_empty(),
            dry_run: self.dry_run,
            timeout: self.timeout,
            runner,
            format: self.output_format,
            options,
        })
    }
}

/// Runs, or shows what would run.
pub(super) fn run(shell: &Shell, mut args: RunArgs) -> Result<ExitCode> {
    if shell.json && args.output_format == OutputFormat::Text {
        args.output_format = OutputFormat::Json;
    }
    let owes_result = args.output_format != OutputFormat::Text && !args.dry_run;

    let mut delivery = args.reports.delivery(shell.terminal);
    let ready = delivery.make_ready_for_run(&shell.settings, args.dry_run);
    let ending = Ending::new(shell.terminal, owes_result, delivery);

    let ended = ready.and_then(|()| prepare_and_run(shell, args, &ending));
    if let Err(error) = &ended {
        ending.after_error(error)?;
    }
    ended
}

fn prepare_and_run(shell: &Shell, args: RunArgs, ending: &Ending) -> Result<ExitCode> {
    let deadline = Deadline::after(args.timeout);
    hide_from_children()?;
    let project = shell.here()?;
    let request = deadline.guard(ending, || args.into_request(shell.terminal, &shell.cwd))?;
    let warnings = RefCell::new(Vec::new());
    let warn = |diagnostics: &[Diagnostic]| {
        shell.terminal.diagnostics(diagnostics);
        warnings.borrow_mut().extend_from_slice(diagnostics);
    };
    let prepared = deadline.guard(ending, || {
        prepare_run(&project, &request, warn, |subjects| {
            capabilities::confirm(shell.terminal, subjects)
        })
    })?;

    match prepared {
        PreparedRun::Preview(preview) => {
            show_preview(shell.terminal, &preview, &warnings.take(), request.format)?;
            Ok(ExitCode::SUCCESS)
        }
        PreparedRun::Claude(run) => run_claude(shell.terminal, run),
        PreparedRun::Session(session) => {
            match cli::run::drive(shell, *session, request.format, deadline)? {
                Some(judged) => Ok(ending.after_turn(&project, &judged)),
                None => Ok(ExitCode::SUCCESS),
            }
        }
    }
}

fn show_preview(
    terminal: Terminal,
    preview: &RunPreview,
    warnings: &[Diagnostic],
    format: OutputFormat,
) -> Result<()> {
    if format != OutputFormat::Text {
        let model = preview.model.as_ref().map(ToString::to_string);
        terminal
            .json(&json!({"model": model, "target": preview.calls, "diagnostics": warnings}))?;
    } else if let Some(calls) = &preview.calls {
        terminal.print(&call_tree::text(calls))?;
    } else {
        let line = "a prompt for the main agent, which may call whatever `skillpm list` shows";
        terminal.print(line)?;
    }

    if let Some(model) = &preview.model {
        terminal.status("Dry run", &format!("{model} was not called"));
    }
    Ok(())
}

/// Gives the terminal to Claude Code until that exits.
fn run_claude(terminal: Terminal, mut run: ClaudeRun) -> Result<ExitCode> {
    terminal.diagnostics(&run.warnings);
    match run.command.status() {
        Ok(status) if status.success() => Ok(ExitCode::SUCCESS),
        Ok(_) => Ok(ExitCode::FAILURE),
        Err(cause) => {
            let error = Error::caused(Code::MissingProgram, "cannot run `claude`", &cause);
            Err(error.or_hint("install Claude Code, and put it on PATH"))
        }
    }
}

/// Returns the rules of a flag that may be repeated, and may hold a list each time.
fn split_lists(lists: &[String]) -> Vec<String> {
    lists.iter().flat_map(|list| split_list(list)).collect()
}

pub(super) fn parse_budget(text: &str) -> Result<Usd, String> {
    match text.trim().trim_start_matches('$').parse() {
        Ok(dollars) if BUDGET_DOLLARS.contains(&dollars) => Usd::try_from(dollars),
        _ => Err(format!(
            "give a number of dollars such as 2.50, from {} to {}",
            BUDGET_DOLLARS.start(),
            BUDGET_DOLLARS.end()
        )),
    }
}

fn parse_timeout(text: &str) -> Result<Duration, String> {
    match text.trim().parse() {
        Ok(seconds @ 1..=MAX_TIMEOUT_SECONDS) => Ok(Duration::from_secs(seconds)),
        _ => Err(format!(
            "give a whole number of seconds, from 1 to {MAX_TIMEOUT_SECONDS}"
        )),
    }
}

fn read_prompt() -> Result<String> {
    std::io::read_to_string(std::io::stdin())
        .map_err(|error| Error::caused(Code::Io, "cannot read the prompt from stdin", &error))
}

/// Closes this process's environment and memory, which hold the keys, to the hooks and commands
/// that it starts. Root can read them all the same.
pub(super) fn hide_from_children() -> Result<()> {
    #[cfg(target_os = "linux")]
    {
        use rustix::process::{DumpableBehavior, set_dumpable_behavior};

        let what = "cannot hide the keys from child processes";
        set_dumpable_behavior(DumpableBehavior::NotDumpable)
            .map_err(|error| Error::caused(Code::Io, what, &error))?;
    }
    Ok(())
}
