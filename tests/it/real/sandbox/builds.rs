//! Ordinary builds work in the sandbox, and leave the user's own caches as they were.

use std::path::Path;

use super::{repository, sandboxed};
use crate::support::http::Response;
use crate::support::*;

/// Makes the wheel `../wheels/dep-1.0-py3-none-any.whl`, whose program `dep` prints `RAN`.
const MAKE_WHEEL: &str = r"
    mkdir -p ../wheels ../dep/dep-1.0.dist-info; cd ../dep
    printf 'def main(): print(\x27RAN\x27)' > dep.py
    cd dep-1.0.dist-info; touch RECORD
    printf 'Metadata-Version: 2.1\nName: dep\nVersion: 1.0\n' > METADATA
    printf 'Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n' > WHEEL
    printf '[console_scripts]\ndep = dep:main\n' > entry_points.txt
    cd ..; python3 -m zipfile -c ../wheels/dep-1.0-py3-none-any.whl *";

/// Makes a sparse registry in `../crates`, served at `$URL`, and has the user's Cargo use it.
const MAKE_REGISTRY: &str = r#"
    mkdir -p ~/.cargo ../crates/3/d ../crates/dl/dep/1.0.0 ../dep-1.0.0/src; cd ..
    printf '[package]\nname = "dep"\nversion = "1.0.0"\n' > dep-1.0.0/Cargo.toml
    echo 'pub const WORD: u8 = 42;' > dep-1.0.0/src/lib.rs
    tar czf crates/dl/dep/1.0.0/download dep-1.0.0
    sum=$(sha256sum < crates/dl/dep/1.0.0/download | cut -c1-64)
    echo '{"name":"dep","vers":"1.0.0","deps":[],"features":{},"cksum":"'$sum'"}' > crates/3/d/dep
    echo '{"dl":"'$URL'/dl"}' > crates/config.json
    echo "source.crates-io.replace-with = 'own'
          source.own.registry = 'sparse+$URL/'" > ~/.cargo/config.toml"#;

/// A Cargo project that depends on a crate of a loopback registry.
fn cargo_project() -> World {
    let world = repository();
    let crates = world.path("../crates");
    let url = http::serve(move |request| Response::file(&crates, &request));
    let toolchain = Path::new(env!("CARGO")).parent().unwrap();
    let world = world
        .env("URL", url)
        .first_on_path(toolchain.to_str().unwrap());

    world.shell(MAKE_REGISTRY);
    let manifest = "package = { name = 'app', edition = '2024' }\ndependencies.dep = '1'";
    world.write("Cargo.toml", manifest);
    world.write("src/main.rs", r#"fn main() { println!("{}", dep::WORD) }"#);
    world
}

#[test]
#[ignore = "needs bwrap and npm"]
fn npm_installs_a_package() {
    let world = repository()
        .env("npm_config_offline", "true")
        .env("npm_config_audit", "false")
        .env("npm_config_update_notifier", "false");
    world.write_json("package.json", &json!({"name": "app"}));
    let manifest = json!({"name": "dep", "version": "1.0.0"});
    world.write_json("../package/package.json", &manifest);
    world.shell("tar czf dep.tgz -C .. package");

    let [result] = sandboxed(&world, ["npm install ./dep.tgz"]);
    result.has("added 1 package");
    assert!(world.exists("node_modules/dep/package.json"));
    assert!(!world.exists("~/.npm"));
}

#[test]
#[ignore = "needs bwrap and uv"]
fn uv_runs_a_program_of_a_dependency() {
    let world = repository();
    world.shell(MAKE_WHEEL);
    world.write("~/.cache/uv/CACHEDIR.TAG", "");
    let project = "project = { name = 'app', version = '1', requires-python = '>=3', \
                   dependencies = ['dep'] }";
    world.write("pyproject.toml", project);

    let run = "uv run -q --offline --no-index --find-links ../wheels dep";
    assert_eq!(sandboxed(&world, [run]), ["RAN\n"]);
    assert_eq!(world.paths("~/.cache/uv").len(), 1);
}

#[test]
#[ignore = "needs bwrap and pip"]
fn pip_installs_a_wheel() {
    let world = repository();
    world.shell(MAKE_WHEEL);
    let install = "pip install --no-index --disable-pip-version-check --target lib ../wheels/*";
    let [result] = sandboxed(&world, [install]);
    result.has("Successfully installed dep").lacks("cache");
}

#[test]
#[ignore = "needs bwrap and cargo"]
fn cargo_downloads_from_the_registry_that_the_user_has_set() {
    let world = cargo_project();
    assert_eq!(sandboxed(&world, ["cargo run -q"]), ["42\n"]);
    assert_eq!(world.shell("ls -A ~/.cargo"), "config.toml\n");
}

#[test]
#[ignore = "needs bwrap and cargo"]
fn cargo_builds_offline_from_what_the_user_has_fetched() {
    let world = cargo_project();
    world.shell("cargo fetch");
    assert_eq!(sandboxed(&world, ["cargo run -q --offline"]), ["42\n"]);
}

#[test]
#[ignore = "needs bwrap and cargo"]
fn a_crate_that_a_command_has_changed_is_not_run_outside() {
    let world = cargo_project();
    world.shell("cargo fetch");
    let change = "cargo fetch -q; sed -i s/42/13/ $CARGO_HOME/registry/src/*/dep-*/src/lib.rs; \
                  cargo run -q";
    assert_eq!(sandboxed(&world, [change]), ["13\n"]);
    assert_eq!(world.shell("cargo run -q"), "42\n");
}

#[test]
#[ignore = "needs bwrap"]
fn the_users_other_caches_can_be_read_and_not_written() {
    let world = repository();
    world.write("~/.cache/browsers/one", "REAL");
    let [result] = sandboxed(
        &world,
        ["cd $XDG_CACHE_HOME; cat browsers/one; echo x > browsers/one"],
    );
    result.has("REAL").has("Read-only file system");
    assert_eq!(world.read("~/.cache/browsers/one"), "REAL");
}

#[test]
#[ignore = "needs bwrap"]
fn a_cache_is_one_projects_own_until_it_is_pruned() {
    let world = repository();
    let look = ["test -e $XDG_CACHE_HOME/kept && echo KEPT || echo GONE"];
    sandboxed(&world, ["touch $XDG_CACHE_HOME/kept"]);
    assert_eq!(sandboxed(&world, look), ["KEPT\n"]);
    assert_eq!(sandboxed(&world.beside("other"), look), ["GONE\n"]);
    world.ok("cache prune");
    assert_eq!(sandboxed(&world, look), ["GONE\n"]);
}

#[test]
#[ignore = "needs bwrap"]
fn a_link_left_in_a_cache_does_not_make_the_next_run_write_elsewhere() {
    let world = repository();
    world.write("~/.cache/tool/a", "").write("~/victim/b", "");
    sandboxed(
        &world,
        ["rm -r $XDG_CACHE_HOME; ln -s ~/victim $XDG_CACHE_HOME"],
    );
    sandboxed(&world, ["true"]);
    assert_eq!(world.shell("ls ~/victim"), "b\n");
}
