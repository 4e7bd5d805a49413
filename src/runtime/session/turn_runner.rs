//! The turns of a session, from an input to an outcome.

use super::pricing;
use super::turn::Turn;
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Result, bail};
use crate::base::format::to_json_line;
use crate::formats::definition::Kind;
use crate::model::Model;
use crate::runtime::agent::{self, Agent, AgentSpec, Callee, Inherited};
use crate::runtime::events::Outcome;
use crate::runtime::hooks::HookEvent;
use crate::runtime::options::{Input, RunOptions};
use crate::runtime::stop::{Halt, Stop};
use crate::runtime::target::Target;
use crate::runtime::transcript::{StoredTranscript, TranscriptEntry};

/// Runs the turns of one session.
pub(super) struct TurnRunner {
    inherited: Inherited,
    options: RunOptions,
    /// Made in the first turn, whose target may be the agent that it is to be.
    main: Option<Agent>,
    /// Whether the `SessionStart` hooks have run.
    has_started: bool,
    /// Whether a turn has begun and has no outcome yet.
    is_open: bool,
}

impl TurnRunner {
    /// Returns the runner of a new session, or of the one whose main transcript is `resumed`.
    pub(super) fn new(
        inherited: Inherited,
        options: RunOptions,
        resumed: Option<StoredTranscript>,
    ) -> Result<Self> {
        let mut main = None;
        if let Some(stored) = resumed {
            let asked_model = options.model.as_deref();
            main = Some(agent::reopen_main(inherited.clone(), stored, asked_model)?);
        }
        Ok(Self {
            inherited,
            options,
            main,
            has_started: false,
            is_open: false,
        })
    }

    /// Returns what the main agent inherits.
    pub(super) fn inherited(&self) -> &Inherited {
        &self.inherited
    }

    /// Returns whether the last turn was dropped, and has not been closed since.
    pub(super) fn is_open(&self) -> bool {
        self.is_open
    }

    /// Runs one turn.
    pub(super) async fn run(&mut self, input: Input) -> Outcome {
        self.is_open = true;
        let ended = EndBackgroundAgents(self).0.run_open_turn(input).await;
        if ended.is_err() {
            // Background agents pay for their broken requests only when the runtime gets to them.
            tokio::task::yield_now().await;
        }
        self.close(ended)
    }

    /// Returns the main agent's model.
    pub(super) fn model(&self) -> &Model {
        self.main
            .as_ref()
            .map_or(&self.inherited.model, Agent::own_model)
    }

    /// Runs the later turns with the model called `name`.
    pub(super) fn set_model(&mut self, name: &str) -> Result<()> {
        let settings = self.inherited.parts.workspace.settings();
        let model = Model::for_run(Some(name), settings)?;
        if self.options.max_budget.is_some() {
            pricing::check_model(&model, settings)?;
        }

        if let Some(main) = &mut self.main {
            main.set_model(model.clone());
        }
        self.inherited.fallback_model = model.clone();
        self.inherited.model = model;
        Ok(())
    }

    /// Replaces the main agent's history with a summary. Returns whether it did.
    pub(super) async fn compact(&self) -> Result<bool> {
        let Some(main) = &self.main else {
            return Ok(false);
        };
        let compacted = agent::compact_on_request(main).await;
        self.inherited.parts.budget.end_turn();
        compacted.map_err(|halt| halt.error)
    }

    /// Returns the options for a new session with the model and the limits of this one.
    pub(super) fn options_for_next(&self) -> RunOptions {
        RunOptions {
            model: Some(self.inherited.model.to_string()),
            resume: None,
            ..self.options.clone()
        }
    }

    /// Returns the main agent's last words, if it has been started.
    pub(super) fn last_text(&self) -> Option<String> {
        Some(self.main.as_ref()?.transcript().state().last_text.clone())
    }

    /// Ends the commands that earlier turns have left running.
    fn stop_commands(&self) {
        if let Some(main) = &self.main {
            main.commands().stop_all();
        }
    }

    /// Records why the last turn was dropped, and returns what there was of it.
    pub(super) fn close_dropped(&mut self, stop: Stop, why: Diagnostic) -> Outcome {
        let error = why.hint("resume with `skillpm run --continue`");
        self.close(Err(Halt::fatal(stop, error)))
    }

    /// Runs the `SessionEnd` hooks if the session has started, and ends the detached hooks.
    pub(super) async fn end(&mut self, reason: &'static str) {
        self.stop_commands();
        if let Some(main) = &self.main
            && std::mem::take(&mut self.has_started)
        {
            main.fire(HookEvent::SessionEnd { reason }).await;
        }
        self.inherited.parts.hooks.end().await;
    }

