//! One turn of the main agent: beginning with an input, or taking up what was interrupted.

use crate::base::code::Code;
use crate::base::diagnostic::{Error, Result};
use crate::base::name::Scope;
use crate::formats::definition::{Definition, Kind};
use crate::model::Role;
use crate::runtime::agent::{self, Agent, CONTINUE, Callee, Inherited};
use crate::runtime::delegation::{Invocation, Invoked, Invoker, run_forks};
use crate::runtime::flow::FlowRunner;
use crate::runtime::hooks::{HookEvent, SessionSource};
use crate::runtime::options::{Input, RunOptions};
use crate::runtime::stop::{Halt, Stop};
use crate::runtime::target::Target;
use crate::runtime::transcript::{ResumedOptions, TranscriptEntry};

/// One turn that is under way.
pub(super) struct Turn<'a> {
    pub(super) main: &'a Agent,
    pub(super) inherited: &'a Inherited,
    pub(super) options: &'a RunOptions,
}

impl Turn<'_> {
    /// Returns whether an interrupted flow is to be finished before anything new. One that failed
    /// would only fail again.
    pub(super) fn has_flow_to_finish(&self) -> bool {
        let state = self.main.transcript().state();
        self.options.finishes_flow && state.flow.is_some() && state.stop != Some(Stop::FlowFailed)
    }

    /// Writes the entry that opens the turn.
    pub(super) fn record(&self, input: &Input) -> Result<()> {
        let facts = self.main.parts().linked.facts();
        self.main.transcript().append(TranscriptEntry::Turn {
            input: input.clone(),
            language: facts.language.as_ref().map(ToString::to_string),
            changes: facts.changes.clone(),
            options: ResumedOptions {
                model: Some(self.inherited.model.clone()),
                base: self.options.base.clone(),
                tools: self.options.tools.clone(),
                disallowed_tools: self.options.disallowed_tools.clone(),
                config_commit: self.main.parts().instructions.commit().map(str::to_owned),
                only: self.options.only.clone(),
                max_budget_usd: self.options.max_budget,
            },
        })
    }

    /// Runs the `SessionStart` hooks, and returns what they add to the prompt.
    pub(super) async fn start_session(&self) -> Result<Vec<String>, Halt> {
        let source = match self.options.resume {
            Some(_) => SessionSource::Resume,
            None => SessionSource::Startup,
        };
        let response = self
            .main
            .fire(HookEvent::SessionStart { source })
            .await
            .or_halt()?;
        self.main.announce();
        Ok(response.context)
    }

    /// Begins with `input`, which names `target` if there is one.
    pub(super) async fn begin(
        &self,
        input: &Input,
        target: Option<Target>,
        mut hook_context: Vec<String>,
    ) -> Result<String, Halt> {
        let main = self.main;
        main.transcript().repair()?;
        let typed = input.as_typed();
        let submitted = HookEvent::UserPromptSubmit { prompt: &typed };
        hook_context.extend(self.pass_prompt_hooks(submitted).await?);
        if let Some(target) = &target
            && target.definition.kind != Kind::Agent
        {
            let expansion = HookEvent::UserPromptExpansion {
                expansion_type: "slash_command",
                command_name: &target.definition.qualified(),
                command_args: &target.arguments,
                command_source: command_source(&target.definition),
                prompt: &typed,
            };
            hook_context.extend(self.pass_prompt_hooks(expansion).await?);
        }
        if self.needs_change(target.as_ref()) {
            hook_context.push(main.parts().change.describe("", &main.rules())?);
        }

        let prompt = match target {
            None => agent::with_mentioned_files(main, typed.clone(), &typed).await,
            Some(target) if target.definition.kind == Kind::Agent => {
                let prompt = agent::first_prompt(&target.definition, &target.arguments);
                agent::with_mentioned_files(main, prompt, &target.arguments).await
            }
            Some(target) => match self.invoke(&target, &hook_context).await? {
                Invoked::Instructions(text) => text,
                Invoked::Done(result) => return self.adopt_result(&typed, &result).await,
            },
        };
        let mut sections = hook_context;
        sections.push(prompt);
        main.transcript().say(Role::User, &sections.join("\n\n"))?;
        agent::run_to_end(main).await
    }

    /// Returns whether the change goes before the prompt: with `--base` it does in a session's first
    /// message, unless `target` is a flow that finds it.
    fn needs_change(&self, target: Option<&Target>) -> bool {
        let linked = &self.main.parts().linked;
        let flow = target.and_then(|target| linked.flow_of(&target.definition));
        self.options.base.is_some()
            && self.main.transcript().state().messages.is_empty()
            && !flow.is_some_and(|flow| flow.finds_change())
    }

    /// Runs the hooks for an `event` of the prompt, and returns what they add to it. Fails if they block it.
    async fn pass_prompt_hooks(&self, event: HookEvent<'_>) -> Result<Vec<String>, Halt> {
        let response = self.main.fire(event).await.or_halt()?;
        if let Some(reason) = response.block_reason() {
            let message = format!("a hook blocked the prompt: {reason}");
            return Err(Halt::fatal(
                Stop::Hook,
                Error::new(Code::HookFailed, message),
            ));
        }
        Ok(response.context)
    }

    async fn invoke(&self, skill: &Target, hook_context: &[String]) -> Result<Invoked, Halt> {
        let invocation = Invocation {
            caller: self.main,
            skill: &Callee::of(&self.main.parts().linked, &skill.called, &skill.resolution)?,
            arguments: &skill.arguments,
            invoker: Invoker::User {
                hook_context,
                by_steps: self.options.steps,
            },
        };
        invocation.run().await
    }

    /// Takes up whatever was interrupted.
    pub(super) async fn resume(&self) -> Result<String, Halt> {
        let main = self.main;
        let flows = FlowRunner::new(main);
        flows.answer_open_call().await?;

        let flow = main.transcript().state().flow.clone();
        if let Some(flow) = flow {
            let typed = format!("/{} {}", flow.start.plan.skill, flow.start.arguments);
            return self.adopt_result(&typed, &flows.resume().await?).await;
        }
        let fork = main.transcript().state().fork.clone();
        if let Some(fork) = fork {
            let mut forks = Vec::new();
            for agent_id in &fork.agent_ids {
                forks.push(agent::reopen(main.for_child(None), agent_id)?);
            }
            let result = run_forks(&forks).await?;
            return self.adopt_result(&fork.input.as_typed(), &result).await;
        }

        main.transcript().repair()?;
        if main.transcript().state().messages.is_empty() {
            main.transcript().say(Role::User, CONTINUE)?;
        }
        agent::run_to_end(main).await
    }

    /// Makes the `result` of a fork or a flow the main agent's own answer to what the user `typed`,
    /// so that the conversation can go on from it.
    async fn adopt_result(&self, typed: &str, result: &str) -> Result<String, Halt> {
        self.main.transcript().say(Role::User, typed)?;
        self.main.transcript().say(Role::Assistant, result)?;
        agent::run_to_end(self.main).await
    }
}

/// Returns Claude Code's word for where `skill` comes from.
fn command_source(skill: &Definition) -> &'static str {
    if skill.package().is_some() {
        return "plugin";
    }
    match skill.scope {
        Scope::Managed => "policySettings",
        Scope::Project => "projectSettings",
        Scope::User => "userSettings",
        Scope::Builtin => "builtin",
    }
}
