//! Getting the next reply in an agent's conversation, and recording it.

use serde::Serialize;
use serde_json::{Value, json};

use super::compaction::{self, compact, compact_ahead};
use super::images;
use super::instance::Agent;
use super::meter::{cost, discard};
use super::prompt::CONTINUE;
use super::request::{Response, Visibility, halt_for, send};
use super::structured::reply_schema;
use super::written_call;
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Error, Result};
use crate::model::{Block, Message, Reply, Request, ResponseFormat, Role, StopReason, Usage};
use crate::runtime::events::Event;
use crate::runtime::stop::{Halt, Stop};
use crate::runtime::transcript::TranscriptEntry;

/// Sends the conversation. If the server refuses its size, its images or its reasoning, it is sent
/// once more without that.
pub(super) async fn ask(agent: &Agent, format: ResponseFormat<'_>) -> Result<Reply, Halt> {
    compact_ahead(agent).await?;
    let mut response = match send_conversation(agent, format).await {
        Err(halt) if images::drop_if_refused(agent, &halt)? => {
            send_conversation(agent, format).await?
        }
        sent => sent?,
    };
    if matches!(response, Response::RejectedReasoning(_)) && drop_reasoning(agent)? {
        response = send_conversation(agent, format).await?;
    }
    if matches!(response, Response::ContextFull(_)) && compact(agent).await? {
        response = send_conversation(agent, format).await?;
    }

    match response {
        Response::Reply(reply) => Ok(reply),
        Response::RejectedReasoning(error) => Err(halt_for(agent, error)),
        Response::ContextFull(cause) => {
            let name = &agent.speaker().name;
            let message = format!(
                "the context of `{name}` is full: {}",
                cause.first().message()
            );
            let error = Diagnostic::error(Code::ContextFull, message).hint(compaction::HINT);
            Err(Halt::local(Stop::ContextFull, error))
        }
    }
}

/// Does as [`ask`], for a reply that is to fit `schema` if the provider can see to that.
pub(super) async fn ask_with_schema(agent: &Agent, schema: &Value) -> Result<Reply, Halt> {
    let format = ResponseFormat::JsonSchema(schema);
    match ask(agent, format).await {
        // Some servers refuse a request that has a schema, though their protocol allows it.
        Err(halt) if halt.stop == Stop::Error && agent.model().honours(format) => {
            ask(agent, ResponseFormat::Free).await
        }
        replied => replied,
    }
}

async fn send_conversation(agent: &Agent, format: ResponseFormat<'_>) -> Result<Response, Halt> {
    let start = agent.transcript().start();
    let messages = agent.transcript().state().messages.clone();
    // A model that cannot call tools is only led astray by the description of `Finish`.
    let tools = match reply_schema(agent) {
        Some(_) => &[],
        None => &start.tools[..],
    };
    let request = Request {
        format,
        effort: agent.effort(),
        ..Request::new(&start.system, tools, &messages)
    };

    match send(agent, request, Visibility::Shown).await? {
        Response::Reply(reply) if reply.stop_reason == StopReason::ContextFull => {
            discard(agent, reply.usage)?;
            let cause = Error::new(Code::ContextFull, "the context filled up during the reply");
            Ok(Response::ContextFull(cause))
        }
        response => Ok(response),
    }
}

/// Takes the model's reasoning out of the conversation. Returns whether there was any.
fn drop_reasoning(agent: &Agent) -> Result<bool> {
    let messages = agent.transcript().state().messages.clone();
    let mut blocks = messages.iter().flat_map(|message| &message.content);
    if !blocks.any(Block::is_reasoning) {
        return Ok(false);
    }

    agent
        .transcript()
        .append(TranscriptEntry::ReasoningRefused)?;
    let name = &agent.speaker().name;
    let message = format!("the server refused the earlier thinking of `{name}`, so it is left out");
    let note = Diagnostic::note(Code::ModelFailed, message);
    agent.parts().events.notify_once([note]);
    Ok(true)
}

