//! `[renamed]` carries what was written for an old name over to the new one.

use crate::link::started;
use crate::support::*;

pub(super) const INSTALLED_CRITIC: &str = ".claude/skills/kit/agents/critic.md";
const RENAMED: &str = "[renamed]\nreviewer = 'critic'";

/// Has `../kit` call its agent `critic` from now on, with `declared` in its manifest.
pub(super) fn rename_upstream(world: &World, declared: &str) {
    world.delete("../kit/agents/reviewer.md").commit(
        "../kit",
        &[
            package("kit", "1.1.0", declared),
            skill("flow", "", "FLOW-BODY: call subagent_type: \"critic\""),
            agent("critic", "tools: Read", "IDENTITY=plugin"),
            agent("unrelated", "tools: Read", "Counts the words of a text."),
        ],
    );
}

/// A world with `kit`, and the project's agent `mine`.
pub(super) fn with_mine() -> World {
    let world = World::with(&kit());
    world.own_agent("mine", "tools: Read", "IDENTITY=mine");
    world
}

#[test]
fn an_override_follows_with_no_question() {
    for key in ["reviewer", "kit:reviewer"] {
        let world = with_mine();
        world.ok(&format!("override {key} mine"));
        rename_upstream(&world, RENAMED);
        world
            .ok("update")
            .stderr_has("has renamed `reviewer` to `critic`");

        world.read(INSTALLED_CRITIC).has("IDENTITY=mine");
        world.read("CLAUDE.md").has("kit:critic -> mine");
        world.ask_hook("kit:critic").stdout_has("\"mine\"");
        assert_eq!(started(&world, "critic"), ["mine"]);
        world.ok("check --strict");
    }
}

#[test]
fn the_projects_agent_of_the_old_name_follows() {
    let world = World::with(&kit());
    world.own_agent("reviewer", "", "IDENTITY=own");
    rename_upstream(&world, RENAMED);
    world.ok("update");
    world.read(INSTALLED_CRITIC).has("IDENTITY=own");
    assert_eq!(started(&world, "critic"), ["own"]);
}

#[test]
fn a_patch_follows_through_two_renames() {
    let world = World::with(&kit());
    world.ok("patch reviewer --set model=opus");
    rename_upstream(&world, "[renamed]\nreviewer = 'judge'\njudge = 'critic'");
    world.ok("update");
    world.read(INSTALLED_CRITIC).has("model: opus");
    world.ok("check --strict");
}

#[test]
fn a_saved_edit_follows() {
    let world = World::with(&kit());
    world.append(INSTALLED_REVIEWER, "EDITED\n");
    world.ok(&format!("patch {INSTALLED_REVIEWER}"));
    rename_upstream(&world, RENAMED);
    world.ok("update");
    world
        .read(INSTALLED_CRITIC)
        .has("name: critic")
        .has("EDITED");
    assert!(!world.exists("skillpm-edits/kit/agents/reviewer.md.diff"));
    world.ok("check --strict");
}

#[test]
fn what_was_disabled_stays_so() {
    let world = World::with(&kit());
    world.ok("disable kit:reviewer");
    rename_upstream(&world, RENAMED);
    world.ok("update");
    assert!(!world.exists(INSTALLED_CRITIC));
}

#[test]
fn a_target_follows() {
    let world = World::with(&kit());
    world.ok("override Explore kit:reviewer");
    rename_upstream(&world, RENAMED);
    world.ok("update");
    assert_eq!(world.winner("Explore"), "critic");
}

#[test]
fn an_override_of_the_new_name_comes_first() {
    let world = with_mine();
    world.ok("override kit:reviewer mine");
    rename_upstream(&world, RENAMED);
    world.ok("update");
    world.ok("override critic unrelated");
    assert_eq!(world.winner("critic"), "unrelated");
}

#[test]
fn ejecting_ends_the_rules_of_the_old_name() {
    let world = World::with(&kit());
    world.ok("patch kit:reviewer --set model=opus");
    rename_upstream(&world, RENAMED);
    world.ok("update");
    world.ok("eject kit:critic");
    world.read(".claude/agents/critic.md").has("model: opus");
    world.read("skillpm.toml").lacks("reviewer");
}

#[test]
fn a_policy_goes_on_protecting_the_new_name() {
    let world = with_mine().managed();
    world.write(
        "../managed/policy.toml",
        "forbid-overrides = ['kit:reviewer']",
    );
    rename_upstream(&world, RENAMED);
    world.ok("update");
    world
        .refuses("override critic mine")
        .stderr_has("does not allow `kit:critic`");
}

#[test]
fn an_override_of_a_file_follows_the_file_or_its_directory() {
    for (key, renamed) in [
        ("old/prompt.md", "'old/prompt.md' = 'new/text.md'"),
        ("prompt.md", "'old/prompt.md' = 'new/text.md'"),
        (
            "old/prompt.md",
            "old = 'new'\n'new/prompt.md' = 'new/text.md'",
        ),
    ] {
        let world = World::with(&kit_with(&[file("old/prompt.md", "ORIGINAL")]));
        let rule = format!("[overrides]\n'kit:{key}' = 'mine.md'\n");
        world.write("mine.md", "MINE").append("skillpm.toml", &rule);
        let manifest = package("kit", "1.1.0", &format!("[renamed]\n{renamed}"));
        world
            .delete("../kit/old")
            .commit("../kit", &[manifest, file("new/text.md", "ORIGINAL")]);

        world.ok("update");
        assert_eq!(world.read(".claude/skills/kit/new/text.md"), "MINE");
        world.ok("check --strict");
        world.ok("override kit:new/text.md --remove");
    }
}

#[test]
fn an_author_is_warned_of_a_rename_to_nothing() {
    let manifest = package("kit", "1.0.0", "[renamed]\na = 'b'\nb = 'a'");
    World::with_source(&kit_with(&[manifest]))
        .at("../kit")
        .ok("check")
        .stderr_has("has no effect for the rename from `a` to `b`");
}

#[test]
fn a_rule_of_the_old_name_is_undone_under_the_new_one() {
    for (rule, undo) in [
        ("override reviewer mine", "override critic --remove"),
        ("override kit:reviewer mine", "override kit:critic --remove"),
        ("patch reviewer --set model=opus", "patch critic --remove"),
        ("disable reviewer", "enable critic"),
    ] {
        let world = with_mine();
        world.ok(rule);
        rename_upstream(&world, RENAMED);
        world.ok("update");
        world.ok(undo);
        world.read("skillpm.toml").lacks("reviewer");
    }
}

#[test]
fn commands_take_the_old_name() {
    let world = with_mine();
    rename_upstream(&world, RENAMED);
    world.ok("update");
    assert_eq!(world.winner("reviewer"), "critic");
    world.ok("override reviewer mine");
    assert_eq!(world.winner("critic"), "mine");
    world.ok("override reviewer --remove");
    assert_eq!(world.winner("critic"), "critic");
}

#[test]
fn the_override_map_has_the_bare_new_name() {
    let world = with_mine();
    world.ok("override reviewer mine");
    rename_upstream(&world, RENAMED);
    world.ok("update");
    world.read("CLAUDE.md").has("- critic -> mine");
}
