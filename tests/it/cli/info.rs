//! What `info` finds, and what it points out.

use crate::support::*;

/// `kit` with its agent overridden, on a machine that has no git.
fn with_no_git() -> World {
    let world = World::with(&kit());
    world
        .own_agent("mine", "", "x")
        .ok("override reviewer mine");
    world.env("PATH", "/nowhere")
}

#[test]
fn what_is_costly_is_pointed_out() {
    let world = World::with(&[
        agent("greedy", "skills: big", "x"),
        skill("big", "", &"word ".repeat(9000)),
    ]);
    world
        .ok("info kit")
        .stderr_has("1 agent with no tool limit")
        .stderr_has("preloads about 11")
        .stdout_has("estimates");
}

#[test]
fn a_package_that_is_not_installed_is_described_with_its_dependencies() {
    let info = World::new().ok("info build-loop --json").json();
    assert_eq!(info["dependencies"], json!(["test-runner"]));
}

#[test]
fn a_qualified_name_means_its_installed_package() {
    let world = with_no_git();
    for name in ["kit:flow", "/kit:flow", "kit:reviewer"] {
        let output = world.ok(&format!("info {name} --json"));
        assert_eq!(output.never_says("Fetching").json()["name"], "kit");
    }
}

#[test]
fn a_misspelt_qualified_name_is_not_taken_for_a_git_address() {
    with_no_git()
        .refuses("info kit:flaw")
        .stderr_has("did you mean `kit:flow`?");
}
