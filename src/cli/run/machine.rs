//! A run as a program follows it: the lines of `--output-format json` and `stream-json`.
//!
//! The field names are Claude Code's. They are a promise, which `run.schema.json` spells out.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::base::diagnostic::{Diagnostic, Error};
use crate::flow::{Finding, FindingSeverity};
use crate::model::{Role, Usage};
use crate::runtime::{AgentTotal, Cost, Denial, Event, Outcome, SessionInfo, Speaker, Step, Stop};

/// One line of output. `json` prints only the `result`.
#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(tag = "type", rename_all = "snake_case")]
pub(super) enum OutputLine<'a> {
    /// A model's whole reply.
    Assistant(MessageLine<'a>),
    /// The result of a tool call.
    User(MessageLine<'a>),
    /// Anything else that happens.
    System(SystemLine<'a>),
    /// The last line of a turn.
    Result(ResultLine<'a>),
}

/// A message of one agent's conversation.
#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(super) struct MessageLine<'a> {
    /// In the shape of the Messages API.
    message: &'a Value,
    #[serde(flatten)]
    agent: AgentFields<'a>,
    session_id: &'a str,
}

/// Which agent a line is about. All are null for the main agent.
#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(super) struct AgentFields<'a> {
    parent_tool_use_id: Option<&'a str>,
    agent_id: Option<&'a str>,
    subagent_type: Option<&'a str>,
}

/// A line that is neither a message nor the result.
#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(tag = "subtype", rename_all = "snake_case")]
pub(super) enum SystemLine<'a> {
    /// The first line.
    Init(SessionInfo),
    /// An agent begins, or goes on.
    TaskStarted {
        tool_use_id: Option<&'a str>,
        /// The name that it was called by.
        called: &'a str,
        /// Why that name means this definition.
        reason: &'a str,
        /// The file that defines it.
        path: &'a str,
        #[serde(flatten)]
        agent: AgentFields<'a>,
        session_id: &'a str,
    },
    /// A subagent is done.
    TaskNotification {
        stop_reason: Stop,
        result: &'a str,
        #[serde(flatten)]
        agent: AgentFields<'a>,
        session_id: &'a str,
    },
    /// A step of a flow changes state.
    Step {
        #[serde(flatten)]
        step: &'a Step,
        session_id: &'a str,
    },
    /// A warning or a note.
    Notice {
        #[cfg_attr(test, schemars(with = "serde_json::Map<String, Value>"))]
        notice: &'a Diagnostic,
        session_id: &'a str,
    },
}

/// How a turn ended.
#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(super) struct ResultLine<'a> {
    subtype: ResultSubtype,
    is_error: bool,
    /// The last reply, or what there was of a result.
    result: &'a str,
    /// The result as data. Null unless the run had `--json-schema` and succeeded.
    structured_output: Option<&'a Value>,
    stop_reason: Stop,
    /// The last outcome that a step of a flow named.
    outcome: Option<&'a str>,
    /// Each visit to a step, in order.
    steps: &'a [Step],
    findings: Vec<FindingFields<'a>>,
    /// Null if the run never began.
    session_id: Option<&'a str>,
    duration_ms: u64,
    /// The requests of all agents together.
    num_turns: u64,
    usage: Usage,
    /// What this run cost, without the earlier runs of its session. Null if any part is unknown.
    #[cfg_attr(test, schemars(with = "Option<f64>"))]
    total_cost_usd: Cost,
    agents: &'a [AgentTotal],
    #[cfg_attr(test, schemars(with = "Vec<serde_json::Map<String, Value>>"))]
    diagnostics: &'a [Diagnostic],
    permission_denials: &'a [Denial],
    /// The diagnostics as text.
    errors: Vec<String>,
}

/// A fault that a step reported, at a line that exists.
#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[cfg_attr(test, schemars(rename = "Finding"))]
struct FindingFields<'a> {
    /// The path from the project's root.
    file: &'a str,
    line: u32,
    severity: FindingSeverity,
    title: &'a str,
    detail: &'a str,
    /// The name of the agent that gave it.
    agent: &'a str,
}

impl<'a> From<&'a Finding> for FindingFields<'a> {
    fn from(finding: &'a Finding) -> Self {
        Self {
            file: &finding.file,
            line: finding.line,
            severity: finding.severity,
            title: &finding.title,
            detail: &finding.detail,
            agent: &finding.agent,
        }
    }
}

/// The coarser reason for stopping that Claude Code gives.
#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
enum ResultSubtype {
    Success,
    ErrorMaxTurns,
    ErrorMaxTokens,
    ErrorMaxBudgetUsd,
    ErrorMaxStructuredOutputRetries,
    ErrorDuringExecution,
}

