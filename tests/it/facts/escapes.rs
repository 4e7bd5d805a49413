//! What escapes the lock is said on install, and a policy can forbid it, or hooks or servers.

use super::{installed, kit_at, unpinned_server};
use crate::support::*;

#[test]
fn an_install_names_an_escape_once() {
    let world = World::new();
    let url = world.commit("../kit", &kit_at("1.0.0", &[unpinned_server()]));
    world
        .ok(&format!("install {url} --yes"))
        .stderr_has("unpinned package `tool@latest`");
    world.ok("install").never_says("unpinned");
    world.ok("check --strict");
}

#[test]
fn what_a_policy_forbids_is_neither_written_nor_run() {
    for (key, part) in [
        ("forbid-escapes", unpinned_server()),
        ("forbid-escapes", skill("b", "", "!`uvx tool`")),
        ("forbid-escapes", file("skills/a/go.sh", "npx \\\n tool")),
        ("forbid-hooks", hook("Stop", "true")),
        (
            "forbid-servers",
            mcp_servers(json!({"s": {"command": "s"}})),
        ),
    ] {
        let world = installed(&[part]).managed();
        world.write("../managed/policy.toml", format!("{key} = true"));
        for command in ["install --force --yes", "check", "run a --trust --dry-run"] {
            world.fails(command).stderr_has("`policy.toml` forbids");
        }
        world.ok("vet kit");
        world.ok("remove kit");
    }
}

#[test]
fn a_pinned_server_is_no_escape() {
    let server = json!({"s": {"command": "npx", "args": ["tool@1.2.3"]}});
    let world = installed(&[mcp_servers(server)]).managed();
    world.write("../managed/policy.toml", "forbid-escapes = true");
    world.ok("check");
}