    fn close(&mut self, ended: Result<String, Halt>) -> Outcome {
        self.is_open = false;
        let (mut stop, mut result, mut error) = match ended {
            Ok(text) => (Stop::EndTurn, text, None),
            Err(halt) => (halt.stop, halt.partial, Some(halt.error)),
        };
        let mut structured_output = None;
        if stop == Stop::EndTurn {
            structured_output = self.main.as_ref().and_then(agent::structured_output);
        }
        if let Some(value) = &structured_output {
            result = to_json_line(value);
        }

        let end = TranscriptEntry::End {
            stop,
            result: result.clone(),
        };
        if let Some(main) = &self.main
            && let Err(failure) = main.transcript().append(end)
        {
            stop = Stop::Error;
            error.get_or_insert(failure);
        }

        let parts = &self.inherited.parts;
        let ledger = parts.budget.end_turn();
        Outcome {
            stop,
            result,
            error,
            usage: ledger.usage(),
            agents: ledger.by_agent(),
            denials: parts.approver.take_denials(),
            flow: parts.flow_log.take(),
            structured_output,
        }
    }

    async fn run_open_turn(&mut self, input: Input) -> Result<String, Halt> {
        let parts = self.inherited.parts.clone();
        let input = self.effective_input(input);
        let target = Target::of(&parts.linked, &input)?;
        if let Some(target) = &target {
            parts
                .events
                .notify_once(target.check(&parts.linked, self.options.steps)?);
            if self.options.max_budget.is_some() {
                let settings = parts.workspace.settings();
                pricing::check_target(target, &parts.linked, &self.inherited.model, settings)?;
            }
        }

        let main = match &mut self.main {
            Some(main) => {
                check_same_agent(main, target.as_ref())?;
                main
            }
            empty => {
                empty.insert(start_main(&self.inherited, &self.options, target.as_ref()).await?)
            }
        };
        let turn = Turn {
            main,
            inherited: &self.inherited,
            options: &self.options,
        };

        let finishes_flow_first = input != Input::Continue && turn.has_flow_to_finish();
        turn.record(if finishes_flow_first {
            &Input::Continue
        } else {
            &input
        })?;
        let mut hook_context = Vec::new();
        if !self.has_started {
            self.has_started = true;
            hook_context = turn.start_session().await?;
        }
        if finishes_flow_first {
            turn.resume().await?;
            turn.record(&input)?;
        }

        if input == Input::Continue {
            turn.resume().await
        } else {
            turn.begin(&input, target, hook_context).await
        }
    }

    /// Returns `input` without keys. To continue a turn of which nothing was sent is to begin it.
    fn effective_input(&self, input: Input) -> Input {
        if input == Input::Continue
            && let Some(main) = &self.main
            && let Some(unsent) = &main.transcript().state().unsent
        {
            return unsent.clone();
        }
        self.inherited
            .parts
            .workspace
            .redactor()
            .redact(input)
            .into_inner()
    }
}

/// Ends the main agent's background work when it is dropped, however the turn itself ends.
struct EndBackgroundAgents<'a>(&'a mut TurnRunner);

impl Drop for EndBackgroundAgents<'_> {
    fn drop(&mut self) {
        if let Some(main) = &self.0.main {
            main.background().abort_all();
        }
        if !self.0.options.is_conversation {
            self.0.stop_commands();
        }
    }
}

/// Starts the main agent. If `target` is an agent, the main agent is that one.
async fn start_main(
    inherited: &Inherited,
    options: &RunOptions,
    target: Option<&Target>,
) -> Result<Agent, Halt> {
    let mut spec = AgentSpec {
        max_turns: options.max_main_turns,
        appended_prompt: options.appended_prompt.clone(),
        ..AgentSpec::default()
    };
    if let Some(target) = target
        && target.definition.kind == Kind::Agent
    {
        spec.callee = Some(Callee::of(
            &inherited.parts.linked,
            &target.called,
            &target.resolution,
        )?);
    }
    agent::start(inherited.clone(), spec).await
}

fn check_same_agent(main: &Agent, target: Option<&Target>) -> Result<()> {
    if let Some(target) = target
        && target.definition.kind == Kind::Agent
        && target.definition.name != main.speaker().name
    {
        bail!(Code::Session, "a session cannot become another agent"; "start a new run");
    }
    Ok(())
}
