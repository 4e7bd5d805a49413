//! Setting up an agent: its rules, tools, model and system prompt.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::agent::Agent;
use super::event::{Event, Halt, Speaker, Stop};
use super::permission::{Action, Rule, Rules};
use super::record::{Limits, Record, Start, Used};
use super::shared::{MAX_DEPTH, Shared};
use super::transcript::Transcript;
use super::{history, tools, unsupported};
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::name::QualifiedName;
use crate::base::name::Scope;
use crate::base::text::one_line;
use crate::formats::definition::reference::Via;
use crate::formats::definition::{Definition, MAX_LISTED_CHARS, Namespace};
use crate::link::Linked;
use crate::model::message::ToolSpec;
use crate::model::select::Model;

/// What an agent gets from whoever starts it.
#[derive(Clone)]
pub(super) struct Parent {
    pub(super) shared: Arc<Shared>,
    pub(super) rules: Rules,
    pub(super) model: Model,
    pub(super) package: Option<String>,
    /// The depth of the new agent.
    pub(super) depth: usize,
    pub(super) tool_use_id: Option<String>,
}

/// Which agent to start.
#[derive(Clone, Default)]
pub(super) struct Brief {
    /// `None` for the main agent.
    pub(super) agent_id: Option<String>,
    /// `None` for one with the main agent's prompt and tools.
    pub(super) definition: Option<(Arc<Definition>, Used)>,
    /// A model that beats the definition's.
    pub(super) model: Option<String>,
    /// The step that it does, and its `Finish` tool.
    pub(super) step: Option<(String, ToolSpec)>,
    /// A skill that is its prompt already, and so is not preloaded as well.
    pub(super) doing: Option<String>,
}

pub(super) fn new_agent_id() -> String {
    format!("agent_{:.16}", uuid::Uuid::new_v4().simple().to_string())
}

impl Agent {
    /// What a child of this agent inherits. It can only be narrowed from there.
    pub(super) fn as_parent(&self, tool_use_id: Option<&str>) -> Parent {
        Parent {
            shared: self.shared.clone(),
            rules: self.current_rules(),
            model: self.model(),
            package: self.member().map(|member| member.name().to_string()),
            depth: self.speaker.depth + 1,
            tool_use_id: tool_use_id
                .map(str::to_owned)
                .or(self.speaker.parent_tool_use_id.clone()),
        }
    }

    /// Says who begins to work, and why it is they.
    pub(super) fn announce(&self) {
        if let Some(Used {
            called,
            reason,
            path,
            ..
        }) = self.transcript.start.definition.clone()
        {
            self.shared.emit(Event::AgentStarted {
                speaker: self.speaker.clone(),
                called,
                reason,
                path,
            });
        }
    }
}

impl Parent {
    /// Fails if the new agent would be nested too deep. Every agent is started or reopened through this.
    pub(super) fn require_room(&self) -> Result<(), Halt> {
        if self.depth > MAX_DEPTH {
            let message = format!("agents nest {MAX_DEPTH} deep at most, and this needs one more");
            return Err(Halt::local(
                Stop::Error,
                Diagnostic::error(Code::Todo, message),
            ));
        }
        Ok(())
    }

    pub(super) async fn start(mut self, brief: Brief) -> Result<Agent, Halt> {
        self.require_room()?;
        let shared = self.shared.clone();
        let definition = brief.definition.as_ref().map(|(definition, _)| definition);
        // A fork or a step starts an agent with no call of `Agent`, and a denial of that agent holds all the same.
        if let Some((_, used)) = &brief.definition
            && let names = Action::Call(vec![
                used.called.clone(),
                used.name.clone(),
                used.qualified(),
            ])
            && let Some(rule) = self
                .rules
                .named_denial("Agent", &names, &shared.path_policy)
        {
            return Err(Halt::local(
                Stop::Error,
                Diagnostic::error(
                    Code::Todo,
                    format!("the rule `{rule}` denies the agent `{}`", used.called),
                ),
            ));
        }
        let mut limits = definition.map_or(Limits::default(), |it| Limits {
            only: it.agent().tools.clone(),
            never: it.agent().disallowed_tools.clone(),
        });
        // A subagent may call agents and skills only if its `tools:` says so.
        let is_subagent = brief.agent_id.is_some() && definition.is_some();
        limits.never.extend(
            ["Agent", "Skill"]
                .map(str::to_owned)
                .into_iter()
                .filter(|_| is_subagent && limits.only.is_none()),
        );
        // A tool that could only fail is not offered.
        if self.depth == MAX_DEPTH {
            limits.never.push("Agent".to_owned());
        }
        let rules = narrowed(self.rules.clone(), &limits);

        let inherited = self.model.clone();
        if let Some(name) = brief
            .model
            .clone()
            .or_else(|| definition?.model().map(str::to_owned))
        {
            self.model = self.choose_model(&name);
        }
        let mut tools = tools::offered(&shared, &rules);
        let (mut system, used) = self.identity(&brief, &rules).await?;
        system.push(format!("Working folder: {}", shared.project.root.display()));
        system.extend(
            (!shared.instructions.is_empty())
                .then(|| format!("# Project instructions\n\n{}", shared.instructions)),
        );
        let offers = |tool: &str| tools.iter().any(|spec| spec.name == tool);
        system.extend(
            [("Skill", Namespace::Skills), ("Agent", Namespace::Agents)]
                .into_iter()
                .filter(|(tool, _)| offers(tool))
                .filter_map(|(_, space)| listing(&shared.linked, space)),
        );
        tools.extend(brief.step.as_ref().map(|(_, finish)| finish.clone()));

        let name = brief
            .definition
            .as_ref()
            .map_or("main", |(definition, _)| &definition.name)
            .to_owned();
        let start = Start {
            version: super::record::VERSION.0,
            session_id: shared.id.clone(),
            agent_id: brief.agent_id.clone(),
            name,
            time: jiff::Timestamp::now(),
            cwd: shared.project.root.clone(),
            model: self.model.clone(),
            inherits_model: self.model == inherited,
            system: shared.launcher.redactor.redact(&system.join("\n\n")),
            tools,
            limits,
            max_turns: definition.and_then(|it| it.agent().max_turns.map(u64::from)),
            definition: brief.definition.map(|(_, used)| used),
            step: brief.step.map(|(id, _)| id),
        };
        let transcript = Transcript::create(self.path_of(brief.agent_id.as_deref()), start)?;
        used.into_iter()
            .try_for_each(|used| transcript.append(Record::Definition(used)))?;
        Ok(self.adopt(transcript))
    }

