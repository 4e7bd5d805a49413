//! Making an agent: a new one from a definition, or an earlier one from its transcript.

use serde_json::Value;

use super::callee::Callee;
use super::instance::{Agent, Inherited};
use super::offer;
use super::parts::SessionParts;
use super::pool::MAX_DEPTH;
use super::prompt::system_prompt;
use super::structured;
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::formats::definition::reference::Via;
use crate::formats::definition::{Definition, Home};
use crate::formats::effort::Effort;
use crate::model::ToolSpec;
use crate::runtime::permission::{CallToJudge, PermissionRules, ToolAction};
use crate::runtime::skill::SkillUse;
use crate::runtime::stop::{Halt, Stop};
use crate::runtime::tools::ToolKind;
use crate::runtime::transcript::{
    AgentStart, DefinitionUse, StoredTranscript, ToolLimits, Transcript, TranscriptEntry, VERSION,
};
use crate::runtime::unsupported;
use crate::sys::settings::Settings;

/// Which agent to start.
#[derive(Default)]
pub(crate) struct AgentSpec {
    /// `None` for the main agent.
    pub(crate) agent_id: Option<String>,
    /// `None` for an agent with the main agent's prompt and tools.
    pub(crate) callee: Option<Callee>,
    /// The name of a model to use in place of its definition's.
    pub(crate) model: Option<String>,
    /// The effort to use in place of its definition's.
    pub(crate) effort: Option<Effort>,
    pub(crate) step: Option<StepSpec>,
    /// The qualified name of a skill that is its task, and so is not to be preloaded as well.
    pub(crate) skill_in_prompt: Option<String>,
    /// The most requests that it may make, unless its definition says.
    pub(crate) max_turns: Option<u64>,
    /// What is added to its system prompt.
    pub(crate) appended_prompt: Option<String>,
}

/// The step of a flow that an agent is to do.
pub(crate) struct StepSpec {
    pub(crate) id: String,
    pub(crate) finish_tool: ToolSpec,
    /// The schema of its replies, if it is to end the step with one.
    pub(crate) reply_schema: Option<Value>,
}

impl AgentSpec {
    fn definition(&self) -> Option<&Definition> {
        Some(&self.callee.as_ref()?.definition)
    }

    fn omits_instructions(&self) -> bool {
        let definition = self.definition();
        self.agent_id.is_some() && definition.is_some_and(|agent| agent.agent().omits_claude_md)
    }

    /// Returns the name of its model, or `None` if it has its caller's.
    fn model_name<'a>(&'a self, settings: &'a Settings) -> Option<&'a str> {
        let definition = self.definition();
        let named = self
            .model
            .as_deref()
            .or(definition.and_then(Definition::model));
        let is_subagent = self.agent_id.is_some() && definition.is_some();
        if named.is_none() && is_subagent {
            return settings.var("CLAUDE_CODE_SUBAGENT_MODEL");
        }
        named
    }
}

/// Starts the agent of `spec`, with an empty conversation.
pub(crate) async fn start(mut inherited: Inherited, spec: AgentSpec) -> Result<Agent, Halt> {
    inherited.check_depth()?;
    if let Some(callee) = &spec.callee {
        check_not_denied(&inherited, &callee.used)?;
    }

    let parts = inherited.parts.clone();
    let definition = spec.definition();
    let limits = tool_limits(&spec, inherited.depth);
    let rules = inherited.rules_within(&limits);
    let model = match spec.model_name(parts.workspace.settings()) {
        Some(name) => inherited.choose_model(name),
        None => inherited.model.clone(),
    };

    let own_effort = spec.effort.or(definition.and_then(Definition::effort));

    let opening = PromptOpening::of(&spec, &rules, &parts).await?;
    let mut sections = opening.sections;
    if spec.omits_instructions() {
        sections.extend(parts.instructions.managed_sections());
    } else {
        sections.extend(parts.instructions.sections(&rules));
    }
    sections.extend(spec.appended_prompt.clone());
    let mut tools = offer::tools_for(&parts, &rules, &model);
    let system = system_prompt(sections, &tools, &rules, &parts);
    tools.extend(spec.step.as_ref().map(|step| step.finish_tool.clone()));
    if spec.agent_id.is_none() {
        tools.extend(structured::tool(&parts));
    }

    let path = match &spec.agent_id {
        Some(agent_id) => parts.session.subagent_transcript(agent_id),
        None => parts.session.main_transcript(),
    };
    let start = AgentStart {
        version: VERSION.0,
        session_id: parts.session.id().to_owned(),
        name: definition
            .map_or("main", |definition| &definition.name)
            .to_owned(),
        time: parts.clock.now(),
        cwd: parts.workspace.root().to_owned(),
        model: model.clone(),
        inherits_model: model == inherited.model,
        effort: own_effort.or(inherited.effort),
        system,
        tools,
        limits,
        max_turns: definition
            .and_then(|agent| agent.agent().max_turns.map(u64::from))
            .or(spec.max_turns),
        agent_id: spec.agent_id,
        definition: spec.callee.map(|callee| callee.used),
        step: spec.step.as_ref().map(|step| step.id.clone()),
        reply_schema: spec.step.and_then(|step| step.reply_schema),
    };
    let transcript = Transcript::create(path, start, parts.workspace.redactor().clone())?;
    for skill in opening.preloaded {
        transcript.append(TranscriptEntry::Definition(skill))?;
    }

    inherited.model = model;
    Ok(Agent::new(inherited, transcript))
}

