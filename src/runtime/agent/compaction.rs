//! When the context is full: replacing the whole history with a summary of it.
//!
//! No old turn is kept, because the signature of a thinking block is bound to all that came before.

use super::compaction_hooks::{Trigger, after_summary, before_summary};
use super::instance::Agent;
use super::meter::{cost, discard};
use super::request::{Response, Visibility, halt_for, send};
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::text::fill;
use crate::model::{History, Message, Reply, Request, Role, StopReason, ToolSpec};
use crate::runtime::stop::Halt;
use crate::runtime::transcript::TranscriptEntry;
use crate::runtime::truncate::truncate_middle;

/// How much of the history is sent to be summarised, in sixteenths, at each attempt.
const SIXTEENTHS_SENT: [usize; 5] = [16, 14, 8, 4, 1];
const MIN_BYTES_SENT: usize = 2000;

/// What to do about a context that no summary makes room in.
pub(super) const HINT: &str = "use a model with a larger context, fewer `--tools`, or `--steps`";

/// How full a context of known size may get, in percent. The rest is room for the reply.
const FULL_PERCENT: u64 = 80;

/// The most that is kept word for word of one skill, and of all of them.
const MAX_SKILL_BYTES: usize = 20_000;
const MAX_KEPT_BYTES: usize = 100_000;

/// Summarises the history of `agent` if it is about to fill a context whose size the user has set.
///
/// Some servers never say that it is full, and drop the start of the conversation.
pub(super) async fn compact_ahead(agent: &Agent) -> Result<(), Halt> {
    let Some(window) = context_window(agent) else {
        return Ok(());
    };
    let messages = agent.transcript().state().messages.clone();
    let tokens = context_tokens(agent);
    if tokens <= window / 100 * FULL_PERCENT {
        return Ok(());
    }

    // Where the prompt and the tools fill the context, a summary at each turn would free nothing.
    let frees_room = estimate("", &[], &messages) > window / 100 * (100 - FULL_PERCENT);
    let is_summarised = frees_room && summarise(agent, &SIXTEENTHS_SENT, Trigger::Auto).await?;
    if !is_summarised && tokens > window {
        let name = &agent.speaker().name;
        let message = format!("`{name}` needs more than its `context-window` of {window} tokens");
        let warning = Diagnostic::warning(Code::ContextFull, message).hint(HINT);
        agent.parts().events.notify_once([warning]);
    }
    Ok(())
}

/// Summarises the history of `agent`, which its server has refused. Returns whether it could.
pub(super) async fn compact(agent: &Agent) -> Result<bool, Halt> {
    // What did not fit as a conversation will not fit as text either.
    summarise(agent, &SIXTEENTHS_SENT[1..], Trigger::Auto).await
}

/// Summarises the history of `agent` because the user has asked. Returns whether it could.
pub(crate) async fn compact_on_request(agent: &Agent) -> Result<bool, Halt> {
    summarise(agent, &SIXTEENTHS_SENT, Trigger::Manual).await
}

fn context_window(agent: &Agent) -> Option<u64> {
    agent.parts().models.context_window(&agent.model())
}

/// Returns the size of the next request: the server's last count, and an estimate of what is newer.
fn context_tokens(agent: &Agent) -> u64 {
    let start = agent.transcript().start();
    let state = agent.transcript().state();
    match state.measured {
        Some(measured) => {
            let newer = History::from(state.messages[measured.messages..].to_vec());
            measured.tokens.saturating_add(estimate("", &[], &newer))
        }
        None => estimate(&start.system, &start.tools, &state.messages),
    }
}

fn estimate(system: &str, tools: &[ToolSpec], messages: &History) -> u64 {
    Request::new(system, tools, messages).estimate_tokens()
}

/// Returns how many bytes of text fill about a quarter of the context, if its size is known.
fn quarter_of_context(agent: &Agent) -> usize {
    let window = context_window(agent).and_then(|tokens| usize::try_from(tokens).ok());
    window.unwrap_or(usize::MAX)
}