impl<'a> From<&'a Speaker> for AgentFields<'a> {
    fn from(speaker: &'a Speaker) -> Self {
        let agent_id = speaker.agent_id.as_deref();
        Self {
            parent_tool_use_id: speaker.parent_tool_use_id.as_deref(),
            agent_id,
            subagent_type: agent_id.and(Some(&speaker.name)),
        }
    }
}

impl From<Stop> for ResultSubtype {
    fn from(stop: Stop) -> Self {
        match stop {
            Stop::EndTurn => Self::Success,
            Stop::MaxTurns => Self::ErrorMaxTurns,
            Stop::MaxTokens => Self::ErrorMaxTokens,
            Stop::MaxBudget => Self::ErrorMaxBudgetUsd,
            Stop::InvalidOutput => Self::ErrorMaxStructuredOutputRetries,
            Stop::Truncated
            | Stop::Timeout
            | Stop::ContextFull
            | Stop::Refusal
            | Stop::Hook
            | Stop::Unbound
            | Stop::FlowFailed
            | Stop::Interrupted
            | Stop::Error => Self::ErrorDuringExecution,
        }
    }
}

impl<'a> OutputLine<'a> {
    /// Returns the first line of `stream-json`.
    pub(super) fn init(session: SessionInfo) -> Self {
        Self::System(SystemLine::Init(session))
    }

    /// Returns the line of `stream-json` for `event`, if it has one.
    pub(super) fn of_event(event: &'a Event, session_id: &'a str) -> Option<Self> {
        let line = match event {
            Event::Message { speaker, message } => {
                return Self::of_message(speaker, message, session_id);
            }
            Event::AgentStarted {
                speaker,
                called,
                reason,
                path,
            } => SystemLine::TaskStarted {
                tool_use_id: speaker.parent_tool_use_id.as_deref(),
                called,
                reason,
                path,
                agent: speaker.into(),
                session_id,
            },
            Event::AgentFinished {
                speaker,
                stop,
                result,
            } => SystemLine::TaskNotification {
                stop_reason: *stop,
                result,
                agent: speaker.into(),
                session_id,
            },
            Event::Step(step) => SystemLine::Step { step, session_id },
            Event::Notice(notice) => SystemLine::Notice { notice, session_id },

            Event::Text { .. }
            | Event::Restarted { .. }
            | Event::Denied { .. }
            | Event::Question(_)
            | Event::Finished(_) => return None,
        };
        Some(Self::System(line))
    }

    fn of_message(speaker: &'a Speaker, message: &'a Value, session_id: &'a str) -> Option<Self> {
        let line = MessageLine {
            message,
            agent: speaker.into(),
            session_id,
        };
        match Role::deserialize(&message["role"]).ok()? {
            Role::Assistant => Some(Self::Assistant(line)),
            Role::User => Some(Self::User(line)),
        }
    }

    /// Returns the last line of a turn that took `duration`.
    pub(super) fn result(
        outcome: &'a Outcome,
        session_id: Option<&'a str>,
        duration: Duration,
    ) -> Self {
        let diagnostics = outcome.error.as_ref().map_or(&[][..], Error::diagnostics);
        Self::Result(ResultLine {
            subtype: outcome.stop.into(),
            is_error: outcome.stop != Stop::EndTurn,
            result: &outcome.result,
            structured_output: outcome.structured_output.as_ref(),
            stop_reason: outcome.stop,
            outcome: outcome.flow.outcome.as_deref(),
            steps: &outcome.flow.steps,
            findings: outcome
                .flow
                .findings
                .iter()
                .map(FindingFields::from)
                .collect(),
            session_id,
            duration_ms: duration.as_millis() as u64,
            num_turns: outcome.requests(),
            usage: outcome.usage,
            total_cost_usd: outcome.cost(),
            agents: &outcome.agents,
            diagnostics,
            permission_denials: &outcome.denials,
            errors: diagnostics.iter().map(Diagnostic::to_string).collect(),
        })
    }
}

/// Returns the result of a run that `error` kept from beginning.
pub(super) fn refusal(error: &Error) -> Value {
    let outcome = Outcome::not_started(error.clone());
    serde_json::json!(OutputLine::result(&outcome, None, Duration::ZERO))
}

#[cfg(test)]
mod tests {
    use schemars::generate::SchemaSettings;
    use snapbox::data::DataFormat;

    use super::*;
    use crate::base::format::to_json;

    /// `SNAPSHOTS=overwrite cargo test` rewrites the file.
    #[test]
    fn the_published_schema_is_that_of_the_types() {
        let generator = SchemaSettings::default().for_serialize().into_generator();
        let schema = generator.into_root_schema_for::<OutputLine>();
        let path = concat!(
            env!("CARGO_MANIFEST_DIR"),
            "/registry-schema/run.schema.json"
        );
        let published = snapbox::Data::read_from(path.as_ref(), Some(DataFormat::Text));
        snapbox::assert_data_eq!(to_json(&schema), published.raw());
    }
}
