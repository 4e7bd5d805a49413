//! Codex, OpenCode and Gemini CLI, asked by their own commands what they have loaded.

use crate::support::world::{KEY, Output};
use crate::support::*;

fn installed_for(host: &str) -> World {
    let world = World::new();
    world.write(
        "skillpm.toml",
        format!("[project]\nhosts = [\"{host}\"]\naccept-wider-tools = [\"{host}\"]\n"),
    );
    let header = "tools: Read, Glob, Grep, LS, TodoWrite, Skill, Write, Edit, Bash, WebFetch, WebSearch\ncolor: blue\nmaxTurns: 5";
    world
        .own_agent("custom", header, "IDENTITY=custom")
        .ok("install pr-review build-loop");
    world.ok("override pr-reviewer custom");
    world
}

#[track_caller]
fn client(world: &World, program: &str, arguments: &str) -> Output {
    Output::of(world.program(program, arguments).spawn().unwrap()).exits(0)
}

#[test]
#[ignore = "needs codex"]
fn codex_loads_the_skills_and_the_bound_agents() {
    let world = installed_for("codex");
    world.write(
        "~/.codex/config.toml",
        format!(
            "[projects.\"{}\"]\ntrust_level = \"trusted\"\n",
            world.project.display()
        ),
    );
    client(&world, "codex", "debug prompt-input hi")
        .has("pr-review-flow")
        .has("pr-reviewer")
        .has("About custom.")
        .has("test-runner")
        .lacks("ERROR");
}

#[test]
#[ignore = "needs opencode"]
fn opencode_loads_them_and_keeps_the_tool_limit() {
    let world = installed_for("opencode").env("OPENCODE_DISABLE_MODELS_FETCH", 1);
    client(&world, "opencode", "debug skill --pure").has("pr-review-flow");
    client(&world, "opencode", "agent list --pure")
        .has("pr-reviewer (subagent)")
        .has("planner (subagent)");
    client(&world, "opencode", "debug agent pr-reviewer --pure").has("IDENTITY=custom");
    let tools = &client(&world, "opencode", "debug agent planner --pure").json()["tools"];
    assert_eq!([&tools["read"], &tools["bash"]], [true, false]);
}

#[test]
#[ignore = "needs gemini"]
fn gemini_loads_them_and_would_say_so_if_an_agent_were_wrong() {
    let world = installed_for("gemini").env("GEMINI_CLI_TRUST_WORKSPACE", true);
    client(&world, "gemini", "skills list")
        .has("pr-review-flow")
        .lacks("Agent loading error");
    world.write(
        ".gemini/agents/copied.md",
        world.read(".claude/agents/custom.md"),
    );
    client(&world, "gemini", "skills list").has("Agent loading error");
}

/// A project whose OpenCode asks `model`, has an MCP server, and denies the reading of `secrets/` and `rm`.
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
fn delegating(its_calls: Vec<(&'static str, Value)>) -> Model {
    Model::start(false, move |request| {
        match (request.who().as_str(), request.turn()) {
            ("main", 0) if request.tools().contains(&"task") => call("task", model::to("limited")),
            ("limited", 0) if !its_calls.is_empty() => calls(its_calls.clone()),
            _ => say("done"),
        }
    })
}

#[test]
#[ignore = "needs opencode and mcp-server-filesystem"]
fn the_users_own_denials_bind_a_generated_opencode_agent() {
    let model = delegating(vec![
        ("read", json!({"filePath": "open.txt"})),
        ("read", json!({"filePath": "secrets/key"})),
        (
            "bash",
            json!({"command": "rm open.txt", "description": "x"}),
        ),
    ]);
    let world = opencode_project(&model, "Read, Bash");
    world
        .write("open.txt", "OPEN-TEXT")
        .write("secrets/key", "SECRET-TEXT");
    client(&world, "opencode", "run --pure go");

    let last = model
        .requests()
        .into_iter()
        .rfind(|request| request.who() == "limited")
        .unwrap();
    last.body.to_string().has("OPEN-TEXT").lacks("SECRET-TEXT");
    assert!(world.exists("open.txt"));
}

#[test]
#[ignore = "needs opencode and mcp-server-filesystem"]
fn opencode_offers_a_limited_agent_its_own_tools_and_no_mcp_tool() {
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
