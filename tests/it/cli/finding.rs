//! Finding one's way: a long list, one definition, its callers, and the words of other tools.

use crate::support::*;

fn with_many_skills() -> World {
    let skills: Vec<_> = (0..40).map(|n| skill(&format!("s{n}x"), "", "x")).collect();
    World::with(&kit_with(&skills))
}

#[test]
fn a_long_list_is_a_summary_that_says_how_to_see_the_rest() {
    let world = with_many_skills();
    world
        .ok("list")
        .stdout_has("42 definitions")
        .stdout_has("list --all")
        .never_says("s7x");
    world.ok("list --all").stdout_has("s7x");
}

#[test]
fn a_filter_keeps_the_names_that_hold_it() {
    with_many_skills()
        .ok("list S7X")
        .stdout_has("kit")
        .stdout_has("s7x")
        .never_says("s8x");
}

#[test]
fn a_filter_leaves_the_json_whole() {
    let world = World::with(&kit());
    assert_eq!(
        world.ok("list nope --json").json(),
        world.ok("list --json").json()
    );
}

#[test]
fn info_shows_one_definition() {
    let world = World::with(&kit());
    for name in ["reviewer", "kit:reviewer"] {
        world
            .ok(&format!("info {name}"))
            .stdout_has("About reviewer.")
            .never_says("About flow.");
    }
}

#[test]
fn info_prints_the_definition_that_overrides_a_name() {
    let world = World::with(&kit());
    world
        .own_agent("mine", "", "IDENTITY=mine")
        .ok("override reviewer mine");
    world
        .ok("info kit:reviewer --print")
        .stdout_has("IDENTITY=mine")
        .never_says("IDENTITY=plugin");
}

#[test]
fn the_callers_of_a_name_leave_out_other_calls() {
    let world = World::with(&kit_with(&[
        skill("other", "", "call subagent_type: \"helper\""),
        agent("helper", "", "x"),
    ]));
    world
        .ok("graph reviewer --callers")
        .stdout_has("flow")
        .never_says("helper");
    world
        .ok("graph other --callers")
        .stderr_has("nothing installed calls it");
}

#[test]
fn a_word_of_another_tool_does_what_ours_does() {
    let world = World::with(&kit());
    for (theirs, ours) in [
        ("tree", "graph"),
        ("show kit", "info kit"),
        ("view kit", "info kit"),
        ("validate", "check"),
        ("sync", "install"),
        ("upgrade", "update"),
    ] {
        assert_eq!(
            world.ok(&format!("{theirs} --json")).json(),
            world.ok(&format!("{ours} --json")).json()
        );
    }
}

#[test]
fn a_word_that_we_lack_points_to_ours() {
    let world = World::new();
    for (theirs, ours) in [
        ("ci", "skillpm install --locked"),
        ("plugin install a@b", "skillpm install NAME@MARKETPLACE"),
        ("marketplace update", "skillpm update"),
    ] {
        world.run(theirs).stderr_has(ours);
    }
}

#[test]
fn info_prints_a_definition_with_its_patch() {
    let world = World::with(&kit());
    world.ok("patch reviewer --set model=haiku");
    world.ok("info reviewer --print").stdout_has("haiku");
}

#[test]
fn info_shows_a_definition_that_is_in_no_package() {
    let world = World::with(&kit());
    world.own_agent("mine", "", "x");
    world.ok("info mine").stdout_has("About mine.");
}

#[test]
fn a_filter_leaves_out_the_advice_on_other_definitions() {
    let world = World::with(&[agent("greedy", "", "x")]);
    world.ok("list").stderr_has("no tool limit");
    world.ok("list nope").never_says("no tool limit");
}

#[test]
fn a_skill_that_is_taken_for_a_package_is_traced_to_its_own() {
    let world = World::with(&kit());
    for command in ["uninstall flow", "remove kit:flow", "update flow"] {
        world
            .refuses(command)
            .stderr_has("one of the skills of `kit`")
            .stderr_has("`skillpm disable kit:flow`");
    }
}
