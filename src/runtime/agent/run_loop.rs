//! The agent loop: ask the model, run its calls, and go round until it is done or must stop.

use serde_json::Value;

use super::background::BackgroundReport;
use super::dispatch::run_calls;
use super::instance::Agent;
use super::meter::discard;
use super::reply::{self, ask, ask_with_schema};
use super::setback::Setbacks;
use super::structured::{ResultAttempts, reply_schema, structured_output};
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Error, Result};
use crate::base::text::count;
use crate::model::{ResponseFormat, Role, StopReason};
use crate::runtime::hooks::{AgentStop, HookEvent};
use crate::runtime::stop::{Halt, Stop};
use crate::runtime::tools::{FINISH, STRUCTURED_OUTPUT};
use crate::runtime::transcript::{Finish, TranscriptEntry};

/// How often `Stop` hooks may send an agent back to work while it calls no tool.
const MAX_STOP_BLOCKS: usize = 25;

/// Lets `agent` work until its model has nothing more to do, and returns its last words.
pub(crate) async fn run_to_end(agent: &Agent) -> Result<String, Halt> {
    let agent_loop = AgentLoop {
        agent,
        is_answered: agent.transcript().state().is_answered(),
        requests: 0,
        was_sent_back: false,
        stop_blocks: 0,
        setbacks: Setbacks::default(),
        attempts: ResultAttempts::default(),
    };
    let ended = agent_loop.run().await;

    let last_text = agent.transcript().state().last_text.clone();
    match ended {
        Ok(()) => Ok(last_text),
        Err(halt) => Err(Halt {
            partial: last_text,
            ..halt
        }),
    }
}

/// One stretch of an agent's work.
struct AgentLoop<'a> {
    agent: &'a Agent,
    /// Whether the model's last reply ended its turn and called no tool.
    is_answered: bool,
    /// How many requests it has made, which is what `maxTurns` limits.
    requests: u64,
    /// Whether a hook has sent the agent back to work.
    was_sent_back: bool,
    /// How often a hook has done so since the agent last called a tool.
    stop_blocks: usize,
    setbacks: Setbacks,
    attempts: ResultAttempts,
}

