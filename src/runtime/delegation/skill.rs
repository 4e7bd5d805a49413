//! Using a skill: in the caller's own context, in a fork, or as a flow.

use super::subagent::run_forks;
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Error, Result};
use crate::flow::FlowPlan;
use crate::formats::definition::{Definition, Namespace, steps};
use crate::formats::package::capability::inline_shell;
use crate::link::{BindingOutcome, report};
use crate::model::Role;
use crate::runtime::agent::{self, Agent, AgentSpec, Callee};
use crate::runtime::flow::{FlowRunner, NewFlow};
use crate::runtime::skill::SkillUse;
use crate::runtime::stop::{Halt, Stop};
use crate::runtime::tools::{SkillInput, ToolFault, ToolOutput};
use crate::runtime::transcript::{ActiveSkill, TranscriptEntry};
use crate::runtime::{target, unsupported};

/// Past this many steps, a model that reads them all as prose starts to skip some.
const MANY_STEPS: usize = 10;

/// Runs `caller`'s call `call_id` of the `Skill` tool.
pub(super) async fn call(
    caller: &Agent,
    call_id: &str,
    input: SkillInput,
) -> Result<ToolOutput, ToolFault> {
    let called = &input.skill;
    let resolution = caller.resolve(Namespace::Skills, called);
    let skill = Callee::of_model_call(caller.parts(), called, &resolution)?;
    if !skill.definition.is_listed() {
        let message =
            format!("`{called}` has `disable-model-invocation`, so only the user can start it.");
        return Err(Error::new(Code::ToolFailed, message).into());
    }

    let invocation = Invocation {
        caller,
        skill: &skill,
        arguments: &input.args,
        invoker: Invoker::Model { call_id },
    };
    match invocation.run().await? {
        Invoked::Done(result) => Ok(ToolOutput::success(&caller.redact(result))),
        Invoked::Instructions(text) => {
            let lead_in = caller.redact(format!("The skill `{called}` follows."));
            let mut output = ToolOutput::success(&lead_in);
            output.follow_with(text);
            Ok(output)
        }
    }
}

/// Who asked for a skill.
#[derive(Clone, Copy)]
pub(crate) enum Invoker<'a> {
    /// The model did, by this call of `Skill`.
    Model { call_id: &'a str },
    /// The user named it, to begin a turn.
    User {
        /// What hooks have added to this turn's prompt. A fork or a flow takes that prompt's place.
        hook_context: &'a [String],
        /// Whether to run it as a flow, even if none is declared for it.
        by_steps: bool,
    },
}

impl<'a> Invoker<'a> {
    fn call_id(self) -> Option<&'a str> {
        match self {
            Self::Model { call_id } => Some(call_id),
            Self::User { .. } => None,
        }
    }

    fn hook_context(self) -> &'a [String] {
        match self {
            Self::Model { .. } => &[],
            Self::User { hook_context, .. } => hook_context,
        }
    }
}

/// What came of using a skill.
pub(crate) enum Invoked {
    /// The caller is to follow this text.
    Instructions(String),
    /// It ran in a fork or as a flow, and this is its result.
    Done(String),
}

/// One use of a skill by the agent `caller`.
pub(crate) struct Invocation<'a> {
    pub(crate) caller: &'a Agent,
    pub(crate) skill: &'a Callee,
    pub(crate) arguments: &'a str,
    pub(crate) invoker: Invoker<'a>,
}

