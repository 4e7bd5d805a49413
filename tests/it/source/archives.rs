//! A package in a `.tar.gz`.

use crate::support::http::{self, Response, gzip};
use crate::support::*;

/// Commits `files` to `../kit`, and packs that as `../kit.tar.gz` inside one top folder.
fn pack(world: &World, files: &[File]) {
    world.commit("../kit", files);
    world.git("../kit", "archive --prefix=kit-1/ -o ../kit.tar.gz HEAD");
}

#[test]
fn an_archive_installs_from_a_file() {
    let world = World::new();
    pack(&world, &kit());
    world.ok("install ../kit.tar.gz").stderr_has("kit v1.0.0");
}

#[test]
fn an_archive_at_a_url_is_pinned_by_the_lock() {
    let world = World::new();
    pack(&world, &kit());
    let root = world.root.clone();
    let url = http::serve(move |request| Response::file(&root, &request));
    world.ok(&format!("install {url}/kit.tar.gz"));

    pack(&world, &[agent("reviewer", "", "SWAPPED")]);
    world
        .cloned("teammate", "")
        .refuses("install")
        .stderr_has("not the ones that were published or locked");
}

#[test]
fn an_archive_of_several_members_or_with_padding_is_read_whole() {
    let world = World::new();
    world.commit("../kit", &kit());
    world.git("../kit", "archive -o ../kit.tar HEAD");
    let tar = world.read_bytes("../kit.tar");
    world
        .write("../kit.tar.gz", gzip(&tar))
        .ok("install ../kit.tar.gz");

    for (name, bytes) in [
        ("members", tar.chunks(700).flat_map(gzip).collect()),
        ("at-entries", tar.chunks(512).flat_map(gzip).collect()),
        ("padded", [gzip(&tar), vec![0; 512]].concat()),
    ] {
        let project = world.write("../kit.tar.gz", bytes).beside(name);
        project.ok("install ../kit.tar.gz");
        assert_eq!(project.tree("."), world.tree("."), "{name}");
    }
}
