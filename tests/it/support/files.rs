//! Builders for the files of a package.

use serde_json::{Value, json};

/// A file's relative path and its text.
pub type File = (String, String);

/// The files of a package, or of a part of one.
pub type Files = Vec<File>;

/// Where a project has the agent of [`kit`] once that is installed.
pub const INSTALLED_REVIEWER: &str = ".claude/skills/kit/agents/reviewer.md";

/// Where a project has the skill of [`kit`] once that is installed.
pub const INSTALLED_FLOW: &str = ".claude/skills/kit/skills/flow/SKILL.md";

/// The plugin that most tests use: `kit`, whose skill `flow` calls its read-only agent `reviewer`.
pub fn kit() -> Files {
    vec![
        plugin("kit", "1.0.0"),
        skill("flow", "", "FLOW-BODY: call subagent_type: \"reviewer\""),
        agent("reviewer", "tools: Read", "IDENTITY=plugin"),
    ]
}

/// The files of [`kit`], and `more`.
pub fn kit_with(more: &[File]) -> Files {
    [&kit(), more].concat()
}

/// The smallest package that can be published: a manifest, and the skill `a`.
pub fn release(name: &str, version: &str) -> Files {
    vec![package(name, version, ""), skill("a", "", "x")]
}

/// A file of any kind.
pub fn file(path: &str, text: impl ToString) -> File {
    (path.to_owned(), text.to_string())
}

/// The Markdown of an agent or a skill. `frontmatter` is the lines after its name and description.
pub fn definition(name: &str, frontmatter: &str, body: &str) -> String {
    let mut text = format!("---\nname: {name}\ndescription: About {name}.\n");
    if !frontmatter.is_empty() {
        text += &format!("{frontmatter}\n");
    }
    format!("{text}---\n{body}\n")
}

/// An agent in its usual place.
pub fn agent(name: &str, frontmatter: &str, body: &str) -> File {
    file(
        &format!("agents/{name}.md"),
        definition(name, frontmatter, body),
    )
}

/// A skill in its usual place.
pub fn skill(name: &str, frontmatter: &str, body: &str) -> File {
    file(
        &format!("skills/{name}/SKILL.md"),
        definition(name, frontmatter, body),
    )
}

/// A `plugin.json` with only a name and a version.
pub fn plugin(name: &str, version: &str) -> File {
    plugin_json(json!({"name": name, "version": version}))
}

/// A `plugin.json` with any fields.
pub fn plugin_json(fields: Value) -> File {
    file(".claude-plugin/plugin.json", fields)
}

/// A package's `skillpm.toml`. `rest` is the lines after its name and version.
pub fn package(name: &str, version: &str, rest: &str) -> File {
    let text = format!("[package]\nname = \"{name}\"\nversion = \"{version}\"\n{rest}\n");
    file("skillpm.toml", text)
}

/// A `hooks.json` with one hook, which runs `command` at every `event`.
pub fn hook(event: &str, command: &str) -> File {
    hooks(json!({event: [{"hooks": [{"type": "command", "command": command}]}]}))
}

/// A `hooks.json` with any hooks, given by event.
pub fn hooks(by_event: Value) -> File {
    file("hooks/hooks.json", json!({"hooks": by_event}))
}

/// An `.mcp.json` with any servers, given by name.
pub fn mcp_servers(by_name: Value) -> File {
    file(".mcp.json", json!({"mcpServers": by_name}))
}

/// The `marketplace.json` of a marketplace named `market`.
pub fn marketplace(entries: Value) -> File {
    file(
        ".claude-plugin/marketplace.json",
        json!({"name": "market", "plugins": entries}),
    )
}

/// Moves `files` into `directory`.
pub fn below(directory: &str, files: &[File]) -> Files {
    files
        .iter()
        .map(|(path, text)| file(&format!("{directory}/{path}"), text))
        .collect()
}

/// The body of a skill of `count` steps, each with a marker of its own.
pub fn steps(count: usize) -> String {
    let mut body = "PREAMBLE\n".to_owned();
    for number in 1..=count {
        body += &format!("\n## Step {number}: Part {number}\n\nDo MARK-{number}-END.\n");
    }
    body
}
