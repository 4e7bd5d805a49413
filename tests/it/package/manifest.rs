//! Keys of a `skillpm.toml` that this release does not know.

use crate::support::*;

#[test]
fn a_key_of_a_later_release_that_only_describes_a_package_is_passed_over() {
    for (rest, key) in [
        ("keywords = [\"a\"]", "keywords"),
        ("[mascot]\nname = \"owl\"", "mascot"),
        ("[project]\nmascot = false\nhosts = [\"cursor\"]", "mascot"),
    ] {
        let world = World::with_source(&[package("kit", "1.0.0", rest), skill("a", "", "x")]);
        world
            .ok("install ../kit")
            .stderr_has(&format!("`kit`: `skillpm.toml` has the key `{key}`"));
        world.ok("check");
    }
}

#[test]
fn a_key_of_a_later_release_that_could_limit_or_grant_is_refused() {
    for rest in [
        "[flows.a.steps.1]\nforbids = [\"Edit\"]",
        "[flows.a]\ntimeout = 1",
        "[slots.judge]\ntools = [\"Read\"]",
        "[dependencies]\npr-review = { version = \"1\", signer = \"y\" }",
        "[registries]\nacme = { git = \"x\", signer = \"y\" }",
        "[overrides]\na = [{ use = \"b\", unless = true }]",
        "[patches.a]\nsandbox = true",
    ] {
        let world = World::with_source(&[package("kit", "1.0.0", rest), skill("a", "", "x")]);
        world
            .refuses("install ../kit")
            .stderr_has("skillpm.toml:")
            .stderr_has("upgrade skillpm");
    }
}

#[test]
fn a_misspelt_key_of_a_package_is_refused() {
    let world = World::with_source(&[package("kit", "1.0.0", "[flow.a]"), skill("a", "", "x")]);
    world
        .refuses("install ../kit")
        .stderr_has("did you mean `flows`?");
}

#[test]
fn what_a_repository_chooses_as_a_project_does_not_keep_it_from_being_a_package() {
    let manifest = file(
        "skillpm.toml",
        "[dependencies]\npr-review = { only = [\"a\"] }\n",
    );
    assert_eq!(
        World::with(&[manifest, skill("a", "", "x")]).installed(),
        ["kit"]
    );
}

#[test]
fn a_projects_own_manifest_takes_no_unknown_key() {
    World::new()
        .write("skillpm.toml", "[mascot]\n")
        .refuses("install")
        .stderr_has("unknown field `mascot`");
}
