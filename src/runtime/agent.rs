//! The agent loop: ask the model, run its calls, and go round until it is done or must stop.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};

use futures_util::future::BoxFuture;
use serde_json::{Value, json};
use tokio::task::JoinSet;

use super::event::{Event, Halt, Speaker, Stop};
use super::permission::{Rule, Rules};
use super::record::{Finish, Record};
use super::shared::Shared;
use super::transcript::Transcript;
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Error};
use crate::base::text::count;
use crate::link::Member;
use crate::model::message::{Call, Message, Reply, Request, Role};
use crate::model::select::Model;
use crate::model::{Progress, Refused};

/// How often `Stop` hooks may send an agent back to work in one turn.
const MAX_STOP_BLOCKS: usize = 25;

/// How often in a row a reply is asked for again, when the server could not make it fit a tool's schema.
const MAX_REPEATS: usize = 2;

/// One context: the main agent's, a subagent's or a step's.
pub(super) struct Agent {
    pub(super) shared: Arc<Shared>,
    pub(super) speaker: Speaker,
    pub(super) transcript: Transcript,
    /// What it inherited, and its own limits.
    pub(super) rules: Rules,
    pub(super) model: Model,
    /// The package whose names its caller was using.
    pub(super) package: Option<String>,
    /// Each background agent's id and report. Dropping the set ends them.
    pub(super) background: Mutex<JoinSet<Result<(String, String), Halt>>>,
}

/// What the loop does with a reply.
enum Next {
    Run(Vec<Call>, BTreeSet<String>),
    Again,
    Rest,
}

