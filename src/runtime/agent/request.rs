//! One request of an agent to its model, paid for from the budget.

use std::time::Duration;

use super::instance::{Agent, unavailable_model};
use super::meter::Meter;
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Error, Result};
use crate::model::{Model, ModelError, Progress, Reply, Request};
use crate::runtime::events::Event;
use crate::runtime::stop::{Halt, Stop};

/// Whether the text of a reply is sent out as events while it arrives.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Visibility {
    Shown,
    Hidden,
}

/// What came of a request that did not end the run.
pub(super) enum Response {
    /// Its cost must reach the transcript: in the entry that holds it, or by `meter::discard`.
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
    let meter = Meter::start(agent, model, request).await?;
    request.max_tokens = meter.max_tokens();

    let models = &agent.parts().models;
    let mut replied = models
        .reply(model, request, &|progress| {
            meter.follow(&progress);
            report(agent, progress, visibility);
        })
        .await;
    if let Ok(reply) = &mut replied {
        meter.settle(reply);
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

fn report(agent: &Agent, progress: Progress, visibility: Visibility) {
    let events = &agent.parts().events;
    let speaker = agent.speaker().clone();
    match progress {
        Progress::Text(text) if visibility == Visibility::Shown => events.emit(Event::Text {
            speaker,
            text: text.to_owned(),
        }),
        Progress::Text(_) | Progress::Counted(_) => {}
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
