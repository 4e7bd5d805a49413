//! What the change is measured against.

use super::{approving, on_new_branch, prompt_of, refusal_of, with_a_commit};
use crate::support::*;

/// A project whose branch `work` left `release`, which has a commit that `main` lacks.
fn branched_from_release() -> World {
    let world = on_new_branch(&[]);
    world.commit(".", &[file("released.py", "RELEASED\n")]);
    world.git(".", "branch release");
    world.commit(".", &[file("work.py", "WORK\n")]);
    world
}

/// Returns a clone as CI makes one: detached, with no local branch and no `origin/HEAD`.
fn as_in_ci(world: &World, options: &str) -> World {
    let clone = world.cloned("ci", options);
    clone.git(".", "checkout -q --detach");
    clone.git(".", "branch -D work");
    clone.git(".", "remote set-head origin --delete");
    clone
}

#[test]
fn a_detached_checkout_finds_the_default_branch_under_origin() {
    let clone = as_in_ci(&with_a_commit(), "");
    prompt_of(&clone, "").has("1 file against `origin/main`");
}

#[test]
fn a_ci_service_names_the_base() {
    let clone = as_in_ci(&branched_from_release(), "");
    let commit = clone.git(".", "rev-parse origin/release");
    for (variable, value) in [
        ("GITHUB_BASE_REF", "release"),
        ("CI_MERGE_REQUEST_TARGET_BRANCH_NAME", "release"),
        ("CI_MERGE_REQUEST_DIFF_BASE_SHA", commit.trim()),
        ("CI_DEFAULT_BRANCH", "release"),
    ] {
        prompt_of(&clone.env(variable, value), "").has("The change is 1 file ");
    }
    prompt_of(&clone, "").has("The change is 2 files ");
}

#[test]
fn the_flag_beats_the_ci_service() {
    let world = branched_from_release().env("GITHUB_BASE_REF", "main");
    prompt_of(&world, "--base release").has("1 file against `release`");
}

#[test]
fn no_other_branch_stands_in_for_the_one_that_ci_names() {
    refusal_of(&with_a_commit().env("GITHUB_BASE_REF", "absent"), "")
        .stderr_has("`GITHUB_BASE_REF` says that the change's base is `absent`");
}

#[test]
fn githubs_merge_commit_needs_only_its_parents() {
    let world = with_a_commit();
    world.git(".", "checkout -q -B work main");
    world.git(".", "merge -q --no-ff -m merged work@{1}");
    // Cloning adds a commit, so from the merge the depth is 2.
    let clone = as_in_ci(&world, "--depth 3 --no-local");
    clone.git(".", "checkout -q HEAD^");
    let clone = clone
        .env("GITHUB_BASE_REF", "main")
        .env("GITHUB_REF", "refs/pull/7/merge")
        .env("GITHUB_SHA", clone.git(".", "rev-parse HEAD").trim());
    prompt_of(&clone, "").has("+|WORK");
}

#[test]
fn a_shallow_clone_is_told_to_fetch_the_history() {
    let clone = as_in_ci(&with_a_commit(), "--depth 1 --no-local --no-single-branch");
    refusal_of(&clone, "").stderr_has("fetch-depth: 0");
}

#[test]
fn what_the_base_gained_later_is_no_part_of_the_change() {
    let world = with_a_commit();
    world.git(".", "checkout -q main");
    world.commit(".", &[file("later.py", "LATER\n")]);
    world.git(".", "checkout -q work");
    prompt_of(&world, "--base main").has("The change is 1 file ");
}

#[test]
fn a_tag_cannot_pass_for_the_default_branch() {
    let world = with_a_commit();
    world.git(".", "tag main");
    prompt_of(&world, "").has("+|WORK");
}

#[test]
fn a_base_that_is_no_commit_is_refused() {
    let world = with_a_commit();
    for (flag, message) in [
        ("--base absent", "git has no such commit"),
        ("--base main..work", "git has no such commit"),
        ("--base ^main", "git has no such commit"),
        ("--base=--output=x", "cannot name a commit"),
        ("--base= --dry-run", "cannot name a commit"),
    ] {
        refusal_of(&world, flag).stderr_has(message);
    }
}

#[test]
fn a_dry_run_foretells_that_there_is_no_base() {
    let world = with_a_commit();
    world.git(".", "branch -D main");
    world
        .ok("run review --dry-run")
        .stderr_has("no default branch");
}

#[test]
fn claude_code_is_not_given_a_base() {
    refusal_of(&with_a_commit(), "--base main --via claude")
        .stderr_has("no equivalent of `--base`");
}

#[test]
fn a_resumed_run_keeps_its_base() {
    let world = branched_from_release();
    let failing = Model::new(|_| call(finish("failed", "not now")));
    world.using(&failing).fails("run review --base release");

    let model = approving();
    world.using(&model).ok("run --continue");
    model.last().lacks("RELEASED");
}

#[test]
fn conditions_use_the_same_base() {
    let world = branched_from_release();
    world
        .own_agent("usual", "", "x")
        .own_agent("special", "", "x")
        .ok("override usual special --when changed=released.py");
    world.ok("run usual --dry-run").stdout_has("special");
    world
        .ok("run usual --dry-run --base release")
        .stdout_lacks("special");
}
