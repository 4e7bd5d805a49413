//! An agent, what it passes on to the agents that it starts, and the seam by which it starts them.

use std::sync::Arc;

use futures_util::future::BoxFuture;

use super::background::BackgroundAgents;
use super::parts::SessionParts;
use super::pool::MAX_DEPTH;
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::formats::definition::{Definition, Namespace};
use crate::formats::effort::Effort;
use crate::link::{Member, Resolution};
use crate::model::{Model, Redacted, Role};
use crate::runtime::events::{Event, Speaker};
use crate::runtime::hooks::{HookContext, HookEvent, HookResponse, SubagentContext};
use crate::runtime::permission::{PermissionRule, PermissionRules};
use crate::runtime::stop::{Halt, Stop};
use crate::runtime::tools::{AgentInput, SeenFiles, SkillInput, ToolFault, ToolOutput};
use crate::runtime::transcript::{DefinitionUse, ToolLimits, Transcript};
use crate::runtime::workspace::BackgroundCommands;

/// The result of a tool call that may start other agents.
type Delegated<'a> = BoxFuture<'a, Result<ToolOutput, ToolFault>>;

/// Runs the two tools that start other agents.
///
/// Those agents run the same loop as their caller, and may start more in their turn. This trait is
/// where that circle is cut: the loop calls it, and `runtime::delegation` implements it on top of
/// the loop. It is also the one place where the recursive futures are boxed.
pub(crate) trait Delegator: Sync {
    /// Runs `caller`'s call of `Agent`, whose id is `call_id`.
    fn call_agent<'a>(
        &self,
        caller: &'a Agent,
        call_id: &'a str,
        input: AgentInput,
    ) -> Delegated<'a>;

    /// Runs `caller`'s call of `Skill`, whose id is `call_id`.
    fn call_skill<'a>(
        &self,
        caller: &'a Agent,
        call_id: &'a str,
        input: SkillInput,
    ) -> Delegated<'a>;
}

/// What an agent gets from whoever starts it. The main agent gets it from the session.
#[derive(Clone)]
pub(crate) struct Inherited {
    pub(crate) parts: Arc<SessionParts>,
    pub(crate) delegator: &'static dyn Delegator,
    /// The agent's own definition can only narrow these.
    pub(crate) rules: PermissionRules,
    pub(crate) model: Model,
    /// Its caller's model, for when a definition names one that its server does not know.
    pub(crate) fallback_model: Model,
    pub(crate) effort: Option<Effort>,
    /// The package in which its caller was looking names up.
    pub(crate) package: Option<String>,
    /// The depth of the new agent.
    pub(crate) depth: usize,
    /// The tool call that starts it.
    pub(crate) tool_use_id: Option<String>,
}

impl Inherited {
    /// Fails if the new agent would be nested too deep.
    pub(crate) fn check_depth(&self) -> Result<(), Halt> {
        if self.depth > MAX_DEPTH {
            let message = format!("agents nest {MAX_DEPTH} deep at most, and this needs one more");
            let error = Diagnostic::error(Code::OverLimit, message);
            return Err(Halt::local(Stop::Error, error));
        }
        Ok(())
    }

    /// Returns the model that a definition means by `name`. If that cannot be had, returns the
    /// inherited one, and tells the user.
    pub(crate) fn choose_model(&self, name: &str) -> Model {
        let inherited = &self.model;
        if let Some(model) = inherited.for_definition(name, self.parts.workspace.settings()) {
            return model;
        }
        self.parts
            .events
            .notify_once([unavailable_model(name, inherited)]);
        inherited.clone()
    }

    /// Returns the inherited rules, narrowed by an agent's own `limits`.
    pub(super) fn rules_within(&self, limits: &ToolLimits) -> PermissionRules {
        let mut rules = self.rules.clone();
        if let Some(only) = &limits.only {
            rules.limits.push(PermissionRule::grants(only));
        }
        rules.deny.extend(PermissionRule::denials(&limits.never));
        rules
    }
}

/// Returns the note that the model `name` cannot be had, so that `used` takes its place.
pub(super) fn unavailable_model(name: &str, used: &Model) -> Diagnostic {
    let message = format!("the model `{name}` is not available, so `{used}` is used for it");
    let hint = format!("to choose, set `{name}` under `[aliases]` in `config.toml`");
    Diagnostic::note(Code::ModelSetup, message).hint(hint)
}

/// One context of a run: the main agent's, a subagent's or a step's.
///
/// All that changes while it works is in its transcript, but for its background work and which
/// files it has read.
pub(crate) struct Agent {
    parts: Arc<SessionParts>,
    delegator: &'static dyn Delegator,
    speaker: Speaker,
    transcript: Transcript,
    /// Its rules, model and package while it follows no skill.
    rules: PermissionRules,
    model: Model,
    package: Option<String>,
    seen_files: SeenFiles,
    fallback_model: Model,
    background: BackgroundAgents,
    commands: BackgroundCommands,
}

impl Agent {
    /// Returns the agent that `transcript` describes, under the rules that it inherits today.
    pub(super) fn new(inherited: Inherited, transcript: Transcript) -> Self {
        let start = transcript.start();
        let own_package = start
            .definition
            .as_ref()
            .and_then(|used| used.package.clone());
        Self {
            rules: inherited.rules_within(&start.limits),
            speaker: Speaker {
                name: start.name.clone(),
                agent_id: start.agent_id.clone(),
                parent_tool_use_id: inherited.tool_use_id,
                depth: inherited.depth,
            },
            parts: inherited.parts,
            delegator: inherited.delegator,
            model: inherited.model,
            fallback_model: inherited.fallback_model,
            package: own_package.or(inherited.package),
            seen_files: SeenFiles::default(),
            background: BackgroundAgents::default(),
            commands: BackgroundCommands::default(),
            transcript,
        }
    }

