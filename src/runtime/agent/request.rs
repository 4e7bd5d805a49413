//! One request of an agent to its model, paid for from the budget.

use std::time::Duration;

use super::instance::{Agent, unavailable_model};
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Error, Result};
use crate::base::format::to_json_line;
use crate::base::text::tokens;
use crate::model::{Model, ModelError, Progress, Reply, Request, Usage};
use crate::runtime::budget::{Estimate, Spend};
use crate::runtime::events::Event;
use crate::runtime::stop::{Halt, Stop};
use crate::runtime::transcript::TranscriptEntry;

/// Whether the text of a reply is sent out as events while it arrives.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Visibility {
    Shown,
    Hidden,
}

/// What came of a request that did not end the run.
pub(super) enum Response {
    /// Its cost must reach the transcript: in the entry that holds it, or by [`discard`].
    Reply(Reply),
    /// The request does not fit the model's context.
    ContextFull(Error),
    /// The server does not accept the reasoning that the request holds.
    RejectedReasoning(Error),
}

/// Sends `request` to the model of `agent`, or to its next best if the server does not know that.
pub(super) async fn send(
    agent: &Agent,
    request: Request<'_>,
    visibility: Visibility,
) -> Result<Response, Halt> {
    loop {
        let model = agent.model();
        match send_to(&model, agent, request, visibility).await? {
            Ok(reply) => return Ok(Response::Reply(reply)),
            Err(ModelError::ContextFull(error)) => return Ok(Response::ContextFull(error)),
            Err(ModelError::RejectedReasoning(error)) => {
                return Ok(Response::RejectedReasoning(error));
            }
            Err(ModelError::NotFound(_)) if agent.model() != model => {
                let note = unavailable_model(&model.id, &agent.model());
                agent.parts().events.notify_once([note]);
            }
            Err(ModelError::NotFound(error) | ModelError::Other(error)) => {
                return Err(halt_for(agent, error));
            }
        }
    }
}

/// Sends `request` once the budget has room for it. The outer error is the budget's.
async fn send_to(
    model: &Model,
    agent: &Agent,
    mut request: Request<'_>,
    visibility: Visibility,
) -> Result<Result<Reply, ModelError>, Halt> {
    let parts = agent.parts();
    let mut estimate = Estimate::default();
    if parts.budget.limits_tokens() {
        estimate.input = request.estimate_tokens();
        estimate.output = parts.models.max_reply_tokens(model);
    }
    let reservation = parts
        .budget
        .reserve(spend(agent, Usage::default()), estimate)
        .await?;
    request.max_tokens = reservation.max_tokens();

    let mut replied = parts
        .models
        .reply(model, request, &|progress| {
            report(agent, progress, visibility)
        })
        .await;
    if let Ok(reply) = &mut replied {
        if reply.usage.total() == 0 && parts.budget.limits_tokens() {
            reply.usage.input_tokens = estimate.input;
            reply.usage.output_tokens = tokens(to_json_line(&reply.content).len()) as u64;
            parts.events.notify_once([uncounted_warning(model)]);
        }
        reservation.settle(reply.usage);
    }
    Ok(replied)
}

/// Returns how the work of `agent` ends when its request fails with `error`.
pub(super) fn halt_for(agent: &Agent, error: Error) -> Halt {
    // A flow cannot go on without its step. Any other agent's caller can do without it.
    if agent.transcript().start().step.is_some() {
        Halt::fatal(Stop::Error, error)
    } else {
        Halt::local(Stop::Error, error)
    }
}

/// Records the cost of a reply of which nothing else is kept.
pub(super) fn discard(agent: &Agent, usage: Usage) -> Result<()> {
    agent
        .transcript()
        .append(TranscriptEntry::Spend(spend(agent, usage)))
}

fn spend(agent: &Agent, usage: Usage) -> Spend {
    Spend {
        agent: agent.speaker().name.clone(),
        agent_id: agent.speaker().agent_id.clone(),
        model: agent.model(),
        usage,
    }
}

fn report(agent: &Agent, progress: Progress, visibility: Visibility) {
    let events = &agent.parts().events;
    let speaker = agent.speaker().clone();
    match progress {
        Progress::Text(text) if visibility == Visibility::Shown => events.emit(Event::Text {
            speaker,
            text: text.to_owned(),
        }),
        Progress::Text(_) => {}
        Progress::Retrying { error, wait } => {
            events.emit(Event::Restarted { speaker });
            events.notify(retry_warning(error, wait));
        }
        Progress::Adjusting => events.emit(Event::Restarted { speaker }),
        Progress::Lost(note) => events.notify_once([note]),
    }
}

fn retry_warning(error: &Error, wait: Duration) -> Diagnostic {
    let cause = error.first().message();
    let message = format!("{cause}; trying again in {:.1} s", wait.as_secs_f32());
    Diagnostic::warning(Code::ModelFailed, message)
}

fn uncounted_warning(model: &Model) -> Diagnostic {
    let message = format!("`{model}` reports no usage, so `--max-tokens` goes by an estimate");
    Diagnostic::warning(Code::ModelSetup, message)
}
