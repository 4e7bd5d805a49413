//! References to the agents and skills that come with Claude Code, which other clients lack.

use crate::support::*;

/// Two ways in which a skill calls one of Claude Code's agents.
const CALLS: [&str; 2] = [
    "subagent_type=\"statusline-setup\"",
    "Ask the `claude-code-guide` agent.",
];

/// A world with a package whose skill `flow` has `body`.
fn saying(body: &str) -> World {
    World::with(&[skill("flow", "", body)])
}

#[test]
fn a_call_to_claude_codes_own_agent_passes_check() {
    for body in CALLS {
        let world = saying(body);
        world.ok("check").never_says("warning");
        world.read(INSTALLED_FLOW).lacks("Nothing provides");
    }
}

#[test]
fn a_call_to_claude_codes_own_agent_passes_the_authors_check() {
    for body in CALLS {
        let author = World::new();
        author.write_all(".", &[plugin("kit", "1.0.0"), skill("flow", "", body)]);
        author.ok("check").never_says("warning");
    }
}

#[test]
fn claude_codes_own_agent_is_not_one_of_a_packages() {
    saying("subagent_type: kit:statusline-setup").fails("check");
}

#[test]
fn check_warns_of_claude_codes_own_agent_where_that_is_not_a_host() {
    let world = saying("subagent_type: statusline-setup");
    world
        .append("skillpm.toml", "[project]\nhosts = [\"codex\"]\n")
        .ok("install");
    world.ok("check").stderr_has("which is Claude Code's own");
}

#[test]
fn check_warns_of_a_preload_of_claude_codes_own_skill() {
    let world = World::with(&[agent("a", "skills: simplify", "x")]);
    world
        .ok("check")
        .stderr_has("preloads the skill `simplify`, which is Claude Code's own");
}

#[test]
fn a_run_does_not_start_an_agent_without_the_skill_of_claude_codes_that_it_preloads() {
    let model = Model::saying("done");
    let world = World::with(&[agent("a", "skills: simplify", "x")]).using(&model);
    world
        .fails("run a")
        .stderr_has("the run needs the skill `simplify`, which is Claude Code's own");
    assert_eq!(model.requests().len(), 0);
}

#[test]
fn a_run_warns_that_it_lacks_claude_codes_own_agent() {
    let world = saying("subagent_type: statusline-setup").using(&Model::saying("done"));
    world
        .ok("run flow")
        .stderr_has("`skillpm run` and other clients do not have it")
        .stderr_has("--via claude");
}

#[test]
fn a_run_fails_when_it_calls_claude_codes_own_agent() {
    let model = Model::calling(&[delegate("statusline-setup")]);
    let world = saying("subagent_type: statusline-setup").using(&model);
    world
        .fails("run flow")
        .stderr_has("the run needs the agent `statusline-setup`, which is Claude Code's own");
}
