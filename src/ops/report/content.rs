//! The reports of a check and of a run.

use std::path::Path;

use crate::base::diagnostic::{Location, Severity};
use crate::flow::{Finding, FindingSeverity};
use crate::ops::check::CheckReport;
use crate::ops::run::JudgedOutcome;
use crate::project::Project;
use crate::report::{Place, Problem, Report, Verdict};
use crate::runtime::StepStatus;
use crate::sys::fs::canonicalize_lenient;
use crate::sys::git;

/// Returns the report of what `check` found in `project`.
pub(crate) fn of_check(project: &Project, checked: &CheckReport) -> Report {
    let verdict = if checked.ok {
        Verdict::Finished
    } else {
        Verdict::Failed
    };
    let mut report = report_on(project, "check", verdict);

    report
        .facts
        .push(("Packages", checked.packages.to_string()));
    report.facts.push(("Tokens", checked.tokens.to_string()));
    if let Some(budget) = checked.token_budget {
        report.facts.push(("Budget", budget.to_string()));
    }

    for diagnostic in &checked.diagnostics {
        let place = diagnostic.location.as_ref();
        let place = place.and_then(|location| place_of(project, location));
        report
            .problems
            .push(Problem::of_diagnostic(diagnostic, place));
    }
    report
}

/// Returns the report of a run whose tools worked in `project`.
pub(crate) fn of_run(project: &Project, judged: &JudgedOutcome) -> Report {
    let outcome = &judged.outcome;
    let verdict = match (&outcome.error, &judged.objection) {
        (Some(error), _) => Verdict::Unfinished(error.clone()),
        (None, Some(_)) => Verdict::Failed,
        (None, None) => Verdict::Finished,
    };
    let mut report = report_on(project, "run", verdict);

    // An outcome such as `clean` from before the run broke off would pass for its verdict.
    if outcome.error.is_some() {
        report.facts.push(("Stopped", outcome.stop.to_string()));
    } else if let Some(named) = &outcome.flow.outcome {
        report.facts.push(("Outcome", named.clone()));
    }
    let mut skipped = Vec::new();
    for step in &outcome.flow.steps {
        if step.status == StepStatus::Skipped {
            skipped.push(format!("step {} {}", step.step, step.title));
        }
    }
    if !skipped.is_empty() {
        report.facts.push(("Skipped", skipped.join(", ")));
    }
    report
        .facts
        .push(("Requests", outcome.requests().to_string()));
    report.facts.push(("Cost", outcome.cost().to_string()));

    for finding in &outcome.flow.findings {
        report.problems.push(problem_of(project, finding));
    }
    report.result = outcome.result_without_findings().to_owned();
    report
}

fn problem_of(project: &Project, finding: &Finding) -> Problem {
    let (severity, label) = match finding.severity {
        FindingSeverity::High => (Severity::Error, "High"),
        FindingSeverity::Medium => (Severity::Warning, "Medium"),
        FindingSeverity::Low => (Severity::Note, "Low"),
    };
    let file = in_repository(project, &project.root.join(&finding.file));

    Problem {
        rule: "finding".to_owned(),
        severity,
        label,
        title: finding.title.clone(),
        detail: finding.detail.clone(),
        place: Some(Place {
            file: file.unwrap_or_else(|| finding.file.clone()),
            line: finding.line as usize,
            source: finding.source_line.clone(),
        }),
        agent: Some(finding.agent.clone()),
    }
}

fn report_on(project: &Project, command: &'static str, verdict: Verdict) -> Report {
    let mut report = Report::new(command, verdict);
    if let Some(manifest) = in_repository(project, &project.manifest_path()) {
        report.manifest = manifest;
    }
    report
}

/// Returns where `location` is in the repository, if its file is there.
///
/// Its path is from the root of the package that is being checked, or else from the project's.
fn place_of(project: &Project, location: &Location) -> Option<Place> {
    let folders = project.opened_in.ancestors();
    let path = folders
        .take_while(|folder| folder.starts_with(&project.root))
        .map(|folder| folder.join(&location.path))
        .find(|path| path.is_file())?;
    Some(Place {
        file: in_repository(project, &canonicalize_lenient(&path))?,
        line: location.line.max(1),
        source: Some(location.text.clone()),
    })
}

/// Returns `path` from the root of the repository, which may be above the project's.
fn in_repository(project: &Project, path: &Path) -> Option<String> {
    let root = git::working_tree(&project.root).unwrap_or(&project.root);
    let relative = path.strip_prefix(root).ok()?.to_string_lossy();
    Some(relative.replace(std::path::MAIN_SEPARATOR, "/"))
}