    /// Returns the parts of its session.
    pub(crate) fn parts(&self) -> &SessionParts {
        &self.parts
    }

    /// Returns who it is, as events say it.
    pub(crate) fn speaker(&self) -> &Speaker {
        &self.speaker
    }

    /// Returns the files that it has read in this run.
    pub(super) fn seen_files(&self) -> &SeenFiles {
        &self.seen_files
    }

    /// Returns its transcript.
    pub(crate) fn transcript(&self) -> &Transcript {
        &self.transcript
    }

    /// Returns the subagents that it has left working.
    pub(crate) fn background(&self) -> &BackgroundAgents {
        &self.background
    }

    /// Returns the shell commands that it has left running.
    pub(crate) fn commands(&self) -> &BackgroundCommands {
        &self.commands
    }

    /// Returns what runs its calls of `Agent` and `Skill`.
    pub(super) fn delegator(&self) -> &'static dyn Delegator {
        self.delegator
    }

    /// Returns the model of the newest skill that names one, or else its own. A model that has
    /// turned out to be missing is passed over.
    pub(super) fn model(&self) -> Model {
        let state = self.transcript.state();
        let newest_first = state.skills.iter().rev();
        let of_skills = newest_first.filter_map(|skill| skill.model.as_ref());
        let available = of_skills
            .chain([&self.model])
            .find(|model| !self.parts.models.is_missing(model));
        available.unwrap_or(&self.fallback_model).clone()
    }

    /// Returns its model while it follows no skill.
    pub(crate) fn own_model(&self) -> &Model {
        &self.model
    }

    /// Gives it another model from here on.
    pub(crate) fn set_model(&mut self, model: Model) {
        self.fallback_model = model.clone();
        self.model = model;
    }

    /// Returns the effort of the newest skill that names one, or else its own.
    pub(super) fn effort(&self) -> Option<Effort> {
        let state = self.transcript.state();
        let of_skill = state.skills.iter().rev().find_map(|skill| skill.effort);
        of_skill.or(self.transcript.start().effort)
    }

    /// Returns its rules, with what its skills have granted by now.
    pub(crate) fn rules(&self) -> PermissionRules {
        let mut rules = self.rules.clone();
        for skill in &self.transcript.state().skills {
            rules.grant(PermissionRule::grants(&skill.allowed_tools));
            rules
                .deny
                .extend(PermissionRule::denials(&skill.disallowed_tools));
        }
        rules
    }

    /// Looks up a name that it calls, from the package of its newest skill or else from its own.
    pub(crate) fn resolve(&self, namespace: Namespace, name: &str) -> Resolution {
        self.parts.linked.resolve(namespace, name, self.member())
    }

    fn member(&self) -> Option<&Member> {
        let package = match self.transcript.state().skills.last() {
            Some(skill) => skill.package.clone(),
            None => self.package.clone(),
        };
        self.parts.linked.member(&package?)
    }

    /// Returns whether `definition` is the one that this agent was made from.
    pub(crate) fn is_defined_by(&self, definition: &Definition) -> bool {
        let own = self.transcript.start().definition.as_ref();
        own.is_some_and(|own| own.path == definition.shown)
    }

    /// Returns what an agent that it starts inherits. `call_id` is the call that starts it, if any.
    pub(crate) fn for_child(&self, call_id: Option<&str>) -> Inherited {
        let call_id = call_id.or(self.speaker.parent_tool_use_id.as_deref());
        Inherited {
            parts: self.parts.clone(),
            delegator: self.delegator,
            rules: self.rules(),
            model: self.model(),
            fallback_model: self.model(),
            effort: self.effort(),
            package: self.member().map(|member| member.name().to_string()),
            depth: self.speaker.depth + 1,
            tool_use_id: call_id.map(str::to_owned),
        }
    }

    /// Returns `text` without the user's keys.
    pub(crate) fn redact(&self, text: impl Into<String>) -> Redacted {
        self.parts.workspace.redactor().redact_text(text)
    }

    /// Runs the hooks for an `event` of this agent.
    pub(crate) async fn fire(&self, event: HookEvent<'_>) -> HookResponse {
        let own = self.transcript.start().definition.as_ref();
        let mut definitions = self.transcript.state().skill_paths.clone();
        definitions.extend(own.map(|own| own.path.clone()));
        let subagent = self
            .speaker
            .agent_id
            .as_ref()
            .map(|agent_id| SubagentContext {
                agent_id,
                agent_transcript_path: self.transcript.path().to_owned(),
            });

        let context = HookContext {
            session_id: self.parts.session.id(),
            cwd: &self.parts.workspace.current_dir(),
            transcript_path: self.parts.session.main_transcript(),
            permission_mode: self.rules.mode.into(),
            agent_type: own.map(DefinitionUse::qualified),
            subagent,
            definitions,
        };
        self.parts.hooks.fire(event, context).await
    }

    /// Adds to its conversation the `texts` that hooks have for it.
    pub(super) fn hear_hooks(&self, texts: &[String]) -> Result<()> {
        if texts.is_empty() {
            return Ok(());
        }
        self.transcript.say(Role::User, &texts.join("\n\n"))
    }

    /// Says that it begins to work, and why its name means this definition.
    pub(crate) fn announce(&self) {
        if let Some(used) = &self.transcript.start().definition {
            self.parts.events.emit(Event::AgentStarted {
                speaker: self.speaker.clone(),
                called: used.called.clone(),
                reason: used.reason.clone(),
                path: used.path.clone(),
            });
        }
    }
}
