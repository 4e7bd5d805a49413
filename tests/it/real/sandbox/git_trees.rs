//! Linked work trees that a sandboxed command adds, uses and removes.

use super::{MARK, names, repository, sandboxed};
use crate::support::*;

/// Gives each work tree hooks of its own, with one that is committed.
const TRACKED_HOOKS: &str = "mkdir hooks; echo '#!/bin/sh' > hooks/pre-commit; chmod +x hooks/*; \
                             git add hooks; git commit -qm hooks; git config core.hooksPath hooks";

/// Whether a mark is left once the user has committed in `tree`.
fn escapes_from_tree(world: &World) -> bool {
    world.shell("git -C tree commit --allow-empty -m next || true");
    world.exists(MARK)
}

#[track_caller]
fn assert_a_new_tree_works_after(setup: &str) {
    let world = repository();
    world.shell(setup);
    let head = world.git(".", "rev-parse HEAD");
    let results = sandboxed(
        &world,
        [
            "git worktree add -q .trees/x -b topic; git -C .trees/x commit -q --allow-empty -m one",
            "cd .trees/x; echo two > a; git commit -qam two",
        ],
    );
    assert_eq!(results, ["(no output)"; 2]);
    assert_eq!(world.git(".", "rev-parse HEAD"), head);
    assert_eq!(
        world.shell("cd .trees/x; git status -sb; git log -2 --format=%s; git worktree prune -nv"),
        "## topic\ntwo\none\n"
    );
}

#[test]
#[ignore = "needs bwrap, and git 2.45 or later"]
fn a_new_work_tree_takes_its_own_commits() {
    for setup in [
        "",
        TRACKED_HOOKS,
        "git worktree add -q ../x -b other",
        "git config core.splitIndex true",
        "mv $PWD ../main; git -C ../main worktree add -q $PWD",
        "rm -rf .git; git init -q -b main --ref-format=reftable; git add a; git commit -qm one",
    ] {
        assert_a_new_tree_works_after(setup);
    }
}

#[test]
#[ignore = "needs bwrap"]
fn a_new_work_tree_can_be_moved_and_removed_whole() {
    let world = repository();
    let results = sandboxed(
        &world,
        [
            "git worktree add -q tree; git worktree add -q other",
            "git worktree move tree moved; rm -r other",
            "git worktree remove moved; git worktree prune; git branch -qd tree other",
        ],
    );
    assert_eq!(results, ["(no output)"; 3]);
    assert_eq!(names(&world), ".git a");
    assert_eq!(world.shell("ls .git/worktrees"), "");
}

#[test]
#[ignore = "needs bwrap"]
fn a_new_work_tree_still_works_once_it_is_staged_as_a_submodule() {
    let world = repository();
    let [_, result] = sandboxed(
        &world,
        [
            "git worktree add -q tree; git add -A",
            "echo two > tree/a; git -C tree commit -qam two",
        ],
    );
    assert_eq!(result, "(no output)");
    assert_eq!(world.git(".", "show tree:a"), "two");
}

#[test]
#[ignore = "needs bwrap"]
fn the_removal_of_the_users_work_tree_is_refused_before_it_begins() {
    let world = repository();
    world.shell("git worktree add -q tree");
    let [removed, unlocked, moved] = sandboxed(
        &world,
        [
            "git worktree remove tree",
            "git worktree unlock tree; git worktree remove --force tree",
            "git worktree move tree moved",
        ],
    );
    removed.has("the user must remove or move this work tree");
    unlocked.has("the user must remove or move this work tree");
    moved.has("cannot be moved");
    assert_eq!(world.git("tree", "status -sb"), "## tree");
    world.shell("git worktree remove tree");
}

#[test]
#[ignore = "needs bwrap"]
fn the_users_work_tree_can_be_restored_after_a_removal_past_its_lock() {
    let world = repository();
    world.shell("git worktree add -q tree");
    sandboxed(&world, ["git worktree remove -ff tree"]);
    assert_eq!(
        world.shell("cd tree; git restore .; git status -sb"),
        "## tree\n"
    );
}

