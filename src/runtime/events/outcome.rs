//! The result of a turn.

use serde::Serialize;
use serde_json::Value;

use super::flow_log::FlowSummary;
use crate::base::code::Code;
use crate::base::diagnostic::Error;
use crate::flow::findings_as_text;
use crate::model::{Redact, Redactor, Usage};
use crate::runtime::budget::{AgentTotal, Cost};
use crate::runtime::stop::Stop;

/// How a turn ended.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Outcome {
    /// Why it stopped.
    pub stop: Stop,
    /// The last reply, or what there was of a result.
    pub result: String,
    /// What went wrong, unless `stop` is [`Stop::EndTurn`].
    pub error: Option<Error>,
    /// The tokens of every agent together.
    pub usage: Usage,
    /// What each agent spent, in the order of their first requests.
    pub(crate) agents: Vec<AgentTotal>,
    pub(crate) denials: Vec<Denial>,
    pub(crate) flow: FlowSummary,
    /// The result as data, if the run had a schema and succeeded. `result` is then its JSON.
    pub(crate) structured_output: Option<Value>,
}

/// A tool call that was not allowed, as the model made it.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct Denial {
    pub(crate) tool_name: String,
    pub(crate) tool_use_id: String,
    pub(crate) tool_input: Value,
}

impl Outcome {
    /// Returns the outcome of a run that `error` kept from starting.
    pub(crate) fn not_started(error: Error) -> Self {
        let stop = if error.first().code == Code::TimedOut {
            Stop::Timeout
        } else {
            Stop::Error
        };
        Self {
            stop,
            result: String::new(),
            error: Some(error),
            usage: Usage::default(),
            agents: Vec::new(),
            denials: Vec::new(),
            flow: FlowSummary::default(),
            structured_output: None,
        }
    }

    /// Returns `result` without the findings at its end, for a caller that shows those itself.
    pub(crate) fn result_without_findings(&self) -> &str {
        let findings = findings_as_text(&self.flow.findings);
        self.result.strip_suffix(&findings).unwrap_or(&self.result)
    }

    /// Returns what all the agents cost.
    pub(crate) fn cost(&self) -> Cost {
        Cost::sum(self.agents.iter().map(|agent| agent.cost))
    }

    /// Returns how many requests all the agents made.
    pub(crate) fn requests(&self) -> u64 {
        self.agents.iter().map(|agent| agent.requests).sum()
    }
}

impl Redact for Outcome {
    fn redact_with(&mut self, redactor: &Redactor) {
        let Self {
            stop: _,
            result,
            error,
            usage: _,
            agents: _,
            denials,
            flow,
            structured_output,
        } = self;
        structured_output.redact_with(redactor);
        flow.redact_with(redactor);
        result.redact_with(redactor);
        error.redact_with(redactor);
        for denial in denials {
            denial.tool_input.redact_with(redactor);
        }
    }
}
