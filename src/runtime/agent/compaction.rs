//! When the context is full: replacing the whole history with a summary of it.
//!
//! No old turn is kept, because the signature of a thinking block is bound to all that came before.

use super::compaction_hooks::{after_summary, before_summary};
use super::instance::Agent;
use super::request::{Response, Visibility, discard, send};
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::text::fill;
use crate::model::{Message, Reply, Request, ResponseFormat, Role, StopReason};
use crate::runtime::stop::Halt;
use crate::runtime::transcript::TranscriptEntry;
use crate::runtime::truncate::truncate_middle;

/// How much of the history is sent to be summarised, in sixteenths, at each attempt. What did not
/// fit as a conversation will not fit as text either, so its middle is always left out.
const SIXTEENTHS_SENT: [usize; 4] = [14, 8, 4, 1];
const MIN_BYTES_SENT: usize = 2000;

/// Replaces the history of `agent` with a summary. Returns whether that could be done.
pub(super) async fn compact(agent: &Agent) -> Result<bool, Halt> {
    let messages = agent.transcript().state().messages.clone();
    if messages.len() < 2 {
        return Ok(false);
    }
    let Some(mut instructions) = before_summary(agent).await? else {
        return Ok(false);
    };
    instructions.insert(0, include_str!("prompts/summarise.md").to_owned());

    let name = &agent.speaker().name;
    let message = format!("the context of `{name}` is full, so its history is being summarised");
    agent
        .parts()
        .events
        .notify(Diagnostic::note(Code::ContextFull, message));

    let paragraphs: Vec<_> = messages.iter().map(as_text).collect();
    let history = agent.redact(paragraphs.join("\n\n"));
    for sixteenths in SIXTEENTHS_SENT {
        let max_bytes = (history.len() / 16 * sixteenths).max(MIN_BYTES_SENT);
        let excerpt = truncate_middle(&history, max_bytes);
        let request = Request {
            system: &instructions.join("\n"),
            tools: &[],
            messages: &[Message::new(Role::User, &excerpt)],
            format: ResponseFormat::Free,
            max_tokens: None,
        };
        match send(agent, request, Visibility::Hidden).await? {
            Response::Reply(reply) => {
                let is_summarised = record_summary(agent, excerpt, reply, max_bytes)?;
                if is_summarised {
                    after_summary(agent).await?;
                }
                return Ok(is_summarised);
            }
            Response::ContextFull(_) => {}
        }
    }
    Ok(false)
}

/// Puts the summary in `reply`, after the turn's task, in the place of the history. Returns whether
/// the reply had one.
fn record_summary(agent: &Agent, excerpt: String, reply: Reply, max_bytes: usize) -> Result<bool> {
    let message = Message {
        role: Role::Assistant,
        content: reply.content,
    };
    let summary = message.text();
    if summary.trim().is_empty() || reply.stop_reason == StopReason::Refusal {
        discard(agent, reply.usage)?;
        return Ok(false);
    }

    let task = agent.redact(&agent.transcript().state().task);
    let task = truncate_middle(&task, max_bytes / 2);
    let template = include_str!("prompts/summary.md");
    agent.transcript().append(TranscriptEntry::Compaction {
        request: excerpt,
        summary: fill(template, &[("task", &task), ("summary", &summary)]),
        usage: reply.usage,
        model: Some(agent.model()),
    })?;
    Ok(true)
}

fn as_text(message: &Message) -> String {
    let mut lines = Vec::new();
    for result in message.results() {
        lines.push(format!("[result] {}", result.content));
    }
    lines.push(message.text());
    for call in message.calls() {
        lines.push(format!("[calls {} {}]", call.name, call.input));
    }

    let who = match message.role {
        Role::User => "User",
        Role::Assistant => "Agent",
    };
    format!("{who}: {}", lines.join("\n").trim())
}
