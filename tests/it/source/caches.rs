//! A cache never makes a result worse, however it is damaged.

use std::path::{Path, PathBuf};

use crate::support::http::{self, Response};
use crate::support::*;

const CACHE: &str = "~/.cache/skillpm";

/// Something that can befall one file.
type Damage = fn(&Path);

const DAMAGES: [(&str, Damage); 6] = [
    ("deleted", |path| std::fs::remove_file(path).unwrap()),
    ("emptied", |path| rewrite(path, Vec::clear)),
    ("truncated", |path| {
        rewrite(path, |bytes| bytes.truncate(bytes.len() * 3 / 4))
    }),
    ("garbage", |path| rewrite(path, |bytes| bytes.fill(0xfe))),
    ("changed in one bit", |path| {
        rewrite(path, |bytes| {
            let at = bytes.len() * 3 / 4;
            bytes[at] ^= 1;
        });
    }),
    ("a folder", |path| {
        std::fs::remove_file(path).unwrap();
        std::fs::create_dir_all(path.join("inside")).unwrap();
    }),
];

/// Git's packs are read-only, so the file is made anew.
fn rewrite(path: &Path, change: fn(&mut Vec<u8>)) {
    let mut bytes = std::fs::read(path).unwrap();
    if !bytes.is_empty() {
        change(&mut bytes);
    }
    std::fs::remove_file(path).unwrap();
    std::fs::write(path, bytes).unwrap();
}

fn files_in(world: &World, folder: &str) -> Vec<PathBuf> {
    let entries = walkdir::WalkDir::new(world.path(folder))
        .into_iter()
        .flatten();
    entries
        .filter(|entry| entry.file_type().is_file())
        .map(walkdir::DirEntry::into_path)
        .collect()
}

/// Returns the cache's files that have this extension.
fn cached_files(world: &World, extension: &str) -> Vec<PathBuf> {
    let mut files = files_in(world, CACHE);
    files.retain(|path| path.extension().is_some_and(|found| found == extension));
    assert!(!files.is_empty(), "the cache has no `.{extension}` file");
    files
}

/// A project that has `kit` from git, and `lib` from a registry whose server revalidates.
fn with_both_sources() -> World {
    let world = World::new();
    world.publish(&[package("lib", "1.0.0", ""), skill("a", "", "x")]);
    let root = world.path("../registry");
    let registry =
        http::serve(move |request| Response::file(&root, &request).unless_cached(&request));

    let url = world.commit("../kit", &kit());
    world.git("../kit", "tag v1.0.0");
    let dependencies =
        format!("kit = {{ git = \"{url}\", version = \"1\" }}\nlib = {{ registry = \"acme\" }}");
    world.write(
        "skillpm.toml",
        format!("[registries]\nacme = \"{registry}\"\n[dependencies]\n{dependencies}\n"),
    );
    world.ok("install");
    world
}

/// Installs `world`'s manifest in the new project `name`, and requires the same files.
#[track_caller]
fn installs_the_same(world: &World, name: &str, flags: &str) {
    let other = world.beside(name);
    other
        .write("skillpm.toml", world.read("skillpm.toml"))
        .ok(&format!("install {flags}"));
    assert_eq!(other.tree("."), world.tree("."), "{name}");
}

#[test]
fn damaged_files_are_fetched_again_for_a_lock() {
    for (name, damage) in DAMAGES {
        let world = with_both_sources();
        let installed = world.tree(".");
        for path in files_in(&world, CACHE) {
            damage(&path);
        }
        world.delete(".claude");
        world.ok("install --locked");
        assert_eq!(world.tree("."), installed, "{name}");
    }
}

#[test]
fn a_damaged_cache_is_repaired_so_that_it_serves_offline_again() {
    for (name, damage) in DAMAGES {
        let world = with_both_sources();
        for path in files_in(&world, CACHE) {
            damage(&path);
        }
        installs_the_same(&world, name, "");
        installs_the_same(&world, "offline", "--offline");
    }
}

#[test]
fn a_repository_with_only_its_objects_damaged_is_fetched_again() {
    for extension in ["pack", "idx"] {
        for (name, damage) in DAMAGES {
            let world = World::with(&kit());
            damage(cached_files(&world, extension).first().unwrap());
            installs_the_same(&world, name, "");
            installs_the_same(&world, "offline", "--offline");
        }
    }
}

#[test]
fn a_file_where_a_folder_of_the_cache_was_is_replaced() {
    for depth in 1..=3 {
        let world = with_both_sources();
        let entries = walkdir::WalkDir::new(world.path(CACHE))
            .min_depth(depth)
            .max_depth(depth);
        let folders: Vec<_> = entries
            .into_iter()
            .flatten()
            .filter(|entry| entry.path().is_dir())
            .collect();
        for folder in folders {
            std::fs::remove_dir_all(folder.path()).unwrap();
            std::fs::write(folder.path(), "x").unwrap();
        }
        installs_the_same(&world, "online", "");
        installs_the_same(&world, "offline", "--offline");
    }
}

#[test]
fn offline_a_damaged_cache_counts_as_an_empty_one() {
    let world = with_both_sources();
    for path in files_in(&world, CACHE) {
        rewrite(&path, |bytes| bytes.fill(0xfe));
    }
    world
        .refuses("update kit --offline")
        .stderr_has("not in the cache");
    world
        .refuses("update lib --offline")
        .stderr_has("not in the cache");
}

#[test]
fn eight_projects_repair_one_repository_at_once() {
    let world = World::with(&kit());
    for path in cached_files(&world, "pack") {
        std::fs::remove_file(path).unwrap();
    }
    std::thread::scope(|scope| {
        for number in 0..8 {
            let world = &world;
            scope.spawn(move || installs_the_same(world, &format!("p{number}"), ""));
        }
    });
}

#[test]
fn a_cache_that_cannot_be_written_costs_a_warning() {
    let world = with_both_sources();
    let other = world.beside("other").as_user("stranger");
    other
        .write("~/.cache", "a file")
        .write("skillpm.toml", world.read("skillpm.toml"));
    other.ok("install").stderr_has("cannot be written");
    assert_eq!(other.tree("."), world.tree("."));
}

/// A world with `kit`, whose copy in the store now has an agent with another identity.
fn with_forged_store(model: &Model) -> World {
    let world = World::with(&kit()).using(model);
    let store = format!("{CACHE}/store-v1");
    for name in world.paths(&store) {
        world.replace(
            &format!("{store}/{name}"),
            "IDENTITY=plugin",
            "IDENTITY=forged",
        );
    }
    world
}

#[test]
fn a_damaged_store_entry_is_fetched_again() {
    let model = Model::saying("done");
    with_forged_store(&model).ok("run reviewer");
    assert_eq!(model.subagents(), ["plugin"]);
}

#[test]
fn a_damaged_store_entry_that_cannot_be_fetched_is_refused() {
    with_forged_store(&Model::saying("done"))
        .delete("~/.cache/skillpm/git-v1")
        .delete("../kit")
        .refuses("run reviewer")
        .stderr_has("cannot get `kit`");
}
