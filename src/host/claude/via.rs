//! The command line that hands a run to Claude Code.

use std::path::PathBuf;

use serde_json::{Map, Value, json};

use super::project_file::to_project_file;
use crate::base::money::Usd;
use crate::base::name::{QualifiedName, Scope};
use crate::formats::definition::{AgentSettings, Definition, Field, Kind, Namespace};
use crate::link::{BindingRule, Linked, Resolution};

/// All that `claude` is told on its command line.
#[derive(Default)]
pub(crate) struct ClaudeInvocation {
    /// The plugins, or directories of plugins, that it loads without asking for trust.
    pub(crate) plugin_dirs: Vec<PathBuf>,
    /// The agents that it uses in place of the installed ones. See [`inline_agents`].
    pub(crate) agents: Map<String, Value>,
    /// An alias or an id, with an optional `anthropic/` prefix.
    pub(crate) model: Option<String>,
    /// The exact set of tools on offer, if that is limited.
    pub(crate) tools: Option<Vec<String>>,
    pub(crate) allowed_tools: Vec<String>,
    pub(crate) disallowed_tools: Vec<String>,
    pub(crate) permission_mode: Option<String>,
    pub(crate) max_turns: Option<u64>,
    pub(crate) max_budget: Option<Usd>,
    /// What the result must fit.
    pub(crate) json_schema: Option<Value>,
    /// The id of a session to resume.
    pub(crate) resume: Option<String>,
    /// The format in which to print the result and exit. `None` opens a conversation.
    pub(crate) output_format: Option<String>,
    pub(crate) first_turn: FirstTurn,
}

/// What a run in Claude Code starts with.
#[derive(Default)]
pub(crate) enum FirstTurn {
    /// Nothing: the client waits for the user.
    #[default]
    Wait,
    /// The session that is resumed, or else the latest one.
    Continue,
    /// This text.
    Prompt(String),
    /// A skill or a command, under the name that the client has for it.
    Skill { name: String, arguments: String },
    /// An agent as the main one, under the name that the client has for it.
    Agent { name: String, task: String },
}

impl FirstTurn {
    /// A turn that starts `winner`, which is the winner of `resolution`, with `arguments`.
    pub(crate) fn starting(
        resolution: &Resolution,
        winner: &Definition,
        arguments: String,
    ) -> Self {
        // Only the installed file for the called name has the patches.
        let name = if resolution.patches.is_empty() {
            winner.qualified()
        } else {
            resolution.qualified()
        };
        match winner.kind {
            Kind::Skill | Kind::Command => Self::Skill { name, arguments },
            Kind::Agent => Self::Agent {
                name,
                task: arguments,
            },
        }
    }
}

impl ClaudeInvocation {
    /// The arguments of `claude`.
    ///
    /// A value is joined to its flag by `=`, and the prompt follows `--`, so neither can be taken
    /// for a flag.
    pub(crate) fn arguments(&self) -> Vec<String> {
        let mut arguments = self.settings();
        if let Some(format) = &self.output_format {
            arguments.push(format!("--output-format={format}"));
            arguments.push("--print".to_owned());
            // The client refuses to stream without it.
            if format == "stream-json" {
                arguments.push("--verbose".to_owned());
            }
        }

        match &self.first_turn {
            FirstTurn::Agent { name, .. } => arguments.push(format!("--agent={name}")),
            FirstTurn::Continue if self.resume.is_none() => arguments.push("--continue".to_owned()),
            FirstTurn::Continue
            | FirstTurn::Wait
            | FirstTurn::Prompt(_)
            | FirstTurn::Skill { .. } => {}
        }
        if let Some(prompt) = self.prompt() {
            arguments.extend(["--".to_owned(), prompt]);
        }
        arguments
    }

