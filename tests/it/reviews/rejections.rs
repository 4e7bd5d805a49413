//! A rejection holds whether or not reviews are required, and never blocks the way out.

use super::*;

/// A project that has version 1.0.0 of each of `names`, and has rejected them.
fn with_rejected(names: &[&str]) -> World {
    let world = World::new();
    for name in names {
        world.ok(&format!(
            "install {}",
            commit_version(&world, name, "1.0.0")
        ));
    }
    for name in names {
        review(&world, &world.url(&format!("../{name}")), "reject");
    }
    world
}

#[test]
fn it_stops_install_check_and_run() {
    let world = with_rejected(&["one"]);
    for arguments in [
        "install",
        "install --force --yes",
        "check",
        "run -p go --trust",
    ] {
        assert_stopped(&world, arguments, REJECTED);
    }
}

#[test]
fn it_beats_an_approval_in_either_order() {
    for (first, second) in [("approve", "reject"), ("reject", "approve")] {
        let world = World::with(&kit());
        review(&world, &world.url("../kit"), first);
        world.replace(REVIEWS, "reviewer = \"", "reviewer = \"another ");
        review(&world, &world.url("../kit"), second);
        assert_stopped(&world, "install", REJECTED);
    }
}

#[test]
fn it_holds_under_another_name_and_in_the_user_scope() {
    let world = with_rejected(&["one"]);
    world.ok("remove one");
    let install = format!("install {} --as other", world.url("../one"));
    assert_stopped(&world, &install, REJECTED);

    world.ok(&format!("{install} -g"));
    assert_stopped(&world, "run -p go", REJECTED);
}

#[test]
fn it_holds_for_a_built_in_package() {
    let world = World::new();
    review(&world, "test-runner", "reject");
    assert_stopped(&world, "install test-runner", REJECTED);
}

#[test]
fn an_update_away_from_it_works() {
    let world = with_rejected(&["one"]);
    commit_version(&world, "one", "1.1.0");
    world.ok("update");
    world.ok("check");
}

#[test]
fn of_two_rejected_packages_either_can_go_first() {
    let world = with_rejected(&["one", "two"]);
    world.ok("remove one").stderr_has("warning: `two` v1.0.0");
    assert_stopped(&world, "install", REJECTED);
    world.ok("remove two");
    world.ok("check");
}

#[test]
fn removing_one_does_not_write_the_other() {
    let world = with_rejected(&["one", "two"]);
    world.delete(".claude");
    assert_stopped(&world, "remove one", REJECTED);
    world.ok("remove one two");
}

#[test]
fn it_holds_for_a_folder_with_the_same_files() {
    let world = World::new();
    let url = commit_version(&world, "one", "1.0.0");
    world.ok("install ../one");
    let security = world.beside("security");
    review(&security, &url, "reject");
    world.write(REVIEWS, security.read(REVIEWS));
    for arguments in ["install", "check", "run -p go"] {
        assert_stopped(&world, arguments, REJECTED);
    }
    world.run("vet").exits(3).stdout_has("rejected");

    world.write("../one/notes.md", "Mended.");
    world.ok("install");
}

#[test]
fn doctor_names_it_and_the_way_back() {
    with_rejected(&["one"])
        .run("doctor")
        .stderr_has(REJECTED)
        .stderr_has("`--reviewed`");
}
