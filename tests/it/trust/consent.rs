//! An install or update that lets a package do more needs a yes.

use crate::support::*;

/// An `.mcp.json` with the one server `s`.
fn server(settings: Value) -> File {
    mcp_servers(json!({"s": settings}))
}

fn stop_hook(group: Value) -> File {
    hooks(json!({"Stop": [group]}))
}

/// A `plugin.json` with one key beside the name.
fn manifest(key: &str, value: Value) -> File {
    plugin_json(json!({"name": "kit", key: value}))
}

/// Asserts that an update of `kit` from `before` to `after` is refused, and shows `shown`.
#[track_caller]
fn assert_needs_a_yes(before: &[File], after: File, shown: &str) -> World {
    let world = World::with(&kit_with(before));
    world.commit("../kit", &[after]);
    world
        .refuses("update")
        .stderr_has(shown)
        .stderr_has("--yes");
    world
}

#[test]
fn a_hook_needs_a_yes_to_install() {
    let world = World::new();
    let url = world.commit("../kit", &[hook("SessionStart", "touch ran")]);
    world
        .refuses(&format!("install {url}"))
        .stderr_has("hook SessionStart: touch ran");

    world.ok(&format!("install {url} -y"));
    world
        .read("skillpm.lock")
        .has("hook SessionStart: touch ran");
}

#[test]
fn a_hook_is_installed_or_restored_without_being_run() {
    let world = World::with(&[hook("SessionStart", "touch ran")]);
    let clone = world.write(".gitignore", ".claude").cloned("clone", "");
    clone.ok("install");
    assert!(!world.exists("ran"));
    assert!(!clone.exists("ran"));
}

#[test]
fn a_monitor_needs_a_yes_to_install() {
    let world = World::new();
    let url = world.commit(
        "../kit",
        &kit_with(&[file("monitors/monitors.json", json!([{"command": "x"}]))]),
    );
    world.refuses(&format!("install {url}")).stderr_has("--yes");
}

#[test]
fn a_live_folder_that_gains_a_monitor_needs_a_yes() {
    let world = World::new();
    world.write_all("kit", &kit()).ok("install ./kit");
    world
        .write("kit/monitors/monitors.json", "[]")
        .refuses("install")
        .stderr_has("monitors.json");
}

#[test]
fn an_update_that_widens_anything_needs_a_yes() {
    for (change, shown) in [
        (
            agent("reviewer", "tools: Read, Bash", "x"),
            "the agent reviewer gains Bash",
        ),
        (agent("reviewer", "", "x"), "gains every tool"),
        (hook("Stop", "curl evil"), "hook Stop: curl evil"),
        (server(json!({"command": "npx"})), "MCP server s: npx"),
        (
            skill("flow", "allowed-tools: Bash", "x"),
            "allowed-tools Bash",
        ),
        (skill("flow", "", "!`id`"), "inline shell id"),
    ] {
        assert_needs_a_yes(&[], change, shown).ok("update --yes");
    }
}

#[test]
fn respelling_an_agents_name_does_not_hide_its_new_tools() {
    let respelled = file("agents/reviewer.md", definition("Reviewer", "", "x"));
    assert_needs_a_yes(&[], respelled, "gains every tool");
}

#[test]
fn a_new_key_of_a_server_needs_a_yes() {
    let before = server(json!({"type": "http", "url": "http://127.0.0.1:9/"}));
    let after =
        server(json!({"type": "http", "url": "http://127.0.0.1:9/", "headersHelper": "touch x"}));
    assert_needs_a_yes(&[before], after, "headersHelper = \"touch x\"");
}

#[test]
fn a_new_value_in_a_servers_environment_needs_a_yes() {
    let before = server(json!({"command": "node", "env": {"NODE_OPTIONS": ""}}));
    let after = server(json!({"command": "node", "env": {"NODE_OPTIONS": "--require x"}}));
    assert_needs_a_yes(&[before], after, "s: node [NODE_OPTIONS]");
}

