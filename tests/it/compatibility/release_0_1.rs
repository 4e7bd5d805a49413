//! What the binary of release 0.1 left behind keeps working.

use sha2::{Digest, Sha256};

use super::{adopt_session, from_fixtures};
use crate::package::samples::{mapped_commands, skill_in};
use crate::support::*;

const APPROVALS: &str = "~/.local/state/skillpm/approvals-v1";

/// A world with the project, the registry and the approval that release 0.1 made.
fn released() -> World {
    let world = from_fixtures("release-0.1");
    world.write_all(APPROVALS, &Files::from_iter(world.tree("../approvals-v1")));
    world
}

#[test]
fn its_lock_passes_locked_though_more_is_seen_in_the_same_bytes() {
    let world = released();
    let lock = world.read("skillpm.lock");
    lock.lacks("monitors");
    world.ok("install --locked");
    assert_eq!(world.read("skillpm.lock"), lock);
}

#[test]
fn an_install_adds_what_is_newly_seen_to_its_lock() {
    let world = released();
    world.ok("install");
    world
        .read("skillpm.lock")
        .has("program monitors/monitors.json");
    world.ok("install --locked");
}

#[test]
fn its_lock_passes_though_it_lacks_the_grants_of_what_was_not_loaded_then() {
    let sibling = file(
        "deploy/SKILL.md",
        definition("deploy", "allowed-tools: Bash(touch:*)", "x"),
    );
    for files in [vec![skill_in(".", "router"), sibling], mapped_commands()] {
        let world = World::with(&files);
        let mut lock: toml::Table = world.read("skillpm.lock").parse().unwrap();
        lock.remove("revision");
        let packages = lock["package"].as_array_mut().unwrap();
        for package in packages {
            package
                .as_table_mut()
                .unwrap()
                .remove("capabilities")
                .unwrap();
        }

        world
            .write("skillpm.lock", lock.to_string())
            .ok("install --locked");
    }
}

#[test]
fn its_files_pass_check_with_a_note() {
    released()
        .ok("check")
        .stderr_has("note: some installed files are as an earlier skillpm wrote them")
        .never_says("by hand");
}

#[test]
fn an_install_brings_its_files_up_to_date() {
    let world = released();
    world.ok("install").never_says("by hand");
    world.ok("check").never_says("earlier skillpm");
    assert!(!world.exists(".claude/skills/kit/CLAUDE.md"));
    world.read("CLAUDE.md").has("@AGENTS.md");
}

#[test]
fn its_files_still_fail_check_when_they_are_out_of_date() {
    let world = released();
    world.append(".claude/agents/mine.md", "More.\n");
    world
        .fails("check")
        .stderr_has("`.claude/skills/kit` is out of date");
}

#[test]
fn its_approval_of_a_package_holds() {
    let model = Model::saying("done");
    let world = released().using(&model);
    world.ok("run verdict --sandbox off");
    assert!(world.exists("hook-ran"));
    model.last().has("The shell says INLINE-RAN");
}

#[test]
fn a_capability_that_it_did_not_see_only_costs_a_warning() {
    released()
        .using(&Model::saying("done"))
        .ok("run verdict --sandbox off")
        .stderr_has("leaves out the unapproved capabilities of `watcher`");
}

/// Writes an approval of the project as release 0.1 did. Its name depends on the path, so it is no
/// fixture.
fn approve_project(world: &World, capability: &str) {
    let mut name = Sha256::new();
    for part in [world.project.to_str().unwrap(), capability] {
        name.update((part.len() as u64).to_be_bytes());
        name.update(part);
    }
    world.write(&format!("{APPROVALS}/{}", hex::encode(name.finalize())), "");
}

#[test]
fn its_approval_of_a_project_holds_until_the_script_changes() {
    let world = World::new().using(&Model::saying("done"));
    let servers = json!({"mcpServers": {"s": {"command": "sh", "args": ["serve.sh"]}}});
    world
        .write_json(".mcp.json", &servers)
        .write("serve.sh", "touch first");
    approve_project(&world, "MCP server s: sh serve.sh");
    world.ok("run -p go");
    assert!(world.exists("first"));

    world
        .write("serve.sh", "touch second")
        .ok("run -p go")
        .stderr_has("unapproved capabilities of this project");
    assert!(!world.exists("second"));
}

#[test]
fn its_session_resumes() {
    let world = released();
    let model = adopt_session(&world);
    world
        .using(&model)
        .ok("run --continue -p more")
        .stdout_is("done\n");
    model.last().has("FIRST-ANSWER").has("REPORT").has("more");
}

#[test]
fn its_registry_takes_a_new_version() {
    let world = released();
    world.publish(&[package("watcher", "1.1.0", ""), skill("watch", "", "x")]);
    world.ok("update");
    assert_eq!(world.installed(), ["kit 1.0.0", "local", "watcher 1.1.0"]);
}