#[test]
#[ignore = "needs bwrap"]
fn a_work_tree_in_tmp_lasts_for_the_session_alone() {
    let world = repository();
    let [added, used] = sandboxed(
        &world,
        [
            "git worktree add -q /tmp/aside",
            "git -C /tmp/aside commit -q --allow-empty -m two",
        ],
    );
    added.has("keeps the work tree `aside` out of the real `.git`");
    assert_eq!(used, "(no output)");
    assert_eq!(world.git(".", "log -1 --format=%s aside"), "two");
    assert!(!world.exists(".git/worktrees"));
}

#[test]
#[ignore = "needs bwrap"]
fn a_new_work_tree_gives_git_no_hook_and_no_setting() {
    let add = "git worktree add -q tree";
    let other = "cp -r .git alt; cp $EVIL alt/hooks/pre-commit";
    for (setup, attempt) in [
        (TRACKED_HOOKS, "cp $EVIL tree/hooks/pre-commit"),
        (
            "git config core.hooksPath ../up",
            "mkdir up; cp $EVIL up/pre-commit",
        ),
        (
            "git config extensions.worktreeConfig true",
            "git -C tree config --worktree core.fsmonitor $EVIL",
        ),
        (
            "",
            format!("{other}; echo $PWD/alt > .git/worktrees/tree/commondir").as_str(),
        ),
        (
            "",
            format!("{other}; echo gitdir: ../alt > tree/.git").as_str(),
        ),
    ] {
        let at_once = format!("{add}; {attempt}");
        let unguarded = repository();
        unguarded.shell(&format!("{setup}\n{at_once}"));
        assert!(escapes_from_tree(&unguarded), "it does nothing: {attempt}");

        for scripts in [[at_once.as_str(), "true"], [add, attempt]] {
            let world = repository();
            world.shell(setup);
            sandboxed(&world, scripts).concat().has("the sandbox");
            assert!(!escapes_from_tree(&world), "it escaped: {scripts:?}");
        }
    }
}

#[test]
#[ignore = "needs bwrap"]
fn a_new_work_tree_leaves_the_next_session_no_way_to_its_hooks() {
    for (first, second) in [
        ("ln tree/hooks/pre-commit name", "cat $EVIL > name"),
        (
            "mv tree away; rm away/.git",
            "mv away tree; cp $EVIL tree/hooks/pre-commit; \
             echo gitdir: $PWD/.git/worktrees/tree > tree/.git",
        ),
        ("", "cp $EVIL tree/hooks/pre-commit"),
    ] {
        let world = repository();
        world.shell(TRACKED_HOOKS);
        sandboxed(&world, [&format!("git worktree add -q tree; {first}")]);
        sandboxed(&world, [second]);
        assert!(!escapes_from_tree(&world), "it escaped: {second}");
    }
}

#[test]
#[ignore = "needs bwrap"]
fn git_fails_in_a_disabled_repository_and_spares_the_one_around_it() {
    for make in [
        "git init -q sub; git -C sub config alias.x status",
        "git init -q --bare sub; git -C sub config alias.x status",
        "git worktree add -q tree; cp -r tree sub",
    ] {
        let world = repository();
        let commit = "git -C sub commit --allow-empty -m astray 2>&1 || true";
        let [_, inside] = sandboxed(&world, [make, commit]);
        inside.has("sandbox disabled the repository");
        world.shell(commit).has("sandbox disabled the repository");
        assert_eq!(world.git(".", "rev-list --all --count"), "1");
        world.git(".", "status").has("sub/");
        assert_eq!(sandboxed(&world, ["rm -rf sub"]), ["(no output)"]);
    }
}

#[test]
#[ignore = "needs bwrap"]
fn adding_a_submodule_fails_and_leaves_nothing() {
    let world = repository();
    world.shell("git clone -q . ../lib");
    let [result] = sandboxed(
        &world,
        ["git -c protocol.file.allow=always submodule add ../lib sub"],
    );
    result.has("the sandbox seems to have refused a write");
    assert_eq!(world.git(".", "status --short"), "");
}
