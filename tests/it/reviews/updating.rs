//! `update --reviewed` moves each package as far as approvals reach, and no further.

use super::*;

/// A project with `lib` 1.1.0 from a registry that has since got 1.2.0 and 1.3.0.
fn with_registry() -> World {
    let world = World::new();
    publish(&world, "lib", "1.0.0", "");
    publish(&world, "lib", "1.1.0", "");
    world.ok("registry add acme ../registry");
    world.ok("install lib@1");
    publish(&world, "lib", "1.2.0", "");
    publish(&world, "lib", "1.3.0", "");
    world
}

#[test]
fn a_registrys_package_stops_at_the_newest_approved_release() {
    let world = with_registry();
    review(&world, "lib@=1.2.0", "approve");
    world
        .ok("update --reviewed")
        .stderr_has("`lib` v1.3.0 is not approved");
    assert_eq!(world.installed(), ["lib 1.2.0"]);
}

#[test]
fn it_goes_back_only_from_a_rejected_release() {
    let world = with_registry();
    review(&world, "lib@=1.0.0", "approve");
    world.ok("update --reviewed");
    assert_eq!(world.installed(), ["lib 1.1.0"]);

    review(&world, "lib@=1.1.0", "reject");
    world.ok("update --reviewed");
    assert_eq!(world.installed(), ["lib 1.0.0"]);
}

#[test]
fn a_release_waits_for_its_new_dependency() {
    let world = with_registry();
    publish(&world, "extra", "1.0.0", "");
    publish(&world, "lib", "1.4.0", "extra = \"1\"");
    review(&world, "lib@=1.2.0", "approve");
    review(&world, "lib@=1.4.0", "approve");
    world.ok("update --reviewed");
    assert_eq!(world.installed(), ["lib 1.2.0"]);

    review(&world, "extra", "approve");
    world.ok("update --reviewed");
    assert_eq!(world.installed(), ["extra 1.0.0", "lib 1.4.0"]);
}

#[test]
fn a_range_of_tags_stops_at_the_newest_approved_one() {
    let world = World::new();
    let url = commit_version(&world, "one", "1.0.0");
    world.git("../one", "tag v1.0.0");
    let manifest = format!("[dependencies]\none = {{ git = \"{url}\", version = \"1\" }}\n");
    world.write("skillpm.toml", manifest).ok("install");
    for version in ["1.1.0", "1.2.0"] {
        commit_version(&world, "one", version);
        world.git("../one", &format!("tag v{version}"));
    }

    review(&world, &format!("{url}#v1.1.0"), "approve");
    world.ok("update --reviewed");
    assert_eq!(world.installed(), ["one 1.1.0"]);
}

#[test]
fn a_branch_stops_at_its_newest_approved_commit() {
    let world = World::new();
    let url = commit_version(&world, "one", "1.0.0");
    world.ok(&format!("install {url}"));
    for version in ["1.1.0", "1.2.0"] {
        commit_version(&world, "one", version);
        review(&world, &url, "approve");
    }
    world.git("../one", "checkout -q -b aside");
    commit_version(&world, "one", "9.0.0");
    review(&world, &format!("{url}#aside"), "approve");
    world.git("../one", "checkout -q main");
    commit_version(&world, "one", "1.3.0");

    world.ok("update --reviewed");
    assert_eq!(world.installed(), ["one 1.2.0"]);
    world.delete(".claude");
    world.as_user("teammate").ok("install --locked");
}

#[test]
fn a_branch_does_not_go_back_and_holds_no_other_package_up() {
    let world = World::new();
    let one = commit_version(&world, "one", "1.0.0");
    review(&world, &one, "approve");
    commit_version(&world, "one", "1.1.0");
    let two = commit_version(&world, "two", "1.0.0");
    world.ok(&format!("install {one} {two}"));

    commit_version(&world, "one", "1.2.0");
    commit_version(&world, "two", "1.1.0");
    review(&world, &two, "approve");
    world.ok("update --reviewed");
    assert_eq!(world.installed(), ["one 1.1.0", "two 1.1.0"]);
}
