//! An eval as JUnit XML: a test for the verdict, and one for each case.
//!
//! A test fails only for what fails the eval, so a failed trial alone does not turn a job red.

use super::escape::escape;
use crate::base::text::one_line;
use crate::eval::{CaseSummary, EvalVerdict, Summary};

/// One `testcase`.
struct Test {
    class: &'static str,
    name: String,
    status: Status,
    /// Why it did not pass.
    message: String,
    output: String,
}

/// How a test ended.
#[derive(Clone, Copy, PartialEq)]
enum Status {
    Passed,
    Failed,
    Error,
    Skipped,
}

/// Returns the document.
pub(crate) fn render(summary: &Summary) -> String {
    let mut tests = vec![verdict_test(summary)];
    tests.extend(summary.cases.iter().map(case_test));
    for case in &summary.result.unreadable {
        tests.push(Test {
            class: "skillpm.eval.cases",
            name: case.name.clone(),
            status: Status::Error,
            message: "the case cannot be read".to_owned(),
            output: case.reason.clone(),
        });
    }

    let [failures, errors, skipped] = [Status::Failed, Status::Error, Status::Skipped]
        .map(|status| tests.iter().filter(|test| test.status == status).count());
    format!(
        r#"<?xml version="1.0" encoding="UTF-8"?>
<testsuites>
  <testsuite name="skillpm eval" tests="{}" failures="{failures}" errors="{errors}" skipped="{skipped}">
{}  </testsuite>
</testsuites>
"#,
        tests.len(),
        tests.iter().map(element).collect::<String>(),
    )
}

fn verdict_test(summary: &Summary) -> Test {
    let status = if summary.verdict() == Some(EvalVerdict::Worse) {
        Status::Failed
    } else if summary.is_empty() {
        Status::Error
    } else if summary.is_partial() {
        Status::Skipped
    } else {
        Status::Passed
    };
    Test {
        class: "skillpm.eval",
        name: "verdict".to_owned(),
        status,
        message: summary.headline(),
        output: format!("{}\n{}", summary.headline(), summary.notes().join("\n")),
    }
}

fn case_test(case: &CaseSummary) -> Test {
    let status = if case.fails() {
        Status::Failed
    } else if case.is_unfinished {
        Status::Skipped
    } else {
        Status::Passed
    };

    let mut output = format!("Score: {}\n", case.score_text());
    if case.difference.is_some() {
        output += &format!("Baseline: {}\n", case.baseline_text());
        output += &format!("Difference: {}\n", case.difference_text());
    }
    for (number, trial) in (1..).zip(&case.result.candidate) {
        for grader in trial.graders.iter().filter(|grader| !grader.passed) {
            output += &format!(
                "Trial {number} failed `{}`: {}\n",
                grader.name, grader.detail
            );
        }
    }

    Test {
        class: "skillpm.eval.cases",
        name: case.result.name.clone(),
        status,
        message: case.remark(),
        output,
    }
}

fn element(test: &Test) -> String {
    let name = escape(&one_line(&test.name, usize::MAX));
    let message = escape(&test.message);
    let output = escape(&test.output);

    let content = match test.status {
        Status::Passed => format!("<system-out>{output}</system-out>"),
        Status::Failed => format!(r#"<failure message="{message}">{output}</failure>"#),
        Status::Error => format!(r#"<error message="{message}">{output}</error>"#),
        Status::Skipped => format!(r#"<skipped message="{message}">{output}</skipped>"#),
    };
    let class = test.class;
    format!(
        "    <testcase classname=\"{class}\" name=\"{name}\">\n      {content}\n    </testcase>\n"
    )
}