impl Invocation<'_> {
    /// Runs the skill elsewhere, or else returns its text for the caller.
    pub(crate) async fn run(self) -> Result<Invoked, Halt> {
        let caller = self.caller;
        let skill = &self.skill.definition;
        self.check()?;
        caller
            .transcript()
            .append(TranscriptEntry::Definition(self.skill.used.clone()))?;

        let mut active = ActiveSkill {
            package: self.skill.package.clone(),
            path: Some(skill.shown.clone()),
            allowed_tools: caller.parts().renderer.grants(skill).await?,
            disallowed_tools: skill.skill().disallowed_tools.clone(),
            model: skill
                .model()
                .map(|name| caller.for_child(None).choose_model(name)),
            effort: skill.effort(),
            instructions: None,
        };
        if let Some(plan) = self.flow_plan()? {
            let flow = NewFlow {
                skill,
                plan,
                arguments: self.arguments,
                hook_context: self.invoker.hook_context(),
                active,
                call_id: self.invoker.call_id(),
            };
            return FlowRunner::new(caller).start(flow).await.map(Invoked::Done);
        }

        caller
            .parts()
            .events
            .notify_once(many_steps_note(skill, &self.skill.used.called));
        let skill_use = SkillUse {
            skill,
            arguments: self.arguments,
            agent: &caller.speaker().name,
            rules: &caller.rules(),
        };
        let text = caller.parts().renderer.render(skill_use).await?;
        active.instructions = Some(text.clone());
        let agents = self.fork_agents()?;
        if !agents.is_empty() {
            return self
                .run_in_forks(agents, text, active)
                .await
                .map(Invoked::Done);
        }

        caller.transcript().append(TranscriptEntry::Skill(active))?;
        let source = self.mentioning_text(skill_use).await?;
        let body = skill_use.skill.document.body();
        let text = agent::with_skill_files(caller, text, &source, body).await;
        Ok(Invoked::Instructions(text))
    }

    /// Returns the text in which `@path` attaches a file. It is what the skill's author and the user
    /// wrote, and nothing that a command printed or a model passed.
    async fn mentioning_text(&self, mut skill_use: SkillUse<'_>) -> Result<String, Halt> {
        if let Invoker::Model { .. } = self.invoker {
            skill_use.arguments = "";
        }
        let body = skill_use.skill.document.body();
        let mut prose = String::new();
        let mut done = 0;
        for (span, _) in inline_shell(body) {
            prose += &body[done..span.start];
            // Joined, the text on both sides of a command could spell another.
            prose += "[]";
            done = span.end;
        }
        prose += &body[done..];

        let renderer = &self.caller.parts().renderer;
        let filled = renderer.render_part(skill_use, &prose).await?;
        Ok(format!("{filled}\n{}", skill_use.arguments))
    }

    /// Fails if the skill reaches a name that is unbound, and warns of what may not work.
    fn check(&self) -> Result<(), Halt> {
        let parts = self.caller.parts();
        let skill = &self.skill.definition;
        let warnings = target::check_names(&parts.linked, skill)
            .map_err(|error| Halt::fatal(Stop::Unbound, error))?;
        parts.events.notify_once(warnings);
        parts
            .events
            .notify_once(unsupported::of_definition(skill, &parts.tools));
        Ok(())
    }

    /// Returns the skill's steps, if it is to run as a flow.
    fn flow_plan(&self) -> Result<Option<FlowPlan>> {
        // A step starts no flow of its own.
        if self.caller.transcript().start().step.is_some() {
            return Ok(None);
        }

        let skill = &self.skill.definition;
        if let Some(declared) = self.caller.parts().linked.flow_of(skill) {
            return FlowPlan::new(skill, declared).map(Some);
        }
        if let Invoker::User { by_steps: true, .. } = self.invoker {
            return FlowPlan::from_headings(skill).map(Some);
        }
        Ok(None)
    }

    /// Returns the agent of a skill with `context: fork`, and those beside it. There are none if the
    /// caller must do the work itself.
    fn fork_agents(&self) -> Result<Vec<Callee>, Halt> {
        let skill = &self.skill.definition;
        let Some(called) = &skill.skill().fork_agent else {
            return Ok(Vec::new());
        };

        let parts = self.caller.parts();
        let linked = &parts.linked;
        let resolution = linked.resolve(Namespace::Agents, called, linked.home_of(skill));
        let is_empty_slot = matches!(resolution.outcome, BindingOutcome::Main);
        let is_caller = resolution
            .started()
            .any(|agent| self.caller.is_defined_by(agent));
        let is_too_deep = self.caller.for_child(None).check_depth().is_err();
        if is_empty_slot || is_caller || is_too_deep {
            let cause = format!("`{}` is followed by its caller, with no fork", skill.name);
            parts
                .events
                .notify_once(report::not_started_beside(&resolution, &cause));
            return Ok(Vec::new());
        }

        let mut agents = vec![Callee::of(linked, called, &resolution)?];
        agents.extend(Callee::all_beside(linked, called, &resolution)?);
        Ok(agents)
    }

    /// Has each of `agents` follow the skill, whose rendered text is `text`, and returns the result.
    async fn run_in_forks(
        &self,
        agents: Vec<Callee>,
        text: String,
        active: ActiveSkill,
    ) -> Result<String, Halt> {
        let skill = &self.skill.definition;
        let call_id = self.invoker.call_id();
        let mut sections = self.invoker.hook_context().to_vec();
        sections.push(text);
        let active = ActiveSkill {
            model: None,
            ..active
        };

        let mut forks = Vec::new();
        let mut agent_ids = Vec::new();
        for agent in agents {
            let agent_id = self.caller.parts().ids.agent();
            let prompt = agent::first_prompt(&agent.definition, &sections.join("\n\n"));
            let spec = AgentSpec {
                agent_id: Some(agent_id.clone()),
                callee: Some(agent),
                model: skill.model().map(str::to_owned),
                effort: None,
                step: None,
                skill_in_prompt: Some(skill.qualified()),
                ..AgentSpec::default()
            };
            let fork = agent::start(self.caller.for_child(call_id), spec).await?;
            fork.transcript()
                .append(TranscriptEntry::Skill(active.clone()))?;
            fork.transcript().say(Role::User, &prompt)?;
            forks.push(fork);
            agent_ids.push(agent_id);
        }

        // Their transcripts have all that they need before the caller's names them, so they can be
        // resumed.
        for agent_id in agent_ids {
            self.caller.transcript().append(TranscriptEntry::Spawn {
                tool_use_id: call_id.map(str::to_owned),
                agent_id,
                background: false,
            })?;
        }
        run_forks(&forks).await
    }
}

fn many_steps_note(skill: &Definition, called: &str) -> Option<Diagnostic> {
    let steps = steps::split(skill.document.body()).ok()?.sections.len();
    if steps <= MANY_STEPS {
        return None;
    }
    let message = format!("`{called}` has {steps} steps, and a model may skip some");
    let hint = format!("`skillpm run {called} --steps` runs each in turn");
    Some(Diagnostic::note(Code::ManySteps, message).hint(hint))
}