/// Adds `reply` to the conversation. Fails if it was cut short.
pub(super) fn record(agent: &Agent, reply: &Reply) -> Result<(), Halt> {
    if let Err(halt) = check_stop_reason(agent, reply) {
        record_unfinished(agent, reply)?;
        return Err(halt);
    }

    let events = &agent.parts().events;
    if written_call::is_in(reply, agent) {
        events.notify_once([written_call::warning(agent)]);
    }
    if reply.is_empty() && reply.stop_reason != StopReason::PauseTurn {
        let message = format!("`{}` ended with an empty reply", agent.speaker().name);
        events.notify(Diagnostic::warning(Code::ModelFailed, message));
        // Servers refuse reasoning that leads to nothing.
        return Ok(append(agent, reply, Vec::new())?);
    }
    Ok(append(agent, reply, reply.content.clone())?)
}

/// Adds only the text of `reply`, so that none of its calls is ever run, and asks for the rest.
/// Nor can a resumed run then take what there is for a finished answer.
pub(super) fn record_unfinished(agent: &Agent, reply: &Reply) -> Result<()> {
    let mut content = reply.content.clone();
    content.retain(|block| block.as_text().is_some());
    append(agent, reply, content)?;

    let transcript = agent.transcript();
    if reply.stop_reason != StopReason::MaxTokens {
        return transcript.say(Role::User, CONTINUE);
    }
    if reply.calls().next().is_none() {
        transcript.append(TranscriptEntry::Cut)?;
    }
    transcript.say(Role::User, include_str!("prompts/cut.md").trim_end())
}

/// Records `content` as what is kept of `reply`, and tells the caller of the run.
fn append(agent: &Agent, reply: &Reply, content: Vec<Block>) -> Result<()> {
    let mut message = Message {
        role: Role::Assistant,
        content,
    };
    if message.content.is_empty() {
        message = Message::new(Role::Assistant, "");
    }

    let model = agent.model();
    let shown = json!(ShownReply {
        role: message.role,
        model: &model.id,
        content: message.blocks_without_replay().collect(),
        stop_reason: &reply.stop_reason,
        usage: reply.usage,
    });
    agent.transcript().append(TranscriptEntry::Message {
        message,
        usage: Some(reply.usage),
        model: Some(model),
        cost_usd: cost(agent, reply.usage),
    })?;
    agent.parts().events.emit(Event::Message {
        speaker: agent.speaker().clone(),
        message: shown,
    });
    Ok(())
}

/// A reply as the Messages API gives it.
#[derive(Serialize)]
#[serde(tag = "type", rename = "message")]
struct ShownReply<'a> {
    role: Role,
    model: &'a str,
    content: Vec<&'a Block>,
    stop_reason: &'a StopReason,
    usage: Usage,
}

fn check_stop_reason(agent: &Agent, reply: &Reply) -> Result<(), Halt> {
    let name = &agent.speaker().name;
    match &reply.stop_reason {
        StopReason::EndTurn
        | StopReason::StopSequence
        | StopReason::ToolUse
        | StopReason::PauseTurn => Ok(()),

        StopReason::MaxTokens => {
            // The cap may have been the run's own.
            agent.parts().budget.check_tokens()?;
            let message =
                format!("the reply of `{name}` was cut off at the model's limit (`max_tokens`)");
            let hint = if written_call::is_in(reply, agent) {
                written_call::HINT
            } else {
                "raise `max-output-tokens` in `config.toml`, or the server's context size"
            };
            let error = Diagnostic::error(Code::LimitReached, message).hint(hint);
            Err(Halt::local(Stop::Truncated, error))
        }
        StopReason::Refusal => {
            let message = format!("the model refused to go on as `{name}`");
            let details = reply.stop_details.as_ref().map(Value::to_string);
            let error = Diagnostic::error(Code::ModelRefused, message).detail(details);
            Err(Halt::local(Stop::Refusal, error))
        }
        other @ (StopReason::ContextFull
        | StopReason::SchemaEnforcementFailed
        | StopReason::Other(_)) => {
            let message = format!("the model stopped for the reason `{other}`");
            Err(Halt::local(
                Stop::Error,
                Error::new(Code::ModelFailed, message),
            ))
        }
    }
}
