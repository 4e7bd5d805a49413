//! The order of the rules that bind a name. Each world here has all the definitions of the one
//! before.

use super::started;
use crate::support::*;

/// `kit`, and a `reviewer` of the user's.
fn with_users_agent() -> World {
    let world = World::with(&kit()).env("SKILLPM_MANAGED_DIR", "../managed");
    world.write_all("~/.claude", &[agent("reviewer", "", "IDENTITY=user")]);
    world
}

fn with_projects_agent() -> World {
    let world = with_users_agent();
    world.own_agent("reviewer", "tools: Read, Bash", "IDENTITY=own");
    world
}

fn with_override() -> World {
    let world = with_projects_agent();
    world.ok("install");
    world
        .own_agent("custom", "", "IDENTITY=custom")
        .ok("override reviewer custom");
    world
}

fn with_administrators_agent() -> World {
    let world = with_override();
    world.write_all("../managed", &[agent("reviewer", "", "IDENTITY=managed")]);
    world
}

/// Asserts that `rule` binds `reviewer` to the agent `who`, however a run spells the name.
#[track_caller]
fn assert_bound(world: &World, rule: &str, who: &str) {
    world.ok("install");
    assert_eq!(world.ok("why reviewer --json").json()["rule"], rule);
    for name in ["reviewer", "kit:reviewer", "Kit:Re viewer"] {
        assert_eq!(started(world, name), [who], "{name}");
    }
    world.read(INSTALLED_REVIEWER).has("name: reviewer");
}

#[test]
fn a_projects_package_beats_the_users_agent() {
    let world = with_users_agent();
    assert_bound(&world, "package", "plugin");
    world.read(INSTALLED_REVIEWER).has("IDENTITY=plugin");
}

#[test]
fn the_projects_agent_beats_the_package() {
    let world = with_projects_agent();
    assert_bound(&world, "project", "own");
    world.read(INSTALLED_REVIEWER).has("IDENTITY=own");
}

#[test]
fn an_override_beats_the_projects_agent() {
    let world = with_override();
    assert_bound(&world, "override", "custom");
    world.read(INSTALLED_REVIEWER).has("IDENTITY=custom");
}

#[test]
fn a_runs_flag_beats_an_override() {
    let model = Model::calling(&[delegate("kit:reviewer")]);
    with_override()
        .using(&model)
        .ok("run flow --override reviewer=kit:reviewer");
    assert_eq!(model.subagents(), ["plugin"]);
}

#[test]
fn an_administrators_agent_beats_all_but_stays_out_of_the_projects_files() {
    let world = with_administrators_agent();
    assert_bound(&world, "managed", "managed");
    world.read(INSTALLED_REVIEWER).has("IDENTITY=custom");
}

#[test]
fn why_lists_every_definition_that_lost() {
    let why = with_administrators_agent().ok("why reviewer --json").json();
    assert_eq!(items(&why["shadowed"]).len(), 4);
}

#[test]
fn a_projects_agent_that_widens_the_packages_is_pointed_out() {
    with_projects_agent()
        .ok("install")
        .stderr_has("replaces the agent `kit:reviewer`, and gains Bash")
        .stderr_has("skillpm override kit:reviewer kit:reviewer");
}

/// A world that keeps the package's `reviewer`, though the project has its own.
fn keeping_the_original() -> World {
    let world = World::with(&kit());
    world
        .own_agent("reviewer", "", "IDENTITY=own")
        .ok("override kit:reviewer kit:reviewer");
    world
}

#[test]
fn overriding_a_name_with_itself_keeps_the_original() {
    let world = keeping_the_original();
    assert_eq!(started(&world, "reviewer"), ["plugin"]);
    let listed = world.ok("override --json").json();
    assert_eq!(only(&listed["overrides"])["use"], "kit:reviewer");
}

#[test]
fn removing_an_override_lets_the_next_rule_win() {
    let world = keeping_the_original();
    world.ok("override kit:reviewer --remove");
    assert_eq!(started(&world, "reviewer"), ["own"]);
}

#[test]
fn a_skill_is_overridden_as_an_agent_is() {
    let model = Model::saying("done");
    let world = World::with(&kit()).using(&model);
    world.ok("override flow my-flow");
    world
        .append(".claude/skills/my-flow/SKILL.md", "MY-FLOW\n")
        .ok("run kit:flow");
    model
        .last()
        .has("MY-FLOW")
        .has("subagent_type: \"kit:reviewer\"");
    world.read(INSTALLED_FLOW).has("MY-FLOW");
}

#[test]
fn a_copy_of_a_flows_skill_is_still_a_flow() {
    for command in ["eject pr-review-flow", "override pr-review-flow our-flow"] {
        let world = World::with_builtin("pr-review");
        world.ok(command).never_says("warning");
        world.ok("run pr-review --dry-run").stdout_has("findings");
    }
}

#[test]
fn a_skill_without_steps_in_a_flows_place_is_warned_of() {
    World::with_builtin("pr-review")
        .own_skill("plain", "", "x")
        .ok("override pr-review-flow plain")
        .stderr_has("runs as an ordinary skill");
}
