//! Two branches change the same generated files, and git merges them.

use crate::support::*;

/// Does `change` with `ours` on one branch and with `theirs` on another, and leaves their merge in
/// conflict.
fn merge_in_conflict<T>(world: &World, ours: T, theirs: T, change: impl Fn(T)) {
    world.commit(".", &[]);
    world.git(".", "checkout -qb theirs");
    change(theirs);
    world.commit(".", &[]);

    world.git(".", "checkout -q main");
    change(ours);
    world.commit(".", &[]);
    world.run_program("git", "merge theirs").exits(1);
}

#[test]
fn edits_to_one_agent_on_two_branches_are_merged_in_its_generated_copies() {
    let world = World::with(&kit());
    world
        .own_agent("mine", "", "first\n\na\n\nb\n\nlast")
        .ok("override reviewer mine");
    merge_in_conflict(
        &world,
        ("first", "OURS"),
        ("last", "THEIRS"),
        |(old, new)| {
            world
                .replace(".claude/agents/mine.md", old, new)
                .ok("install");
        },
    );
    world.read(".claude/agents/reviewer.md").has("<<<<<<<");
    world.fails("check");

    world.ok("install");
    world.ok("check");
    world
        .read(".claude/agents/reviewer.md")
        .has("OURS")
        .has("THEIRS");
    world.all_text(".claude").lacks("<<<<<<<");
}

/// A world in the middle of a merge of two branches that each added an override.
fn merging_two_overrides() -> World {
    let world = World::with(&kit_with(&[
        agent("second", "", "x"),
        agent("third", "", "x"),
    ]));
    world
        .write("CLAUDE.md", "# Ours\n")
        .own_agent("mine", "", "x")
        .ok("override reviewer mine");
    merge_in_conflict(
        &world,
        "override second mine",
        "override third mine",
        |command| {
            world.ok(command);
        },
    );
    world
}

#[test]
fn a_conflict_in_the_manifest_is_the_users_to_resolve() {
    merging_two_overrides()
        .refuses("install")
        .stderr_has("`skillpm.toml` has merge conflict markers");
}

#[test]
fn a_conflict_in_the_map_of_overrides_is_repaired_from_the_manifest() {
    let world = merging_two_overrides();
    let manifest = world.read("skillpm.toml");
    let both_sides: String = manifest
        .split_inclusive('\n')
        .filter(|line| !line.starts_with(['<', '=', '>']))
        .collect();

    world.write("skillpm.toml", both_sides).ok("install");
    world.ok("check");
    world
        .read("CLAUDE.md")
        .has("second -> mine")
        .has("third -> mine")
        .has("# Ours")
        .lacks("====");
}

#[test]
fn an_underlined_heading_is_no_conflict_marker() {
    let world = World::with(&kit_with(&[agent("second", "", "x")]));
    world
        .write("CLAUDE.md", "Our own\n=======\n\nText.\n")
        .own_agent("mine", "", "x");
    merge_in_conflict(
        &world,
        "override reviewer mine",
        "override second mine",
        |command| {
            world.ok(command);
        },
    );

    world.git(".", "checkout --ours skillpm.toml");
    world.ok("install");
    world
        .read("CLAUDE.md")
        .has("Our own\n=======\n\nText.\n")
        .has("reviewer -> mine")
        .lacks("<<<");
}

/// Commits a version of the package in `../{name}`, and returns its URL.
fn release_at(world: &World, name: &str, version: &str) -> String {
    world.commit(
        &format!("../{name}"),
        &[plugin(name, version), skill(name, "", version)],
    )
}

/// A world on a branch that updated `a`, merged with one that updated `b`. The branch `one` has an
/// older `a`.
fn with_two_updates_merged() -> World {
    let world = World::new();
    let urls = ["a", "b"].map(|name| release_at(&world, name, "1.0.0"));
    world
        .write(".gitignore", ".claude\n")
        .ok(&format!("install {}", urls.join(" ")));
    world.commit(".", &[]);

    for (branch, name, version) in [
        ("one", "a", "1.1.0"),
        ("two", "b", "1.1.0"),
        ("three", "a", "1.2.0"),
    ] {
        world.git(".", &format!("checkout -q -b {branch} main"));
        release_at(&world, name, version);
        world.ok(&format!("update {name}"));
        world.commit(".", &[]);
    }
    world.git(".", "merge -q two -m merge");
    world
}

#[test]
fn updates_of_different_packages_merge_into_a_valid_lock() {
    with_two_updates_merged().ok("install --locked");
}

#[test]
fn a_conflict_in_the_lock_is_repaired_unless_the_install_is_locked() {
    let world = with_two_updates_merged();
    world.run_program("git", "merge -q one").exits(1);
    world
        .refuses("install --locked")
        .stderr_has("merge conflict markers");

    world.ok("install");
    assert_eq!(world.installed(), ["a 1.2.0", "b 1.1.0"]);
    world.read("skillpm.lock").lacks("<<<<");
}

#[test]
fn two_updates_of_one_committed_package_leave_no_markers() {
    let world = World::with(&kit());
    merge_in_conflict(&world, "OURS", "THEIRS", |body| {
        world.commit("../kit", &[agent("reviewer", "tools: Read", body)]);
        world.ok("update");
    });

    world.ok("install");
    world.read(INSTALLED_REVIEWER).has("OURS").lacks("<<<");
    world.ok("check");
}

#[test]
fn markers_around_hand_edits_stop_the_install() {
    let world = World::with(&kit());
    merge_in_conflict(&world, "OURS\n", "THEIRS\n", |line| {
        world.append(INSTALLED_REVIEWER, line);
    });
    world.refuses("install").stderr_has("a merge has left");
}
