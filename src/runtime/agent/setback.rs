//! Replies that are neither an answer nor a step of the work, and how the model is asked again.

use super::instance::Agent;
use super::meter::discard;
use super::reply::record_unfinished;
use super::written_call;
use crate::base::diagnostic::Result;
use crate::model::{Reply, Role, StopReason};

/// What is wrong with a reply, where one more request may put it right.
#[derive(Clone, Copy, PartialEq)]
enum Setback {
    /// The server could not make it fit a schema.
    FailedSchema,
    /// It reached the cap on its length.
    Cut,
    /// It ends the turn with no words.
    Empty,
}

impl Setback {
    fn of(reply: &Reply, agent: &Agent) -> Option<Self> {
        match reply.stop_reason {
            StopReason::SchemaEnforcementFailed => Some(Self::FailedSchema),
            // A model that gets no answer to a call writes it again and again.
            StopReason::MaxTokens if written_call::is_in(reply, agent) => None,
            StopReason::MaxTokens => Some(Self::Cut),
            StopReason::EndTurn | StopReason::StopSequence | StopReason::ToolUse
                if reply.is_empty() =>
            {
                Some(Self::Empty)
            }
            StopReason::EndTurn
            | StopReason::StopSequence
            | StopReason::ToolUse
            | StopReason::PauseTurn
            | StopReason::Refusal
            | StopReason::ContextFull
            | StopReason::Other(_) => None,
        }
    }

    /// Returns how often the model is asked again for it, with no good reply in between.
    fn max_retries(self) -> usize {
        match self {
            Self::FailedSchema => 2,
            Self::Cut => 3,
            Self::Empty => 1,
        }
    }
}

/// The setbacks since an agent's last good reply.
#[derive(Default)]
pub(super) struct Setbacks(Vec<Setback>);

impl Setbacks {
    /// Returns whether the model is to be asked again after `reply`. If so, the reply has been dealt
    /// with, and the conversation is ready to be sent.
    pub(super) fn prepare_retry(&mut self, agent: &Agent, reply: &Reply) -> Result<bool> {
        let Some(setback) = Setback::of(reply, agent) else {
            self.0.clear();
            return Ok(false);
        };
        let retries = self.0.iter().filter(|earlier| **earlier == setback).count();
        if retries == setback.max_retries() {
            return Ok(false);
        }
        self.0.push(setback);

        match setback {
            Setback::FailedSchema => discard(agent, reply.usage)?,
            Setback::Cut => record_unfinished(agent, reply)?,
            Setback::Empty => {
                discard(agent, reply.usage)?;
                let reminder = include_str!("prompts/empty.md").trim_end();
                agent.transcript().say(Role::User, reminder)?;
            }
        }
        Ok(true)
    }
}
