//! Scratch worlds, servers, and builders for the files of a package.

pub mod http;
pub mod model;
pub mod world;

use proptest::test_runner::{Config, RngSeed};
pub use serde_json::{Value, json};

pub use self::model::{Model, Reply, Request, call, calls, say};
pub use self::world::{Contains, World};

pub type Files = Vec<(String, String)>;

pub fn file(path: &str, text: impl ToString) -> (String, String) {
    (path.to_owned(), text.to_string())
}

pub fn agent_text(name: &str, header: &str, body: &str) -> String {
    let header = if header.is_empty() {
        String::new()
    } else {
        format!("{header}\n")
    };
    format!("---\nname: {name}\ndescription: About {name}.\n{header}---\n{body}\n")
}

pub fn agent(name: &str, header: &str, body: &str) -> (String, String) {
    file(&format!("agents/{name}.md"), agent_text(name, header, body))
}

pub fn skill(name: &str, header: &str, body: &str) -> (String, String) {
    file(
        &format!("skills/{name}/SKILL.md"),
        agent_text(name, header, body),
    )
}

pub fn plugin(name: &str, version: &str) -> (String, String) {
    file(
        ".claude-plugin/plugin.json",
        json!({"name": name, "version": version}),
    )
}

/// `rest` is more of the manifest.
pub fn package(name: &str, version: &str, rest: &str) -> (String, String) {
    file(
        "skillpm.toml",
        format!("[package]\nname = \"{name}\"\nversion = \"{version}\"\n{rest}\n"),
    )
}

pub fn hook(event: &str, command: &str) -> (String, String) {
    file(
        "hooks/hooks.json",
        json!({"hooks": {event: [{"hooks": [{"type": "command", "command": command}]}]}}),
    )
}

pub fn marketplace(entries: Value) -> (String, String) {
    file(
        ".claude-plugin/marketplace.json",
        json!({"name": "market", "plugins": entries}),
    )
}

pub fn below(folder: &str, files: &[(String, String)]) -> Files {
    files
        .iter()
        .map(|(path, text)| (format!("{folder}/{path}"), text.clone()))
        .collect()
}

/// A plugin `kit`, whose skill `flow` calls its read-only agent `reviewer`.
pub fn kit() -> Files {
    vec![
        plugin("kit", "1.0.0"),
        skill("flow", "", "FLOW-BODY: call subagent_type: \"reviewer\""),
        agent("reviewer", "tools: Read", "IDENTITY=plugin"),
    ]
}

/// A skill of `count` steps, each with a marker of its own.
pub fn steps(count: usize) -> String {
    let sections: String = (1..=count)
        .map(|n| format!("\n## Step {n}: Part {n}\n\nDo MARK-{n}-END.\n"))
        .collect();
    format!("PREAMBLE\n{sections}")
}

/// The same cases on every run. `PROPTEST_CASES` asks for more.
pub fn seeded(cases: u32) -> Config {
    let cases = std::env::var("PROPTEST_CASES").map_or(cases, |cases| cases.parse().unwrap());
    Config {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        max_shrink_iters: 40,
        ..Config::default()
    }
}
