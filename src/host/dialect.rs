//! One agent in the format of one host. A tool limit is kept, narrowed, or reported as lost.

use std::collections::BTreeMap;

use serde_json::{Map, Value, json};

use crate::formats::definition::{AgentSettings, Definition, document};
use crate::formats::manifest::Host;
use crate::formats::tool::{BuiltinTool, ToolRule};

pub(super) struct Agent<'a> {
    pub(super) name: &'a str,
    pub(super) definition: &'a Definition,
    pub(super) prompt: String,
}

pub(super) struct Translated {
    pub(super) extension: &'static str,
    pub(super) text: String,
    /// Whether the agent would get tools that its definition withholds.
    pub(super) wider: bool,
    /// Whatever else did not carry over.
    pub(super) lost: Vec<String>,
}

/// A tool's names in OpenCode and in Gemini CLI.
#[derive(Clone, Copy)]
struct HostNames {
    opencode: &'static str,
    gemini: &'static str,
}

/// Returns what the hosts call `tool`, or `None` if an agent's limit cannot keep it there.
fn host_names(tool: BuiltinTool) -> Option<HostNames> {
    let (opencode, gemini) = match tool {
        BuiltinTool::Read => ("read", "read_file"),
        BuiltinTool::Glob => ("glob", "glob"),
        BuiltinTool::Grep => ("grep", "grep_search"),
        BuiltinTool::Ls => ("list", "list_directory"),
        BuiltinTool::TodoWrite => ("todowrite", "write_todos"),
        BuiltinTool::Skill => ("skill", "activate_skill"),
        BuiltinTool::Write => ("edit", "write_file"),
        BuiltinTool::Edit | BuiltinTool::MultiEdit => ("edit", "replace"),
        BuiltinTool::Bash => ("bash", "run_shell_command"),
        BuiltinTool::WebFetch => ("webfetch", "web_fetch"),
        BuiltinTool::WebSearch => ("websearch", "google_web_search"),
        BuiltinTool::AskUserQuestion
        | BuiltinTool::Agent
        | BuiltinTool::NotebookRead
        | BuiltinTool::SlashCommand => return None,
    };
    Some(HostNames { opencode, gemini })
}

/// OpenCode's permissions for what `host_names` does not name. It calls an MCP tool `SERVER_TOOL`.
const OTHER_OPENCODE_PERMISSIONS: [&str; 4] = ["task", "question", "lsp", "*_*"];

/// An agent's limit, in the tools that have `host_names`.
struct Limit {
    tools: BTreeMap<BuiltinTool, HostNames>,
    /// Whether a rule such as `Bash(git diff:*)` narrows one of them further.
    has_patterns: bool,
    /// The rules of `tools:` that name none of them, as written.
    unknown: Vec<String>,
}

impl Limit {
    /// OpenCode has one permission for both `Edit` and `Write`.
    fn splits_editing(&self) -> bool {
        let has = |tool| self.tools.contains_key(&tool);
        has(BuiltinTool::Write) != (has(BuiltinTool::Edit) || has(BuiltinTool::MultiEdit))
    }

    fn of(agent: &AgentSettings) -> Option<Self> {
        if agent.tools.is_none() && agent.disallowed_tools.is_empty() {
            return None;
        }
        let written = agent.tools.as_deref().unwrap_or_default();
        let allowed = ToolRule::grants(written);
        let denied = ToolRule::denials(&agent.disallowed_tools);

        let mut tools = BTreeMap::new();
        for tool in BuiltinTool::all() {
            let is_allowed =
                agent.tools.is_none() || allowed.iter().any(|rule| rule.builtin() == Some(tool));
            let is_denied = denied.iter().any(|rule| takes_away(rule, tool));
            if let Some(names) = host_names(tool)
                && is_allowed
                && !is_denied
            {
                tools.insert(tool, names);
            }
        }

        let has_patterns = allowed.iter().chain(&denied).any(|rule| {
            rule.pattern().is_some() && rule.builtin().is_some_and(|tool| tools.contains_key(&tool))
        });
        let mut unknown = written.to_vec();
        unknown.retain(|text| {
            let tool = ToolRule::parse(text).ok().and_then(|rule| rule.builtin());
            tool.and_then(host_names).is_none()
        });
        Some(Self {
            tools,
            has_patterns,
            unknown,
        })
    }
}

