//! What one step is told. It never holds another step's text or transcript.

use std::path::Path;

use crate::base::text::{fill, one_line};
use crate::flow::PlannedStep;
use crate::runtime::transcript::FlowState;

const MAX_PREVIOUS_BYTES: usize = 4 << 10;
/// Small enough that a long flow's last request is about the size of its first.
const EARLIER_LINE_CHARS: usize = 60;

/// Returns the prompt for a visit to `step`, with the instructions `ending`. The results
/// of earlier visits are in `results_dir`.
pub(super) fn of_step(
    flow: &FlowState,
    step: &PlannedStep,
    ending: &str,
    results_dir: &Path,
) -> String {
    let start = &flow.start;
    let mut sections = vec![start.plan.preamble.trim().to_owned()];
    if !start.arguments.is_empty() {
        sections.push(format!("ARGUMENTS: {}", start.arguments));
    }
    if let Some(previous) = flow.done.len().checked_sub(1) {
        if previous > 0 {
            sections.push(earlier_results(flow, previous));
        }
        sections.push(previous_result(flow, previous));
    }

    let values = [
        ("id", step.id.as_str()),
        ("skill", &start.plan.skill),
        ("folder", &results_dir.display().to_string()),
        ("ending", ending),
    ];
    sections.push(fill(include_str!("prompts/step.md"), &values));

    // The step comes last, where a model takes it for the task and not for background.
    sections.push(step.text.trim().to_owned());
    sections.join("\n\n")
}

/// Returns a line for each of the first `count` visits.
fn earlier_results(flow: &FlowState, count: usize) -> String {
    let mut text = "Earlier results:".to_owned();
    for (index, end) in flow.done[..count].iter().enumerate() {
        let start_of_result = one_line(&end.result, EARLIER_LINE_CHARS);
        text += &format!("\n- {}: {start_of_result}", flow.result_file(index));
    }
    text
}

/// Returns the result of the visit at `index`, or as much of it as fits.
fn previous_result(flow: &FlowState, index: usize) -> String {
    let end = &flow.done[index];
    let mut text = format!("Result of step {}", end.step);
    if let Some(outcome) = &end.outcome {
        text += &format!(" ({outcome})");
    }

    let result = end.text();
    let shown_bytes = result.floor_char_boundary(MAX_PREVIOUS_BYTES);
    text += &format!(":\n{}", &result[..shown_bytes]);
    if shown_bytes < result.len() {
        text += &format!("\n[cut; the rest is in {}]", flow.result_file(index));
    }
    text
}
