//! A report as Markdown, for a job's summary or a comment.

use super::content::{Problem, Report};
use super::markup::{block, span, wrap};
use crate::base::text::count;

/// The bytes that are kept free for the line that says what was left out.
const ROOM_FOR_NOTICE: usize = 200;

/// Returns the whole report.
pub(crate) fn render(report: &Report) -> String {
    render_within(report, usize::MAX)
}

/// Returns the verdict, and as many whole sections as fit in `max_bytes`. It says what is left out.
pub(super) fn render_within(report: &Report, max_bytes: usize) -> String {
    let mut page = format!("## {}\n\n", report.headline());
    let room = max_bytes.saturating_sub(ROOM_FOR_NOTICE);

    let mut sections = Vec::new();
    if !report.facts.is_empty() {
        sections.push(facts_section(report));
    }
    sections.extend(report.listed().iter().map(problem_section));
    if !report.result.trim().is_empty() {
        sections.push(format!("### Result\n\n{}", block(&wrap(&report.result))));
    }

    let mut left_out = 0;
    for section in sections {
        if page.len() + section.len() <= room {
            page += &section;
        } else {
            left_out += 1;
        }
    }
    if left_out > 0 {
        let sections = count(left_out, "section");
        page += &format!("**{sections} did not fit here.** `--report markdown=FILE` has all.\n\n");
    }
    page
}

fn facts_section(report: &Report) -> String {
    let facts = report.facts.iter();
    let facts: Vec<_> = facts
        .map(|(label, value)| format!("{label} {}", span(value)))
        .collect();
    facts.join(" · ") + "\n\n"
}

fn problem_section(problem: &Problem) -> String {
    let mut section = format!("### {}: {}\n\n", problem.label, span(&problem.title));

    let mut origin = Vec::new();
    if let Some(place) = &problem.place {
        let at = format!("{}:{}", place.file, place.line);
        origin.push(format!("At {}", span(&at)));
    }
    match &problem.agent {
        Some(agent) => origin.push(format!("Found by {}", span(agent))),
        None => origin.push(format!("Code {}", span(&problem.rule))),
    }
    section += &(origin.join(" · ") + "\n\n");

    if let Some(place) = &problem.place
        && let Some(source) = &place.source
    {
        section += &block(&format!("{} | {source}", place.line));
    }
    section + &block(&wrap(&problem.detail))
}