impl AgentLoop<'_> {
    async fn run(mut self) -> Result<(), Halt> {
        let agent = self.agent;
        while !self.is_done().await? {
            while let Some(report) = agent.background().ready_report()? {
                self.deliver(report)?;
            }
            while let Some(report) = agent.commands().ready_report() {
                agent.transcript().say(Role::User, &report)?;
            }
            let agent_id = agent.speaker().agent_id.as_deref();
            agent.hear_hooks(&agent.parts().hooks.take_late_context(agent_id))?;
            self.attempts.show_schema(agent)?;
            self.count_request()?;

            let reply = match reply_schema(agent) {
                Some(schema) => ask_with_schema(agent, schema).await?,
                None => ask(agent, ResponseFormat::Free).await?,
            };
            if self.setbacks.prepare_retry(agent, &reply)? {
                self.is_answered = false;
                continue;
            }

            reply::record(agent, &reply)?;
            run_calls(agent, &reply).await?;
            self.attempts.note_reply(agent, &reply)?;
            let mut calls = reply.calls();
            if calls.any(|call| call.name != FINISH && call.name != STRUCTURED_OUTPUT) {
                self.stop_blocks = 0;
            }
            self.is_answered =
                reply.calls().next().is_none() && reply.stop_reason != StopReason::PauseTurn;
        }
        Ok(())
    }

    /// Returns whether the agent may stop. If it wants to and may not, it is told why.
    async fn is_done(&mut self) -> Result<bool, Halt> {
        let finish = self.agent.transcript().state().finish.clone();
        // A step that has given up has no use for what its background agents may still report.
        if finish.as_ref().is_some_and(Finish::is_failure) {
            return Ok(true);
        }
        if !self.is_answered && finish.is_none() && structured_output(self.agent).is_none() {
            return Ok(false);
        }

        if let Some(report) = self.agent.background().next_report().await? {
            self.deliver(report)?;
            return Ok(false);
        }
        if let Some(report) = self.wait_for_a_command().await {
            self.agent.transcript().say(Role::User, &report)?;
            return Ok(false);
        }
        if self.attempts.remind(self.agent)? {
            return Ok(false);
        }
        self.hooks_let_it_stop().await
    }

    /// Returns the report of the next background command to end, if the agent waits for those.
    ///
    /// Only the main agent of a one-turn run does. A subagent's commands end with the subagent, and
    /// a conversation's keep running between turns.
    async fn wait_for_a_command(&self) -> Option<String> {
        let agent = self.agent;
        if agent.speaker().agent_id.is_some() || agent.parts().is_conversation {
            return None;
        }
        if let Some(report) = agent.commands().ready_report() {
            return Some(report);
        }

        for command in agent.commands().unreported() {
            let message = format!("waiting for the background command `{}`", command.summary);
            let note = Diagnostic::note(Code::BackgroundCommand, message);
            agent.parts().events.notify_once([note]);
        }
        agent.commands().next_report().await
    }

    async fn hooks_let_it_stop(&mut self) -> Result<bool, Halt> {
        let agent = self.agent;
        let stop = AgentStop {
            stop_hook_active: self.was_sent_back,
            last_assistant_message: agent.transcript().state().last_text.clone(),
        };
        let start = agent.transcript().start();
        let event = match (&start.agent_id, &start.definition) {
            (None, _) => HookEvent::Stop(stop),
            (Some(_), Some(used)) => HookEvent::SubagentStop {
                agent: used.qualified(),
                stop,
            },
            // The end of a step with no definition is neither the run's nor a subagent's.
            (Some(_), None) => return Ok(true),
        };

        let event_name = event.name();
        let response = agent.fire(event).await.or_halt()?;
        let feedback = response.feedback(event_name);
        let Some(reason) = response
            .block_reason()
            .or(feedback.last().map(String::as_str))
        else {
            return Ok(true);
        };
        if self.stop_blocks >= MAX_STOP_BLOCKS {
            let message = format!(
                "a {event_name} hook sent `{}` back to work {} times: {reason}",
                start.name, self.stop_blocks
            );
            return Err(Halt::local(
                Stop::Hook,
                Error::new(Code::HookFailed, message),
            ));
        }

        self.was_sent_back = true;
        self.stop_blocks += 1;
        agent.hear_hooks(&feedback)?;
        Ok(false)
    }

    fn deliver(&self, report: BackgroundReport) -> Result<()> {
        let transcript = self.agent.transcript();
        transcript.say(Role::User, &report.text)?;
        transcript.append(TranscriptEntry::Reported {
            agent_id: report.agent_id,
        })
    }

    /// Counts one more request, or fails if the agent's `maxTurns` allows no more.
    fn count_request(&mut self) -> Result<(), Halt> {
        let start = self.agent.transcript().start();
        if let Some(max) = start.max_turns
            && self.requests >= max
        {
            let message = format!(
                "`{}` stopped at its `maxTurns` of {}, before it was done",
                start.name,
                count(max as usize, "turn")
            );
            let error = Diagnostic::error(Code::LimitReached, message)
                .hint("raise it with `skillpm patch <NAME> --set maxTurns=<N>`");
            return Err(Halt::local(Stop::MaxTurns, error));
        }
        self.requests += 1;
        Ok(())
    }
}

/// Asks for one more reply, which is to fit `schema` if the provider can see to that. Any call in
/// the reply is run.
pub(crate) async fn ask_once(agent: &Agent, schema: &Value) -> Result<(), Halt> {
    let reply = ask_with_schema(agent, schema).await?;
    if reply.stop_reason == StopReason::SchemaEnforcementFailed {
        return Ok(discard(agent, reply.usage)?);
    }
    reply::record(agent, &reply)?;
    run_calls(agent, &reply).await
}
