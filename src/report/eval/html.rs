//! An eval as one HTML page, which has no script and loads nothing.

use super::escape::escape;
use super::plot;
use crate::eval::{CaseSummary, Direction, EvalVerdict, Quoting, Summary, TrialResult};

const STYLE: &str = include_str!("page.css");

/// Returns the page.
pub(crate) fn render(summary: &Summary) -> String {
    let headline = summary.headline();
    let extent = summary.extent();
    let tone = tone(
        summary.fails(),
        summary.verdict() == Some(EvalVerdict::Better),
    );
    let notes = notes(summary);
    let sections = [chart(summary), unreadable(summary), failed_trials(summary)].concat();

    format!(
        r#"<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>skillpm eval: {headline}</title>
<style>
{STYLE}</style>
</head>
<body>
<p class="quiet">skillpm eval · {extent}</p>
<h1 class="{tone}">{headline}</h1>
{notes}{sections}</body>
</html>
"#
    )
}

/// Returns the class that colours a result.
fn tone(is_bad: bool, is_good: bool) -> &'static str {
    if is_bad {
        "bad"
    } else if is_good {
        "good"
    } else {
        "even"
    }
}

fn notes(summary: &Summary) -> String {
    let quoting = Quoting {
        name: |name| format!("<code>{}</code>", escape(name)),
        reason: escape,
    };
    let notes = summary.notes_with(quoting);
    notes
        .iter()
        .map(|note| format!("<p>{note}</p>\n"))
        .collect()
}

/// Returns a row for the whole suite and one for each case: differences, or else scores.
fn chart(summary: &Summary) -> String {
    let Some(totals) = summary.totals() else {
        return String::new();
    };
    let (legend, [left, middle, right]) = match summary.comparison {
        Some(_) => (
            "A dot is the candidate's score less the baseline's, and its line is the 95% interval.",
            plot::DIFFERENCE_AXIS,
        ),
        None => ("A dot is the mean score of the trials.", plot::SCORE_AXIS),
    };
    let mut chart = format!(
        r#"<h2>Cases</h2>
<p class="quiet">{legend} Beside a score is how many trials passed.</p>
<div class="row axis"><div></div><div class="scale"><span>{left}</span><span>{middle}</span><span>{right}</span></div></div>
"#
    );

    let name = "<b>Whole suite</b>";
    chart += &match &summary.comparison {
        Some(comparison) => {
            let shift = comparison.shift;
            let tone = tone(shift == Some(Direction::Down), shift == Some(Direction::Up));
            let difference = comparison.difference;
            row(
                tone,
                name,
                &plot::difference(difference),
                &difference.text(),
            )
        }
        None => {
            let figure = format!("{:.2}", totals.score);
            row("even", name, &plot::score(totals.score), &figure)
        }
    };
    for (index, case) in summary.worst_first().into_iter().enumerate() {
        chart += &case_row(index, case, summary.comparison.is_some());
    }
    chart
}

fn case_row(index: usize, case: &CaseSummary, is_compared: bool) -> String {
    let mut label = escape(&case.result.name);
    if !failures(case).is_empty() {
        label = format!(r##"<a href="#case-{index}">{label}</a>"##);
    }
    label += &format!(r#" <b class="remark">{}</b>"#, case.remark());

    let tone = tone(case.fails(), case.shift == Some(Direction::Up));
    if !is_compared {
        let drawing = case.score.map(plot::score).unwrap_or_default();
        return row(tone, &label, &drawing, &case.score_text());
    }
    label += &format!(
        "<small>candidate {} · baseline {}</small>",
        case.score_text(),
        case.baseline_text()
    );
    let drawing = case.difference.map(plot::difference).unwrap_or_default();
    row(tone, &label, &drawing, &case.difference_text())
}

fn row(tone: &str, label: &str, drawing: &str, figure: &str) -> String {
    format!(
        r#"<div class="row {tone}"><div class="label">{label}</div><div class="plot">{drawing}</div><div class="figure">{figure}</div></div>
"#
    )
}

fn unreadable(summary: &Summary) -> String {
    let mut section = String::new();
    for case in &summary.result.unreadable {
        let name = escape(&case.name);
        section += &format!("<h3>{name}</h3>\n<pre>{}</pre>\n", escape(&case.reason));
    }
    titled("Cases that cannot be read", section)
}

fn failed_trials(summary: &Summary) -> String {
    let mut section = String::new();
    for (index, case) in summary.worst_first().into_iter().enumerate() {
        let failures = failures(case);
        if !failures.is_empty() {
            let name = escape(&case.result.name);
            section += &format!("<h3 id=\"case-{index}\">{name}</h3>\n");
        }
        for (title, trial) in failures {
            section += &trial_details(&title, trial);
        }
    }
    titled("Failed trials", section)
}

fn titled(title: &str, section: String) -> String {
    if section.is_empty() {
        return section;
    }
    format!("<h2>{title}</h2>\n{section}")
}

/// Returns the trials of both sides that did not pass, each with its title.
fn failures<'a>(case: &CaseSummary<'a>) -> Vec<(String, &'a TrialResult)> {
    let mut failures = Vec::new();
    for (side, trials) in [
        ("Candidate", &case.result.candidate),
        ("Baseline", &case.result.baseline),
    ] {
        for (number, trial) in (1..).zip(trials) {
            if !trial.passed() {
                failures.push((format!("{side}, trial {number}"), trial));
            }
        }
    }
    failures
}

fn trial_details(title: &str, trial: &TrialResult) -> String {
    let mut graders = String::new();
    for grader in &trial.graders {
        graders += &format!(
            r#"<li class="{}"><b class="remark">{}</b> {} <span class="quiet">{}</span></li>"#,
            tone(!grader.passed, grader.passed),
            if grader.passed { "passed" } else { "failed" },
            escape(&grader.name),
            escape(&grader.detail),
        );
    }
    format!(
        r#"<details><summary>{title} <span class="quiet">scored {:.2}</span></summary>
<ul>{graders}</ul>
<pre>{}</pre>
</details>
"#,
        trial.score,
        escape(&trial.transcript),
    )
}
