//! OpenCode. An agent is a Markdown file, and its tools are limited by denying permissions.

use std::collections::BTreeSet;

use serde_json::{Map, Value, json};

use crate::formats::definition::document;
use crate::formats::install_record::unmark;
use crate::formats::tool::BuiltinTool;
use crate::host::dialect::{LOST_BACKGROUND, LOST_MODEL, PortableAgent, Translated};
use crate::host::profile::{HostLayout, HostProfile, ScopedDir, UserDir};
use crate::host::tool_limit::ToolLimit;

/// The profile of OpenCode.
pub(in crate::host) const PROFILE: HostProfile = HostProfile {
    dir: ".opencode",
    agents_dir: ScopedDir {
        project: ".opencode/agents",
        user: UserDir::Config("opencode/agents"),
    },
    first_install_note: None,
    layout: HostLayout::Portable { render_agent },
};

/// The permissions that no tool of Claude Code's maps to. `*_*` matches every MCP tool.
const OTHER_PERMISSIONS: [&str; 4] = ["task", "question", "lsp", "*_*"];

fn render_agent(agent: &PortableAgent) -> Translated {
    let PortableAgent {
        name,
        description,
        prompt,
        model,
        max_turns,
        is_background,
        tool_limit,
    } = agent;
    let mut fields = vec![
        ("name", json!(name)),
        ("description", json!(description)),
        ("mode", json!("subagent")),
    ];
    let mut lost = BTreeSet::new();
    let mut widens_tools = false;

    if *is_background {
        lost.insert(LOST_BACKGROUND.to_owned());
    }
    if model.is_some() {
        lost.insert(LOST_MODEL.to_owned());
    }
    if let Some(turns) = max_turns {
        fields.push(("steps", json!(turns)));
    }
    if let Some(limit) = tool_limit {
        fields.push(("permission", denials(limit)));
        lost.extend(limit.lost_tools(permission_name));
        if limit.is_allow_list() {
            lost.insert("the limit on custom tools with no `_` in their name".to_owned());
        }
        widens_tools = !limit.narrowed_names(permission_name).is_empty() || limit.splits_editing();
    }

    Translated {
        extension: "md",
        text: document::compose(fields, prompt),
        widens_tools,
        lost,
    }
}

/// A denial of each permission that `limit` withholds.
///
/// OpenCode puts an agent's rules after the user's, and the last match wins. So an `allow` or an
/// `ask` here would undo the user's own `deny`. That also rules out denying `*` and allowing some.
fn denials(limit: &ToolLimit) -> Value {
    let kept = limit.kept_names(permission_name);
    let permissions = BuiltinTool::all().filter_map(permission_name);

    let mut denials = Map::new();
    for name in permissions.chain(OTHER_PERMISSIONS) {
        if !kept.contains(name) {
            denials.insert(name.to_owned(), json!("deny"));
        }
    }
    denials.into()
}

/// The permission that OpenCode's counterpart of `tool` needs, if a limit can keep it there.
fn permission_name(tool: BuiltinTool) -> Option<&'static str> {
    match tool {
        BuiltinTool::Read => Some("read"),
        BuiltinTool::Glob => Some("glob"),
        BuiltinTool::Grep => Some("grep"),
        BuiltinTool::Ls => Some("list"),
        BuiltinTool::TodoWrite => Some("todowrite"),
        BuiltinTool::Skill => Some("skill"),
        BuiltinTool::Write | BuiltinTool::Edit | BuiltinTool::MultiEdit => Some("edit"),
        BuiltinTool::Bash => Some("bash"),
        BuiltinTool::WebFetch => Some("webfetch"),
        BuiltinTool::WebSearch => Some("websearch"),
        BuiltinTool::AskUserQuestion
        | BuiltinTool::Agent
        | BuiltinTool::NotebookRead
        | BuiltinTool::SlashCommand
        | BuiltinTool::TaskStop => None,
    }
}

/// Whether the generated agent `found` is what skillpm 0.1 wrote where this release writes
/// `wanted`.
///
/// The two differ only for OpenCode, where 0.1 denied every tool and then allowed some.
pub(crate) fn is_earlier_form(found: &str, wanted: &str) -> bool {
    found.contains("\npermission: {\"*\":\"deny\"")
        && without_permissions(found) == without_permissions(wanted)
}

fn without_permissions(agent: &str) -> String {
    unmark(agent)
        .lines()
        .filter(|line| !line.starts_with("permission: "))
        .collect()
}
