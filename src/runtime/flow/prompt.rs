//! What one step is told. It never holds another step's text or transcript.

use std::path::Path;

use crate::base::text::{fill, one_line};
use crate::flow::Choices;
use crate::runtime::state::FlowState;

const MAX_PREVIOUS_BYTES: usize = 4 << 10;
/// Small enough that a long flow's last request is about the size of its first.
const EARLIER_LINE_CHARS: usize = 60;

pub(super) fn of_step(flow: &FlowState, at: usize, choices: &Choices, folder: &Path) -> String {
    let (start, step) = (&flow.start, &flow.start.plan.steps[at]);
    let mut parts = vec![start.plan.preamble.trim().to_owned()];
    parts.extend((!start.arguments.is_empty()).then(|| format!("ARGUMENTS: {}", start.arguments)));
    if let Some((previous, earlier)) = flow.done.split_last() {
        let lines: Vec<_> = earlier
            .iter()
            .enumerate()
            .map(|(index, end)| {
                format!(
                    "- {}: {}",
                    flow.file_name(index),
                    one_line(&end.result, EARLIER_LINE_CHARS)
                )
            })
            .collect();
        parts
            .extend((!lines.is_empty()).then(|| format!("Earlier results:\n{}", lines.join("\n"))));
        let kept = &previous.result[..previous.result.floor_char_boundary(MAX_PREVIOUS_BYTES)];
        let rest = if kept.len() < previous.result.len() {
            format!("\n[cut; the rest is in {}]", flow.file_name(earlier.len()))
        } else {
            String::new()
        };
        let outcome = previous
            .outcome
            .as_ref()
            .map(|outcome| format!(" ({outcome})"))
            .unwrap_or_default();
        parts.push(format!(
            "Result of step {}{outcome}:\n{kept}{rest}",
            previous.step
        ));
    }

    let ending = match choices.must_choose() {
        true => fill(
            include_str!("../prompts/step-outcomes.md"),
            &[("outcomes", &choices.listed())],
        ),
        false => include_str!("../prompts/step-ending.md").to_owned(),
    };
    let values = [
        ("id", &*step.id),
        ("skill", &start.plan.skill),
        ("folder", &folder.display().to_string()),
        ("ending", ending.trim_end()),
    ];
    parts.push(fill(include_str!("../prompts/step.md"), &values));
    // The step comes last, where a model takes it for the task and not for background.
    parts.push(step.text.trim().to_owned());
    parts.join("\n\n")
}
