//! Servers that are silent or slow, and repositories with large files.

use std::io::Read;
use std::time::Duration;

use super::server::{self, Pace, over_daemon, over_http};
use super::{TIMEOUT, with_repository};
use crate::support::*;

const SILENT: &str = "did not answer in time";

/// A size past the 1 MiB above which a first fetch leaves a file on the server.
const LARGE: usize = 1100 << 10;

/// Bytes that do not compress.
fn noise(length: usize) -> Vec<u8> {
    let mut state: u64 = 1;
    let mut bytes = Vec::with_capacity(length);
    for _ in 0..length {
        bytes.push((state >> 56) as u8);
        state = state
            .wrapping_mul(6_364_136_223_846_793_005)
            .wrapping_add(1);
    }
    bytes
}

/// A world with the repository `../kit`, which has an asset of `size` bytes.
fn with_asset(size: usize) -> World {
    let world = World::new();
    world
        .write("../kit/asset.bin", noise(size))
        .commit("../kit", &kit());
    world
}

#[test]
fn a_server_that_never_answers_is_given_up() {
    let listener = http::listen();
    let address = listener.local_addr().unwrap();
    let world = server::with_ssh(&World::new(), "cat >/dev/null").env(TIMEOUT, 1);
    for host in [
        format!("http://{address}"),
        format!("https://{address}"),
        format!("git://{address}"),
        "ssh://127.0.0.1".to_owned(),
    ] {
        world
            .refuses(&format!("install {host}/kit.git"))
            .stderr_has(SILENT)
            .stderr_has(TIMEOUT);
    }
}

#[test]
#[ignore = "needs ssh"]
fn the_real_ssh_gives_up_a_silent_server_even_where_it_may_prompt() {
    let listener = http::listen();
    let world = World::new().env(TIMEOUT, 1).env("SSH_ASKPASS", "false");
    let url = format!("ssh://{}/kit.git", listener.local_addr().unwrap());
    world.refuses(&format!("install {url}")).stderr_has(SILENT);

    // Had only git been killed, its ssh would still hold the connection.
    let (mut connection, _) = listener.accept().unwrap();
    connection
        .set_read_timeout(Some(Duration::from_secs(30)))
        .unwrap();
    let mut sent = String::new();
    connection.read_to_string(&mut sent).unwrap();
    sent.has("SSH-2.0");
}

#[test]
fn a_transfer_that_stops_over_http_is_given_up() {
    let world = with_asset(300 << 10);
    let url = over_http(&world, Pace::Stalling);
    world
        .env(TIMEOUT, 1)
        .refuses(&format!("install {url}"))
        .stderr_has(SILENT);
}

#[test]
fn a_transfer_that_stops_over_gits_own_protocol_is_given_up() {
    let world = with_asset(300 << 10);
    let url = over_daemon(&world, Pace::Stalling);
    world
        .env(TIMEOUT, 1)
        .refuses(&format!("install {url}"))
        .stderr_has(SILENT);
}

#[test]
fn a_slow_transfer_over_http_outlasts_the_timeout() {
    let world = with_asset(400 << 10);
    let url = over_http(&world, Pace::Slow);
    world.env(TIMEOUT, 3).ok(&format!("install {url}"));
}

#[test]
fn a_slow_transfer_over_gits_own_protocol_outlasts_the_timeout() {
    let world = with_asset(400 << 10);
    let url = over_daemon(&world, Pace::Slow);
    world.env(TIMEOUT, 3).ok(&format!("install {url}"));
}

#[test]
fn a_timeout_that_is_no_number_is_named() {
    let world = with_repository();
    let url = world.url("../kit");
    world
        .env(TIMEOUT, "1m")
        .refuses(&format!("install {url}"))
        .stderr_has("`SKILLPM_NETWORK_TIMEOUT` is `1m`");
}

/// Installs the package in the folder `name` of the repository `../big`.
fn install_from_big(world: &World, name: &str) {
    let url = world.url("../big");
    world.append(
        "skillpm.toml",
        &format!("dependencies.{name} = {{ git = \"{url}\", subdir = \"{name}\" }}\n"),
    );
    world.ok("install");
}

/// A world that has installed `a` from a repository with a large file at its root, and one in `b`.
fn with_small_package_of_big_repository() -> World {
    let world = World::new();
    world
        .write("../big/video.bin", noise(LARGE + 1))
        .write("../big/b/asset.bin", noise(LARGE))
        .write_all("../big/a", &[skill("a", "", "x")])
        .write_all("../big/b", &[skill("b", "", "x")])
        .commit("../big", &[]);
    world.git("../big", "config uploadpack.allowFilter true");
    install_from_big(&world, "a");
    world
}

#[test]
fn a_large_file_beside_the_package_is_not_fetched() {
    let cached = with_small_package_of_big_repository()
        .all_text("~/.cache")
        .len();
    assert!(cached < 1 << 20, "the cache holds {cached} bytes");
}

#[test]
fn a_large_file_that_was_left_behind_is_fetched_for_its_own_package() {
    let world = with_small_package_of_big_repository();
    install_from_big(&world, "b");
    assert!(world.read_bytes(".claude/skills/b/asset.bin") == noise(LARGE));
}

#[test]
fn a_large_file_arrives_from_a_server_that_gives_no_object_by_its_id() {
    let world = with_asset(LARGE);
    let url = world.url("../kit");
    world.git("../kit", "config uploadpack.allowFilter true");
    world
        .write("~/.gitconfig", "[protocol]\nversion = 0\n")
        .ok(&format!("install {url}"));
    assert!(world.read_bytes(".claude/skills/kit/asset.bin") == noise(LARGE));
}
