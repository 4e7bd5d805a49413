//! The two ways in which a step's agent can name an outcome: its `Finish` tool, and a reply.

use std::sync::LazyLock;

use regex::Regex;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::base::text::fill;
use crate::flow::{Choices, FINDINGS_PROMPT, closed_object, ending_schema, findings_schema};
use crate::model::ToolSpec;
use crate::runtime::tools::FINISH;
use crate::runtime::transcript::Finish;

/// Words by which a reply may mean that its step was not done. They decide nothing: the agent is
/// asked.
static WORDS_OF_FAILURE: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?i)\b(this|the) step (has |had )?(failed|cannot|can't|could not)|^\W*(step \S+ (has )?)?failed\b";
    Regex::new(pattern).expect("the pattern is valid")
});

/// How a step's agent is told to end.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum EndingStyle {
    /// With a reply in prose. It has `Finish` in order to fail or go back.
    Prose,
    /// By calling `Finish`.
    Call,
    /// With a reply that is held to a schema, since the run offers no tool.
    Json,
}

impl EndingStyle {
    /// Returns what a step with `choices` is told of how to end, and how to fail.
    pub(super) fn instructions(self, choices: &Choices) -> String {
        let template = match self {
            Self::Prose => include_str!("prompts/step-ending.md"),
            Self::Call => include_str!("prompts/step-outcomes.md"),
            Self::Json => include_str!("prompts/step-json.md"),
        };
        let mut text = fill(template, &[("outcomes", &choices.listed())])
            .trim_end()
            .to_owned();
        if choices.reports_findings() {
            text.push('\n');
            text += FINDINGS_PROMPT.trim_end();
        }
        text
    }
}

/// Returns the `Finish` tool of a step that has `choices`.
pub(super) fn finish_tool(choices: &Choices) -> ToolSpec {
    ToolSpec {
        name: FINISH.to_owned(),
        description: include_str!("prompts/finish-tool.md").trim_end().to_owned(),
        input_schema: ending_schema(choices),
    }
}

/// Returns the schema of a reply that does a whole step. A model writes the fields in this order,
/// so it reasons before it decides.
pub(super) fn step_schema(choices: &Choices) -> Value {
    reply_schema(json!({"reasoning": {"type": "string"}}), choices)
}

/// Returns the schema of a reply that only says how a step has ended.
pub(super) fn outcome_schema(choices: &Choices) -> Value {
    reply_schema(json!({}), choices)
}

fn reply_schema(mut properties: Value, choices: &Choices) -> Value {
    if choices.reports_findings() {
        properties["findings"] = findings_schema();
    }
    properties["outcome"] = json!({"type": "string", "enum": choices.offered()});
    closed_object(&properties)
}

/// Reads how a step ended from a `reply` that made no call: JSON with the fields of `Finish`, an
/// outcome alone, or prose. The error is what is wrong with JSON that names an outcome.
pub(super) fn read_reply(reply: &str, choices: &Choices) -> Result<Finish, String> {
    let unfenced = reply.trim().trim_start_matches("```json").trim_matches('`');
    let json: Value = serde_json::from_str(unfenced).unwrap_or_default();
    let Some(outcome) = json["outcome"]
        .as_str()
        .and_then(|named| choices.named_by(named))
    else {
        return Ok(Finish {
            outcome: choices.named_by(reply),
            summary: reply.to_owned(),
            ..Finish::default()
        });
    };
    // The whole of it is the result of a step that was asked for prose.
    if !choices.must_name_outcome() {
        return Ok(Finish {
            outcome: Some(outcome),
            summary: reply.to_owned(),
            ..Finish::default()
        });
    }

    let mut finish =
        Finish::deserialize(&json).map_err(|error| format!("its JSON is wrong: {error}"))?;
    finish.outcome = Some(outcome);
    if finish.summary.is_empty() {
        json["reasoning"]
            .as_str()
            .unwrap_or_default()
            .clone_into(&mut finish.summary);
    }
    Ok(finish)
}

/// Returns whether a reply in prose may be saying that its step has failed.
pub(super) fn speaks_of_failure(reply: &str) -> bool {
    WORDS_OF_FAILURE.is_match(reply)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failed_step_is_told_from_a_result_that_mentions_failure() {
        for (reply, is_doubtful) in [
            ("There is no change, so this step has failed.", true),
            ("**Failed**: no network", true),
            ("Step 1 failed.", true),
            ("The step could not be done", true),
            ("Two tests failed, and I mended both.", false),
            ("All done.", false),
        ] {
            assert_eq!(speaks_of_failure(reply), is_doubtful, "{reply}");
        }
    }
}
