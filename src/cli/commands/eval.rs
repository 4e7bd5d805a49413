//! `skillpm eval`.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::process::ExitCode;

use clap::{Args, Command, value_parser};
use serde_json::json;

use super::run::{hide_from_children, parse_budget};
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Result, bail};
use crate::base::money::Usd;
use crate::base::text::count;
use crate::cli::args::{GlobalArgs, examples};
use crate::cli::eval_hints::for_eval;
use crate::cli::report::{ReportArgs, deliver_eval, eval_formats};
use crate::cli::shell::Shell;
use crate::cli::terminal::Terminal;
use crate::cli::{self, capabilities, eval_table, exit};
use crate::eval::Summary;
use crate::ops::eval::{
    EvalBaseline, EvalPlan, EvalProgress, EvalRequest, create_case, plan_eval, run_eval,
};
use crate::ops::run::Runner;

const RESUME_HINT: &str =
    "its finished trials are kept, so the same command, without `--fresh`, resumes it";

/// Run test cases, and say whether an override or an update is better or worse
#[derive(Args)]
#[command(mut_arg("report", eval_formats))]
#[command(after_help = examples!(
    "eval --new finds-the-bug",
    "eval pr-review --against original",
    "eval --update --report junit=../eval.xml"
))]
pub(in crate::cli) struct EvalArgs {
    /// The package whose cases to run (default: the project's own cases, in evals/)
    package: Option<String>,
    /// Compare with `original` (the packages as they are shipped), `none`, or a git REF
    #[arg(long, value_name = "BASELINE", value_parser = parse_baseline)]
    against: Option<EvalBaseline>,
    /// Compare the available updates with the locked versions, without installing them
    #[arg(long, conflicts_with = "against")]
    update: bool,
    /// Run only the cases whose names match; may be repeated
    #[arg(long = "case", value_name = "GLOB")]
    cases: Vec<String>,
    /// How many times to run each case, per side of a comparison (default: the case's `runs`, or 5)
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=1000))]
    runs: Option<u32>,
    /// How many trials (runs of a case) to run at once (default: 4)
    #[arg(long, short, value_name = "N", value_parser = value_parser!(u8).range(1..=64))]
    jobs: Option<u8>,
    /// Exit 3 if a case scores below this, from 0 to 1
    #[arg(long, value_name = "X", value_parser = parse_threshold)]
    threshold: Option<f64>,
    /// The model of the trials: an alias or id, with an optional anthropic/ or openai/ prefix
    #[arg(long, short)]
    model: Option<String>,
    /// The model that grades results against criteria (default: the trials' model)
    #[arg(long, value_name = "MODEL")]
    judge_model: Option<String>,
    /// Stop once the trials and the judge have cost this many US dollars
    #[arg(long, value_name = "N", value_parser = parse_budget, allow_hyphen_values = true)]
    max_budget_usd: Option<Usd>,
    /// Run the trials and the judge in this client
    #[arg(long, value_name = "CLIENT", value_parser = ["claude"])]
    via: Option<String>,
    /// Use unapproved hooks, servers and other capabilities, for this eval only
    #[arg(long)]
    trust: bool,
    /// Run every trial again, instead of reusing saved results
    #[arg(long)]
    fresh: bool,
    /// List the cases with their numbers of trials, and call no model
    #[arg(long)]
    dry_run: bool,
    /// Write a new case in evals/NAME, and run nothing
    #[arg(long, value_name = "NAME")]
    #[arg(conflicts_with_all = ["package", "against", "update", "dry_run", "report"])]
    new: Option<String>,
    #[command(flatten)]
    pub(super) reports: ReportArgs,
}

impl EvalArgs {
    fn into_request(self) -> EvalRequest {
        EvalRequest {
            package: self.package,
            baseline: if self.update {
                Some(EvalBaseline::Lock)
            } else {
                self.against
            },
            cases: self.cases,
            runs: self.runs,
            jobs: self.jobs.map(usize::from),
            runner: match self.via {
                Some(_) => Runner::Claude,
                None => Runner::Skillpm,
            },
            threshold: self.threshold,
            model: self.model,
            judge_model: self.judge_model,
            max_budget: self.max_budget_usd,
            trust: self.trust,
            fresh: self.fresh,
            dry_run: self.dry_run,
        }
    }
}

/// Runs the eval, or shows what it would run.
pub(super) fn run(shell: &Shell, args: EvalArgs) -> Result<ExitCode> {
    evaluate(shell, args).map_err(|error| error.map(with_usable_hints))
}

