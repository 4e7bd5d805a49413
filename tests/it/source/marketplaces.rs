//! A marketplace: one repository that lists many plugins, its own or others'.

use crate::support::http::{self, Response};
use crate::support::*;

/// A world with a marketplace that has an entry of every kind, and two bad ones. Returns its URL
/// too.
fn with_every_kind_of_entry() -> (World, String) {
    let world = World::new();
    let remote = world.commit(
        "../acme/remote",
        &kit_with(&below("deep", &[skill("deep", "", "x")])),
    );
    let entries = marketplace(json!([
        {"name": "near", "source": "./plugins/near", "unknown-key": 1},
        {"name": "hub", "source": {"source": "github", "repo": "acme/remote"}},
        {"name": "link", "source": {"source": "url", "url": remote}},
        {"name": "part", "source": {"source": "git-subdir", "url": remote, "path": "deep"}},
        {"name": "odd", "source": {"source": "carrier-pigeon"}},
        {"name": "lost", "source": "./plugins/lost"},
    ]));
    world
        .mirror_github()
        .write_all("../market/plugins/near", &[skill("a", "", "x")]);
    let url = world.commit("../market", &[entries]);
    (world, url)
}

#[test]
fn a_marketplace_needs_a_plugin_to_be_chosen() {
    let (world, url) = with_every_kind_of_entry();
    world
        .refuses(&format!("install {url}"))
        .stderr_has("--plugin near");
}

#[test]
fn a_bad_entry_fails_when_it_is_asked_for() {
    let (world, url) = with_every_kind_of_entry();
    world
        .refuses(&format!("install {url} --plugin odd"))
        .stderr_has("carrier-pigeon");
}

#[test]
fn all_passes_over_the_entries_that_the_marketplace_does_not_hold() {
    let (world, url) = with_every_kind_of_entry();
    world
        .ok(&format!("install {url} --all"))
        .stderr_has("passes over `lost`")
        .stderr_has("passes over `hub`, `link`, `part`");
    assert_eq!(world.installed(), ["near"]);
}

#[test]
fn each_kind_of_entry_installs_by_its_name_with_one_fetch_for_each_address() {
    let (world, url) = with_every_kind_of_entry();
    world.ok(&format!("marketplace add {url}"));
    let output = world.ok("install hub link@market part near");
    assert_eq!(output.stderr.matches("Fetching").count(), 2, "{output}");
    assert_eq!(
        world.installed(),
        ["hub 1.0.0", "link 1.0.0", "near", "part"]
    );
}

#[test]
fn a_marketplace_that_is_in_use_cannot_be_removed() {
    let (world, url) = with_every_kind_of_entry();
    world.ok(&format!("marketplace add {url}"));
    world.ok("install near");
    world.refuses("registry remove market").stderr_has("in use");
}

#[test]
fn all_means_the_marketplace_even_if_an_installed_package_has_its_name() {
    let (world, url) = with_every_kind_of_entry();
    world.ok(&format!("registry add hub {url}"));
    world.ok("install hub@hub");
    world.ok("install hub --all");
    assert_eq!(world.installed(), ["hub 1.0.0", "near"]);
}

#[test]
fn all_takes_an_entry_that_names_the_marketplaces_own_repository() {
    let world = World::new();
    let entries = marketplace(json!([
        {"name": "kit", "source": {"source": "url", "url": "https://github.com/acme/kit.git"}},
        {"name": "near", "source": "./near"},
        {"name": "far", "source": {"source": "github", "repo": "acme/far"}},
    ]));
    world
        .mirror_github()
        .write_all("../acme/kit.git/near", &[skill("a", "", "x")]);
    world.commit("../acme/kit.git", &kit_with(&[entries]));

    world
        .ok("install acme/kit --all")
        .stderr_has("passes over `far`:");
    assert_eq!(world.installed(), ["kit 1.0.0", "near"]);
}

#[test]
fn all_takes_the_entries_of_a_marketplace_that_holds_none_itself() {
    let world = World::new();
    let entries = ["one", "two"].map(|name| {
        let url = world.commit(&format!("../{name}"), &[skill(name, "", "x")]);
        json!({"name": name, "source": {"source": "url", "url": url}})
    });
    let url = world.commit("../market", &[marketplace(json!(entries))]);

    world
        .refuses(&format!("install {url}"))
        .stderr_has("`--all`");
    world.ok(&format!("install {url} --all"));
    assert_eq!(world.installed(), ["one", "two"]);
}

/// A world, and a server whose every JSON file is a marketplace of `kit` on GitHub and of a path.
fn with_served_marketplace() -> (World, String) {
    let world = World::new();
    world.mirror_github().commit("../acme/kit", &kit());
    let (_, text) = marketplace(json!([
        {"name": "kit", "source": {"source": "github", "repo": "acme/kit"}},
        {"name": "near", "source": "./near"},
    ]));
    let url = http::serve(move |request| {
        if request.path.ends_with(".json") && !request.path.ends_with("config.json") {
            Response::new(200, text.clone())
        } else {
            Response::new(404, "")
        }
    });
    (world, url)
}

#[test]
fn a_marketplace_is_added_by_the_url_of_its_json() {
    for name in ["marketplace.json", "plugins.json"] {
        let (world, url) = with_served_marketplace();
        world.ok(&format!("registry add m {url}/{name}"));
        world.ok("install kit");
        world
            .read("skillpm.toml")
            .has(&format!("m = {{ url = \"{url}/{name}\" }}"));
        assert_eq!(world.installed(), ["kit 1.0.0"]);
        world.ok("check");
    }
}

#[test]
fn a_path_in_a_marketplace_by_url_is_said_to_lead_nowhere() {
    let (world, url) = with_served_marketplace();
    world
        .refuses(&format!("install {url}/marketplace.json --plugin near"))
        .stderr_has("comes with no files");
}
