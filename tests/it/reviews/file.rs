//! `skillpm-reviews.toml` as git merges it, and as people save it.

use super::*;

/// Returns a project in the middle of a merge of two branches, each of which approved a package.
fn merging(has_common_file: bool, style: &str) -> World {
    let world = World::new();
    for name in ["base", "one", "two"] {
        world.ok(&format!(
            "install {}",
            commit_version(&world, name, "1.0.0")
        ));
    }
    if has_common_file {
        review(&world, &world.url("../base"), "approve");
    } else {
        world.ok("remove base");
    }
    require_review(&world);
    world.commit(".", &[]);

    for name in ["one", "two"] {
        world.git(".", &format!("checkout -q -b {name} main"));
        review(&world, &world.url(&format!("../{name}")), "approve");
        world.commit(".", &[]);
    }
    let merge = format!("-c merge.conflictStyle={style} merge one");
    world.run_program("git", &merge).exits(1);
    world
}

#[test]
fn two_branches_merge_with_install_and_lose_no_review() {
    for (has_common_file, serial) in [(true, 3), (false, 2)] {
        for style in ["merge", "diff3"] {
            let world = merging(has_common_file, style);
            world.ok("install");
            let merged = world.read(REVIEWS);
            merged.lacks("<<<").has(&format!("serial = {serial}\n"));
            merged.has_once("name = \"one\"").has_once("name = \"two\"");
            world.ok("check");
        }
    }
}

#[test]
fn conflict_markers_fail_check_and_a_locked_install() {
    let world = merging(true, "merge");
    for arguments in ["check", "install --locked"] {
        assert_stopped(
            &world,
            arguments,
            "`skillpm-reviews.toml` has merge conflict",
        );
    }
}

#[test]
fn a_byte_order_mark_and_crlf_change_nothing() {
    let world = merging(true, "merge");
    let saved = format!("\u{feff}{}", world.read(REVIEWS).replace('\n', "\r\n"));
    world.write(REVIEWS, saved).ok("install");
    world.read(REVIEWS).has("name = \"one\"\r\n");
    world.ok("check");
}

#[test]
fn a_file_that_cannot_be_read_is_never_taken_for_none() {
    for (old, new, message) in [
        ("\"rejected\"", "\"Rejected\"", "did you mean `rejected`?"),
        ("[[review]]", "[[reviews]]", "did you mean `review`?"),
        ("version = 1\n", "version = 2\n", "upgrade skillpm"),
    ] {
        let world = World::with(&kit());
        review(&world, &world.url("../kit"), "reject");
        world.replace(REVIEWS, old, new);
        assert_stopped(&world, "install", message);
    }
}

#[test]
fn a_reviewers_new_verdict_replaces_their_old_one_and_raises_the_serial() {
    let world = World::with(&kit());
    for verdict in ["reject", "approve", "approve"] {
        review(&world, "kit", verdict);
    }
    let file = world.read(REVIEWS);
    file.has("serial = 2\n").has_once("[[review]]");
    world.ok("check");
}

#[test]
fn a_note_cannot_pass_for_a_conflict() {
    let world = World::with(&kit());
    world.ok("vet kit --reject --note 'first\n<<<<<<< HEAD\n\"last\"'");
    assert_stopped(&world, "install --locked", "first <<<<<<< HEAD \"last\"");
}

#[test]
fn the_keys_of_a_later_release_stay() {
    let world = World::with(&kit());
    review(&world, "kit", "approve");
    world.replace(REVIEWS, "serial = 1", "serial = 1\nteam = \"blue\"");
    world.append(REVIEWS, "criteria = \"deep\"\n");
    world.ok("vet kit --approve --reviewer second");
    let file = world.read(REVIEWS);
    file.has("team = \"blue\"").has("criteria = \"deep\"");
}
