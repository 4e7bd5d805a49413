//! A skill that names an agent of its own package, in any wording, is likely to call it.

use crate::support::*;

fn with_caller(body: &str) -> World {
    World::with(&[
        skill("flow", "", body),
        agent("code-explorer", "", "x"),
        agent("tester", "", "x"),
    ])
}

#[test]
fn graph_shows_the_call() {
    with_caller("Launch 2-3 code-explorer agents.")
        .ok("graph")
        .stdout_has("agent code-explorer (likely; ");
}

#[test]
fn disabling_the_agent_warns_and_leaves_its_caller_as_it_is() {
    let world = with_caller("Launch 2-3 code-explorer agents.");
    let caller = ".claude/skills/kit/skills/flow/SKILL.md";
    let before = world.read(caller);
    for command in ["disable code-explorer", "check"] {
        world
            .ok(command)
            .stderr_has("`kit:flow` seems to call the agent `code-explorer`, which is disabled");
    }
    assert_eq!(world.read(caller), before);
}

#[test]
fn what_only_looks_like_a_call_is_none() {
    for body in [
        "Read agents/code-explorer.md, and ask my-code-explorer.",
        "Do not use code-explorer.",
        "Think as a tester would.",
    ] {
        with_caller(body).ok("graph flow").stdout_lacks("likely");
    }
}
