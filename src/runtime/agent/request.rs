//! One request of an agent to its model, paid for from the budget.

use std::time::Duration;

use super::instance::Agent;
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Error, Result};
use crate::model::{ModelError, Progress, Reply, Request, Usage};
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
}

/// Sends `request` once the budget has room for it.
pub(super) async fn send(
    agent: &Agent,
    mut request: Request<'_>,
    visibility: Visibility,
) -> Result<Response, Halt> {
    let parts = agent.parts();
    let model = agent.model();

    let mut estimate = Estimate::default();
    if parts.budget.limits_tokens() {
        estimate.input = request.estimate_tokens();
        estimate.output = parts.models.max_reply_tokens(&model);
    }
    let reservation = parts
        .budget
        .reserve(spend(agent, Usage::default()), estimate)
        .await?;
    request.max_tokens = reservation.max_tokens();

    let replied = parts
        .models
        .reply(&model, request, &|progress| {
            report(agent, progress, visibility)
        })
        .await;
    match replied {
        Ok(reply) => {
            reservation.settle(reply.usage);
            Ok(Response::Reply(reply))
        }
        Err(ModelError::ContextFull(error)) => Ok(Response::ContextFull(error)),
        // A flow cannot go on without its step. Any other agent's caller can do without it.
        Err(ModelError::Other(error)) if agent.transcript().start().step.is_some() => {
            Err(error.into())
        }
        Err(ModelError::Other(error)) => Err(Halt::local(Stop::Error, error)),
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
    }
}

fn retry_warning(error: &Error, wait: Duration) -> Diagnostic {
    let cause = error.first().message();
    let message = format!("{cause}; trying again in {:.1} s", wait.as_secs_f32());
    Diagnostic::warning(Code::ModelFailed, message)
}
