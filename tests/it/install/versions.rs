//! Which versions are chosen, as cargo would choose them, and from which source.

use crate::support::*;

/// Publishes a package whose `[dependencies]` are `needs`.
fn publish(world: &World, name: &str, version: &str, needs: &str) {
    world.publish(&[
        package(name, version, &format!("[dependencies]\n{needs}")),
        skill(name, "", version),
    ]);
}

/// A world that has installed `app`, which needs `lib`, and which `loop` needs and is needed by.
fn with_app() -> World {
    let world = World::new();
    for version in ["1.0.0", "1.1.0", "1.2.0", "2.0.0-rc.1"] {
        publish(&world, "lib", version, "");
    }
    publish(&world, "app", "1.0.0", "lib = \"1\"\nloop = \"1\"");
    publish(&world, "loop", "1.0.0", "app = \"1\"");
    world.ok("registry add acme ../registry");
    world.ok("yank lib@1.2.0 --registry ../registry");
    world.ok("install app");
    world
}

/// The same world, after its locked `lib` has been yanked and a newer one published.
fn with_yanked_lib() -> World {
    let world = with_app();
    world.ok("yank lib@1.1.0 --registry ../registry");
    publish(&world, "lib", "1.3.0", "");
    world
}

#[test]
fn the_newest_release_in_range_that_is_not_yanked_is_chosen() {
    assert_eq!(
        with_app().installed(),
        ["app 1.0.0", "lib 1.1.0", "loop 1.0.0"]
    );
}

#[test]
fn a_locked_version_still_installs_after_it_is_yanked() {
    with_yanked_lib().cloned("clone", "").ok("install --locked");
}

#[test]
fn a_conflict_names_both_requirements() {
    let world = with_yanked_lib();
    publish(&world, "future", "1.0.0", "lib = \"2.0.0-rc.1\"");
    world
        .refuses("install future")
        .stderr_has("`app` 1.0.0 needs `lib` 1")
        .stderr_has("`future` 1.0.0 needs `lib` 2.0.0-rc.1");
}

#[test]
fn a_locked_version_moves_when_a_new_package_needs_it_to() {
    let world = with_yanked_lib();
    publish(&world, "picky", "1.0.0", "lib = \">=1.3\"");
    world
        .ok("install picky")
        .stderr_has("lib v1.1.0 (yanked) -> v1.3.0");
}

#[test]
fn outdated_says_how_to_take_a_version_outside_the_range() {
    let world = with_app();
    publish(&world, "app", "2.0.0", "");
    world
        .ok("outdated")
        .stdout_has("`skillpm update --latest app`");
}

#[test]
fn update_says_how_to_take_a_version_outside_the_range() {
    let world = with_app();
    publish(&world, "app", "2.0.0", "");
    world
        .ok("update")
        .stderr_has("`skillpm update --latest app`");
}

#[test]
fn a_new_version_drops_only_the_dependencies_that_nothing_else_needs() {
    let world = with_yanked_lib();
    publish(&world, "picky", "1.0.0", "lib = \">=1.3\"");
    publish(&world, "app", "2.0.0", "");
    world.ok("install picky");

    world.ok("install app@2");
    assert_eq!(world.installed(), ["app 2.0.0", "lib 1.3.0", "picky 1.0.0"]);
}

/// Publishes `kit`, with a file of the kind that macOS leaves behind.
fn publish_kit(world: &World, version: &str) {
    world.publish(&[
        package("kit", version, ""),
        agent("a", "", "x"),
        file("._litter", "x"),
    ]);
}

/// A world that installed `kit` 0.1.0, and then asked for the latest, which is 0.2.0.
fn moved_to_latest() -> World {
    let world = World::new();
    publish_kit(&world, "0.1.0");
    world.ok("registry add acme ../registry");
    world.ok("install kit");
    publish_kit(&world, "0.2.0");
    world.ok("install kit@latest");
    world
}

#[test]
fn latest_leaves_the_range() {
    assert_eq!(moved_to_latest().installed(), ["kit 0.2.0"]);
}

#[test]
fn latest_under_another_name_leaves_the_first_as_it_is() {
    let world = moved_to_latest();
    publish_kit(&world, "0.3.0");
    world.ok("install kit@latest --as newer");
    assert_eq!(world.installed(), ["kit 0.2.0", "newer 0.3.0"]);
}

#[test]
fn latest_of_a_registry_moves_the_packages_that_are_chosen_from_it() {
    for choice in ["--plugin kit", "--all"] {
        let world = moved_to_latest();
        publish_kit(&world, "0.3.0");
        world.ok(&format!("install acme@latest {choice}"));
        assert_eq!(world.installed(), ["kit 0.3.0"], "{choice}");
    }
}

#[test]
fn a_yank_is_given_as_the_reason_to_go_back() {
    let world = moved_to_latest();
    publish_kit(&world, "0.2.1");
    world.ok("update");
    world.ok("yank kit@0.2.1 --registry acme");
    world.ok("outdated").stdout_has("v0.2.1 (yanked) -> v0.2.0");
}

#[test]
fn a_plugin_json_dependency_takes_a_siblings_tag_by_its_npm_range() {
    let world = World::new();
    let needs = file(
        "app/.claude-plugin/plugin.json",
        json!({"name": "app", "dependencies": [{"name": "lib", "version": "1.x"}, "plain@market"]}),
    );
    let entries = marketplace(json!(
        ["app", "lib", "plain"].map(|name| json!({"name": name, "source": format!("./{name}")}))
    ));
    let url = world.commit(
        "../market",
        &[entries, needs, file("plain/commands/a.md", "x")],
    );
    for version in ["1.0.0", "1.2.0", "2.0.0"] {
        world.commit("../market", &below("lib", &[plugin("lib", version)]));
        world.git("../market", &format!("tag lib--v{version}"));
    }
    world.ok(&format!("install {url} --plugin app"));
    assert_eq!(world.installed(), ["app", "lib 1.2.0", "plain"]);
    world
        .read(".claude/skills/app/.claude-plugin/plugin.json")
        .lacks("dependencies");
    world.ok("check --offline");
}

/// A world in which `../a` needs `lib` from the repository `../one`, and `../b` from `../two`.
fn with_two_sources_of_lib() -> World {
    let world = World::new();
    for (name, source) in [("a", "one"), ("b", "two")] {
        let url = world.commit(
            &format!("../{source}"),
            &[package("lib", "1.0.0", ""), skill("s", "", source)],
        );
        let needs = format!("[dependencies]\nlib = {{ git = \"{url}\" }}");
        world.write_all(&format!("../{name}"), &[package(name, "1.0.0", &needs)]);
    }
    world
}

#[test]
fn one_name_cannot_have_two_sources() {
    with_two_sources_of_lib()
        .refuses("install ../a ../b")
        .stderr_has("need `lib` from different sources");
}

#[test]
fn the_project_can_choose_a_dependencys_source() {
    let world = with_two_sources_of_lib();
    world.ok(&format!("install {} ../a ../b", world.url("../two")));
    world
        .read(".claude/skills/lib/skills/s/SKILL.md")
        .has("two");
}
