//! Only a yes approves a package, and `trust` lists, gives and revokes approvals.

use crate::support::*;

/// A world whose package grants a tool, and whose user has revoked their approval of it.
fn with_revoked_grant() -> World {
    let world = World::with(&[skill("flow", "allowed-tools: Bash", "x")]);
    world.ok("trust --revoke kit");
    world
}

/// A teammate's clone of a project whose package has a hook.
fn clone_with_hook() -> World {
    World::with(&kit_with(&[hook("Stop", "true")])).cloned("clone", "")
}

#[test]
fn a_servers_secrets_are_neither_shown_nor_locked() {
    let settings = json!({
        "url": "http://127.0.0.1:9/",
        "headers": {"A": "SECRET"},
        "oauth": {"clientSecret": "SECRET"},
    });
    let world = World::with(&[mcp_servers(json!({"s": settings}))]);
    world.read("skillpm.lock").has("oauth").lacks("SECRET");
    world.ok("trust --list").never_says("SECRET");
}

#[test]
fn a_change_to_prose_keeps_the_approval() {
    let world = World::with(&kit_with(&[hook("Stop", "true")]));
    world.commit(
        "../kit",
        &[
            skill("flow", "", "SECOND"),
            file("README.md", "x"),
            plugin("kit", "1.1.0"),
        ],
    );
    world.ok("update");
    assert!(world.is_approved("kit"));
}

#[test]
fn an_approval_is_revoked_under_any_spelling_of_the_name() {
    let world = World::with(&[plugin("my-kit", "1.0.0"), hook("Stop", "true")]);
    world
        .ok("trust --revoke My_Kit")
        .stderr_has("Revoked my-kit");
    assert!(!world.is_approved("my-kit"));
}

#[test]
fn installing_again_without_a_yes_approves_nothing() {
    let world = with_revoked_grant();
    world.ok("install kit").stderr_has("skillpm trust kit");
    assert!(!world.is_approved("kit"));
}

#[test]
fn updating_without_a_yes_approves_nothing() {
    let world = with_revoked_grant();
    world.commit("../kit", &[skill("flow", "allowed-tools: Bash", "SECOND")]);
    world.ok("update");
    assert!(!world.is_approved("kit"));
}

#[test]
fn installing_again_with_a_yes_approves() {
    let world = with_revoked_grant();
    world.ok("install kit --yes").stderr_has("Approving kit");
    assert!(world.is_approved("kit"));
}

#[test]
fn naming_a_locked_package_without_a_yes_approves_nothing() {
    let teammate = clone_with_hook();
    teammate.ok("update kit");
    teammate.ok("trust --list").stdout_has("not approved");
}

#[test]
fn a_yes_to_a_locked_package_outlives_an_update_of_its_prose() {
    let teammate = clone_with_hook();
    teammate.ok("update kit --yes").stderr_has("Approving");
    teammate.commit("../kit", &[file("notes.md", "more")]);
    teammate.ok("update");
    teammate.ok("trust --list").stdout_has("kit: approved");
}

#[test]
fn a_lock_cannot_pass_off_a_package_as_built_in() {
    let world = World::with(&kit_with(&[hook("Stop", "true")]));
    let lock = world.read("skillpm.lock");
    let source = lock
        .lines()
        .find(|line| line.starts_with("source"))
        .unwrap();
    world.write("skillpm.lock", lock.replace(source, "source = \"builtin\""));
    world
        .refuses("trust --list")
        .stderr_has("do not come from its source");
}
