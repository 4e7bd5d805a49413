//! `run --dry-run` says what the run would, and starts nothing.

use crate::support::*;

/// Returns the messages of the warnings of a dry run with `arguments`.
fn foretold(world: &World, arguments: &str) -> String {
    let model = Model::saying("done");
    let command = format!("run {arguments} --dry-run --json");
    let report = world.using(&model).ok(&command).json();
    assert_eq!(model.requests().len(), 0);

    let mut messages = String::new();
    for diagnostic in items(&report["diagnostics"]) {
        if diagnostic["severity"] == "warning" {
            messages += string(&diagnostic["message"]);
            messages.push('\n');
        }
    }
    messages
}

#[test]
fn it_names_an_unsupported_field_of_an_agent_that_the_target_calls() {
    let world = World::new();
    world.own_agent("keeper", "memory: project", "Remember.");
    world.own_skill("work", "", "Use `subagent_type: \"keeper\"`.");
    foretold(&world, "work").has("`keeper` uses what `skillpm run` does not support: `memory`");
}

#[test]
fn it_foretells_that_an_inline_command_would_be_denied() {
    let world = World::new();
    world.own_skill("work", "", "State: !`touch made`");
    foretold(&world, "work --trust").has("could not run its inline command `touch made`");
}

#[test]
fn it_runs_no_inline_command_that_is_allowed() {
    let world = World::new();
    world.own_skill(
        "work",
        "allowed-tools: Bash(touch:*)",
        "State: !`touch made`",
    );
    assert_eq!(foretold(&world, "work --trust"), "");
    assert!(!world.exists("made"));
}

#[test]
fn it_foretells_a_missing_approval() {
    let world = World::new();
    world.write_all(".", &[mcp_servers(json!({"s": {"command": "true"}}))]);
    foretold(&world, "-p go").has("you have not approved");
}

#[test]
fn it_starts_no_server_and_does_not_miss_its_tools() {
    let world = World::new();
    let server = json!({"command": "touch", "args": ["made"]});
    world.write_all(".", &[mcp_servers(json!({"s": server}))]);
    world.own_agent(
        "asker",
        "tools: mcp__s__ask, mcp__s, mcp__gone__ask",
        "Ask.",
    );

    assert_eq!(
        foretold(&world, "asker --trust"),
        "`asker` uses what `skillpm run` does not support: the tool `mcp__gone__ask`\n"
    );
    assert!(!world.exists("made"));
}

#[test]
fn it_foretells_that_a_server_would_be_left_out() {
    let world = World::new();
    let server = json!({"type": "sse", "url": "http://127.0.0.1:1"});
    world.write_all(".", &[mcp_servers(json!({"s": server}))]);
    foretold(&world, "-p go --trust").has("the MCP server `s` is left out");
}

#[test]
fn it_leaves_no_session() {
    let world = World::new();
    foretold(&world, "-p go");
    world
        .fails("run --continue")
        .stderr_has("no session to continue");
}

#[test]
fn it_names_an_unsupported_field_of_an_agent_that_only_prose_calls() {
    let world = World::new();
    world
        .write(
            "../kit/agents/keeper.md",
            "---\nname: keeper\ndescription: Keeps\nmemory: project\n---\nRemember.\n",
        )
        .write(
            "../kit/agents/idler.md",
            "---\nname: idler\ndescription: Idles\nmemory: project\n---\nRest.\n",
        )
        .write(
            "../kit/skills/work/SKILL.md",
            "---\ndescription: Works\n---\nHand it to keeper.\n",
        );
    world.ok("install ../kit");

    assert_eq!(
        foretold(&world, "work"),
        "`kit:keeper` uses what `skillpm run` does not support: `memory`\n"
    );
}

#[test]
fn it_names_the_granted_tools_that_only_claude_code_has() {
    let world = World::new();
    world.own_skill(
        "work",
        "allowed-tools: Read, WebSearch, BashOutput",
        "Look.",
    );
    assert_eq!(
        foretold(&world, "work --trust"),
        "`work` uses what `skillpm run` does not support: the tool `WebSearch`\n"
    );
}

#[test]
fn it_foretells_that_there_is_no_such_session() {
    foretold(&World::new(), "--resume zzz").has("`zzz`");
}