/// Returns the subagent `agent_id` as its transcript has it.
pub(crate) fn reopen(mut inherited: Inherited, agent_id: &str) -> Result<Agent, Halt> {
    inherited.check_depth()?;
    let parts = &inherited.parts;
    let stored = StoredTranscript::read(&parts.session.subagent_transcript(agent_id))?;
    let mut transcript = Transcript::open(stored, parts.workspace.redactor().clone())?;

    if !transcript.start().inherits_model {
        inherited.model = transcript.start().model.clone();
    }
    offer::renew_after_failure(&inherited, &mut transcript)?;
    Ok(Agent::new(inherited, transcript))
}

/// Returns the main agent as its transcript has it. A model that the run was `asked` to use takes
/// the place even of one that its definition chose.
pub(crate) fn reopen_main(
    mut inherited: Inherited,
    stored: StoredTranscript,
    asked_model: Option<&str>,
) -> Result<Agent> {
    let parts = &inherited.parts;
    let mut transcript = Transcript::open(stored, parts.workspace.redactor().clone())?;

    if !transcript.start().inherits_model && asked_model.is_none() {
        inherited.model = transcript.start().model.clone();
    }
    offer::renew_after_failure(&inherited, &mut transcript)?;
    structured::renew_tool(&inherited.parts, &mut transcript)?;
    Ok(Agent::new(inherited, transcript))
}

/// A fork or a step starts an agent with no call of `Agent`. A denial of it holds all the same.
fn check_not_denied(inherited: &Inherited, agent: &DefinitionUse) -> Result<(), Halt> {
    let action = ToolAction::Start(vec![
        agent.called.clone(),
        agent.name.clone(),
        agent.qualified(),
    ]);
    let paths = inherited.parts.workspace.paths();
    let call = CallToJudge::new(ToolKind::Agent.name(), &action, &Value::Null, paths);
    if let Some(rule) = inherited.rules.denial_by_pattern(&call) {
        let message = format!("the rule `{rule}` denies the agent `{}`", agent.called);
        let error = Diagnostic::error(Code::PermissionDenied, message);
        return Err(Halt::local(Stop::Error, error));
    }
    Ok(())
}

fn tool_limits(spec: &AgentSpec, depth: usize) -> ToolLimits {
    let mut limits = ToolLimits::default();
    if let Some(definition) = spec.definition() {
        limits.only.clone_from(&definition.agent().tools);
        limits
            .never
            .clone_from(&definition.agent().disallowed_tools);

        // A subagent may call agents and skills only if its `tools:` says so.
        if spec.agent_id.is_some() && limits.only.is_none() {
            limits.never.push(ToolKind::Agent.name().to_owned());
            // Plugins hand work to `general-purpose`, and tell it which skills to use.
            if definition.home != Home::Builtin {
                limits.never.push(ToolKind::Skill.name().to_owned());
            }
        }
    }

    // A tool that could only fail is not offered.
    if depth == MAX_DEPTH {
        limits.never.push(ToolKind::Agent.name().to_owned());
    }
    limits
}

/// The part of a system prompt that says who the agent is.
struct PromptOpening {
    /// Its own prompt, and then the text of each skill that it preloads.
    sections: Vec<String>,
    preloaded: Vec<DefinitionUse>,
}

impl PromptOpening {
    async fn of(
        spec: &AgentSpec,
        rules: &PermissionRules,
        parts: &SessionParts,
    ) -> Result<Self, Halt> {
        let Some(agent) = spec.definition() else {
            return Ok(Self::new(
                include_str!("prompts/main.md").trim_end().to_owned(),
            ));
        };
        parts
            .events
            .notify_once(unsupported::of_definition(agent, &parts.tools));

        let mut opening = Self::new(
            parts
                .renderer
                .expand(agent, agent.document.body().trim())
                .await?,
        );
        for usage in parts.linked.distinct_uses(agent) {
            if usage.reference.via != Via::Preload {
                continue;
            }
            let skill = Callee::of(&parts.linked, &usage.reference.name, &usage.resolution)?;
            if spec.skill_in_prompt == Some(skill.definition.qualified()) {
                continue;
            }

            let skill_use = SkillUse {
                skill: &skill.definition,
                arguments: "",
                agent: &agent.name,
                rules,
            };
            opening
                .sections
                .push(parts.renderer.render(skill_use).await?);
            opening.preloaded.push(skill.used);
        }
        Ok(opening)
    }

    fn new(own_prompt: String) -> Self {
        Self {
            sections: vec![own_prompt],
            preloaded: Vec::new(),
        }
    }
}
