//! Getting the next reply in an agent's conversation, and recording it.

use serde::Serialize;
use serde_json::{Value, json};

use super::compaction::compact;
use super::images;
use super::instance::Agent;
use super::prompt::CONTINUE;
use super::request::{Response, Visibility, discard, send};
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Error};
use crate::model::{Block, Message, Reply, Request, ResponseFormat, Role, StopReason, Usage};
use crate::runtime::events::Event;
use crate::runtime::stop::{Halt, Stop};
use crate::runtime::transcript::TranscriptEntry;

/// Sends the conversation. If it does not fit, it is summarised and sent once more.
pub(super) async fn ask(agent: &Agent, format: ResponseFormat<'_>) -> Result<Reply, Halt> {
    let mut response = match send_conversation(agent, format).await {
        Err(halt) if images::drop_if_refused(agent, &halt)? => {
            send_conversation(agent, format).await?
        }
        sent => sent?,
    };
    if matches!(response, Response::ContextFull(_)) && compact(agent).await? {
        response = send_conversation(agent, format).await?;
    }

    match response {
        Response::Reply(reply) => Ok(reply),
        Response::ContextFull(cause) => {
            let name = &agent.speaker().name;
            let message = format!(
                "the context of `{name}` is full: {}",
                cause.first().message()
            );
            let error = Diagnostic::error(Code::ContextFull, message)
                .hint("use a model with a larger context, fewer `--tools`, or `--steps`");
            Err(Halt::local(Stop::ContextFull, error))
        }
    }
}

async fn send_conversation(agent: &Agent, format: ResponseFormat<'_>) -> Result<Response, Halt> {
    let start = agent.transcript().start();
    let messages = agent.transcript().state().messages.clone();
    let request = Request {
        system: &start.system,
        tools: &start.tools,
        messages: &messages,
        format,
        max_tokens: None,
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

/// Adds `reply` to the conversation. Fails if it was cut short, and then keeps only its text, so
/// that none of its calls is ever run.
pub(super) fn record(agent: &Agent, reply: &Reply) -> Result<(), Halt> {
    let checked = check_stop_reason(agent, reply);
    let mut message = Message {
        role: Role::Assistant,
        content: reply.content.clone(),
    };
    if checked.is_err() {
        message.content.retain(|block| block.as_text().is_some());
    }
    if message.content.is_empty() {
        message = Message::new(Role::Assistant, "");
    }

    let model = agent.model();
    let shown = json!(ShownReply {
        role: message.role,
        model: &model.id,
        content: &message.content,
        stop_reason: &reply.stop_reason,
        usage: reply.usage,
    });
    agent.transcript().append(TranscriptEntry::Message {
        message,
        usage: Some(reply.usage),
        model: Some(model),
    })?;
    agent.parts().events.emit(Event::Message {
        speaker: agent.speaker().clone(),
        message: shown,
    });

    if checked.is_err() {
        // A resumed run must not take what there is for a finished answer.
        agent.transcript().say(Role::User, CONTINUE)?;
    }
    checked
}

/// A reply as the Messages API gives it.
#[derive(Serialize)]
#[serde(tag = "type", rename = "message")]
struct ShownReply<'a> {
    role: Role,
    model: &'a str,
    content: &'a [Block],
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
            let error = Diagnostic::error(Code::LimitReached, message)
                .hint("raise `max-output-tokens` in `config.toml`, or the server's context size");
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