    /// The agent as its transcript has it, under today's rules as well as its own.
    pub(super) fn reopen(self, agent_id: Option<&str>) -> Result<Agent, Halt> {
        self.require_room()?;
        let transcript = Transcript::open(self.path_of(agent_id))?;
        let is_moved = transcript.start.inherits_model
            || agent_id.is_none() && self.shared.options.model.is_some();
        Ok(Self {
            model: if is_moved {
                self.model.clone()
            } else {
                transcript.start.model.clone()
            },
            ..self
        }
        .adopt(transcript))
    }

    pub(super) fn path_of(&self, agent_id: Option<&str>) -> std::path::PathBuf {
        self.shared
            .folder
            .join(agent_id.map_or(history::MAIN.to_owned(), history::agent_file))
    }

    fn adopt(self, transcript: Transcript) -> Agent {
        let Start {
            name,
            agent_id,
            limits,
            definition,
            ..
        } = &transcript.start;
        Agent {
            speaker: Speaker {
                name: name.clone(),
                agent_id: agent_id.clone(),
                parent_tool_use_id: self.tool_use_id,
                depth: self.depth,
            },
            rules: narrowed(self.rules, limits),
            package: definition
                .as_ref()
                .and_then(|used| used.package.clone())
                .or(self.package),
            shared: self.shared,
            model: self.model,
            background: std::sync::Mutex::default(),
            transcript,
        }
    }

    /// The model that a definition means by `name`, or else the parent's, with a word about that.
    pub(super) fn choose_model(&self, name: &str) -> Model {
        self.model
            .for_definition(name, &self.shared.project.settings)
            .unwrap_or_else(|| {
                let kept = Diagnostic::note(
                    Code::Todo,
                    format!(
                        "the model `{name}` is not available, so `{}` is used for it",
                        self.model
                    ),
                );
                self.shared.notice(kept.hint(format!(
                    "to choose, set `{name}` under `[aliases]` in `config.toml`"
                )));
                self.model.clone()
            })
    }

    /// The agent's own prompt and its preloaded skills, and which skills those were.
    async fn identity(
        &self,
        brief: &Brief,
        rules: &Rules,
    ) -> Result<(Vec<String>, Vec<Used>), Halt> {
        let shared = &self.shared;
        let Some((definition, _)) = &brief.definition else {
            return Ok((
                vec![include_str!("prompts/main.md").trim_end().to_owned()],
                Vec::new(),
            ));
        };
        unsupported::of_definition(definition, shared)
            .into_iter()
            .for_each(|warning| shared.notice(warning));
        let (mut parts, mut used) = (
            vec![shared.expand(definition, definition.document.body().trim(), None)?],
            Vec::new(),
        );
        for it in shared
            .linked
            .distinct_uses(definition)
            .into_iter()
            .filter(|it| it.reference.via == Via::Preload)
        {
            let skill = shared.winner(&it.resolution, &it.reference.name)?;
            if brief.doing.as_ref() != Some(&skill.qualified()) {
                parts.push(shared.render(&skill, "", rules, &definition.name).await?);
                used.extend(Used::of(&it.reference.name, &it.resolution, &shared.linked));
            }
        }
        Ok((parts, used))
    }
}

fn narrowed(mut rules: Rules, limits: &Limits) -> Rules {
    rules.limits.extend(limits.only.as_deref().map(Rule::all));
    rules.deny.extend(Rule::all_denials(&limits.never));
    rules
}

/// Each name that the model may call, as skills spell it, with the description of what it is bound to.
fn listing(linked: &Linked, space: Namespace) -> Option<String> {
    let mut lines = BTreeMap::new();
    let loose = linked
        .unpackaged()
        .filter(|it| it.kind.namespace() == space)
        .map(|it| &it.name)
        .chain(linked.layer(Scope::Project).manifest.overrides.keys());
    let loose = loose
        .filter(|name| QualifiedName::parse(name).is_bare() || space == Namespace::Skills)
        .map(|name| linked.resolve(space, name, None));
    for resolution in linked
        .bindings()
        .map(|binding| binding.resolution)
        .filter(|it| it.namespace == space)
        .chain(loose)
    {
        let Some(winner) = resolution.winner().filter(|winner| winner.is_listed()) else {
            continue;
        };
        let is_plain = linked.resolve(space, &resolution.name, None).winner() == Some(winner);
        let name = if is_plain {
            resolution.name.clone()
        } else {
            resolution.qualified()
        };
        lines
            .entry(name)
            .or_insert_with(|| one_line(&winner.description(), MAX_LISTED_CHARS));
    }
    let lines: Vec<_> = lines
        .iter()
        .map(|(name, description)| format!("- {name}: {description}"))
        .collect();
    (!lines.is_empty()).then(|| {
        format!(
            "# {}\n\n{}",
            if space == Namespace::Agents {
                "Agents"
            } else {
                "Skills"
            },
            lines.join("\n")
        )
    })
}
