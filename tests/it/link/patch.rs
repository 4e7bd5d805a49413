//! Changing a part of a package's definition with `patch`, and leaving one out with `disable`.

use crate::support::*;

/// `kit`, with two fields of its agent changed, and text put before and after its body.
fn patched() -> World {
    let world = World::with(&kit());
    world
        .write("docs/a.md", "AFTER\r\n")
        .write("docs/b.md", "BEFORE");
    world.ok("patch kit:reviewer --set model=opus --set tools=Read,Grep \
         --append docs/a.md --prepend docs/b.md");
    world
}

/// Updates `kit` to a release whose agent has the identity `second`.
fn update(world: &World) -> Output {
    world.commit(
        "../kit",
        &[agent("reviewer", "tools: Read", "IDENTITY=second")],
    );
    world.ok("update")
}

#[test]
fn a_patch_applies_on_top_of_an_update() {
    let world = patched();
    update(&world).stderr_has("your patch applies on top");
    world
        .read(INSTALLED_REVIEWER)
        .has("BEFORE\n\nIDENTITY=second\n\nAFTER\n");
}

#[test]
fn a_run_uses_the_patched_fields() {
    let model = Model::calling(&[delegate("reviewer")]);
    let world = patched().using(&model);
    update(&world);

    world.ok("run flow");
    let request = model.first_of("second");
    assert_eq!(request.tools(), ["Read", "Grep"]);
    assert_eq!(request.model(), "claude-opus-5-6");
}

#[test]
fn a_misspelt_key_is_refused() {
    for command in [
        "patch reviewer --set modle=x",
        "patch reviewer --unset modle",
    ] {
        patched()
            .refuses(command)
            .stderr_has("did you mean `model`?");
    }
}

#[test]
fn unset_takes_one_key_out_of_the_patch() {
    let world = patched();
    world
        .ok("patch kit:reviewer --unset model")
        .stderr_has("Unpatching kit:reviewer: model");
    world.read("skillpm.toml").lacks("opus");
    world
        .read(INSTALLED_REVIEWER)
        .lacks("opus")
        .has("Grep")
        .has("BEFORE")
        .has("AFTER");
}

#[test]
fn unset_brings_back_the_authors_value() {
    let world = patched();
    world.ok("patch kit:reviewer --unset tools --unset append");
    world
        .read(INSTALLED_REVIEWER)
        .has("\ntools: Read\n")
        .lacks("AFTER");
}

#[test]
fn unsetting_the_last_key_leaves_no_patch() {
    let world = World::with(&kit());
    let before = world.tree(".");
    world.ok("patch kit:reviewer --set model=opus");
    world.ok("patch kit:reviewer --unset model");
    assert_eq!(world.tree("."), before);
}

#[test]
fn remove_takes_the_whole_patch_away() {
    let world = patched();
    world.ok("patch kit:reviewer --remove");
    world.read(INSTALLED_REVIEWER).lacks("AFTER");
    assert_eq!(
        world.read(INSTALLED_REVIEWER),
        world.read("../kit/agents/reviewer.md")
    );
}

#[test]
fn the_projects_own_agent_is_not_patched() {
    let world = World::with(&kit());
    world
        .own_agent("mine", "", "x")
        .ok("override reviewer mine");
    world
        .refuses("patch mine --set tools=Read")
        .stderr_has("edit `.claude/agents/mine.md`");
}

#[test]
fn disable_leaves_a_definition_out() {
    let world = World::with(&kit());
    world.ok("disable kit:flow");
    assert!(!world.exists(".claude/skills/kit/skills/flow"));
    assert_eq!(world.listed("kit")["skills"], json!([]));
}

#[test]
fn enable_undoes_disable() {
    let world = World::with(&kit());
    let before = world.tree(".");
    world.ok("disable kit:flow");
    world.ok("enable flow");
    assert_eq!(world.tree("."), before);
}
