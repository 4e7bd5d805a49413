//! Publishing to a registry in a folder.

use crate::support::*;

const PUBLISH: &str = "publish ../draft --registry ../registry";

/// A package beside two secrets and a file that git ignores.
fn package_with_secrets() -> Files {
    let mut files = release("kit", "1.0.0");
    files.extend([
        file(".env", "S"),
        file("sub/.env.local", "S"),
        file(".gitignore", "*.log"),
        file("debug.log", "S"),
    ]);
    files
}

/// Publishes the versions 1.0.0 to 1.7.0 of `kit` to `registry`, all at once.
pub fn eight_publishers(world: &World, registry: &str) {
    let mut publishers = Vec::new();
    for minor in 0..8 {
        world.write_all(
            &format!("../v{minor}"),
            &release("kit", &format!("1.{minor}.0")),
        );
        publishers.push(world.spawn(&format!("publish ../v{minor} --registry {registry}")));
    }
    for publisher in publishers {
        Output::of(publisher).exits(0);
    }
}

#[test]
fn an_archive_holds_no_secret() {
    let report = World::new()
        .write_all("../draft", &package_with_secrets())
        .ok(&format!("{PUBLISH} --json"))
        .json();
    assert_eq!(
        report["files"],
        json!([".gitignore", "skillpm.toml", "skills/a/SKILL.md"])
    );
}

#[test]
fn an_archive_is_reproducible() {
    let world = World::new();
    world.publish(&package_with_secrets());
    let first = world.tree("../registry");
    world.delete("../registry").publish(&package_with_secrets());
    assert_eq!(world.tree("../registry"), first);
}

#[test]
fn publishing_the_same_files_again_changes_nothing() {
    let world = World::new();
    world.publish(&package_with_secrets());
    let first = world.tree("../registry");
    world.ok(PUBLISH);
    assert_eq!(world.tree("../registry"), first);
}

#[test]
fn a_version_is_never_replaced() {
    let world = World::new();
    world.publish(&package_with_secrets());
    let first = world.tree("../registry");
    world
        .append("../draft/skills/a/SKILL.md", "changed")
        .fails(PUBLISH)
        .stderr_has("never replaced");
    assert_eq!(world.tree("../registry"), first);
}

#[test]
fn eight_publishers_at_once_lose_no_version() {
    let world = World::new();
    eight_publishers(&world, "../registry");
    assert_eq!(
        world
            .read("../registry/index/kit.json")
            .matches("\"digest\"")
            .count(),
        8
    );
    world.read("../registry/catalogue.json").has("1.7.0");
}

#[test]
fn a_registry_in_the_home_folder_is_published_to_by_its_name() {
    let world = World::new();
    world.write_all("../one", &release("kit", "1.0.0"));
    world.write_all(
        "../two",
        &[package("kit", "2.0.0", ""), skill("a", "", "SECOND")],
    );
    world.ok(&format!(
        "publish ../one --registry {}",
        world.path("~/shelf").display()
    ));
    world.ok("registry add team '~/shelf'");
    world.read("skillpm.toml").has("~/shelf");

    world.ok("publish ../two --registry team");
    assert!(!world.exists("~"));
    world.ok("install kit");
    world
        .read(".claude/skills/kit/skills/a/SKILL.md")
        .has("SECOND");
}

/// A world whose user has a registry with a package of a built-in one's name.
fn with_second_pr_review() -> World {
    let world = World::new();
    world.publish(&release("pr-review", "3.1.0"));
    world.ok("registry add -g acme ../registry");
    world
}

#[test]
fn a_name_in_two_registries_needs_its_registry() {
    with_second_pr_review()
        .refuses("install pr-review")
        .stderr_has("`pr-review@builtin`, `pr-review@acme`");
}

#[test]
fn a_registry_of_the_users_is_copied_to_the_project_that_uses_it() {
    let world = with_second_pr_review();
    world.ok("install pr-review@acme@3.1");
    world
        .read("skillpm.toml")
        .has("[registries]")
        .has("registry = \"acme\"");
}

#[test]
fn a_second_package_of_one_name_needs_another_name() {
    let world = with_second_pr_review();
    world.ok("install pr-review@acme@3.1");
    world
        .refuses("install pr-review@builtin")
        .stderr_has("--as NAME");
    world.ok("install pr-review@builtin --as stock");
    assert_eq!(world.installed(), ["pr-review 3.1.0", "stock 2.1.0"]);
}
