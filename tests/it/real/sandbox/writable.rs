//! `sandbox-writable`, and the warning that names it.

use super::{RUN, repository, sandboxed};
use crate::support::*;

fn with_writable(folder: &str) -> World {
    let world = repository();
    let config = format!("sandbox-writable = ['{folder}']");
    world.write("~/.config/skillpm/config.toml", config);
    world
}

#[test]
#[ignore = "needs bwrap"]
fn a_refused_write_names_the_sandbox_and_the_setting() {
    let model = Model::calling(&[bash("mkdir ~/.m2")]);
    let output = repository().using(&model).ok(RUN);
    output.stderr_has("sandbox-writable = [");
    model.result().has("the sandbox").has("`sandbox-writable`");
}

#[test]
#[ignore = "needs bwrap"]
fn a_listed_folder_can_be_written() {
    let world = with_writable("~/.m2");
    sandboxed(&world, ["touch ~/.m2/jar ~/other"]);
    assert!(world.exists("~/.m2/jar"));
    assert!(!world.exists("~/other"));
}

#[test]
#[ignore = "needs bwrap"]
fn a_listed_cache_is_the_one_that_its_tool_gets() {
    let world = with_writable("~/.npm");
    sandboxed(&world, ["touch $npm_config_cache/entry"]);
    assert!(world.exists("~/.npm/entry"));
}

#[test]
#[ignore = "needs bwrap"]
fn a_folder_with_a_protected_path_is_left_out() {
    for folder in ["~/", "~/.config", "~/.claude/skills", "~/.."] {
        let model = Model::calling(&[bash(format!("d={folder}; touch $d/made"))]);
        let world = with_writable(folder).using(&model);
        world.ok(RUN).stderr_has("`sandbox-writable` leaves out");
        assert!(!world.exists(&format!("{folder}/made")), "{folder}");
    }
}

#[test]
fn a_relative_folder_is_refused() {
    with_writable("build")
        .fails("list")
        .stderr_has("must start with `/` or `~/`");
}
