//! One agent in the format of one host. A tool limit is kept, narrowed, or reported as lost.

use serde_json::{Map, Value, json};

use crate::formats::definition::Definition;
use crate::formats::definition::document::Document;
use crate::formats::manifest::Host;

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

/// Each tool's name in Claude Code, OpenCode and Gemini CLI.
const TOOLS: [(&str, &str, &str); 12] = [
    ("Read", "read", "read_file"),
    ("Glob", "glob", "glob"),
    ("Grep", "grep", "grep_search"),
    ("LS", "list", "list_directory"),
    ("TodoWrite", "todowrite", "write_todos"),
    ("Skill", "skill", "activate_skill"),
    ("Write", "edit", "write_file"),
    ("Edit", "edit", "replace"),
    ("MultiEdit", "edit", "replace"),
    ("Bash", "bash", "run_shell_command"),
    ("WebFetch", "webfetch", "web_fetch"),
    ("WebSearch", "websearch", "google_web_search"),
];

/// OpenCode's permissions for what no row of `TOOLS` names. It calls an MCP tool `SERVER_TOOL`.
const OTHER_OPENCODE_PERMISSIONS: [&str; 4] = ["task", "question", "lsp", "*_*"];

/// An agent's limit, in the rows of `TOOLS`.
struct Limit {
    tools: Vec<(&'static str, &'static str, &'static str)>,
    /// Whether a rule such as `Bash(git diff:*)` narrows one of them further.
    has_patterns: bool,
    unknown: Vec<String>,
}

impl Limit {
    /// OpenCode has one permission for both `Edit` and `Write`.
    fn splits_editing(&self) -> bool {
        let has = |wanted: &[&str]| self.tools.iter().any(|(tool, ..)| wanted.contains(tool));
        has(&["Write"]) != has(&["Edit", "MultiEdit"])
    }

    fn of(agent: &Definition) -> Option<Self> {
        let (allowed, denied) = (agent.tools(), agent.disallowed_tools());
        if allowed.is_none() && denied.is_empty() {
            return None;
        }
        let names = |rule: &String, tool: &str| {
            rule.split('(')
                .next()
                .is_some_and(|name| name.eq_ignore_ascii_case(tool))
        };
        let is_allowed = |tool: &str| {
            allowed
                .as_ref()
                .is_none_or(|rules| rules.iter().any(|rule| names(rule, tool)))
        };
        let is_denied = |tool: &str| {
            denied.iter().any(|rule| {
                rule.eq_ignore_ascii_case(tool) || tool == "MultiEdit" && rule == "Edit"
            })
        };
        let tools: Vec<_> = TOOLS
            .into_iter()
            .filter(|(tool, ..)| is_allowed(tool) && !is_denied(tool))
            .collect();
        let rules = || allowed.iter().flatten();
        Some(Self {
            has_patterns: rules()
                .chain(&denied)
                .any(|rule| rule.contains('(') && tools.iter().any(|(tool, ..)| names(rule, tool))),
            unknown: rules()
                .filter(|rule| !TOOLS.iter().any(|(tool, ..)| names(rule, tool)))
                .cloned()
                .collect(),
            tools,
        })
    }
}

pub(super) fn translate(host: Host, agent: &Agent) -> Translated {
    let source = &agent.definition.document;
    let limit = Limit::of(agent.definition);
    let description = Some(agent.definition.description())
        .filter(|text| !text.is_empty())
        .unwrap_or_else(|| agent.name.to_owned());
    let max_turns = source
        .string("maxTurns")
        .and_then(|turns| turns.parse::<u32>().ok());
    let mut lost = Vec::new();
    lost.extend(
        source
            .string("model")
            .filter(|model| model != "inherit")
            .map(|_| "an agent's `model`".to_owned()),
    );
    if host == Host::Codex {
        let mut table = toml::Table::new();
        table.insert("name".into(), agent.name.into());
        table.insert("description".into(), description.into());
        let writes = |limit: &Limit| {
            limit
                .tools
                .iter()
                .any(|(_, kind, ..)| matches!(*kind, "edit" | "bash"))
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
        if agent.definition.tools().is_some() {
            lost.push("the limit on custom tools with no `_` in their name".to_owned());
        }
    } else {
        fields.extend(max_turns.map(|turns| ("max_turns", turns.into())));
        let names = |limit: &Limit| {
            limit
                .tools
                .iter()
                .map(|(_, _, name)| *name)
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
    let empty = Document::from_text(format!("---\n---\n{}", agent.prompt));
    let document = fields
        .into_iter()
        .fold(empty, |document, (key, value): (_, Value)| {
            document.with(key, value)
        });
    Translated {
        extension: "md",
        text: document.text().to_owned(),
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
    for name in TOOLS
        .map(|(_, name, _)| name)
        .into_iter()
        .chain(OTHER_OPENCODE_PERMISSIONS)
    {
        if limit.tools.iter().all(|(_, kept, _)| *kept != name) {
            permission.insert(name.to_owned(), "deny".into());
        }
    }
    permission.into()
}
