//! A static registry that is kept in a git repository.

use crate::support::*;

/// A world that has installed `kit` from the registry in the repository `../registry`.
fn with_registry_in_git() -> World {
    let world = World::new();
    world.publish(&release("kit", "1.0.0"));
    let url = world.commit("../registry", &[]);
    world.ok(&format!("registry add acme {url}"));
    world.ok("install kit");
    world
}

#[test]
fn a_teammate_installs_from_the_lock() {
    let teammate = with_registry_in_git().cloned("clone", "").as_user("other");
    teammate.ok("install --locked");
    assert_eq!(teammate.installed(), ["kit 1.0.0"]);
}

#[test]
fn a_release_is_offered_once_it_is_committed() {
    let world = with_registry_in_git();
    world.publish(&release("kit", "1.1.0"));
    world.ok("outdated --exit-code");
    world.commit("../registry", &[]);
    world.ok("update");
    assert_eq!(world.installed(), ["kit 1.1.0"]);
}

#[test]
fn it_may_be_a_folder_on_a_branch() {
    let world = World::new();
    world
        .mirror_github()
        .write_all("../draft", &release("kit", "1.0.0"));
    world.ok("publish ../draft --registry ../acme/all/skills");
    world.commit("../acme/all", &[]);
    world.ok("registry add acme 'acme/all/skills#main'");
    world.ok("install kit");
    world
        .read("skillpm.toml")
        .has("acme = \"git+https://github.com/acme/all?subdir=skills#main\"");
}

#[test]
fn a_package_from_elsewhere_cannot_name_one_on_this_machine() {
    let world = World::new();
    world.publish(&release("kit", "1.0.0"));
    let url = world.commit("../registry", &[]);
    let rest =
        format!("[registries]\nr = \"git+{url}\"\n[dependencies]\nkit = {{ registry = \"r\" }}");
    world.commit(
        "../acme/app",
        &[package("app", "1.0.0", &rest), skill("b", "", "x")],
    );
    world
        .mirror_github()
        .refuses("install acme/app")
        .stderr_has("on this machine");
}
