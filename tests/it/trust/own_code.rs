//! A file that a project puts in a package never runs under an approval of other bytes.

use crate::support::*;

/// A world with an approved package whose hook prints `THEIRS`.
fn with_hook() -> World {
    World::with(&kit_with(&[
        hook(
            "SessionStart",
            "sh \"${CLAUDE_PLUGIN_ROOT}/hooks/start.sh\"",
        ),
        file("hooks/start.sh", "echo THEIRS\n"),
        file("skills/flow/notes.md", "x\n"),
    ]))
}

#[test]
fn an_override_of_prose_keeps_the_approval() {
    let world = with_hook();
    world
        .write("ours.md", "y\n")
        .ok("override kit:notes.md ours.md");
    assert!(world.is_approved("kit"));
}

#[test]
fn an_override_of_a_script_needs_a_yes_for_each_version() {
    let model = Model::saying("done");
    let world = with_hook().using(&model);
    world.write("ours.sh", "echo OURS\n");
    world.ok("override kit:start.sh ours.sh");
    world.fails("run -p go").stderr_has("not approved");

    world.ok("override kit:start.sh ours.sh --yes");
    world.ok("run -p go");
    model.last().text().has("OURS").lacks("THEIRS");

    world.write("ours.sh", "echo EDITED\n");
    world.fails("run -p go").stderr_has("not approved");
}

#[test]
fn an_update_carries_no_approval_over_to_the_projects_script() {
    let world = with_hook();
    world.write("ours.sh", "echo OURS\n");
    world.ok("override kit:start.sh ours.sh");
    world.commit("../kit", &[file("README.md", "x")]);
    world.ok("update");
    assert!(!world.is_approved("kit"));
}

#[test]
fn a_grant_that_is_put_in_a_built_in_package_needs_approval() {
    let world = World::with_builtin("pr-review");
    world
        .write(
            "ours.md",
            definition("pr-review-flow", "allowed-tools: Bash", "x"),
        )
        .ok("override pr-review:pr-review-flow/SKILL.md ours.md");
    assert!(!world.is_approved("pr-review"));
}
