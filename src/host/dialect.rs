//! One agent in the format of one host. A tool limit is kept, narrowed, or reported as lost.

use serde_json::{Map, Value, json};

use crate::bundle::definition::Definition;
use crate::bundle::document::Document;
use crate::manifest::Host;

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

/// Each tool's name in Claude Code, OpenCode and Gemini CLI, and whether it only reads the project.
const TOOLS: [(&str, &str, &str, bool); 12] = [
    ("Read", "read", "read_file", true),
    ("Glob", "glob", "glob", true),
    ("Grep", "grep", "grep_search", true),
    ("LS", "list", "list_directory", true),
    ("TodoWrite", "todowrite", "write_todos", true),
    ("Skill", "skill", "activate_skill", true),
    ("Write", "edit", "write_file", false),
    ("Edit", "edit", "replace", false),
    ("MultiEdit", "edit", "replace", false),
    ("Bash", "bash", "run_shell_command", false),
    ("WebFetch", "webfetch", "web_fetch", false),
    ("WebSearch", "websearch", "google_web_search", false),
];

/// An agent's limit, in the rows of `TOOLS`.
struct Limit {
    tools: Vec<(&'static str, &'static str, &'static str, bool)>,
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
            rule.split('(').next().is_some_and(|name| name.eq_ignore_ascii_case(tool))
        };
        let is_allowed =
            |tool: &str| allowed.as_ref().is_none_or(|rules| rules.iter().any(|rule| names(rule, tool)));
        let is_denied = |tool: &str| {
            denied.iter().any(|rule| rule.eq_ignore_ascii_case(tool) || tool == "MultiEdit" && rule == "Edit")
        };
        let tools: Vec<_> =
            TOOLS.into_iter().filter(|(tool, ..)| is_allowed(tool) && !is_denied(tool)).collect();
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
    let max_turns = source.string("maxTurns").and_then(|turns| turns.parse::<u32>().ok());
    let mut lost = Vec::new();
    lost.extend(
        source.string("model").filter(|model| model != "inherit").map(|_| "an agent's `model`".to_owned()),
    );
    if host == Host::Codex {
        let mut table = toml::Table::new();
        table.insert("name".into(), agent.name.into());
        table.insert("description".into(), description.into());
        let writes = |limit: &Limit| limit.tools.iter().any(|(_, kind, ..)| matches!(*kind, "edit" | "bash"));
        if limit.as_ref().is_some_and(|limit| !writes(limit)) {
            table.insert("sandbox_mode".into(), "read-only".into());
        }
        let prompt = if agent.prompt.trim().is_empty() { agent.name } else { &agent.prompt };
        table.insert("developer_instructions".into(), prompt.into());
        lost.extend(max_turns.map(|_| "`maxTurns`".to_owned()));
        return Translated { extension: "toml", text: table.to_string(), wider: limit.is_some(), lost };
    }

    let mut fields = vec![("name", agent.name.into()), ("description", description.into())];
    if host == Host::Opencode {
        fields.push(("mode", "subagent".into()));
        fields.extend(max_turns.map(|turns| ("steps", turns.into())));
        fields.extend(limit.as_ref().map(|limit| ("permission", opencode_permission(limit))));
    } else {
        fields.extend(max_turns.map(|turns| ("max_turns", turns.into())));
        let names = |limit: &Limit| {
            limit.tools.iter().map(|(_, _, name, _)| *name).collect::<std::collections::BTreeSet<_>>()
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
    let document =
        fields.into_iter().fold(empty, |document, (key, value): (_, Value)| document.with(key, value));
    Translated {
        extension: "md",
        text: document.text().to_owned(),
        wider: limit
            .is_some_and(|limit| limit.has_patterns || host == Host::Opencode && limit.splits_editing()),
        lost,
    }
}

/// An agent's `allow` would beat the user's own `ask`, so whatever can do harm is only ever `ask`.
fn opencode_permission(limit: &Limit) -> Value {
    let mut permission = Map::from_iter([("*".to_owned(), "deny".into())]);
    for (_, name, _, only_reads) in &limit.tools {
        let action = match (*name, only_reads) {
            ("read", _) => json!({"*": "allow", "*.env": "ask", "*.env.*": "ask"}),
            (_, true) => "allow".into(),
            (_, false) => "ask".into(),
        };
        permission.insert((*name).to_owned(), action);
    }
    permission.into()
}
