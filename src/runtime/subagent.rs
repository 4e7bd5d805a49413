//! The `Agent` tool: starting a subagent, continuing one, and bringing back its report.

use std::sync::Arc;

use serde::Deserialize;

use super::agent::Agent;
use super::context::{Brief, new_agent_id};
use super::event::{Event, Halt, Stop};
use super::record::{Record, Used};
use super::shared::Shared;
use super::tools::{Fault, Output};
use crate::base::code::Code;
use crate::base::diagnostic::{Error, Result};
use crate::base::name::is_same_name;
use crate::base::spelling::suggestion;
use crate::formats::definition::{Definition, Namespace};
use crate::link::{BindingOutcome, Resolution, report};
use crate::model::message::Role;

#[derive(Deserialize)]
pub(super) struct Delegation {
    #[serde(default)]
    prompt: String,
    subagent_type: Option<String>,
    model: Option<String>,
    #[serde(default)]
    run_in_background: bool,
    resume: Option<String>,
}

impl Delegation {
    /// The name of the agent that it is to.
    pub(super) fn name(&self, caller: &Agent) -> String {
        let transcript = self.resume.as_ref().map(|id| {
            caller
                .shared
                .folder
                .join(super::history::agent_file(&crate::base::name::slug(id)))
        });
        match transcript.and_then(|path| super::transcript::read(&path).ok()?.0.into_iter().next())
        {
            Some(Record::Start(start)) => start.definition.map_or(start.name, |used| used.called),
            _ => self
                .subagent_type
                .clone()
                .filter(|name| !name.trim().is_empty())
                .unwrap_or_else(|| "general-purpose".to_owned()),
        }
    }
}

/// An agent's `initialPrompt`, and then what it is asked.
pub(super) fn first_prompt(agent: &Definition, asked: &str) -> String {
    let parts: Vec<_> = agent
        .agent()
        .initial_prompt
        .clone()
        .into_iter()
        .chain((!asked.trim().is_empty()).then(|| asked.to_owned()))
        .collect();
    if parts.is_empty() {
        include_str!("prompts/begin.md").to_owned()
    } else {
        parts.join("\n\n")
    }
}

/// Marks a subagent as at work, so that it is not continued twice at once.
struct Busy(Arc<Shared>, String);

impl Drop for Busy {
    fn drop(&mut self) {
        self.0.tally().busy.remove(&self.1);
    }
}

impl Agent {
    /// Whether `resolution` is this very agent's definition.
    pub(super) fn is(&self, resolution: &Resolution) -> bool {
        self.transcript
            .start
            .definition
            .as_ref()
            .zip(resolution.winner())
            .is_some_and(|(own, winner)| own.path == winner.shown)
    }

    /// The winner of a name that the model called. A mere slip is the model's to mend; a name that the
    /// skills use and nothing fills fails the run, or the model would improvise.
    pub(super) fn called(
        &self,
        resolution: &Resolution,
        called: &str,
    ) -> Result<Arc<Definition>, Fault> {
        let linked = &self.shared.linked;
        let is_used = || {
            report::known_names(linked).iter().any(|(space, name)| {
                *space == resolution.namespace && is_same_name(name, &resolution.name)
            })
        };
        match &resolution.outcome {
            BindingOutcome::Main => Err(Error::new(
                Code::Todo,
                format!("No agent fills `{called}` in this project. Do its work yourself."),
            )
            .into()),
            BindingOutcome::Ambiguous(rivals)
                if !resolution.is_slot
                    && resolution.rule == crate::link::BindingRule::Ambiguous =>
            {
                Err(Error::new(
                    Code::Todo,
                    format!(
                        "`{called}` is ambiguous. Use one of {}.",
                        crate::base::text::quoted(rivals.iter().map(|it| it.qualified()))
                    ),
                )
                .into())
            }
            BindingOutcome::Unbound if !resolution.is_slot && !is_used() => {
                let near = suggestion(
                    called,
                    linked
                        .definitions()
                        .filter(|it| it.kind.namespace() == resolution.namespace)
                        .map(|it| &it.name),
                );
                let advice = near.map_or("Use one from the list.".to_owned(), |near| {
                    format!("Did you mean `{near}`?")
                });
                Err(Error::new(
                    Code::Todo,
                    format!(
                        "There is no {} named `{called}`. {advice}",
                        resolution.namespace
                    ),
                )
                .into())
            }
            _ => Ok(self.shared.winner(resolution, called)?),
        }
    }

