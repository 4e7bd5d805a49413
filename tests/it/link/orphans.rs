//! No rule stops applying without a word, and no note is said twice.

use super::renames::{rename_upstream, with_mine};
use crate::support::*;

const GONE: &str = "stops applying: `reviewer` is gone, and may now be `critic`";

#[test]
fn an_update_that_orphans_a_rule_needs_a_yes() {
    for (command, rule) in [
        ("override reviewer mine", "the override of `reviewer`"),
        ("override Explore kit:reviewer", "the override of `Explore`"),
        ("patch reviewer --set model=opus", "the patch of `reviewer`"),
        ("disable reviewer", "the `disable` entry of `reviewer`"),
    ] {
        let world = with_mine();
        world.ok(command);
        rename_upstream(&world, "");
        world
            .refuses("update")
            .stderr_has("`kit` would leave a customization matching nothing")
            .stderr_has(&format!("{rule} {GONE}"))
            .never_says("allowed to do more");
        world.ok("update --yes");
    }
}

#[test]
fn so_does_one_that_orphans_the_projects_agent_of_the_same_name() {
    let world = World::with(&kit());
    world.own_agent("reviewer", "", "x").ok("install");
    rename_upstream(&world, "");
    world
        .refuses("update")
        .stderr_has(&format!("`.claude/agents/reviewer.md` {GONE}"));
}

#[test]
fn so_does_one_that_no_longer_calls_the_projects_agent() {
    let world = World::with(&[skill("flow", "", "subagent_type: \"reviewer\"")]);
    world.own_agent("reviewer", "", "x");
    world.commit("../kit", &[skill("flow", "", "subagent_type: \"critic\"")]);
    world.refuses("update").stderr_has(GONE);
}

#[test]
fn so_does_one_that_orphans_an_override_of_a_file() {
    let world = World::with(&kit_with(&[file("old/prompt.md", "Review it.")]));
    let rule = "[overrides]\n'kit:prompt.md' = 'mine.md'\n";
    world.write("mine.md", "MINE").append("skillpm.toml", rule);
    let new = [file("new/text.md", "Review it."), file("z.txt", "Other.")];
    world.delete("../kit/old").commit("../kit", &new);
    world
        .refuses("update")
        .stderr_has("`old/prompt.md` is gone, and may now be `new/text.md`");
}

#[test]
fn a_rename_that_no_rule_is_about_needs_none() {
    let world = with_mine();
    rename_upstream(&world, "");
    world.ok("update");
}

#[test]
fn removing_a_package_needs_none() {
    let world = with_mine();
    world.ok("override reviewer mine");
    world.ok("remove kit");
}

#[test]
fn outdated_says_so_beforehand() {
    let world = with_mine();
    world.ok("override reviewer mine");
    rename_upstream(&world, "");
    world.ok("outdated").stdout_has(GONE);
    let outdated = world.ok("outdated --json").json();
    assert_eq!(outdated["packages"][0]["orphans"][0]["successor"], "critic");
}

#[test]
fn a_directory_that_orphans_a_rule_warns_once_and_stops_nothing() {
    let world = World::with_source(&kit());
    world.own_agent("reviewer", "", "x").ok("install ../kit");
    world.delete("../kit/agents/reviewer.md").write_all(
        "../kit",
        &[skill("flow", "", "x"), agent("critic", "", "x")],
    );
    world.ok("install").stderr_has(GONE);
    world.ok("install").never_says("stops applying");
}

#[test]
fn check_warns_of_an_orphaned_override_and_only_strict_fails() {
    let world = with_mine();
    world.ok("override kit:reviewer mine");
    rename_upstream(&world, "");
    world.ok("update --yes");

    let warning = "the override of `kit:reviewer` matches nothing";
    world.ok("check").stderr_has(warning);
    world.fails("check --strict").stderr_has("with 1 warning");
    assert_eq!(world.fails("check --strict --json").json()["ok"], false);
}

#[test]
fn a_replacement_is_noted_only_when_it_changes() {
    let world = World::with(&kit());
    world.own_agent("reviewer", "tools: Read", "x");
    world
        .ok("install --dry-run")
        .stderr_has("replaces the agent");
    world.ok("install").stderr_has("replaces the agent");
    for command in ["install", "install pr-review", "update"] {
        world.ok(command).never_says("replaces the agent");
    }

    world.own_agent("reviewer", "tools: Read, Bash", "x");
    world.ok("install").stderr_has("and gains Bash");
}

#[test]
fn an_orphan_is_shown_after_every_file() {
    let world = with_mine();
    world.ok("override reviewer mine");
    rename_upstream(&world, "");
    let output = world.ok("update --dry-run");
    let (_, after) = output.stderr.split_once(GONE).unwrap();
    output.stderr_has("Would update");
    assert!(!after.contains("Would "), "{after}");
}