/// Whether `denial` takes all of `tool`. The hosts have one tool for `Edit` and `MultiEdit`.
fn takes_away(denial: &ToolRule, tool: BuiltinTool) -> bool {
    let is_named = match (denial.builtin(), tool) {
        (Some(BuiltinTool::Edit), BuiltinTool::MultiEdit) => true,
        (named, _) => named == Some(tool),
    };
    is_named && denial.pattern().is_none()
}

pub(super) fn translate(host: Host, agent: &Agent) -> Translated {
    let settings = agent.definition.agent();
    let AgentSettings {
        max_turns,
        // `Limit` reads these.
        tools: _,
        disallowed_tools: _,
        // These are in the prompt already.
        skills: _,
        initial_prompt: _,
        is_background: _,
    } = *settings;
    let limit = Limit::of(settings);
    let description = Some(agent.definition.description())
        .filter(|text| !text.is_empty())
        .unwrap_or_else(|| agent.name.to_owned());

    let mut lost = Vec::new();
    lost.extend(
        agent
            .definition
            .model()
            .filter(|model| *model != "inherit")
            .map(|_| "an agent's `model`".to_owned()),
    );
    if host == Host::Codex {
        let mut table = toml::Table::new();
        table.insert("name".into(), agent.name.into());
        table.insert("description".into(), description.into());
        let writes = |limit: &Limit| {
            limit
                .tools
                .values()
                .any(|names| matches!(names.opencode, "edit" | "bash"))
        };
        if limit.as_ref().is_some_and(|limit| !writes(limit)) {
            table.insert("sandbox_mode".into(), "read-only".into());
        }
        let prompt = if agent.prompt.trim().is_empty() {
            agent.name
        } else {
            &agent.prompt
        };
        table.insert("developer_instructions".into(), prompt.into());
        lost.extend(max_turns.map(|_| "`maxTurns`".to_owned()));
        return Translated {
            extension: "toml",
            text: table.to_string(),
            wider: limit.is_some(),
            lost,
        };
    }

    let mut fields = vec![
        ("name", agent.name.into()),
        ("description", description.into()),
    ];
    if host == Host::Opencode {
        fields.push(("mode", "subagent".into()));
        fields.extend(max_turns.map(|turns| ("steps", turns.into())));
        fields.extend(
            limit
                .as_ref()
                .map(|limit| ("permission", opencode_permission(limit))),
        );
        if settings.tools.is_some() {
            lost.push("the limit on custom tools with no `_` in their name".to_owned());
        }
    } else {
        fields.extend(max_turns.map(|turns| ("max_turns", turns.into())));
        let names = |limit: &Limit| {
            limit
                .tools
                .values()
                .map(|names| names.gemini)
                .collect::<std::collections::BTreeSet<_>>()
        };
        fields.extend(limit.as_ref().map(|limit| ("tools", json!(names(limit)))));
    }
    lost.extend(
        limit
            .iter()
            .flat_map(|limit| &limit.unknown)
            .map(|tool| format!("the tool `{}`", tool.split("__").next().unwrap_or(tool))),
    );

    Translated {
        extension: "md",
        text: document::compose(fields, &agent.prompt),
        wider: limit.is_some_and(|limit| {
            limit.has_patterns || host == Host::Opencode && limit.splits_editing()
        }),
        lost,
    }
}

/// Denials of all that `limit` withholds.
///
/// OpenCode puts an agent's rules after the user's, and the last match wins. So an `allow` or an `ask` here
/// would undo the user's own `deny`, and a denial of `*` could not be lifted for the tools that are kept.
fn opencode_permission(limit: &Limit) -> Value {
    let mut permission = Map::new();
    for name in BuiltinTool::all()
        .filter_map(host_names)
        .map(|names| names.opencode)
        .chain(OTHER_OPENCODE_PERMISSIONS)
    {
        if limit.tools.values().all(|kept| kept.opencode != name) {
            permission.insert(name.to_owned(), "deny".into());
        }
    }
    permission.into()
}
