//! Codex, OpenCode and Gemini CLI, asked by their own commands what they have loaded.

use crate::support::world::Output;
use crate::support::*;

fn installed_for(host: &str) -> World {
    let world = World::new();
    world.write(
        "skillpm.toml",
        format!("[project]\nhosts = [\"{host}\"]\naccept-wider-tools = [\"{host}\"]\n"),
    );
    let header = "tools: Read, Glob, Grep, LS, TodoWrite, Skill, Write, Edit, Bash, WebFetch, WebSearch\ncolor: blue\nmaxTurns: 5";
    world.own_agent("custom", header, "IDENTITY=custom").ok("install pr-review build-loop");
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
        format!("[projects.\"{}\"]\ntrust_level = \"trusted\"\n", world.project.display()),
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
    client(&world, "opencode", "agent list --pure").has("pr-reviewer (subagent)").has("planner (subagent)");
    client(&world, "opencode", "debug agent pr-reviewer --pure").has("IDENTITY=custom");
    let tools = &client(&world, "opencode", "debug agent planner --pure").json()["tools"];
    assert_eq!([&tools["read"], &tools["bash"]], [true, false]);
}

#[test]
#[ignore = "needs gemini"]
fn gemini_loads_them_and_would_say_so_if_an_agent_were_wrong() {
    let world = installed_for("gemini").env("GEMINI_CLI_TRUST_WORKSPACE", true);
    client(&world, "gemini", "skills list").has("pr-review-flow").lacks("Agent loading error");
    world.write(".gemini/agents/copied.md", world.read(".claude/agents/custom.md"));
    client(&world, "gemini", "skills list").has("Agent loading error");
}
