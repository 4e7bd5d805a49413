//! MCP servers: calling them, and the settings that keep them from starting.

use crate::support::*;

/// A world with the project's servers `a` and `local`, and a package's server `b`.
fn with_three_servers() -> World {
    let web = mcp::serve();
    let local = json!({"command": "touch", "args": ["started"]});
    let world = World::with(&[mcp_servers(json!({"b": web}))]).managed();
    world.write_all(".", &[mcp_servers(json!({"a": web, "local": local}))]);
    world
}

/// Runs, and returns the servers that started.
fn started_in(world: &World) -> Vec<String> {
    let model = Model::saying("done");
    world.using(&model).ok("run -p go --trust");

    let mut servers = Vec::new();
    for tool in model.last().tools() {
        if let Some(server) = tool.split("__").nth(1) {
            servers.push(server.to_owned());
        }
    }
    if world.exists("started") {
        servers.push("local".to_owned());
    }
    servers
}

/// Returns which of the three servers start under these settings.
fn started_under(administrators: &Value, users: &Value) -> Vec<String> {
    let world = with_three_servers();
    world.write_json("../managed/managed-settings.json", administrators);
    world.write_json("~/.claude/settings.json", users);
    started_in(&world)
}

fn by_name(name: &str) -> Value {
    json!({"serverName": name})
}

/// An entry that matches the server `local`.
fn by_command() -> Value {
    json!({"serverCommand": ["touch", "started"]})
}

#[test]
fn a_server_is_called_over_http_with_its_headers() {
    let mut web = mcp::serve();
    web["headers"] = json!({"x-user": "${WHO}"});
    let model = Model::calling(&[tool("mcp__web__whoami", json!({}))]);
    let world = World::new().using(&model).env("WHO", "tester");

    world
        .write_all(".", &[mcp_servers(json!({"web": web}))])
        .ok("run -p go --trust --allowed-tools mcp__web");
    assert_eq!(model.result(), "tester");
}

#[test]
fn a_server_that_cannot_start_costs_only_that_server() {
    let servers = mcp_servers(json!({"web": mcp::serve(), "gone": {"command": "no-such-program"}}));
    let model = Model::saying("done");
    let world = World::new().using(&model);

    world
        .write_all(".", &[servers])
        .ok("run -p go --trust")
        .stderr_has("`gone` is left out");
    assert!(model.last().tools().contains(&"mcp__web__whoami"));
}

#[test]
fn every_server_starts_where_no_setting_rules_one_out() {
    assert_eq!(
        started_under(&json!({}), &json!({})),
        ["a", "plugin_kit_b", "local"]
    );
}

#[test]
fn disabling_servers_reaches_only_the_projects() {
    let users = json!({"disabledMcpjsonServers": ["a", "b", "local"]});
    assert_eq!(started_under(&json!({}), &users), ["plugin_kit_b"]);
}

#[test]
fn a_server_is_denied_by_its_name_or_its_command() {
    let users = json!({"deniedMcpServers": [by_name("plugin:kit:b"), by_command()]});
    assert_eq!(started_under(&json!({}), &users), ["a"]);
}

#[test]
fn a_server_is_denied_by_its_url() {
    let administrators = json!({"deniedMcpServers": [{"serverUrl": "http://127.0.0.1:*/*"}]});
    assert_eq!(started_under(&administrators, &json!({})), ["local"]);
}

#[test]
fn an_empty_allow_list_starts_no_server() {
    let administrators = json!({"allowedMcpServers": []});
    assert_eq!(started_under(&administrators, &json!({})), NONE);
}

#[test]
fn the_users_allow_list_adds_to_the_administrators() {
    let administrators = json!({"allowedMcpServers": [by_name("a"), by_name("b")]});
    let users = json!({"allowedMcpServers": [by_command()]});
    assert_eq!(started_under(&administrators, &users), ["a", "local"]);
}

#[test]
fn a_name_does_not_allow_a_remote_server_once_urls_are_listed() {
    let administrators =
        json!({"allowedMcpServers": [by_name("a"), {"serverUrl": "http://*/other"}]});
    assert_eq!(started_under(&administrators, &json!({})), NONE);
}

#[test]
fn an_administrator_can_make_theirs_the_only_allow_list() {
    let administrators =
        json!({"allowManagedMcpServersOnly": true, "allowedMcpServers": [by_name("a")]});
    let users = json!({"allowedMcpServers": [by_command()]});
    assert_eq!(started_under(&administrators, &users), ["a"]);
}

#[test]
fn a_managed_list_of_servers_rules_out_all_others() {
    let world = with_three_servers();
    world.write("../managed/managed-mcp.json", "{}");
    assert_eq!(started_in(&world), NONE);
}
