//! From a request to an eval in which nothing is left to decide. No model is called.

use std::sync::Arc;

use super::request::{EvalBaseline, EvalRequest};
use super::side::{self, Role, Side};
use super::{cases, claude, consent, fingerprint, workspace};
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::name::is_same_name;
use crate::eval::UnrunnableCase;
use crate::eval::grade::bare_name;
use crate::formats::definition::Kind;
use crate::formats::eval::{Case, Check, Suite};
use crate::formats::package::Package;
use crate::ops::run::Runner;
use crate::project::Project;
use crate::project::trust::TrustSubject;
use crate::runtime::check_tool_rules;

/// How many trials a case has on each side, unless it or the user says.
const DEFAULT_RUNS: u32 = 5;

/// An eval that is ready to run.
pub(crate) struct EvalPlan {
    pub(crate) request: EvalRequest,
    pub(crate) cases: Vec<Case>,
    /// The cases that cannot be read, or cannot start.
    pub(crate) unreadable: Vec<UnrunnableCase>,
    /// The candidate, and then any baseline.
    pub(super) sides: Vec<Side>,
}

impl EvalPlan {
    /// Returns how many trials `case` has, on both sides together.
    pub(crate) fn trials_of(&self, case: &Case) -> usize {
        self.runs_of(case) as usize * self.sides.len()
    }

    /// Returns how many trials there are in all.
    pub(crate) fn trials(&self) -> usize {
        self.cases.iter().map(|case| self.trials_of(case)).sum()
    }

    /// Returns how many trials `case` has on each side.
    pub(super) fn runs_of(&self, case: &Case) -> u32 {
        self.request.runs.or(case.runs).unwrap_or(DEFAULT_RUNS)
    }
}

/// Links the sides of `request`, finds its cases, and checks the approvals of both.
///
/// If the user can be asked, `confirm` is shown the capabilities that they have not approved, and
/// returns whether they now do.
pub(crate) fn plan_eval(
    here: &Project,
    request: EvalRequest,
    warn: impl Fn(&[Diagnostic]),
    confirm: impl Fn(&[TrustSubject]) -> bool,
) -> Result<EvalPlan> {
    let sides = side::link_sides(here, &request, &warn)?;
    let package = package_with_cases(&request, &sides)?;
    let mut suite = match &package {
        Some(package) => cases::of_package(package),
        None => cases::of_project(here, &sides[0].linked, &warn)?,
    };
    warn(&suite.warnings);
    if suite.cases.is_empty() && suite.unreadable.is_empty() {
        return Err(no_cases(&request, &sides[0]).into());
    }
    cases::select(&mut suite, &request.cases)?;
    for case in &suite.cases {
        warn(&case.warnings);
    }
    let (cases, unreadable) = sort_out(suite, &sides, &request);

    if !request.trust {
        let ask = |subjects: &[TrustSubject]| !request.dry_run && confirm(subjects);
        let mut approved = consent::require_for_sides(&sides, ask);
        if request.runner == Runner::Claude {
            let mut untrusted = sides.iter().filter(|side| !side.is_trusted);
            approved = approved.and_then(|()| untrusted.try_for_each(claude::require_all_approved));
        }
        if let Some(package) = &package {
            approved = approved
                .and_then(|()| consent::require_for_cases(here, package, cases.iter(), ask));
        }
        match approved {
            Err(refusal) if request.dry_run => warn(&Vec::from_iter(refusal.into_warnings())),
            other => other?,
        }
    }

    warn(&remarks(&request, &sides, &cases)?);
    Ok(EvalPlan {
        request,
        cases,
        unreadable,
        sides,
    })
}

/// Returns the package whose cases are to run, if one is named.
///
/// An update is held to the cases of the locked release, if that has any, and not to its own.
fn package_with_cases(request: &EvalRequest, sides: &[Side]) -> Result<Option<Arc<Package>>> {
    let Some(name) = &request.package else {
        return Ok(None);
    };
    if request.baseline == Some(EvalBaseline::Lock) {
        let locked = cases::find_package(&sides[1].linked, name)?;
        if !cases::of_package(&locked).cases.is_empty() {
            return Ok(Some(locked));
        }
    }
    cases::find_package(&sides[0].linked, name).map(Some)
}