impl Agent {
    /// Works until the model has nothing more to do, and returns its last words.
    pub(super) fn work(&self) -> BoxFuture<'_, Result<String, Halt>> {
        Box::pin(async move {
            let ended = self.rounds().await;
            let text = self.transcript.state().last_text.clone();
            ended.map(|()| text.clone()).map_err(|halt| Halt {
                partial: text,
                ..halt
            })
        })
    }

    async fn rounds(&self) -> Result<(), Halt> {
        let (mut turns, mut send_backs, mut repeats) = (0, 0, 0);
        let mut is_resting = self.transcript.state().is_answered();
        loop {
            let finish = self.transcript.state().finish.clone();
            // A step that has given up has no use for what its background agents may still report.
            if finish.as_ref().is_some_and(Finish::is_failure) {
                return Ok(());
            }
            let is_done = (is_resting || finish.is_some()) && !self.collect_report(true).await?;
            if is_done {
                if !self.is_sent_back(send_backs).await? {
                    return Ok(());
                }
                send_backs += 1;
            }
            while self.collect_report(false).await? {}
            if let Some(max) = self.transcript.start.max_turns.filter(|max| turns >= *max) {
                let message = format!(
                    "`{}` stopped at its `maxTurns` of {}, before it was done",
                    self.speaker.name,
                    count(max as usize, "turn")
                );
                return Err(Halt::local(
                    Stop::MaxTurns,
                    Diagnostic::error(Code::Todo, message)
                        .hint("raise it with `skillpm patch <NAME> --set maxTurns=<N>`"),
                ));
            }
            turns += 1;
            is_resting = false;
            let reply = self.ask(None).await?;
            repeats = if reply.stop_reason == "schema_enforcement_failed" {
                repeats + 1
            } else {
                0
            };
            if (1..=MAX_REPEATS).contains(&repeats) {
                continue;
            }
            match self.accept(reply)? {
                Next::Run(calls, malformed) => self.run_calls(&calls, &malformed).await?,
                Next::Again => {}
                Next::Rest => is_resting = true,
            }
        }
    }

    /// One more request, whose reply is to fit `schema`. Any call in it is run.
    pub(super) async fn ask_once(&self, schema: &Value) -> Result<(), Halt> {
        let reply = match self.ask(Some(schema)).await {
            // Not every server can enforce a schema.
            Err(halt)
                if halt.stop == Stop::Error
                    && self.model().provider == crate::model::select::Provider::Openai =>
            {
                self.ask(None).await?
            }
            reply => reply?,
        };
        if reply.stop_reason == "schema_enforcement_failed" {
            return Ok(());
        }
        match self.accept(reply)? {
            Next::Run(calls, malformed) => self.run_calls(&calls, &malformed).await,
            Next::Again | Next::Rest => Ok(()),
        }
    }

    /// Sends the conversation. If it does not fit, it is summarised and sent once more.
    async fn ask(&self, schema: Option<&Value>) -> Result<Reply, Halt> {
        let mut may_compact = true;
        loop {
            let (start, messages) = (
                &self.transcript.start,
                self.transcript.state().messages.clone(),
            );
            let request = Request {
                system: &start.system,
                tools: &start.tools,
                messages: &messages,
                max_tokens: None,
                schema,
            };
            let overflow = match self.send(request, true).await? {
                Ok(reply) if reply.stop_reason != "model_context_window_exceeded" => {
                    return Ok(reply);
                }
                Ok(_) => Error::new(Code::Todo, "the context filled up during the reply"),
                Err(overflow) => overflow,
            };
            if !std::mem::take(&mut may_compact) || !self.compact(&messages).await? {
                let full = overflow
                    .context(format!("the context of `{}` is full", self.speaker.name))
                    .diagnostics()[0]
                    .message
                    .clone();
                return Err(Halt::local(
                    Stop::ContextFull,
                    Diagnostic::error(Code::Todo, full)
                        .hint("use a model with a larger context, fewer `--tools`, or `--steps`"),
                ));
            }
        }
    }

    /// One request, counted against the run's bounds. The inner error is an overflow.
    pub(super) async fn send(
        &self,
        request: Request<'_>,
        is_shown: bool,
    ) -> Result<Result<Reply, Error>, Halt> {
        let (shared, name) = (&self.shared, &self.speaker.name);
        let watch = |progress: Progress| match progress {
            Progress::Text(text) if is_shown => shared.emit(Event::Text {
                speaker: self.speaker.clone(),
                text: text.to_owned(),
            }),
            Progress::Text(_) => {}
            Progress::Retrying(error, wait) => {
                shared.emit(Event::Restarted {
                    speaker: self.speaker.clone(),
                });
                shared.emit(Event::Notice(Diagnostic::warning(
                    Code::Todo,
                    format!(
                        "{}; trying again in {:.1} s",
                        error.diagnostics()[0].message,
                        wait.as_secs_f32()
                    ),
                )));
            }
        };
        match shared
            .models
            .reply(
                &self.model(),
                Request {
                    max_tokens: shared.begin_request(name)?,
                    ..request
                },
                &watch,
            )
            .await
        {
            Ok(reply) => {
                shared.spend(name, reply.usage);
                Ok(Ok(reply))
            }
            Err(Refused::Overflow(error)) => Ok(Err(error)),
            Err(Refused::Other(error)) => Err(Halt::fatal(Stop::Error, error)),
        }
    }

    /// Records a reply, and reads its stop reason. No call of a reply that was cut short is ever run.
    fn accept(&self, reply: Reply) -> Result<Next, Halt> {
        let Reply {
            mut content,
            stop_reason,
            stop_details,
            usage,
            malformed,
        } = reply;
        let name = &self.speaker.name;
        let halt = match stop_reason.as_str() {
            "end_turn" | "stop_sequence" | "tool_use" | "pause_turn" => None,

            "max_tokens" => Some(self.shared.tokens_left().err().unwrap_or_else(|| {
                let cut = Diagnostic::error(
                    Code::Todo,
                    format!(
                        "the reply of `{name}` was cut off at the model's limit (`max_tokens`)"
                    ),
                );
                Halt::local(
                    Stop::Truncated,
                    cut.hint(
                        "raise `max-output-tokens` in `config.toml`, or the server's context size",
                    ),
                )
            })),
            "refusal" => {
                let details = stop_details.map(|details| details.to_string());
                Some(Halt::local(
                    Stop::Refusal,
                    Diagnostic::error(
                        Code::Todo,
                        format!("the model refused to go on as `{name}`"),
                    )
                    .detail(details),
                ))
            }
            other => Some(Halt::local(
                Stop::Error,
                Error::new(
                    Code::Todo,
                    format!("the model stopped for the reason `{other}`"),
                ),
            )),
        };
        content.retain(|block| halt.is_none() || block["type"] == "text");
        let message = if content.is_empty() {
            Message::new(Role::Assistant, "")
        } else {
            Message {
                role: Role::Assistant,
                content,
            }
        };
        let (calls, model) = (message.calls(), self.model());
        let shown = json!({
            "type": "message",
            "role": "assistant",
            "model": model.id,
            "content": message.content,
            "stop_reason": stop_reason,
            "usage": usage,
        });
        self.transcript.append(Record::Message {
            message,
            usage: Some(usage),
            model: Some(model),
        })?;
        self.shared.emit(Event::Message {
            speaker: self.speaker.clone(),
            message: shown,
        });
        match halt {
            Some(halt) => {
                // A resumed run must not take the stump for a finished answer.
                self.transcript
                    .say(Role::User, include_str!("prompts/continue.md"))?;
                Err(halt)
            }
            None if !calls.is_empty() => Ok(Next::Run(calls, malformed)),
            None => Ok(if stop_reason == "pause_turn" {
                Next::Again
            } else {
                Next::Rest
            }),
        }
    }

    /// Gives the model one background agent's report. Returns whether there was one.
    async fn collect_report(&self, waits: bool) -> Result<bool, Halt> {
        let tasks = || self.background.lock().expect("no holder panics");
        let joined = if waits {
            std::future::poll_fn(|context| tasks().poll_join_next(context)).await
        } else {
            tasks().try_join_next()
        };
        let Some(joined) = joined else {
            return Ok(false);
        };
        let (agent_id, report) = joined
            .map_err(|error| Error::caused(Code::Todo, "a background agent failed", &error))??;
        self.transcript.say(Role::User, &report)?;
        self.transcript.append(Record::Reported { agent_id })?;
        Ok(true)
    }

    /// Whether a `Stop` or `SubagentStop` hook sends the agent back to work.
    async fn is_sent_back(&self, times: usize) -> Result<bool, Halt> {
        // A step done by the main agent is neither the end of the run nor a subagent's.
        let (event, subject) = match (&self.speaker.agent_id, &self.transcript.start.definition) {
            (None, _) => ("Stop", None),
            (Some(_), Some(used)) => ("SubagentStop", Some(used.qualified())),
            (Some(_), None) => return Ok(false),
        };
        let fields = json!({
            "stop_hook_active": times > 0,
            "last_assistant_message": self.transcript.state().last_text.clone(),
        });
        let Some(reason) = self
            .hook(event, subject.as_deref(), None, fields)
            .await?
            .block
        else {
            return Ok(false);
        };
        if times >= MAX_STOP_BLOCKS {
            return Err(Halt::local(
                Stop::Hook,
                Error::new(
                    Code::Todo,
                    format!(
                        "a {event} hook sent `{}` back to work {times} times: {reason}",
                        self.speaker.name
                    ),
                ),
            ));
        }
        self.transcript
            .say(Role::User, &format!("{event} hook: {reason}"))?;
        Ok(true)
    }

    /// Its model, or that of the skill that it is following.
    pub(super) fn model(&self) -> Model {
        self.transcript
            .state()
            .skills
            .iter()
            .rev()
            .find_map(|skill| skill.model.clone())
            .unwrap_or_else(|| self.model.clone())
    }

    /// Its rules, with what its skills have granted by now.
    pub(super) fn current_rules(&self) -> Rules {
        let mut rules = self.rules.clone();
        rules.grant(
            self.transcript
                .state()
                .skills
                .iter()
                .flat_map(|skill| Rule::all(&skill.allowed_tools)),
        );
        rules
    }

    /// The package whose names it is using: that of its newest skill, else its own.
    pub(super) fn member(&self) -> Option<&Member> {
        let package = self
            .transcript
            .state()
            .skills
            .last()
            .map_or(self.package.clone(), |skill| skill.package.clone());
        self.shared.linked.member(&package?)
    }
}
