//! `outdated` shows what is new at a package's source, and only `update` takes it.

use crate::support::*;

const EXTRA_SKILL: &str = ".claude/skills/kit/skills/extra";

/// A world whose `kit` is overridden, and has been fixed upstream with no change of version.
fn with_unversioned_fix() -> World {
    let world = World::with(&kit());
    world.ok("override reviewer mine");
    world.commit(
        "../kit",
        &[
            agent("reviewer", "tools: Read", "FIXED"),
            skill("extra", "", "x"),
        ],
    );
    world
}

#[test]
fn installing_another_package_takes_no_update() {
    let world = with_unversioned_fix();
    world.ok("install pr-review");
    assert!(!world.exists(EXTRA_SKILL));
}

#[test]
fn outdated_only_shows_a_fix_that_has_no_new_version() {
    let world = with_unversioned_fix();
    let before = world.tree(".");
    world
        .ok("outdated --diff")
        .stdout_has("kit v1.0.0 (")
        .stdout_has("+FIXED")
        .stdout_has("overridden by mine")
        .stdout_has("+ skill extra")
        .stdout_has("tokens");
    assert_eq!(world.tree("."), before);
}

#[test]
fn a_locked_update_is_refused() {
    with_unversioned_fix()
        .refuses("update --locked")
        .stderr_has("would change");
}

#[test]
fn update_takes_the_fix() {
    let world = with_unversioned_fix();
    world.ok("update kit");
    assert!(world.exists(EXTRA_SKILL));
    assert_eq!(world.ok("outdated --json").json()["packages"], json!([]));
}

#[test]
fn a_failed_refresh_leaves_the_install_working() {
    let world = World::with(&kit());
    world.delete("../kit");
    world.refuses("update").stderr_has("cannot fetch");
    world.ok("check");
    world.ok("run flow --dry-run");
}
