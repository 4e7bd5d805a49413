//! What the values in a definition's frontmatter mean to `check`, `install`, `update` and `run`.

use crate::support::*;

const IGNORED: &str = "`maxTurns` is ignored, as it is not a whole number";

#[test]
fn a_turn_limit_written_as_a_decimal_holds() {
    let model = Model::new(|_| call(glob("*")));
    let world = World::new().using(&model);
    world.own_agent("busy", "maxTurns: 2.0", "IDENTITY=busy");

    world.fails("run busy --max-turns 5");
    assert_eq!(model.requests().len(), 2);
}

#[test]
fn check_names_a_turn_limit_that_cannot_be_read() {
    let world = World::new();
    world.write("skillpm.toml", "");
    world.own_agent("busy", "maxTurns: 2.5", "Work.");

    world.ok("install");
    world
        .ok("check")
        .stderr_has(IGNORED)
        .stderr_has("busy.md:4");
}

#[test]
fn check_names_a_patched_turn_limit_that_cannot_be_read() {
    let world = World::with(&[agent("busy", "", "Work.")]);
    world.append("skillpm.toml", "\n[patches.busy]\nmaxTurns = \"few\"\n");

    world.ok("install");
    world.ok("check").stderr_has(IGNORED);
}

#[test]
fn run_names_a_turn_limit_that_cannot_be_read() {
    let model = Model::saying("done");
    let world = World::new().using(&model);
    world.own_agent("busy", "maxTurns: few", "IDENTITY=busy");

    world.ok("run busy").stderr_has(IGNORED);
}

#[test]
fn install_names_a_turn_limit_that_cannot_be_read() {
    let world = World::new();
    world.write_all("../kit", &[agent("busy", "maxTurns: few", "Work.")]);

    world.ok("install ../kit").stderr_has(IGNORED);
}
