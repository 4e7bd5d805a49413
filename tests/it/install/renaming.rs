//! `--as`, where the name that it gives is one that the scope has already.

use crate::support::*;

/// A world that has installed `alpha` from a registry that has `beta` too.
fn with_alpha_beside_beta() -> World {
    let world = World::new();
    world.publish(&release("alpha", "1.0.0"));
    world.publish(&release("beta", "2.0.0"));
    world.ok("registry add acme ../registry");
    world.ok("install alpha");
    world
}

#[test]
fn another_package_of_the_same_registry_takes_an_installed_name_only_by_force() {
    let world = with_alpha_beside_beta();
    world
        .refuses("install beta --as alpha")
        .stderr_has("installing `beta` as `alpha` would replace the package `alpha`");
    world.ok("install beta --as alpha --force");
    assert_eq!(world.installed(), ["alpha 2.0.0"]);
}

#[test]
fn a_renamed_package_can_be_asked_for_again() {
    let world = with_alpha_beside_beta();
    world.ok("install beta --as gamma");
    world.ok("install beta --as gamma");
    assert_eq!(world.installed(), ["alpha 1.0.0", "gamma 2.0.0"]);
}

/// Commits a marketplace that lists `names`, and returns its URL.
fn commit_marketplace(world: &World, names: &[&str]) -> String {
    let mut entries = Vec::new();
    for name in names {
        world.write_all(&format!("../market/{name}"), &release(name, "1.0.0"));
        entries.push(json!({"name": name, "source": format!("./{name}")}));
    }
    world.commit("../market", &[marketplace(json!(entries))])
}

#[test]
fn another_plugin_of_the_same_marketplace_does_not_take_an_installed_name() {
    let world = World::new();
    let url = commit_marketplace(&world, &["alpha", "beta"]);
    world.ok(&format!("install {url} --plugin alpha"));
    world
        .refuses(&format!("install {url} --plugin beta --as alpha"))
        .stderr_has("`skillpm remove alpha`");
}

#[test]
fn a_plugin_that_its_marketplace_has_renamed_can_keep_its_installed_name() {
    let world = World::new();
    let url = commit_marketplace(&world, &["alpha", "beta"]);
    world.ok(&format!("install {url} --plugin alpha"));

    commit_marketplace(&world, &["gamma", "beta"]);
    world.ok(&format!("install {url} --plugin gamma --as alpha"));
    world.read("skillpm.toml").has("package = \"gamma\"");
}

#[test]
fn a_package_can_be_vetted_while_another_is_installed_under_its_name() {
    let world = World::new();
    let url = commit_marketplace(&world, &["alpha", "beta"]);
    world.ok(&format!("install {url} --plugin beta --as alpha"));
    world
        .ok(&format!("vet {url} --plugin alpha"))
        .stdout_has("alpha");
}

#[test]
fn a_source_of_one_package_is_the_same_under_any_name() {
    let world = World::with_source(&kit());
    world.write("skillpm.toml", "dependencies.ours.path = \"../kit\"\n");
    world.ok("install");
    world.ok("install ../kit --as ours");
    world.read("skillpm.toml").has("package = \"kit\"");
}
