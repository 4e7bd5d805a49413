//! An eval's summary at the terminal.

use super::terminal::Terminal;
use crate::base::diagnostic::Result;
use crate::eval::{CaseSummary, Summary};

/// Prints a table of the cases, and then the verdict with its explanation.
pub(super) fn show(terminal: Terminal, summary: &Summary) -> Result<()> {
    let cases = summary.cases.iter();
    if summary.result.baseline.is_some() {
        let header = ["CASE", "CANDIDATE", "BASELINE", "DIFFERENCE", "NOTE"];
        terminal.table(header, cases.map(compared_row))?;
    } else {
        terminal.table(["CASE", "SCORE", "NOTE"], cases.map(scored_row))?;
    }

    terminal.print("")?;
    terminal.heading(&summary.headline())?;
    for note in summary.notes() {
        terminal.print(&note)?;
    }
    for case in &summary.result.unreadable {
        terminal.print(&format!("Cannot read `{}`: {}", case.name, case.reason))?;
    }
    terminal.status("Total", &summary.extent());
    Ok(())
}

fn compared_row(case: &CaseSummary) -> [String; 5] {
    [
        case.result.name.clone(),
        case.score_text(),
        case.baseline_text(),
        case.difference_text(),
        case.remark_with_failure(),
    ]
}

fn scored_row(case: &CaseSummary) -> [String; 3] {
    [
        case.result.name.clone(),
        case.score_text(),
        case.remark_with_failure(),
    ]
}
