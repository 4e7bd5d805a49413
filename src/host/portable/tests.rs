//! Each host's translation of an agent, as tables.

use serde_json::{Value, json};

use super::{codex, gemini, opencode};
use crate::base::name::Scope;
use crate::host::dialect::{PortableAgent, Translated};
use crate::host::profile::{HostLayout, HostProfile};
use crate::link::fixtures::own_agent;

/// The agent `a`, which has `frontmatter` beside its name and description, as `host` gets it.
fn translate(host: &HostProfile, frontmatter: &str) -> Translated {
    let HostLayout::Portable { render_agent } = host.layout else {
        panic!("the host is not portable");
    };
    let definition = own_agent(Scope::Project, "a", &format!("{frontmatter}\n"));
    render_agent(&PortableAgent::new("a", &definition, "Work.\n".to_owned()))
}

fn frontmatter_of(agent: &Translated) -> Value {
    let yaml = agent.text.split("---\n").nth(1).unwrap();
    serde_saphyr::from_str(yaml).unwrap()
}

#[test]
fn a_codex_agent_is_toml_with_its_prompt_as_instructions() {
    let agent = translate(&codex::PROFILE, "color: blue");
    let expected = toml::toml! {
        name = "a"
        description = "d"
        developer_instructions = "Work.\n"
    };
    assert_eq!(agent.text.parse::<toml::Table>().unwrap(), expected);
}

#[test]
fn a_markdown_agent_has_only_the_fields_that_its_host_knows() {
    for (host, expected) in [
        (
            opencode::PROFILE,
            json!({"name": "a", "description": "d", "mode": "subagent", "steps": 4}),
        ),
        (
            gemini::PROFILE,
            json!({"name": "a", "description": "d", "max_turns": 4}),
        ),
    ] {
        let agent = translate(&host, "color: blue\nmaxTurns: 4");
        assert_eq!(frontmatter_of(&agent), expected);
    }
}

#[test]
fn codex_makes_an_agent_read_only_if_none_of_its_tools_writes() {
    for (limit, is_read_only) in [
        ("", false),
        ("tools: Read, Grep", true),
        ("tools: Read, Bash(git diff:*)", false),
        ("tools: Write", false),
        ("disallowedTools: Write, Edit", false),
        ("disallowedTools: Write, Edit, Bash", true),
    ] {
        let text = translate(&codex::PROFILE, limit).text;
        let found = text.contains("sandbox_mode = \"read-only\"");
        assert_eq!(found, is_read_only, "{limit}");
    }
}

#[test]
fn gemini_lists_the_tools_that_are_kept() {
    for (limit, expected) in [
        ("", Value::Null),
        ("tools: []", json!([])),
        ("tools: Read, grep", json!(["grep_search", "read_file"])),
        ("tools: Edit, MultiEdit", json!(["replace"])),
        ("tools: Read, mcp__db__query", json!(["read_file"])),
        (
            "tools: Read, MultiEdit\ndisallowedTools: Edit",
            json!(["read_file"]),
        ),
    ] {
        let agent = translate(&gemini::PROFILE, limit);
        assert_eq!(frontmatter_of(&agent)["tools"], expected, "{limit}");
    }
}

#[test]
fn opencode_denies_what_is_withheld_and_allows_nothing() {
    for (limit, expected) in [
        (
            "tools: Read, Glob, Grep, Bash",
            "list todowrite skill edit webfetch websearch task question lsp *_*",
        ),
        ("disallowedTools: Bash", "bash task question lsp *_*"),
        ("disallowedTools: Write, Edit", "edit task question lsp *_*"),
    ] {
        let agent = translate(&opencode::PROFILE, limit);
        let denials = expected.split(' ').map(|name| (name, "deny"));
        let expected = Value::from_iter(denials);
        assert_eq!(frontmatter_of(&agent)["permission"], expected, "{limit}");
    }
}

#[test]
fn a_limit_that_a_host_cannot_hold_is_reported_as_wider() {
    // The columns are Codex, OpenCode and Gemini CLI.
    for (limit, expected) in [
        ("", [false, false, false]),
        ("tools: '*'", [false, false, false]),
        ("tools: Read", [true, false, false]),
        ("tools: Write, Edit", [true, false, false]),
        ("tools: Edit", [true, true, false]),
        ("disallowedTools: Write", [true, true, false]),
        ("tools: Bash(git diff:*)", [true, true, true]),
        ("disallowedTools: Bash(rm:*)", [true, true, true]),
        (
            "tools: Read\ndisallowedTools: Bash(rm:*)",
            [true, false, false],
        ),
    ] {
        let hosts = [codex::PROFILE, opencode::PROFILE, gemini::PROFILE];
        let widens = hosts.map(|host| translate(&host, limit).widens_tools);
        assert_eq!(widens, expected, "{limit}");
    }
}

#[test]
fn each_host_names_what_it_loses() {
    let custom_tools = "the limit on custom tools with no `_` in their name";
    let table: [(HostProfile, &str, &[&str]); 7] = [
        (codex::PROFILE, "model: inherit", &[]),
        (codex::PROFILE, "maxTurns: 2", &["`maxTurns`"]),
        (codex::PROFILE, "model: opus", &["an agent's `model`"]),
        (opencode::PROFILE, "model: opus", &["an agent's `model`"]),
        (opencode::PROFILE, "tools: Read", &[custom_tools]),
        (gemini::PROFILE, "model: opus", &["an agent's `model`"]),
        (
            gemini::PROFILE,
            "tools: Read, Task, mcp__db__query, mcp__db__drop",
            &["the tool `Task`", "the tool `mcp`"],
        ),
    ];
    for (host, frontmatter, expected) in table {
        let lost = Vec::from_iter(translate(&host, frontmatter).lost);
        assert_eq!(lost, expected, "{}: {frontmatter}", host.dir);
    }
}

/// The agent `name`, whose prompt is `prompt`, as Gemini CLI gets it.
fn for_gemini(name: &str, prompt: &str) -> Translated {
    let HostLayout::Portable { render_agent } = gemini::PROFILE.layout else {
        panic!("the host is not portable");
    };
    let definition = own_agent(Scope::Project, name, "");
    render_agent(&PortableAgent::new(name, &definition, prompt.to_owned()))
}

#[test]
fn gemini_is_given_no_text_that_it_would_take_for_an_input() {
    let agent = for_gemini("a", "Set ${TOKEN} to ${A:-b} or $C.\n");
    assert!(agent.text.ends_with("Set $\\{TOKEN} to ${A:-b} or $C.\n"));
    assert_eq!(agent.lost.len(), 1);
}

#[test]
fn gemini_finds_a_name_that_is_not_ascii_in_the_description() {
    let agent = for_gemini("レビュー", "Work.\n");
    let frontmatter = frontmatter_of(&agent);
    assert!(frontmatter["name"].as_str().unwrap().is_ascii());
    assert_eq!(frontmatter["description"], "`レビュー`: d");
    assert_eq!(agent.lost.len(), 1);
}
