//! The last thing that a review shows: its verdict, and under that its findings.

use strum::VariantArray;

use crate::base::diagnostic::Result;
use crate::cli::terminal::Terminal;
use crate::flow::{Finding, FindingSeverity};
use crate::ops::run::JudgedOutcome;

/// Shows the verdict of a turn whose steps reported findings, and why it does not pass.
pub(super) fn show(terminal: Terminal, judged: &JudgedOutcome) -> Result<()> {
    if let Some(objection) = &judged.objection {
        terminal.status("Failed", &format!("`--fail-on`: {objection}"));
    }
    let flow = &judged.outcome.flow;
    // A result that fits a schema has stdout to itself.
    if !flow.has_reported || judged.outcome.structured_output.is_some() {
        return Ok(());
    }

    let counts = counts(&flow.findings);
    let mut verdict = match &flow.outcome {
        Some(outcome) => format!("Verdict: {outcome} ({counts})"),
        None => format!("Verdict: {counts}"),
    };
    if judged.outcome.error.is_some() {
        verdict += ", before the run stopped";
    }
    terminal.print("")?;
    terminal.heading(&verdict)?;

    let mut findings: Vec<_> = flow.findings.iter().collect();
    findings.sort_by_key(|finding| std::cmp::Reverse(finding.severity));
    for finding in findings {
        terminal.finding(finding)?;
    }
    Ok(())
}

/// Returns how many findings there are of each severity, as in `1 high, 2 low`.
fn counts(findings: &[Finding]) -> String {
    if findings.is_empty() {
        return "no findings".to_owned();
    }

    let mut parts = Vec::new();
    for severity in FindingSeverity::VARIANTS.iter().rev() {
        let same = findings
            .iter()
            .filter(|finding| finding.severity == *severity);
        match same.count() {
            0 => {}
            count => parts.push(format!("{count} {severity}")),
        }
    }
    parts.join(", ")
}