    /// The flags that set up the session.
    fn settings(&self) -> Vec<String> {
        let mut flags = Vec::new();
        for directory in &self.plugin_dirs {
            flags.push(format!("--plugin-dir={}", directory.display()));
        }
        if !self.agents.is_empty() {
            flags.push(format!("--agents={}", json!(self.agents)));
        }
        if let Some(model) = &self.model {
            let model = model.trim_start_matches("anthropic/");
            flags.push(format!("--model={model}"));
        }

        if let Some(budget) = self.max_budget {
            flags.push(format!("--max-budget-usd={}", f64::from(budget)));
        }
        if let Some(schema) = &self.json_schema {
            flags.push(format!("--json-schema={schema}"));
        }

        if let Some(tools) = &self.tools {
            flags.push(format!("--tools={}", tools.join(",")));
        }
        if !self.allowed_tools.is_empty() {
            flags.push(format!("--allowedTools={}", self.allowed_tools.join(",")));
        }
        if !self.disallowed_tools.is_empty() {
            let rules = self.disallowed_tools.join(",");
            flags.push(format!("--disallowedTools={rules}"));
        }
        if let Some(mode) = &self.permission_mode {
            flags.push(format!("--permission-mode={mode}"));
        }

        if let Some(turns) = self.max_turns {
            flags.push(format!("--max-turns={turns}"));
        }
        if let Some(session) = &self.resume {
            flags.push(format!("--resume={session}"));
        }
        flags
    }

    fn prompt(&self) -> Option<String> {
        match &self.first_turn {
            FirstTurn::Wait | FirstTurn::Continue => None,
            FirstTurn::Prompt(text) => Some(text.clone()),
            FirstTurn::Skill { name, arguments } => {
                Some(format!("/{name} {arguments}").trim_end().to_owned())
            }
            FirstTurn::Agent { task, .. } if !task.is_empty() => Some(task.clone()),
            // `--print` needs a prompt. In a conversation, the user gives the task.
            FirstTurn::Agent { .. } if self.output_format.is_some() => {
                Some(include_str!("prompts/begin.md").trim_end().to_owned())
            }
            FirstTurn::Agent { .. } => None,
        }
    }
}

/// The value of `--agents`: each agent whose winner in this run is not in the installed files.
pub(crate) fn inline_agents(linked: &Linked) -> Map<String, Value> {
    let mut agents = Map::new();
    for binding in linked.bindings() {
        let resolution = &binding.resolution;
        if let Some(winner) = uninstalled_winner(resolution, binding.member.package.scope) {
            agents.insert(resolution.qualified(), inline_agent(linked, winner));
        }
    }

    let in_manifest = linked.layer(Scope::Project).manifest.overrides.keys();
    for name in linked.run_overrides().keys().chain(in_manifest) {
        if !QualifiedName::parse(name).is_bare() {
            continue;
        }
        let resolution = linked.resolve(Namespace::Agents, name, None);
        if let Some(winner) = uninstalled_winner(&resolution, Scope::Project) {
            agents.insert(resolution.name.clone(), inline_agent(linked, winner));
        }
    }
    agents
}

/// The agent that wins `resolution`, if the files that `scope` installed may hold another.
///
/// Those files were linked with no other scope, no branch and no `--override`.
fn uninstalled_winner(resolution: &Resolution, scope: Scope) -> Option<&Definition> {
    let winner = resolution.winner()?;
    let is_from_other_scope = match winner.scope {
        Scope::Managed => true,
        Scope::User => scope != Scope::User,
        Scope::Project | Scope::Builtin => scope == Scope::User,
    };
    let may_differ = is_from_other_scope
        || resolution.depends_on_branch
        || resolution.rule == BindingRule::RunOverride;

    if resolution.namespace == Namespace::Agents && may_differ {
        Some(winner)
    } else {
        None
    }
}