/// Replaces the history with a summary of the largest of `shares` of it that the server takes.
async fn summarise(agent: &Agent, shares: &[usize], trigger: Trigger) -> Result<bool, Halt> {
    let messages = agent.transcript().state().messages.clone();
    if messages.len() < 2 {
        return Ok(false);
    }
    let Some(mut instructions) = before_summary(agent, trigger).await? else {
        return Ok(false);
    };
    instructions.insert(0, include_str!("prompts/summarise.md").to_owned());

    if trigger == Trigger::Auto {
        let name = &agent.speaker().name;
        let message =
            format!("the context of `{name}` is full, so its history is being summarised");
        agent
            .parts()
            .events
            .notify(Diagnostic::note(Code::ContextFull, message));
    }

    let paragraphs: Vec<_> = messages.iter().map(as_text).collect();
    let history = agent.redact(paragraphs.join("\n\n"));
    let system = instructions.join("\n");
    let room = quarter_of_context(agent).saturating_mul(3);
    for sixteenths in shares {
        let max_bytes = (history.len().min(room) * sixteenths / 16).max(MIN_BYTES_SENT);
        let excerpt = truncate_middle(&history, max_bytes);
        let question = History::from(vec![Message::new(Role::User, &excerpt)]);
        let request = Request::new(&system, &[], &question);
        match send(agent, request, Visibility::Hidden).await? {
            Response::Reply(reply) => {
                let is_summarised = record_summary(agent, excerpt, reply, max_bytes, trigger)?;
                if is_summarised {
                    after_summary(agent, trigger).await?;
                }
                return Ok(is_summarised);
            }
            Response::ContextFull(_) => {}
            Response::RejectedReasoning(error) => return Err(halt_for(agent, error)),
        }
    }
    Ok(false)
}

/// Puts the summary in `reply` in the place of the history. Returns whether the reply had one.
fn record_summary(
    agent: &Agent,
    excerpt: String,
    reply: Reply,
    max_bytes: usize,
    trigger: Trigger,
) -> Result<bool> {
    let summary = reply.text();
    if summary.trim().is_empty() || reply.stop_reason == StopReason::Refusal {
        discard(agent, reply.usage)?;
        return Ok(false);
    }

    let task = kept_instructions(agent, max_bytes / 2);
    let template = match trigger {
        Trigger::Auto => include_str!("prompts/summary.md"),
        Trigger::Manual => include_str!("prompts/summary-on-request.md"),
    };
    agent.transcript().append(TranscriptEntry::Compaction {
        request: excerpt,
        summary: fill(template, &[("task", &task), ("summary", &summary)]),
        usage: reply.usage,
        model: Some(agent.model()),
        cost_usd: cost(agent, reply.usage),
    })?;
    Ok(true)
}

/// Returns what a summary cannot stand in for: the turn's task, and the newest skills that fit.
fn kept_instructions(agent: &Agent, mut max_task_bytes: usize) -> String {
    let mut room = quarter_of_context(agent).min(MAX_KEPT_BYTES);
    let state = agent.transcript().state();
    let mut sections = Vec::new();

    for text in state.skill_texts.iter().rev() {
        if room == 0 {
            break;
        }
        let max_bytes = room.min(MAX_SKILL_BYTES);
        room -= text.len().min(max_bytes);

        // A skill that the user named is part of the task.
        if state.task.contains(text.trim()) {
            max_task_bytes += text.len().min(max_bytes);
        } else {
            let skill = truncate_middle(&agent.redact(text), max_bytes);
            let template = include_str!("prompts/summary-skill.md");
            sections.push(fill(template, &[("skill", &skill)]));
        }
    }

    sections.push(truncate_middle(&agent.redact(&state.task), max_task_bytes));
    sections.reverse();
    sections.join("\n\n")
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
