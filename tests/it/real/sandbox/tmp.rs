//! `Bash` and the file tools agree on what is in `/tmp`, though commands have one of their own.

use tempfile::TempDir;

use super::repository;
use crate::support::*;

const RUN: &str = "run -p go --permission-mode bypassPermissions --sandbox required";

/// A directory in the real `/tmp` that is no part of a world, and its path.
fn directory_in_tmp() -> (TempDir, String) {
    let directory = tempfile::tempdir_in("/tmp").unwrap();
    let path = directory.path().display().to_string();
    (directory, path)
}

#[test]
#[ignore = "needs bwrap"]
fn read_sees_what_a_command_wrote() {
    let (directory, path) = directory_in_tmp();
    let read = read_file(format!("{path}/a"));
    let write = bash(format!("mkdir {path}; echo WORD > {path}/a"));
    let model = Model::calling(&[write, read.clone()]);
    repository().using(&model).ok(RUN);
    model.result_of(&read).has("WORD");
    assert!(!directory.path().join("a").exists());
}

#[test]
#[ignore = "needs bwrap"]
fn a_command_and_the_user_see_what_write_and_edit_wrote() {
    let (directory, path) = directory_in_tmp();
    let path = format!("{path}/a");
    let cat = bash(format!("cat {path}"));
    let model = Model::calling(&[
        write_file(&path, "one"),
        bash(format!("printf ' two' >> {path}")),
        edit_file(&path, "two", "three"),
        cat.clone(),
    ]);
    repository().using(&model).ok(RUN);
    assert_eq!(model.result_of(&cat), "one three");
    let real = std::fs::read_to_string(directory.path().join("a"));
    assert_eq!(real.unwrap(), "one three");
}

#[test]
#[ignore = "needs bwrap"]
fn a_file_tool_follows_no_link_that_a_command_left_there() {
    let (_directory, path) = directory_in_tmp();
    let world = repository();
    world.write("~/private/secret", "THE-SECRET");
    let read = read_file(format!("{path}/secret"));
    let model = Model::calling(&[
        bash(format!("ln -s ~/private {path}")),
        read.clone(),
        write_file(format!("{path}/secret"), "CHANGED"),
    ]);
    world.using(&model).ok(RUN);
    model.result_of(&read).lacks("THE-SECRET");
    assert_eq!(world.read("~/private/secret"), "THE-SECRET");
}