fn evaluate(shell: &Shell, args: EvalArgs) -> Result<ExitCode> {
    let terminal = shell.terminal;
    let project = shell.here()?;
    if let Some(name) = &args.new {
        let path = project.show(&create_case(&project, name)?);
        terminal.status("Created", &path);
        shell.json_if_asked(&json!({"path": path}))?;
        return Ok(ExitCode::SUCCESS);
    }

    hide_from_children()?;
    let mut delivery = args.reports.delivery(terminal);
    delivery.make_ready_for_run(&shell.settings, args.dry_run)?;
    let said = RefCell::default();
    let warn = |diagnostics: &[Diagnostic]| warn_once(terminal, &said, diagnostics);
    let plan = plan_eval(&project, args.into_request(), warn, |subjects| {
        capabilities::confirm(terminal, subjects)
    })?;
    if plan.request.dry_run {
        show_plan(shell, &plan)?;
        return Ok(if plan.cases.is_empty() {
            ExitCode::FAILURE
        } else if plan.unreadable.is_empty() {
            ExitCode::SUCCESS
        } else {
            ExitCode::from(exit::VERDICT)
        });
    }

    terminal.status("Running", &size_of_plan(&plan));
    let running = run_eval(&plan, &warn, |progress| {
        show_progress(terminal, &plan, progress)
    });
    let Some(result) = cli::run::until_stopped(running)? else {
        bail!(
            Code::Interrupted,
            "the eval was interrupted";
            "{RESUME_HINT}"
        );
    };

    let summary = Summary::of(&result);
    if shell.json {
        terminal.json(&summary.to_json())?;
    } else {
        eval_table::show(terminal, &summary)?;
    }
    if result.partial.is_some() {
        warn(&[Diagnostic::note(Code::LimitReached, "the eval is not finished").hint(RESUME_HINT)]);
    }
    let is_delivered = deliver_eval(terminal, &delivery, &summary);

    // What is left unmeasured must not pass for good.
    Ok(if !is_delivered || summary.is_empty() {
        ExitCode::FAILURE
    } else if summary.fails() {
        ExitCode::from(exit::VERDICT)
    } else if result.partial.is_some() {
        ExitCode::FAILURE
    } else {
        ExitCode::SUCCESS
    })
}

fn with_usable_hints(diagnostic: &Diagnostic) -> Diagnostic {
    let eval = EvalArgs::augment_args(GlobalArgs::augment_args(Command::new("eval")));
    for_eval(diagnostic, &eval)
}

/// Prints those of `diagnostics` that have not been `said`, since every trial gives the same.
fn warn_once(terminal: Terminal, said: &RefCell<BTreeSet<String>>, diagnostics: &[Diagnostic]) {
    for diagnostic in diagnostics {
        if said.borrow_mut().insert(diagnostic.message().to_owned()) {
            terminal.diagnostics([&with_usable_hints(diagnostic)]);
        }
    }
}

fn show_plan(shell: &Shell, plan: &EvalPlan) -> Result<()> {
    let terminal = shell.terminal;
    for case in &plan.unreadable {
        let message = format!("the case `{}` cannot be run: {}", case.name, case.reason);
        terminal.diagnostics([&Diagnostic::warning(Code::InvalidFile, message)]);
    }

    let mut cases = Vec::new();
    for case in &plan.cases {
        let trials = plan.trials_of(case);
        cases.push(json!({"name": case.name, "trials": trials}));
        if !shell.json {
            terminal.print(&format!("{}: {}", case.name, count(trials, "trial")))?;
        }
    }
    shell.json_if_asked(&json!({"cases": cases}))?;
    terminal.status(
        "Dry run",
        &format!("{}; no model was called", size_of_plan(plan)),
    );
    Ok(())
}

fn size_of_plan(plan: &EvalPlan) -> String {
    format!(
        "{} of {}",
        count(plan.trials(), "trial"),
        count(plan.cases.len(), "case")
    )
}

fn show_progress(terminal: Terminal, plan: &EvalPlan, progress: EvalProgress) {
    match progress {
        EvalProgress::Scored { done, label, score } => {
            terminal.status(
                "Scored",
                &format!("{done}/{} {label}: {score:.2}", plan.trials()),
            );
        }
        EvalProgress::Reused(trials) => {
            let trials = count(trials, "trial");
            terminal.status(
                "Reused",
                &format!("{trials} of an earlier eval; `--fresh` starts over"),
            );
        }
    }
}

fn parse_baseline(text: &str) -> Result<EvalBaseline, String> {
    match text.to_lowercase().as_str() {
        "" => Err("give `original`, `none`, or a branch, tag or commit".to_owned()),
        "original" => Ok(EvalBaseline::Original),
        "none" => Ok(EvalBaseline::None),
        _ => Ok(EvalBaseline::Commit(text.to_owned())),
    }
}

fn parse_threshold(text: &str) -> Result<f64, String> {
    match text.trim().parse() {
        Ok(score @ 0.0..=1.0) => Ok(score),
        _ => Err("give a score from 0 to 1, such as 0.8".to_owned()),
    }
}
