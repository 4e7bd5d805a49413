//! Ordinary work with git goes in the sandbox as it goes outside.

use super::{names, repository, sandboxed};
use crate::support::*;

/// Work that stops in the middle of a rebase.
const UP_TO_A_CONFLICT: [&str; 5] = [
    "git checkout -q -b topic; mkdir -p tools/hooks/../x; echo two > b; \
     git add -A; git commit -qm two",
    "git mv b tools/x/b; git commit -qm moved; git tag v1",
    "echo three > a; touch new; git stash -qu; git branch -m topic topic/a; git branch -qD packed",
    "git gc -q; git checkout -q --detach; git stash pop -q; git commit -qam three; git branch side",
    "git checkout -q topic/a; echo four > a; git commit -qam four; \
     ! git rebase side >/dev/null 2>&1",
];

const AFTER_THE_CONFLICT: [&str; 1] = [
    "echo five > a; git add a; GIT_EDITOR=true git rebase --continue >/dev/null 2>&1; \
     echo six > a; git stash -q",
];

/// Prints all that the user can see of the repository.
const REPORT: &str =
    "git fsck --no-dangling; git status; git for-each-ref; git stash list; git reflog; ls -A";

/// A repository that `setup` has reshaped, with hooks in its work tree and a packed branch.
fn reshaped(setup: &str) -> World {
    let world = repository().env("SKILLPM", BINARY);
    let hooks = "mkdir -p tools/hooks; touch tools/hooks/x; git config core.hooksPath tools/hooks";
    world.shell(&format!(
        "{setup}\n{hooks}; git branch packed; git pack-refs --all"
    ));
    world
}

/// Runs `scripts` as the user in one world and sandboxed in the other, and asserts that they then
/// look the same.
#[track_caller]
fn assert_same_after<const N: usize>(outside: &World, inside: &World, scripts: [&str; N]) {
    outside.shell(&scripts.join("\n"));
    let strict = scripts.map(|script| format!("set -e; {script}"));
    assert_eq!(
        sandboxed(inside, strict.each_ref().map(String::as_str)),
        ["(no output)"; N]
    );
    assert_eq!(inside.shell(REPORT), outside.shell(REPORT));
}

#[track_caller]
fn assert_git_works_after(setup: &str) {
    let outside = reshaped(setup);
    let inside = reshaped(setup);
    assert_same_after(&outside, &inside, UP_TO_A_CONFLICT);
    assert_same_after(&outside, &inside, AFTER_THE_CONFLICT);
}

#[test]
#[ignore = "needs bwrap"]
fn git_works_in_a_plain_repository() {
    assert_git_works_after("");
}

#[test]
#[ignore = "needs bwrap, and git 2.45 or later"]
fn git_works_with_a_reftable() {
    assert_git_works_after(
        "rm -rf .git; git init -q -b main --ref-format=reftable; git add a; git commit -qm one",
    );
}

#[test]
#[ignore = "needs bwrap"]
fn git_works_with_a_split_index() {
    assert_git_works_after("git update-index --split-index; git config core.splitIndex true");
}

#[test]
#[ignore = "needs bwrap"]
fn git_works_in_a_linked_work_tree() {
    assert_git_works_after("mv $PWD ../main; git -C ../main worktree add -q $PWD; cd $PWD");
}

#[test]
#[ignore = "needs bwrap"]
fn git_works_in_a_project_below_its_repositorys_root() {
    assert_git_works_after(
        "rm -rf .git; git init -q ..; echo '/*\n!/project' > ../.gitignore; touch skillpm.toml; \
         $SKILLPM install; git add .; git commit -qm one",
    );
}

#[test]
#[ignore = "needs bwrap"]
fn a_plain_clone_stays_the_commands_own() {
    let world = repository();
    let results = sandboxed(
        &world,
        [
            "git clone -q . kept; git clone -q . gone",
            "rm -rf gone; git -C kept tag v1",
        ],
    );
    assert_eq!(results, ["(no output)"; 2]);
    assert_eq!(names(&world), ".git a kept");
    assert_eq!(world.git("kept", "tag"), "v1");
}

#[test]
#[ignore = "needs bwrap"]
fn a_commit_can_be_made_in_a_submodule() {
    let world = repository();
    world.shell(
        "git clone -q . ../lib; git -c protocol.file.allow=always submodule -q add ../lib sub",
    );
    sandboxed(
        &world,
        ["echo two > sub/a; git -C sub commit -qam inner; git commit -qam outer"],
    );
    assert_eq!(
        world.shell("git status --short; git -C sub log -1 --format=%s; git log -1 --format=%s"),
        "inner\nouter\n"
    );
}
