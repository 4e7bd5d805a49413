//! Slots: agents that a package calls, and leaves to the project to provide.

use crate::support::*;

const INSTALLED_JUDGE: &str = ".claude/skills/kit/agents/judge.md";

fn with_empty_slot() -> World {
    let slot = "[slots.judge]\ndescription = \"Judges: fairly\"";
    World::with(&[
        package("kit", "1.0.0", slot),
        skill("flow", "", "Ask judge."),
    ])
}

/// A world whose slot takes an agent that lists the skill `flow`, and which has two such agents.
fn with_two_candidates() -> World {
    let world = World::with(&[
        package("kit", "1.0.0", "[slots.judge]\ndiscover = \"flow\""),
        skill("flow", "context: fork\nagent: judge", "FLOW-BODY"),
    ]);
    world
        .own_agent("go-judge", "skills: ref-flow", "IDENTITY=go")
        .own_agent("other", "skills: [flow, ref-python]", "IDENTITY=python");
    world
}

#[test]
fn the_caller_of_an_empty_slot_is_told_to_stop() {
    with_empty_slot()
        .read(INSTALLED_FLOW)
        .has("**Stop.**")
        .has("skillpm override judge <AGENT>");
}

#[test]
fn filling_a_slot_lets_its_caller_go_ahead() {
    let world = with_empty_slot();
    world.ok("override judge my-judge");
    world.read(INSTALLED_FLOW).lacks("**Stop.**");
    world.read(INSTALLED_JUDGE).has("name: judge");
    world.ok("check");
}

#[test]
fn a_new_agent_for_a_slot_starts_from_its_description() {
    let world = with_empty_slot();
    world.ok("override judge my-judge");
    world
        .read(".claude/agents/my-judge.md")
        .has("description: \"Judges: fairly\"");
}

#[test]
fn a_slot_with_a_fallback_is_the_main_agents_work() {
    let model = Model::saying("done");
    let world = World::with(&[
        package("kit", "1.0.0", "[slots.judge]\nfallback = \"main\""),
        skill("flow", "context: fork\nagent: judge", "JUDGE-IT"),
    ]);
    world.ok("check");
    world.using(&model).ok("run flow");
    model.last().has("do that work yourself").has("JUDGE-IT");
}

#[test]
fn a_tie_in_discovery_is_an_error() {
    with_two_candidates()
        .fails("check")
        .stderr_has("could be any of `go-judge`, `other`");
}

#[test]
fn discovery_chooses_by_the_projects_language() {
    let model = Model::saying("done");
    let world = with_two_candidates().using(&model);
    world.commit(".", &[file("app.py", "x")]);

    world.ok("run flow");
    model.first_of("python").has_once("FLOW-BODY");
    world.read(INSTALLED_JUDGE).has("IDENTITY=python");
}
