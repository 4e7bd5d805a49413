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
    world
        .own_agent("mine", "", "first\n\na\n\nb\n\nlast")
        .ok("override reviewer mine");
    let edit = |old: &str, new: &str| {
        world
            .write(
                ".claude/agents/mine.md",
                world.read(".claude/agents/mine.md").replace(old, new),
            )
            .ok("install");
    };
    conflict(&world, || edit("first", "OURS"), || edit("last", "THEIRS"));
    world.read(".claude/agents/reviewer.md").has("<<<<<<<");
    world.fails("check");
    world.ok("install");
    world.ok("check");
    world
        .read(".claude/agents/reviewer.md")
        .has("OURS")
        .has("THEIRS");
    assert!(
        world
            .tree(".claude")
            .values()
            .all(|text| !text.contains("<<<<<<<"))
    );
}

#[test]
fn overrides_from_two_branches_need_only_the_manifest_resolved() {
    let world = World::with(
        &[
            kit(),
            vec![agent("second", "", "x"), agent("third", "", "x")],
        ]
        .concat(),
    );
    world
        .write("CLAUDE.md", "# Ours\n")
        .own_agent("mine", "", "x")
        .ok("override reviewer mine");
    conflict(
        &world,
        || drop(world.ok("override second mine")),
        || drop(world.ok("override third mine")),
    );
    world
        .refuses("install")
        .has("`skillpm.toml` has merge conflict markers");
    let manifest = world.read("skillpm.toml");
    let both: String = manifest
        .split_inclusive('\n')
        .filter(|line| !line.starts_with(['<', '=', '>']))
        .collect();
    world.write("skillpm.toml", both).ok("install");
    world.ok("check");
    world
        .read("CLAUDE.md")
        .has("second -> mine")
        .has("third -> mine")
        .has("# Ours")
        .lacks("====");
}

#[test]
fn branches_that_update_different_packages_merge_and_a_conflict_is_mended() {
    let world = World::new();
    let bump = |name: &str, version: &str| {
        world.commit(
            &format!("../{name}"),
            &[plugin(name, version), skill(name, "", version)],
        )
    };
    world.write(".gitignore", ".claude\n").ok(&format!(
        "install {} {}",
        bump("a", "1.0.0"),
        bump("b", "1.0.0")
    ));
    world.commit(".", &[]);
    for (branch, name, version) in [
        ("one", "a", "1.1.0"),
        ("two", "b", "1.1.0"),
        ("three", "a", "1.2.0"),
    ] {
        world.git(".", &format!("checkout -q -b {branch} main"));
        bump(name, version);
        world.ok(&format!("update {name}"));
        world.commit(".", &[]);
    }
    world.git(".", "merge -q two -m merge");
    world.ok("install --locked");
    assert!(
        !world
            .program("git", "merge -q one")
            .status()
            .unwrap()
            .success()
    );
    world
        .refuses("install --locked")
        .has("merge conflict markers");
    world.ok("install");
    assert_eq!(world.installed(), ["a 1.2.0", "b 1.1.0"]);
    world.read("skillpm.lock").lacks("<<<<");
}

#[test]
fn an_underlined_heading_is_no_conflict_marker() {
    let world = World::with(&[kit(), vec![agent("second", "", "x")]].concat());
    world
        .write("CLAUDE.md", "Our own\n=======\n\nText.\n")
        .own_agent("mine", "", "x");
    conflict(
        &world,
        || drop(world.ok("override reviewer mine")),
        || drop(world.ok("override second mine")),
    );
    world.git(".", "checkout --ours skillpm.toml");
    world.ok("install");
    world
        .read("CLAUDE.md")
        .has("Our own\n=======\n\nText.\n")
        .has("reviewer -> mine")
        .lacks("<<<");
}

fn update_to(world: &World, body: &str) {
    world.commit("../kit", &[agent("reviewer", "tools: Read", body)]);
    world.ok("update");
}

#[test]
fn two_updates_of_one_committed_package_leave_no_markers() {
    let world = World::with(&kit());
    conflict(
        &world,
        || update_to(&world, "OURS"),
        || update_to(&world, "THEIRS"),
    );
    world.ok("install");
    world
        .read(".claude/skills/kit/agents/reviewer.md")
        .has("OURS")
        .lacks("<<<");
    world.ok("check");
}

#[test]
fn markers_around_hand_edits_stop_the_install() {
    let world = World::with(&kit());
    let edit = |word| {
        world.append(".claude/skills/kit/agents/reviewer.md", word);
    };
    conflict(&world, || edit("OURS\n"), || edit("THEIRS\n"));
    world.refuses("install").has("a merge has left");
}
