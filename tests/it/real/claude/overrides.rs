//! An override holds in Claude Code, by the installed files and by the hook.

use super::{calling, offline, start, with_skillpm_on_path};
use crate::support::*;

/// Returns the identity of the agent that the client starts for `call`.
fn who_runs(world: &World, call: Call) -> String {
    let model = calling(call);
    start(world, &model);
    model.subagents().concat()
}

/// Returns who runs for each way to call `reviewer`: bare, qualified, misspelt, and as a fork.
fn who_runs_by_each_route(world: &World) -> [String; 4] {
    let routes = [
        delegate("reviewer"),
        delegate("kit:reviewer"),
        delegate("Kit:Re Viewer"),
        use_skill("kit:forked"),
    ];
    routes.map(|call| who_runs(world, call))
}

fn kit_with_fork() -> Files {
    kit_with(&[skill(
        "forked",
        "context: fork\nagent: kit:reviewer",
        "Review.",
    )])
}

fn with_override() -> World {
    let world = World::with(&kit_with_fork());
    world
        .own_agent("custom", "", "IDENTITY=ours")
        .ok("override reviewer custom");
    world
}

#[test]
#[ignore = "needs claude"]
fn on_its_own_the_client_gives_a_projects_agent_only_the_bare_name() {
    let unaided = World::new();
    unaided
        .write_all(".claude/skills/kit", &kit_with_fork())
        .own_agent("reviewer", "", "IDENTITY=ours");
    assert_eq!(
        who_runs_by_each_route(&unaided),
        ["ours", "plugin", "plugin", "plugin"]
    );
}

#[test]
#[ignore = "needs claude"]
fn the_projects_agent_starts_however_it_is_called() {
    let world = with_skillpm_on_path(&with_override());
    assert_eq!(who_runs_by_each_route(&world), ["ours"; 4]);
}

#[test]
#[ignore = "needs claude"]
fn the_projects_agent_starts_for_a_teammate_without_skillpm() {
    let clone = with_override().cloned("clone", "");
    let lookup = clone.run_program("sh", "-c 'command -v skillpm'");
    assert_ne!(lookup.code, Some(0), "skillpm must not be on PATH");
    assert_eq!(who_runs_by_each_route(&clone), ["ours"; 4]);
}

/// A committed project with a plain override, a conditional one and an empty slot, and with the
/// hook working.
fn with_hook() -> World {
    let world = World::with(&kit_with(&[package("kit", "1.0.0", "[slots.judge]")]));
    world
        .own_agent("custom", "", "IDENTITY=before")
        .own_agent("ts-eye", "", "IDENTITY=typescript");
    world.ok("override reviewer custom");
    world.ok("override reviewer ts-eye --when changed-language=typescript");
    world.commit(".", &[]);
    with_skillpm_on_path(&world)
}

#[test]
#[ignore = "needs claude"]
fn the_hook_follows_an_edit_that_was_not_installed() {
    let world = with_hook();
    world.own_agent("custom", "", "IDENTITY=edited");
    assert_eq!(who_runs(&world, delegate("kit:reviewer")), "edited");
}

#[test]
#[ignore = "needs claude"]
fn the_hook_follows_the_branchs_changes() {
    let world = with_hook();
    world.write("app.ts", "x\n");
    assert_eq!(who_runs(&world, delegate("kit:reviewer")), "typescript");
}

#[test]
#[ignore = "needs claude"]
fn the_map_and_the_hook_tell_the_model_of_an_agent_beside_the_winner() {
    let world = with_hook();
    world.ok("override reviewer ts-eye --when 'changed=*.sql' --also");
    world.commit(".", &[]);
    world.write("a.sql", "x\n");

    let model = calling(delegate("kit:reviewer"));
    start(&world, &model);
    assert_eq!(model.subagents(), ["before"]);
    model.first_of("main").has("- reviewer + ts-eye (when");
    model.last_of("main").has("`ts-eye` work beside `reviewer`");
}

#[test]
#[ignore = "needs claude"]
fn the_hook_denies_an_empty_slot() {
    let model = calling(delegate("kit:judge"));
    start(&with_hook(), &model);
    model.last().has("skillpm override judge <AGENT>");
}

#[test]
#[ignore = "needs claude"]
fn the_hook_gives_a_projects_agent_the_name_in_a_user_scope_plugin() {
    let world = with_skillpm_on_path(&World::with_source(&kit()));
    world
        .own_agent("reviewer", "", "IDENTITY=ours")
        .ok("install -g ../kit");
    assert_eq!(who_runs(&world, delegate("kit:reviewer")), "ours");
}

/// Asserts that `run --via claude` with `flags` starts `who`, whether or not skillpm is on `PATH`.
#[track_caller]
fn assert_via_claude_starts(flags: &str, who: &str) {
    let world = World::with(&kit());
    world
        .own_agent("custom", "", "IDENTITY=custom")
        .own_agent("guest", "", "IDENTITY=guest")
        .ok("override reviewer custom");
    for world in [&world, &with_skillpm_on_path(&world)] {
        let model = calling(delegate("kit:reviewer"));
        offline(world, &model)
            .ok(&format!("run flow START --via claude {flags}"))
            .stdout_has("done");
        model.first_of("main").has("FLOW-BODY");
        assert_eq!(model.subagents(), [who]);
    }
}

#[test]
#[ignore = "needs claude"]
fn run_via_claude_needs_no_trusted_folder() {
    assert_via_claude_starts("", "custom");
}

#[test]
#[ignore = "needs claude"]
fn run_via_claude_carries_a_runs_override() {
    assert_via_claude_starts("--override reviewer=guest", "guest");
}
