//! A published package may depend on a git commit, and on nothing that can move.

use crate::support::*;

/// The package `acme`, which takes `kit` from `source`.
fn acme(source: &str) -> Files {
    let declared = format!("[dependencies]\nkit = {{ {source} }}");
    vec![package("acme", "1.0.0", &declared)]
}

/// A world whose registry has an `acme` that needs a commit of `kit`, which has moved on since.
fn published() -> World {
    let world = World::new();
    let url = world.commit("../repo", &below("kit", &kit()));
    let commit = world.git("../repo", "rev-parse HEAD");
    world.publish(&acme(&format!(
        "git = '{url}', rev = '{commit}', subdir = 'kit'"
    )));
    world.commit("../repo", &below("kit", &[agent("reviewer", "", "LATER")]));
    world.ok("registry add shelf ../registry");
    world
}

#[test]
fn the_commit_is_installed_and_the_lock_is_settled() {
    let world = published();
    world.ok("install acme");
    world.read(INSTALLED_REVIEWER).has("IDENTITY=plugin");
    world.ok("check");
    assert_eq!(world.ok("outdated --json").json()["packages"], json!([]));
}

#[test]
fn allowed_sources_binds_the_repository() {
    let world = published().managed();
    let registry = world.path("../registry");
    let policy = format!("allowed-sources = ['{}']", registry.display());
    world.write("../managed/policy.toml", policy);
    world
        .refuses("install acme")
        .stderr_has("/repo")
        .stderr_has("not allowed by `policy.toml`");
}

#[test]
fn anything_but_a_commit_is_refused() {
    let commit = "a".repeat(40);
    for source in [
        "git = 'https://example.com/kit'",
        "git = 'https://example.com/kit', tag = 'v1'",
        "git = 'https://example.com/kit', rev = 'aaaaaaa'",
        &format!("git = 'https://example.com/kit', branch = '{commit}'"),
        &format!("git = '../kit', rev = '{commit}'"),
        "path = '../kit'",
    ] {
        World::with_source(&acme(source))
            .refuses("publish ../kit --registry ../registry")
            .stderr_has("nor a git commit");
    }
}
