//! Two branches change the same generated files, and git merges them.

use crate::support::world::Output;
use crate::support::*;

/// Commits what `ours` and `theirs` do on two branches, and leaves their merge in conflict.
fn conflict(world: &World, ours: impl Fn(), theirs: impl Fn()) {
    world.commit(".", &[]);
    world.git(".", "checkout -qb theirs");
    theirs();
    world.commit(".", &[]);
    world.git(".", "checkout -q main");
    ours();
    world.commit(".", &[]);
    Output::of(world.program("git", "merge theirs").spawn().unwrap()).exits(1);
}

#[test]
fn edits_to_one_agent_on_two_branches_are_merged_in_its_generated_copies() {
    let world = World::with(&kit());
    world.own_agent("mine", "", "first\n\na\n\nb\n\nlast").ok("override reviewer mine");
    let edit = |old: &str, new: &str| {
        world
            .write(".claude/agents/mine.md", world.read(".claude/agents/mine.md").replace(old, new))
            .ok("install");
    };
    conflict(&world, || edit("first", "OURS"), || edit("last", "THEIRS"));
    world.read(".claude/agents/reviewer.md").has("<<<<<<<");
    world.fails("check");
    world.ok("install");
    world.ok("check");
    world.read(".claude/agents/reviewer.md").has("OURS").has("THEIRS");
    assert!(world.tree(".claude").values().all(|text| !text.contains("<<<<<<<")));
}

#[test]
fn overrides_from_two_branches_need_only_the_manifest_resolved() {
    let world = World::with(&[kit(), vec![agent("second", "", "x"), agent("third", "", "x")]].concat());
    world.write("CLAUDE.md", "# Ours\n").own_agent("mine", "", "x").ok("override reviewer mine");
    conflict(&world, || drop(world.ok("override second mine")), || drop(world.ok("override third mine")));
    world.refuses("install").has("`skillpm.toml` has merge conflict markers");
    let manifest = world.read("skillpm.toml");
    let both: String =
        manifest.split_inclusive('\n').filter(|line| !line.starts_with(['<', '=', '>'])).collect();
    world.write("skillpm.toml", both).ok("install");
    world.ok("check");
    world.read("CLAUDE.md").has("second -> mine").has("third -> mine").has("# Ours").lacks("====");
}

#[test]
fn branches_that_update_different_packages_merge_and_a_conflict_is_mended() {
    let world = World::new();
    let bump = |name: &str, version: &str| {
        world.commit(&format!("../{name}"), &[plugin(name, version), skill(name, "", version)])
    };
    world.write(".gitignore", ".claude\n").ok(&format!(
        "install {} {}",
        bump("a", "1.0.0"),
        bump("b", "1.0.0")
    ));
    world.commit(".", &[]);
    for (branch, name, version) in [("one", "a", "1.1.0"), ("two", "b", "1.1.0"), ("three", "a", "1.2.0")] {
        world.git(".", &format!("checkout -q -b {branch} main"));
        bump(name, version);
        world.ok(&format!("update {name}"));
        world.commit(".", &[]);
    }
    world.git(".", "merge -q two -m merge");
    world.ok("install --locked");
    assert!(!world.program("git", "merge -q one").status().unwrap().success());
    world.refuses("install --locked").has("merge conflict markers");
    world.ok("install");
    assert_eq!(world.installed(), ["a 1.2.0", "b 1.1.0"]);
    world.read("skillpm.lock").lacks("<<<<");
}