/// Parts the cases that can start on every side from the others.
fn sort_out(
    suite: Suite,
    sides: &[Side],
    request: &EvalRequest,
) -> (Vec<Case>, Vec<UnrunnableCase>) {
    let mut unreadable = Vec::new();
    for case in suite.unreadable {
        unreadable.push(UnrunnableCase {
            name: case.name,
            reason: with_hints(&case.reason),
        });
    }

    let mut cases = Vec::new();
    for case in suite.cases {
        match obstacle(&case, sides, request) {
            Some(reason) => unreadable.push(UnrunnableCase {
                name: case.name,
                reason,
            }),
            None => cases.push(case),
        }
    }
    (cases, unreadable)
}

fn with_hints(reason: &Diagnostic) -> String {
    let mut parts = vec![reason.message()];
    parts.extend(reason.hints().iter().map(String::as_str));
    parts.join("; ")
}

/// Returns why `case` cannot start on one of `sides`.
fn obstacle(case: &Case, sides: &[Side], request: &EvalRequest) -> Option<String> {
    let model = request.model.as_deref().or(case.task.model.as_deref());
    if request.runner == Runner::Claude
        && let Some(reason) = claude::obstacle(case, model, &sides[0].project.settings)
    {
        return Some(reason.to_owned());
    }
    for rules in [&case.task.allowed_tools, &case.task.disallowed_tools] {
        if let Err(error) = check_tool_rules(rules) {
            return Some(with_hints(error.first()));
        }
    }
    // A real eval learns this from the case's first trial, before it calls a model.
    if request.dry_run
        && let Err(error) = workspace::try_change(&case.setup, &sides[0].project.settings)
    {
        return Some(error.first().message().to_owned());
    }
    for side in sides {
        if let Err(error) = side.input(&case.task) {
            return Some(format!("in the {}, {}", side.role, error.first().message()));
        }
    }
    None
}

fn no_cases(request: &EvalRequest, candidate: &Side) -> Diagnostic {
    let owner = match &request.package {
        Some(name) => format!("`{name}`"),
        None => "this project".to_owned(),
    };
    let mut error = Diagnostic::error(Code::NotFound, format!("{owner} has no eval cases"))
        .hint("write one of your own with `skillpm eval --new NAME`");
    for member in candidate.linked.members() {
        if !cases::of_package(&member.package).cases.is_empty() {
            let name = member.name();
            error = error.hint(format!("run those of `{name}` with `skillpm eval {name}`"));
        }
    }
    error
}

/// Returns what the user should know before any trial is paid for.
fn remarks(request: &EvalRequest, sides: &[Side], cases: &[Case]) -> Result<Vec<Diagnostic>> {
    let mut remarks = Vec::new();
    if let [candidate, baseline] = sides
        && fingerprint::of_side(candidate)? == fingerprint::of_side(baseline)?
    {
        let message = "the candidate and the baseline have the same definitions and settings";
        let warning = Diagnostic::warning(Code::NothingToShow, message);
        remarks.push(warning.hint("see what the project changes with `skillpm list`"));
    }
    if let [candidate, baseline] = sides
        && request.baseline != Some(EvalBaseline::None)
    {
        for case in cases {
            if candidate.input(&case.task)? != baseline.input(&case.task)? {
                let message = format!(
                    "the baseline lacks what the case `{}` starts, so it gets a plain prompt",
                    case.name
                );
                remarks.push(Diagnostic::warning(Code::UnknownName, message));
            }
        }
    }
    for side in sides {
        if side.role == Role::Candidate || request.baseline != Some(EvalBaseline::None) {
            remarks.extend(missing_skills(side, cases));
        }
    }
    if sides[0].linked.reads_changes() {
        let message =
            "overrides that depend on a branch's changes follow this checkout's, and not a case's";
        remarks.push(Diagnostic::warning(Code::UnsupportedFeature, message));
    }
    if request.max_budget.is_some() && request.jobs.is_some_and(|jobs| jobs > 1) {
        let message = "under a budget, trials run one at a time, so that together they keep to it";
        remarks.push(Diagnostic::note(Code::LimitReached, message));
    }
    Ok(remarks)
}

/// Returns a warning for each skill that a trigger among `cases` is about, and that `side` lacks.
fn missing_skills(side: &Side, cases: &[Case]) -> Vec<Diagnostic> {
    let mut warnings = Vec::new();
    for grader in cases.iter().flat_map(|case| &case.graders) {
        if let Check::Trigger {
            skill: Some(skill), ..
        } = &grader.check
            && !side.linked.definitions().any(|found| {
                found.kind == Kind::Skill && is_same_name(&found.name, bare_name(skill))
            })
        {
            let message = format!(
                "the {} has no skill `{skill}`, which a trigger case is about",
                side.role
            );
            warnings.push(Diagnostic::warning(Code::UnknownName, message));
        }
    }
    Diagnostic::distinct(warnings)
}
