//! GitHub Copilot CLI, offline against a scripted model, in a teammate's fresh clone.

#[cfg(unix)]
use crate::package::agent_plugins::agent_plugin;
use crate::support::*;

/// A project for Copilot alone, with `files` installed and approved.
fn installed(files: &[File]) -> World {
    let world = World::new();
    let url = world.commit("../kit", files);
    world
        .write("skillpm.toml", "project.hosts = [\"copilot\"]\n")
        .ok(&format!("install {url} --yes"));
    world
}

/// A model whose main agent calls each of `agents` in turn.
fn calling(agents: &'static [&'static str]) -> Model {
    Model::lenient(|request| match agents.get(request.turn()) {
        Some(agent) if request.who() == "main" => call(tool(
            "task",
            json!({"name": "n", "description": "d", "prompt": "p", "agent_type": agent, "mode": "sync"}),
        )),
        _ => say("done"),
    })
}

/// Runs Copilot in a fresh clone of `world`, and returns the clone.
#[track_caller]
fn run_in_clone(world: &World, model: &Model) -> World {
    let clone = world
        .cloned("clone", "")
        .env("COPILOT_OFFLINE", true)
        .env("COPILOT_AUTO_UPDATE", false)
        .env("COPILOT_PROVIDER_BASE_URL", format!("{}/v1", model.url))
        .env("COPILOT_MODEL", "scripted");
    clone
        .run_program("copilot", "--trust-folder -p go")
        .exits(0);
    clone
}

#[test]
#[ignore = "needs copilot"]
fn a_plugins_call_runs_the_projects_agent_within_its_limit() {
    let world = installed(&kit());
    let frontmatter = "disallowedTools: Bash, Write, Edit\nmodel: sonnet";
    world
        .own_agent("mine", frontmatter, "IDENTITY=mine")
        .ok("override reviewer mine");
    world.read(INSTALLED_FLOW).has("\"kit:reviewer\"");

    let model = calling(&["kit:reviewer", "reviewer", "mine"]);
    run_in_clone(&world, &model);

    model.first_of("main").body.to_string().has("About flow.");
    assert_eq!(model.subagents(), ["mine"; 3]);
    for request in model.requests() {
        let is_main = request.who() == "main";
        assert_eq!(request.model(), "scripted");
        assert!(request.tools().contains(&"view"));
        for tool in ["bash", "create", "edit"] {
            assert_eq!(request.tools().contains(&tool), is_main, "{tool}");
        }
    }
}

#[cfg(unix)]
#[test]
#[ignore = "needs copilot and mcp-server-filesystem"]
fn the_hooks_and_servers_of_both_formats_run() {
    let server = json!({"command": "mcp-server-filesystem", "args": ["${CLAUDE_PLUGIN_ROOT}"]});
    let listed_hook = json!({"type": "command", "command": "touch \"$HOME/listed\""});
    let world = installed(&[
        plugin_json(json!({"name": "kit", "hooks": {"Stop": [{"hooks": [listed_hook]}]}})),
        hook(
            "SessionStart",
            "echo \"${CLAUDE_PLUGIN_ROOT}\" > \"$HOME/root\"",
        ),
        mcp_servers(json!({"files": server})),
    ]);
    let server =
        json!({"type": "stdio", "command": "mcp-server-filesystem", "args": ["${PLUGIN_ROOT}"]});
    let url = world.commit("../tools", &agent_plugin(&server));
    world.ok(&format!("install {url} --yes"));

    let model = calling(&[]);
    let clone = run_in_clone(&world, &model);

    clone.read("~/root").has("clone/.claude/skills/kit");
    assert!(clone.exists("~/listed"));
    let request = model.first_of("main");
    for tool in ["files-read_file", "db-read_file"] {
        assert!(request.tools().contains(&tool), "{:?}", request.tools());
    }
}

#[cfg(unix)]
#[test]
#[ignore = "needs copilot"]
fn a_plugins_guard_denies_the_tool_that_it_matches() {
    let answer = json!({"hookSpecificOutput": {
        "hookEventName": "PreToolUse",
        "permissionDecision": "deny",
        "permissionDecisionReason": "GUARDED",
    }});
    let guard = json!({"type": "command", "command": format!("echo '{answer}'")});
    let guards = hooks(json!({"PreToolUse": [{"matcher": "Agent", "hooks": [guard]}]}));

    let model = calling(&["kit:reviewer"]);
    run_in_clone(&installed(&kit_with(&[guards])), &model);

    model.last().last_message().has("GUARDED");
    assert!(model.subagents().is_empty());
}
