//! Getting from the main agent a result that fits the run's schema.
//!
//! The model gives it by calling `StructuredOutput`. In a run with no other tool, whose model may be
//! unable to call one, it is a reply that the provider holds to the schema, if the provider can.

use serde_json::Value;

use super::instance::Agent;
use super::parts::SessionParts;
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Error, Result};
use crate::base::format::to_json_line;
use crate::base::text::fill;
use crate::model::{Reply, ResponseFormat, Role, StopReason, ToolSpec};
use crate::runtime::result_schema::ResultSchema;
use crate::runtime::stop::{Halt, Stop};
use crate::runtime::tools::STRUCTURED_OUTPUT;
use crate::runtime::transcript::{Transcript, TranscriptEntry};

/// How many replies may fail to give the result before the run fails.
const MAX_ATTEMPTS: usize = 5;

/// Returns the tool by which the main agent gives its result, if the run has a schema.
pub(super) fn tool(parts: &SessionParts) -> Option<ToolSpec> {
    Some(ToolSpec {
        name: STRUCTURED_OUTPUT.to_owned(),
        description: include_str!("prompts/result-tool.md").trim_end().to_owned(),
        input_schema: parts.result_schema.as_ref()?.json().clone(),
    })
}

/// Gives a main agent that is resumed the tool of this run, in the place of an earlier run's.
pub(super) fn renew_tool(parts: &SessionParts, transcript: &mut Transcript) -> Result<()> {
    let mut tools = transcript.start().tools.clone();
    tools.retain(|tool| tool.name != STRUCTURED_OUTPUT);
    tools.extend(tool(parts));
    if tools == transcript.start().tools {
        return Ok(());
    }
    transcript.replace_tools(tools)?;
    // Reasoning is signed together with the tools that were on offer.
    transcript.append(TranscriptEntry::ReasoningRefused)
}

/// Returns the result that `agent` has given in this turn, if that fits the run's schema.
pub(crate) fn structured_output(agent: &Agent) -> Option<Value> {
    let schema = schema_of(agent)?;
    let value = agent.transcript().state().structured_output.clone()?;
    // It may be from a run that had another schema.
    schema.check(&value).ok()?;
    Some(value)
}

/// Returns the schema that the replies of `agent` are held to, if they take the place of its tools.
pub(super) fn reply_schema(agent: &Agent) -> Option<&Value> {
    let start = agent.transcript().start();
    let Some(schema) = schema_of(agent) else {
        return start.reply_schema.as_ref();
    };
    let has_tools = start
        .tools
        .iter()
        .any(|tool| tool.name != STRUCTURED_OUTPUT);
    if has_tools
        || !agent
            .model()
            .honours(ResponseFormat::JsonSchema(schema.json()))
    {
        return None;
    }
    Some(schema.json())
}

/// Records `value` as the result of `agent`, or fails with what to tell its model.
pub(super) fn accept(agent: &Agent, value: Value) -> Result<()> {
    if let Some(schema) = schema_of(agent) {
        schema.check(&value).map_err(misfit)?;
    }
    let entry = TranscriptEntry::StructuredOutput { value };
    agent.transcript().append(entry)
}

fn schema_of(agent: &Agent) -> Option<&ResultSchema> {
    match agent.speaker().agent_id {
        Some(_) => None,
        None => agent.parts().result_schema.as_ref(),
    }
}

fn misfit(fault: String) -> Error {
    let template = include_str!("prompts/result-misfit.md").trim_end();
    Error::new(Code::ToolFailed, fill(template, &[("fault", &fault)]))
}

/// The attempts of an agent to give its result. For one that has no schema, it does nothing.
#[derive(Default)]
pub(super) struct ResultAttempts {
    failures: usize,
    /// What was wrong with the last result that did not fit.
    last_fault: Option<String>,
    has_shown_schema: bool,
}

impl ResultAttempts {
    /// Shows the schema to a model that is not offered the tool. A provider only enforces it.
    pub(super) fn show_schema(&mut self, agent: &Agent) -> Result<()> {
        if self.has_shown_schema || schema_of(agent).is_none() {
            return Ok(());
        }
        let Some(schema) = reply_schema(agent) else {
            return Ok(());
        };

        self.has_shown_schema = true;
        let template = include_str!("prompts/result-by-reply.md").trim_end();
        let text = fill(template, &[("schema", &to_json_line(schema))]);
        agent.transcript().say(Role::User, &text)
    }

    /// Takes note of `reply`, whose calls have been run. Fails if it was the last attempt.
    pub(super) fn note_reply(&mut self, agent: &Agent, reply: &Reply) -> Result<(), Halt> {
        let Some(schema) = schema_of(agent) else {
            return Ok(());
        };

        let mut calls = reply.calls();
        if let Some(call) = calls.find(|call| call.name == STRUCTURED_OUTPUT) {
            self.last_fault = schema.check(&call.input).err();
        } else if reply.calls().next().is_some() || reply.stop_reason == StopReason::PauseTurn {
            return Ok(());
        } else if reply_schema(agent).is_some() {
            self.last_fault = take_reply(agent, schema)?;
        }

        if structured_output(agent).is_some() {
            self.failures = 0;
            return Ok(());
        }
        self.failures += 1;
        if self.failures < MAX_ATTEMPTS {
            return Ok(());
        }
        let message =
            format!("no result that fits `--json-schema` came in {MAX_ATTEMPTS} attempts");
        let error = Diagnostic::error(Code::ModelFailed, message)
            .detail(self.last_fault.take())
            .hint("loosen the schema, or use a larger model");
        Err(Halt::fatal(Stop::InvalidOutput, error))
    }

    /// Asks for the result, if `agent` would stop and still owes it. Returns whether it does.
    pub(super) fn remind(&self, agent: &Agent) -> Result<bool> {
        if schema_of(agent).is_none() || structured_output(agent).is_some() {
            return Ok(false);
        }

        let transcript = agent.transcript();
        if reply_schema(agent).is_none() {
            let text = include_str!("prompts/result-by-call.md").trim_end();
            transcript.say(Role::User, text)?;
        } else if let Some(fault) = self.last_fault.clone() {
            transcript.say(Role::User, &misfit(fault).to_string())?;
        }
        Ok(true)
    }
}

/// Takes the last reply of `agent` for its result, or returns what is wrong with it.
fn take_reply(agent: &Agent, schema: &ResultSchema) -> Result<Option<String>> {
    let reply = agent.transcript().state().last_reply.clone();
    let unfenced = reply.trim().trim_start_matches("```json").trim_matches('`');
    let value = match serde_json::from_str(unfenced) {
        Ok(value) => value,
        Err(error) => return Ok(Some(format!("it is not JSON: {error}"))),
    };
    if let Err(fault) = schema.check(&value) {
        return Ok(Some(fault));
    }
    accept(agent, value)?;
    Ok(None)
}
