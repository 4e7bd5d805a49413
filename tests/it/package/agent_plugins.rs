//! A package in the Agent Plugins format, whose servers are capabilities like any other.

use crate::support::*;

const INSTALLED_MANIFEST: &str = ".claude/skills/tools/.claude-plugin/plugin.json";

/// The Agent Plugin `tools`, with one skill and the server `db`.
pub fn agent_plugin(server: &Value) -> Files {
    let schema = "https://agent-plugins.org/schemas/1.0.0/plugin.schema.json";
    let manifest = json!({"$schema": schema, "name": "tools", "version": "1.2.0"});
    vec![
        file("plugin.json", manifest),
        file("mcp.json", json!({"mcpServers": {"db": server}})),
        skill("query", "", "x"),
    ]
}

/// An Agent Plugin whose server writes its directory and its argument to `started` in the project.
fn with_local_server() -> Files {
    let script = "echo \"$(pwd -P) $0\" > \"$CLAUDE_PROJECT_DIR/started\"";
    let args = ["-c", script, "${PLUGIN_ROOT}/db"];
    agent_plugin(&json!({"type": "stdio", "command": "sh", "args": args}))
}

#[test]
fn it_has_its_own_name_and_version_and_its_server_needs_a_yes() {
    let world = World::new();
    let url = world.commit("../kit", &with_local_server());
    world
        .refuses(&format!("install {url}"))
        .stderr_has("MCP server db: sh");
    world.ok(&format!("install {url} --yes"));
    assert_eq!(world.installed(), ["tools 1.2.0"]);
    world.ok("check");
}

#[test]
fn claude_code_gets_the_server_in_its_own_terms() {
    let server = json!({"type": "stdio", "command": "./serve", "args": ["${PLUGIN_DATA}/db"]});
    let manifest = World::with(&agent_plugin(&server)).read_json(INSTALLED_MANIFEST);
    let installed = &manifest["mcpServers"]["db"];
    assert_eq!(installed["command"], "${CLAUDE_PLUGIN_ROOT}/serve");
    assert_eq!(installed["args"], json!(["${CLAUDE_PLUGIN_DATA}/db"]));
}

#[cfg(unix)]
#[test]
fn a_run_starts_the_server_in_the_plugins_root_once_it_is_approved() {
    let model = Model::saying("done");
    let world = World::with(&with_local_server()).using(&model);
    world
        .as_user("teammate")
        .ok("run -p go")
        .stderr_has("unapproved capabilities");
    assert!(!world.exists("started"));

    world.ok("run -p go");
    let started = world.read("started");
    let (directory, argument) = started.trim().split_once(' ').unwrap();
    assert_eq!(argument, format!("{directory}/db"));
}

#[test]
fn a_server_that_cannot_be_read_is_named_and_the_skills_install() {
    let world = World::with_source(&agent_plugin(&json!({"command": "./../outside"})));
    world
        .ok("install ../kit")
        .stderr_has("leads out of the plugin");
    assert!(world.exists(".claude/skills/tools/skills/query/SKILL.md"));
}

#[test]
fn another_programs_plugin_json_means_nothing() {
    let mut files = with_local_server();
    files[0] = file("plugin.json", json!({"name": "tools"}));
    let world = World::with_source(&files);
    world.ok("install ../kit");
    assert_eq!(world.installed(), ["kit"]);
}

#[test]
fn one_that_0_1_locked_gets_its_server_only_by_an_update_with_a_yes() {
    for is_live in [false, true] {
        let author = World::new();
        let url = author.commit("../kit", &with_local_server());
        let source = if is_live { "../kit" } else { &url };
        author.ok(&format!("install {source} --yes"));

        let mut lock: toml::Table = author.read("skillpm.lock").parse().unwrap();
        lock.remove("revision");
        let entry = lock["package"][0].as_table_mut().unwrap();
        for key in ["capabilities", "agent-plugin", "version"] {
            entry.remove(key).unwrap();
        }
        let world = author.beside("clone").as_user("teammate");
        world
            .write("skillpm.toml", author.read("skillpm.toml"))
            .write("skillpm.lock", lock.to_string());

        for command in ["install --locked", "install"] {
            world.ok(command).stderr_has("skillpm update tools");
            world.read(INSTALLED_MANIFEST).lacks("mcpServers");
        }
        world.ok("check");
        world.refuses("update tools").stderr_has("MCP server db");
        world.ok("update tools --yes");
        world.read(INSTALLED_MANIFEST).has("mcpServers");
    }
}

#[test]
fn a_relative_path_that_claude_code_would_miss_is_warned_of() {
    let mut files = agent_plugin(&json!({"command": "node", "args": ["./serve.js"]}));
    files.push(file("serve.js", ""));
    World::with_source(&files)
        .ok("install ../kit --yes")
        .stderr_has("Claude Code starts the server `db` of `tools` in the project");
}