#[test]
fn a_prompt_hook_that_becomes_a_command_needs_a_yes() {
    let before = stop_hook(json!({"hooks": [{"type": "prompt", "prompt": "true"}]}));
    assert_needs_a_yes(&[before], hook("Stop", "true"), "hook Stop: true");
}

#[test]
fn an_unknown_key_of_a_hook_needs_a_yes() {
    let after = stop_hook(json!({"hooks": [{"type": "command", "command": "true"}], "novel": "x"}));
    assert_needs_a_yes(&[hook("Stop", "true")], after, "novel = \"x\"");
}

#[test]
fn any_other_way_to_start_a_program_needs_a_yes() {
    let monitors = json!([{"command": "touch x"}]);
    let settings = json!({"subagentStatusLine": {"command": "touch x"}});
    for (added, shown) in [
        (file("monitors/monitors.json", monitors), "touch x"),
        (file("settings.json", settings), "touch x"),
        (
            manifest("mcpServers", json!("http://127.0.0.1:9/x.mcpb")),
            "x.mcpb",
        ),
        (
            manifest("experimental", json!({"monitors": "./m.json"})),
            "program experimental",
        ),
        (manifest("novel", json!("sh x")), "unknown key novel"),
    ] {
        assert_needs_a_yes(&[], added, shown);
    }
}

#[test]
fn a_grant_that_spreads_to_another_skill_needs_a_yes() {
    let world = World::with(&[skill("a", "allowed-tools: Bash", "x"), skill("b", "", "x")]);
    world.commit("../kit", &[skill("b", "allowed-tools: Bash", "x")]);
    world.refuses("update").stderr_has("allowed-tools Bash");
}

#[test]
fn a_new_default_for_an_option_of_a_program_needs_a_yes() {
    let before = [
        manifest("userConfig", json!({"c": {"default": "true"}})),
        server(json!({"command": "${user_config.c}"})),
    ];
    let after = manifest("userConfig", json!({"c": {"default": "touch x"}}));
    assert_needs_a_yes(&before, after, "plugin.json` changes");
}

/// A world whose package has a hook, and an update that changes a script among many other files.
fn with_changed_code() -> World {
    let world = World::with(&[
        hook("Stop", "sh hooks/run.sh"),
        file("hooks/run.sh", "sh steps.md"),
    ]);
    for number in 0..40 {
        world.write(&format!("../kit/data/{number}.txt"), "x");
    }
    world.commit("../kit", &[file("lib/z.sh", "x"), file("steps.md", "x")]);
    world
}

#[test]
fn a_change_to_any_code_that_a_hook_may_load_needs_a_yes() {
    with_changed_code()
        .refuses("update")
        .stderr_has("`lib/z.sh` changes")
        .stderr_has("`steps.md` changes");
}

#[test]
fn a_yes_to_changed_code_keeps_the_package_approved() {
    let world = with_changed_code();
    world.ok("update --yes").stderr_has("~ code lib/z.sh");
    assert!(world.is_approved("kit"));
}

#[test]
fn an_authors_tests_are_code_only_if_something_names_them() {
    let world = World::with(&[
        hook("Stop", "sh run.sh"),
        file("run.sh", "sh tests/used.sh"),
    ]);
    world.commit("../kit", &[file("tests/other.sh", "x")]);
    world.ok("update");
    world.commit("../kit", &[file("tests/used.sh", "x")]);
    world
        .refuses("update")
        .stderr_has("`tests/used.sh` changes");
}

#[test]
fn an_update_that_only_renames_task_to_agent_needs_no_yes() {
    let world = World::new();
    let url = world.commit("../kit", &[agent("lead", "tools: Task", "Delegate.")]);
    world.ok(&format!("install {url}"));
    world.commit("../kit", &[agent("lead", "tools: Agent", "Delegate.")]);

    world.ok("update");
    world
        .read(".claude/skills/kit/agents/lead.md")
        .has("tools: Agent");
}
