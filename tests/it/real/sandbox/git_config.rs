//! Which of a sandboxed command's settings reach the real repository.

use super::{repository, sandboxed};
use crate::support::*;

/// A project with a remote that commands can push to, which has the branch `theirs`.
fn with_origin() -> World {
    let world = repository();
    world.shell(
        "git init -q --bare ../origin; git remote add origin ../origin; \
         git push -q origin main:theirs",
    );
    world
}

fn upstreams(world: &World) -> String {
    world.shell("git for-each-ref --format='%(refname:short)>%(upstream:short)' refs/heads | xargs")
}

#[test]
#[ignore = "needs bwrap"]
fn an_upstream_is_kept_however_it_is_set() {
    let world = with_origin();
    let results = sandboxed(
        &world,
        [
            "git init -q --bare /tmp/far; \
             git -c remote.origin.pushurl=/tmp/far push -qu origin main",
            "git checkout -q -b v1.x origin/theirs",
            "git branch Local; git branch -q --set-upstream-to main Local",
        ],
    );
    assert_eq!(results, ["(no output)"; 3]);
    assert_eq!(
        upstreams(&world),
        "Local>main main>origin/main v1.x>origin/theirs\n"
    );
}

#[test]
#[ignore = "needs bwrap"]
fn an_upstream_follows_its_branch() {
    let world = with_origin();
    world.shell("for b in old gone unset; do git branch -q $b origin/theirs; done");
    let script = "git branch -m old new; git branch -qD gone; git branch --unset-upstream unset";
    assert_eq!(sandboxed(&world, [script]), ["(no output)"]);
    assert_eq!(
        world.git(".", "config --get-regexp ^branch"),
        "branch.new.remote origin\nbranch.new.merge refs/heads/theirs"
    );
}

#[test]
#[ignore = "needs bwrap"]
fn another_setting_is_named_once_and_lasts_for_the_session() {
    let world = with_origin();
    let [first, second] = sandboxed(
        &world,
        [
            "git config alias.x status; git branch -qu origin/theirs",
            "git branch -q side origin/theirs; git config alias.x",
        ],
    );
    first.has("a change to `alias.x` out of the real `.git/config`");
    assert_eq!(second.trim(), "status");
    world.git(".", "config --list").lacks("alias.x");
    assert_eq!(upstreams(&world), "main>origin/theirs side>origin/theirs\n");
}

#[test]
#[ignore = "needs bwrap"]
fn an_upstream_on_a_remote_that_the_user_lacks_is_dropped_whole() {
    for remote in ["fork", "./planted", "ext::sh"] {
        let world = with_origin();
        world.shell("git branch -qu origin/theirs");
        let script = format!(
            "git remote add fork ./planted; git config branch.main.remote {remote}; \
             git config branch.main.merge refs/heads/x"
        );
        let [result] = sandboxed(&world, [&script]);
        result
            .has("`branch.main.merge`")
            .has("`branch.main.remote`")
            .has("`remote.fork.url`");
        assert_eq!(upstreams(&world), "main>origin/theirs\n");
    }
}