    pub(super) async fn delegate(
        &self,
        request: Delegation,
        tool_use_id: &str,
    ) -> Result<Output, Fault> {
        let parent = self.as_parent(Some(tool_use_id));
        let agent_id = request
            .resume
            .clone()
            .filter(|id| !id.is_empty())
            .unwrap_or_else(new_agent_id);
        let is_resumed = request.resume.as_ref() == Some(&agent_id);
        if is_resumed
            && !(agent_id
                .chars()
                .all(|c| c.is_ascii_alphanumeric() || c == '_')
                && parent.path_of(Some(&agent_id)).exists())
        {
            return Err(Error::new(
                Code::Todo,
                format!("This session has no agent with the id `{agent_id}`."),
            )
            .into());
        }
        if !self.shared.tally().busy.insert(agent_id.clone()) {
            return Err(Error::new(
                Code::Todo,
                format!("The agent {agent_id} is still at work."),
            )
            .into());
        }
        let busy = Busy(self.shared.clone(), agent_id.clone());
        let (child, prompt, in_background) = if is_resumed {
            let prompt = if request.prompt.trim().is_empty() {
                include_str!("prompts/continue.md")
            } else {
                &request.prompt
            };
            (
                parent.reopen(Some(&agent_id))?,
                prompt.to_owned(),
                request.run_in_background,
            )
        } else {
            let called = &request.name(self);
            let resolution = self
                .shared
                .linked
                .resolve(Namespace::Agents, called, self.member());
            let agent = self.called(&resolution, called)?;
            if self.is(&resolution) {
                return Err(Error::new(Code::Todo, format!(
                    "You are `{called}` here, and an agent never delegates to itself. Do the work yourself."
                ))
                .into());
            }
            let definition = Used::of(called, &resolution, &self.shared.linked)
                .map(|used| (agent.clone(), used));
            let child = parent
                .start(Brief {
                    agent_id: Some(agent_id.clone()),
                    definition,
                    model: request.model.filter(|name| !name.trim().is_empty()),
                    ..Brief::default()
                })
                .await?;
            (
                child,
                first_prompt(&agent, &request.prompt),
                request.run_in_background || agent.agent().is_background,
            )
        };
        self.note_child(&child, Some(tool_use_id), in_background)?;
        let name = child.speaker.name.clone();
        let id = agent_id.clone();
        let report = async move {
            let _busy = busy;
            let redactor = &child.shared.launcher.redactor;
            let trailer = format!("agent_id: {id} (pass it as `resume` to continue this agent)");
            match child.perform(Some(&prompt)).await {
                Ok(text) => Ok(Output::new(&format!("{text}\n\n{trailer}"), redactor)),
                Err(halt) if halt.is_fatal => Err(halt),
                Err(Halt {
                    stop,
                    error,
                    partial,
                    ..
                }) => Ok(Output::failure(
                    &format!(
                        "Stopped early ({stop}): {}.\n\n{partial}\n\n{trailer}",
                        error.diagnostics()[0].message
                    ),
                    redactor,
                )),
            }
        };
        if !in_background {
            return Ok(report.await?);
        }
        let started = format!(
            "`{name}` is at work in the background, and will report when it is done.\n\nagent_id: {agent_id}"
        );
        self.background
            .lock()
            .expect("no holder panics")
            .spawn(async move {
                let output = report.await?;
                Ok((
                    agent_id,
                    format!(
                        "The background agent `{name}` reports:\n\n{}",
                        output.text()
                    ),
                ))
            });
        Ok(Output::new(&started, &self.shared.launcher.redactor))
    }

    pub(super) fn note_child(
        &self,
        child: &Self,
        tool_use_id: Option<&str>,
        background: bool,
    ) -> Result<()> {
        let (tool_use_id, agent_id) = (
            tool_use_id.unwrap_or_default().to_owned(),
            child.speaker.agent_id.clone().unwrap_or_default(),
        );
        self.transcript.append(Record::Spawn {
            tool_use_id,
            agent_id,
            background,
        })
    }

    /// Gives this subagent any `prompt`, and lets it work once there is a place for it.
    pub(super) async fn perform(&self, prompt: Option<&str>) -> Result<String, Halt> {
        self.answer_open_flow().await?;
        self.transcript.mend()?;
        if let Some(prompt) = prompt {
            self.transcript.say(Role::User, prompt)?;
        }
        self.supervise(self.work()).await
    }

    /// Announces and records a stretch of this subagent's work.
    pub(super) async fn supervise(
        &self,
        work: impl Future<Output = Result<String, Halt>>,
    ) -> Result<String, Halt> {
        // A step that the main agent does is no subagent, and takes no place from its own children.
        let places = self
            .transcript
            .start
            .definition
            .as_ref()
            .map(|_| &self.shared.places[self.speaker.depth]);
        let _place =
            futures_util::future::OptionFuture::from(places.map(|places| places.acquire())).await;
        self.announce();
        let ended = work.await;
        let (stop, result) = ended.as_ref().map_or_else(
            |halt| (halt.stop, halt.partial.clone()),
            |text| (Stop::EndTurn, text.clone()),
        );
        self.transcript.append(Record::End {
            stop,
            result: result.clone(),
        })?;
        self.shared.emit(Event::AgentFinished {
            speaker: self.speaker.clone(),
            stop,
            result,
        });
        ended
    }
}
