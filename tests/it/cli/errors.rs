//! A mistake gets one error with a hint, and changes nothing.

use crate::support::*;

#[test]
fn a_mistake_in_a_command_gets_one_error() {
    let world = World::with_builtin("pr-review");
    world.own_agent("my-reviewer", "", "x");
    world.ok("install");
    for (command, message) in [
        ("install pr-reveiw", "did you mean `pr-review`?"),
        (
            "install pr-review@^7",
            "`pr-review` has 2.1.0, 2.0.0, 1.0.0",
        ),
        ("install x@nowhere", "no registry named `nowhere`"),
        ("install http://127.0.0.1:9/gone.git", "cannot fetch"),
        ("install ./absent", "no folder"),
        ("install full-review ./absent", "no folder"),
        ("override pr-reveiwer mine", "did you mean `pr-reviewer`?"),
        (
            "override pr-reviewer my-reveiwer",
            "did you mean `my-reviewer`?",
        ),
        ("override pr-reviewer ../../x", "cannot have that name"),
        ("override pr-reviewer pr-review-flow", "is a skill"),
        (
            "override pr-reviewer mine --when language=pyhton",
            "did you mean `python`?",
        ),
        ("remove pr-reveiw", "did you mean `pr-review`?"),
        ("run", "ANTHROPIC_API_KEY"),
    ] {
        world
            .refuses(command)
            .stderr_has(message)
            .stderr
            .has_once("error:");
    }
}

#[test]
fn a_misspelt_table_of_the_manifest_is_pointed_at() {
    World::with_builtin("pr-review")
        .append("skillpm.toml", "[overides]\n")
        .refuses("install")
        .stderr_has("skillpm.toml:3:2")
        .stderr_has("did you mean `overrides`?");
}

#[test]
fn an_unknown_flag_is_a_usage_error() {
    World::new()
        .run("install --no-such-flag")
        .exits(2)
        .stdout_is("");
}
