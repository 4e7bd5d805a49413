//! `PACKAGE:NAME` in a definition's text is a likely reference to a skill.

use crate::support::*;

fn with_caller(body: &str) -> World {
    World::with(&[skill("debug", "", body), skill("tdd", "", "x")])
}

#[test]
fn graph_shows_the_caller() {
    for body in ["Use the `kit:tdd` skill", "**REQUIRED:** Use kit:tdd."] {
        with_caller(body)
            .ok("graph kit:tdd --callers")
            .stdout_has("debug")
            .stdout_has("likely");
    }
}

#[test]
fn disabling_the_skill_warns_and_leaves_its_caller_as_it_is() {
    let world = with_caller("Use the `kit:tdd` skill");
    let caller = ".claude/skills/kit/skills/debug/SKILL.md";
    let before = world.read(caller);
    for command in ["disable kit:tdd", "check"] {
        world
            .ok(command)
            .stderr_has("`kit:debug` seems to call the skill `kit:tdd`, which is disabled");
    }
    assert_eq!(world.read(caller), before);
}

#[test]
fn what_only_looks_like_a_call_gets_no_warning() {
    let world = with_caller(
        "See other:tdd, kit:ghost, kit:tdd-more, my-kit:tdd, kit:tdd/a.md, kit:tdd.md and a/kit:tdd.\n\
         Do not use kit:tdd. This is kit:debug.\n\n```\nkit:tdd\n```\n",
    );
    world.ok("disable kit:tdd").never_says("seems to call");
    world.ok("graph debug").stdout_lacks("likely");
}
