//! Releases beyond the manifest's tags and ranges, and packages that upstream no longer has.

use crate::support::*;

/// Commits `version` of `kit`, and tags it `tag`. Returns the repository's URL.
fn tag_kit(world: &World, version: &str, tag: &str) -> String {
    let url = world.commit("../kit", &release("kit", version));
    world.git("../kit", &format!("tag {tag}"));
    url
}

/// A world that pins `kit` at `v6.0.3`, below a release, a pre-release and another package's tag.
fn with_pinned_tag() -> World {
    let world = World::new();
    let url = tag_kit(&world, "6.0.3", "v6.0.3");
    let entry = format!("kit = {{ git = \"{url}\", tag = \"v6.0.3\" }} # ours");
    world.write("skillpm.toml", format!("[dependencies]\n{entry}\n"));
    world.ok("install");
    tag_kit(&world, "6.2.0", "v6.2.0");
    tag_kit(&world, "7.0.0-rc.1", "v7.0.0-rc.1");
    world.git("../kit", "tag other--v9.0.0");
    world
}

#[test]
fn outdated_sees_a_newer_tag() {
    let world = with_pinned_tag();
    world
        .ok("outdated")
        .stdout_has("kit v6.2.0 is newer")
        .never_says("nothing to update");
    assert_eq!(
        world.ok("outdated --json").json()["newer"],
        json!({"kit": "6.2.0"})
    );
}

#[test]
fn the_exit_code_is_a_verdict_until_the_newest_is_taken() {
    let world = with_pinned_tag();
    world.ok("update");
    world.run("outdated --exit-code").exits(3);
    world.ok("update --latest");
    world.ok("outdated --exit-code");
}

#[test]
fn latest_rewrites_only_the_tag() {
    let world = with_pinned_tag();
    let before = world.read("skillpm.toml");
    world.ok("update --latest");
    assert_eq!(
        world.read("skillpm.toml"),
        before.replace("v6.0.3", "v6.2.0")
    );
    assert_eq!(world.installed(), ["kit 6.2.0"]);
}

#[test]
fn latest_warns_of_what_the_new_tag_hides() {
    let world = with_pinned_tag();
    world.write_all("../kit", &[skill("b", "", "a\u{202e}b")]);
    tag_kit(&world, "6.3.0", "v6.3.0");
    let report = world.ok("update --latest --json").json();
    report["diagnostics"].to_string().has("skills/b/SKILL.md");
}

#[test]
fn latest_moves_a_marketplace_that_is_pinned_to_a_tag() {
    let world = World::new();
    world.write_all(
        "../kit",
        &[marketplace(json!([{"name": "kit", "source": "./"}]))],
    );
    let url = tag_kit(&world, "1.0.0", "release-1.0.0");
    world.ok(&format!("registry add m '{url}#release-1.0.0'"));
    world.ok("install kit@m");
    tag_kit(&world, "2.0.0", "release-2.0.0");
    world.ok("update --latest");
    assert_eq!(world.installed(), ["kit 2.0.0"]);
}

/// A world with `a` and `b` at 1.0.0 under `manifest`, whose registry also has 2.1.0 of both.
fn with_newer_majors(dependencies: &str) -> World {
    let world = World::new();
    for name in ["a", "b"] {
        world.publish(&release(name, "1.0.0"));
    }
    world.publish(&[
        package("user", "1.0.0", "[dependencies]\nb = \"1\""),
        skill("u", "", "x"),
    ]);
    let manifest = format!("[registries]\nacme = \"../registry\"\n[dependencies]\n{dependencies}");
    world.write("skillpm.toml", manifest).ok("install");
    for name in ["a", "b"] {
        world.publish(&release(name, "2.1.0"));
    }
    world
}

#[test]
fn latest_moves_a_range_and_keeps_an_exact_one_exact() {
    let world = with_newer_majors("a = \"1\"\nb = { version = \"=1.0.0\" }\n");
    world.ok("update --latest");
    world
        .read("skillpm.toml")
        .has("a = \"2.1.0\"\nb = { version = \"=2.1.0\" }");
}

#[test]
fn latest_moves_only_the_packages_that_are_named() {
    let world = with_newer_majors("a = \"1\"\nb = \"1\"\n");
    world.ok("update --latest b");
    assert_eq!(world.installed(), ["a 1.0.0", "b 2.1.0"]);
}

#[test]
fn a_release_that_conflicts_does_not_stop_the_others() {
    let world = with_newer_majors("a = \"1\"\nb = \"1\"\nuser = \"1\"\n");
    world
        .ok("update --latest")
        .stderr_has("cannot take b v2.1.0");
    assert_eq!(world.installed(), ["a 2.1.0", "b 1.0.0", "user 1.0.0"]);
}

/// A world with `kit` and `other`, where `other` has a new version.
fn with_two_repositories() -> World {
    let world = World::with(&kit());
    let url = world.commit("../other", &release("other", "1.0.0"));
    world.ok(&format!("install {url}"));
    world.commit("../other", &release("other", "1.1.0"));
    world
}

#[test]
fn a_repository_that_is_gone_does_not_stop_the_others() {
    let world = with_two_repositories();
    world.delete("../kit");
    world
        .fails("outdated --exit-code")
        .stdout_has("v1.1.0")
        .stderr_has("`kit` is not updated");
    world
        .fails("update --report markdown")
        .stdout_has("changes 1 package")
        .stdout_has("`kit` is not updated");
    assert_eq!(world.installed(), ["kit 1.0.0", "other 1.1.0"]);
}

#[test]
fn an_entry_that_left_its_marketplace_stays_with_an_empty_cache() {
    let world = World::new();
    let [one, two] =
        ["one", "two"].map(|name| json!({"name": name, "source": format!("./{name}")}));
    world.write_all("../market/one", &release("one", "1.0.0"));
    world.write_all("../market/two", &release("two", "1.0.0"));
    let url = world.commit("../market", &[marketplace(json!([one, two]))]);
    world.ok(&format!("install {url} --all"));

    world.delete("../market/one").delete("~/.cache");
    world.write_all("../market/two", &release("two", "1.1.0"));
    world.commit("../market", &[marketplace(json!([two]))]);
    world.fails("update").stderr_has("`one` is not updated");
    assert_eq!(world.installed(), ["one 1.0.0", "two 1.1.0"]);
}