fn inline_agent(linked: &Linked, agent: &Definition) -> Value {
    // Every setting is named here, so that a new one cannot be dropped unnoticed.
    let AgentSettings {
        tools,
        disallowed_tools,
        skills,
        max_turns,
        omits_claude_md,
        // These are not passed on.
        initial_prompt: _,
        is_background: _,
    } = agent.agent();
    let optional = [
        (Field::Tools, json!(tools)),
        (Field::DisallowedTools, json!(disallowed_tools)),
        (Field::Skills, json!(skills)),
        (Field::Model, json!(agent.model())),
        (Field::MaxTurns, json!(max_turns)),
        (Field::OmitClaudeMd, json!(omits_claude_md)),
    ];

    let mut fields = json!({
        "description": agent.description(),
        "prompt": to_project_file(linked, agent).body(),
    });
    for (field, value) in optional {
        if agent.document.has(field) && !value.is_null() {
            fields[field.key()] = value;
        }
    }
    fields
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::link::LinkInputs;
    use crate::link::fixtures::{link, manifest, own_agent, package};

    #[test]
    fn each_setting_is_one_flag() {
        let invocation = ClaudeInvocation {
            plugin_dirs: vec!["one".into(), "two words".into()],
            agents: Map::from_iter([("a".to_owned(), json!({"prompt": "p"}))]),
            model: Some("anthropic/opus".into()),
            tools: Some(Vec::new()),
            allowed_tools: vec!["Edit".into(), "Bash(git diff:*)".into()],
            disallowed_tools: vec!["WebFetch".into()],
            permission_mode: Some("plan".into()),
            max_turns: Some(3),
            max_budget: Usd::try_from(2.5).ok(),
            json_schema: Some(json!({"type": "object"})),
            resume: Some("abc".into()),
            output_format: Some("stream-json".into()),
            first_turn: FirstTurn::Continue,
        };
        let expected = [
            "--plugin-dir=one",
            "--plugin-dir=two words",
            r#"--agents={"a":{"prompt":"p"}}"#,
            "--model=opus",
            "--max-budget-usd=2.5",
            r#"--json-schema={"type":"object"}"#,
            "--tools=",
            "--allowedTools=Edit,Bash(git diff:*)",
            "--disallowedTools=WebFetch",
            "--permission-mode=plan",
            "--max-turns=3",
            "--resume=abc",
            "--output-format=stream-json",
            "--print",
            "--verbose",
        ];
        assert_eq!(invocation.arguments(), expected);
    }

    fn skill(arguments: &str) -> FirstTurn {
        FirstTurn::Skill {
            name: "p:s".into(),
            arguments: arguments.into(),
        }
    }

    fn agent(task: &str) -> FirstTurn {
        FirstTurn::Agent {
            name: "p:a".into(),
            task: task.into(),
        }
    }

    #[test]
    fn the_first_turn_comes_last_and_is_never_a_flag() {
        let table: [(FirstTurn, &[&str]); 7] = [
            (FirstTurn::Wait, &[]),
            (FirstTurn::Continue, &["--continue"]),
            (FirstTurn::Prompt("--help".into()), &["--", "--help"]),
            (skill(""), &["--", "/p:s"]),
            (skill("12 x"), &["--", "/p:s 12 x"]),
            (agent(""), &["--agent=p:a"]),
            (agent("-x"), &["--agent=p:a", "--", "-x"]),
        ];
        for (first_turn, expected) in table {
            let invocation = ClaudeInvocation {
                first_turn,
                ..ClaudeInvocation::default()
            };
            assert_eq!(invocation.arguments(), expected);
        }
    }

    #[test]
    fn an_agent_with_no_task_and_no_conversation_is_told_to_begin() {
        let invocation = ClaudeInvocation {
            output_format: Some("json".into()),
            first_turn: agent(""),
            ..ClaudeInvocation::default()
        };
        assert_eq!(
            invocation.arguments().join(" "),
            "--output-format=json --print --agent=p:a -- Begin."
        );
    }

    #[test]
    fn only_agents_that_the_installed_files_lack_are_passed_inline() {
        let mut inputs = LinkInputs::default();
        let agents = ["kept", "overridden", "for-the-run", "managed"];
        inputs.project.packages = vec![package(Scope::Project, "p", &agents, "")];
        inputs.project.own = vec![own_agent(Scope::Project, "mine", "tools: Read\n")];
        inputs.project.manifest = manifest("overrides.overridden = 'mine'");
        inputs.run_overrides = [("for-the-run".into(), "mine".into())].into();
        inputs.managed = vec![own_agent(Scope::Managed, "managed", "")];

        let mine = json!({"description": "d", "prompt": "project:mine\n", "tools": ["Read"]});
        let expected = json!({
            "p:for-the-run": mine,
            "for-the-run": mine,
            "p:managed": {"description": "d", "prompt": "managed:managed\n"},
        });
        assert_eq!(json!(inline_agents(&link(inputs))), expected);
    }
}
