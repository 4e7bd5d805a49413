//! An eval as Markdown, for a comment on a pull request.

use crate::base::text::{count, one_line};
use crate::eval::{Quoting, Summary};
use crate::report::markup::span;

// Together these keep the report within the 65,536 characters of a comment.
const MAX_ROWS: usize = 100;
const MAX_UNREADABLE: usize = 20;
const MAX_QUOTED_CHARACTERS: usize = 200;

/// Returns the verdict, its explanation, and a table of the cases with those that fail first.
pub(crate) fn render(summary: &Summary) -> String {
    let mut page = format!("## `skillpm eval`: {}\n\n", summary.headline());
    let quoting = Quoting {
        name: quote,
        reason: quote,
    };
    for note in summary.notes_with(quoting) {
        page += &format!("{note}\n\n");
    }

    if !summary.cases.is_empty() {
        page += &table(summary);
    }
    let unreadable = &summary.result.unreadable;
    for case in unreadable.iter().take(MAX_UNREADABLE) {
        page += &format!(
            "Cannot read {}: {}\n\n",
            quote(&case.name),
            quote(&case.reason)
        );
    }

    let left_out = summary.cases.len().saturating_sub(MAX_ROWS)
        + unreadable.len().saturating_sub(MAX_UNREADABLE);
    if left_out > 0 {
        let cases = count(left_out, "case");
        page += &format!("**{cases} did not fit here.** `--report html=FILE` has all.\n\n");
    }
    page + &summary.extent() + "\n"
}

fn table(summary: &Summary) -> String {
    let has_baseline = summary.result.baseline.is_some();
    let mut table = String::from(if has_baseline {
        "| Case | Candidate (passed) | Baseline (passed) | Difference (95% interval) | Note |\n\
         |---|--:|--:|--:|---|\n"
    } else {
        "| Case | Score (passed) | Note |\n|---|--:|---|\n"
    });

    for case in summary.worst_first().into_iter().take(MAX_ROWS) {
        // A bar ends a cell even inside code.
        let name = quote(&case.result.name).replace('|', "\\|");
        let mut cells = vec![name, case.score_text()];
        if has_baseline {
            cells.extend([case.baseline_text(), case.difference_text()]);
        }
        cells.push(case.remark());
        table += &format!("| {} |\n", cells.join(" | "));
    }
    table + "\n"
}

fn quote(text: &str) -> String {
    span(&one_line(text, MAX_QUOTED_CHARACTERS))
}
