//! A package from `new`, in a client that has no skillpm.

use super::{calling, offline, start};
use crate::support::*;

#[test]
#[ignore = "needs Claude Code"]
fn a_new_package_installs_and_works_with_plain_claude_plugin() {
    let world = World::new();
    world.ok("new ../helper");
    world.append("../helper/agents/helper-worker.md", "IDENTITY=worker\n");
    let agent = "helper:helper-worker";
    world.read("../helper/skills/helper/SKILL.md").has(agent);

    let model = calling(delegate(agent));
    let client = offline(&world, &model);
    for arguments in [
        "validate ../helper",
        "marketplace add ../helper",
        "install helper@helper",
    ] {
        client
            .run_program("claude", &format!("plugin {arguments}"))
            .exits(0);
    }
    client
        .run_program("claude", "plugin list")
        .exits(0)
        .stdout_has("0.1.0");

    start(&world, &model);
    assert_eq!(model.subagents(), ["worker"]);
}
