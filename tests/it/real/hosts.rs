//! Codex, OpenCode and Gemini CLI, asked by their own commands what they have loaded.

use crate::support::*;

/// A world with two built-in packages and an override, installed for `host` alone.
fn installed_for(host: &str) -> World {
    let world = World::new();
    world.write(
        "skillpm.toml",
        format!("[project]\nhosts = [\"{host}\"]\naccept-wider-tools = [\"{host}\"]\n"),
    );
    let frontmatter = "\
tools: Read, Glob, Grep, LS, TodoWrite, Skill, Write, Edit, Bash, WebFetch, WebSearch
color: blue
maxTurns: 5";
    world
        .own_agent("custom", frontmatter, "IDENTITY=custom")
        .ok("install pr-review build-loop");
    world.ok("override pr-reviewer custom");
    world
}

/// Runs a client, and asserts that it succeeds.
#[track_caller]
fn client(world: &World, program: &str, arguments: &str) -> Output {
    world.run_program(program, arguments).exits(0)
}

#[test]
#[ignore = "needs codex"]
fn codex_loads_what_was_installed() {
    let world = installed_for("codex");
    world.write(
        "~/.codex/config.toml",
        format!(
            "[projects.\"{}\"]\ntrust_level = \"trusted\"\n",
            world.project.display()
        ),
    );
    client(&world, "codex", "debug prompt-input hi")
        .stdout_has("pr-review-flow")
        .stdout_has("pr-reviewer")
        .stdout_has("About custom.")
        .stdout_has("test-runner")
        .never_says("ERROR");
}

fn installed_for_opencode() -> World {
    installed_for("opencode").env("OPENCODE_DISABLE_MODELS_FETCH", 1)
}

#[test]
#[ignore = "needs opencode"]
fn opencode_loads_what_was_installed() {
    let world = installed_for_opencode();
    client(&world, "opencode", "debug skill --pure").stdout_has("pr-review-flow");
    client(&world, "opencode", "agent list --pure")
        .stdout_has("pr-reviewer (subagent)")
        .stdout_has("planner (subagent)");
    client(&world, "opencode", "debug agent pr-reviewer --pure").stdout_has("IDENTITY=custom");
}

#[test]
#[ignore = "needs opencode"]
fn opencode_keeps_an_agents_tool_limit() {
    let planner = client(
        &installed_for_opencode(),
        "opencode",
        "debug agent planner --pure",
    )
    .json();
    assert_eq!(planner["tools"]["read"], true);
    assert_eq!(planner["tools"]["bash"], false);
}

#[test]
#[ignore = "needs gemini"]
fn gemini_loads_what_was_installed() {
    let world = installed_for("gemini").env("GEMINI_CLI_TRUST_WORKSPACE", true);
    world
        .write_all("../kit", &[agent("レビュー", "", "Work.")])
        .ok("install ../kit");
    world.read(".gemini/agents/レビュー.md").has("name: agent-");
    client(&world, "gemini", "skills list")
        .stdout_has("pr-review-flow")
        .never_says("Agent loading error");

    // It does say so when an agent is wrong, as one in Claude Code's form is.
    world.write(
        ".gemini/agents/copied.md",
        world.read(".claude/agents/custom.md"),
    );
    client(&world, "gemini", "skills list").stderr_has("Agent loading error");
}

/// A project whose OpenCode asks `model`, has an MCP server, and denies the reading of `secrets/`
/// and `rm`.
fn opencode_project(model: &Model, tools: &str) -> World {
    let world = World::new().env("OPENCODE_DISABLE_MODELS_FETCH", 1);
    world.write_all(
        "../kit",
        &[agent(
            "limited",
            &format!("tools: {tools}"),
            "IDENTITY=limited",
        )],
    );
    world
        .write("skillpm.toml", "project.hosts = [\"opencode\"]\n")
        .ok("install ../kit");

    let provider = json!({
        "npm": "@ai-sdk/openai-compatible",
        "options": {"baseURL": format!("{}/v1", model.url), "apiKey": KEY},
        "models": {"m": {}},
    });
    let config = json!({
        "model": "scripted/m",
        "enabled_providers": ["scripted"],
        "provider": {"scripted": provider},
        "mcp": {"files": {"type": "local", "command": ["mcp-server-filesystem", world.project]}},
        "permission": {"read": {"secrets/*": "deny"}, "bash": {"rm *": "deny"}},
    });
    world.write("opencode.json", config.to_string());
    world
}

/// The main agent hands over to `limited`, which makes `its_calls`.
fn delegating(its_calls: Vec<Call>) -> Model {
    Model::lenient(
        move |request| match (request.who().as_str(), request.turn()) {
            ("main", 0) if request.tools().contains(&"task") => {
                call(tool("task", delegate("limited").input))
            }
            ("limited", 0) if !its_calls.is_empty() => calls(its_calls.clone()),
            _ => say("done"),
        },
    )
}

#[test]
#[ignore = "needs opencode and mcp-server-filesystem"]
fn the_users_own_denials_bind_a_generated_opencode_agent() {
    let model = delegating(vec![
        tool("read", json!({"filePath": "open.txt"})),
        tool("read", json!({"filePath": "secrets/key"})),
        tool(
            "bash",
            json!({"command": "rm open.txt", "description": "x"}),
        ),
    ]);
    let world = opencode_project(&model, "Read, Bash");
    world
        .write("open.txt", "OPEN-TEXT")
        .write("secrets/key", "SECRET-TEXT");
    client(&world, "opencode", "run --pure go");

    let last = model.last_of("limited");
    last.body.to_string().has("OPEN-TEXT").lacks("SECRET-TEXT");
    assert!(world.exists("open.txt"));
}

#[test]
#[ignore = "needs opencode and mcp-server-filesystem"]
fn opencode_offers_a_limited_agent_no_mcp_tool() {
    let model = delegating(Vec::new());
    client(
        &opencode_project(&model, "Read, Grep"),
        "opencode",
        "run --pure go",
    );

    assert!(
        model.last().tools().contains(&"files_read_text_file"),
        "{:?}",
        model.last().tools()
    );
    assert_eq!(model.first_of("limited").tools(), ["grep", "read"]);
}
