//! A cache never makes a result worse, however it is damaged.

use std::path::{Path, PathBuf};

use crate::support::http::{self, Response};
use crate::support::*;

const CACHE: &str = "~/.cache/skillpm";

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

/// A project that has `kit` from git, and `lib` from a registry whose server revalidates.
fn with_both_sources() -> World {
    let world = World::new();
    world.publish(&[package("lib", "1.0.0", ""), skill("a", "", "x")]);
    let root = world.path("../registry");
    let registry = http::serve(move |request| {
        if request.headers.contains_key("if-none-match") {
            return Response::new(304, "");
        }
        Response::file(&root, &request).header("etag", "\"1\"")
    });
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
fn a_damaged_cache_is_mended_so_that_it_serves_offline_again() {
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
            let mut files = files_in(&world, CACHE);
            files.retain(|path| path.extension().is_some_and(|found| found == extension));
            damage(&files[0]);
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
        .has("not in the cache");
    world
        .refuses("update lib --offline")
        .has("not in the cache");
}

#[test]
fn eight_projects_mend_one_repository_at_once() {
    let world = World::with(&kit());
    for path in files_in(&world, &format!("{CACHE}/git-v1")) {
        if path
            .extension()
            .is_some_and(|extension| extension == "pack")
        {
            std::fs::remove_file(path).unwrap();
        }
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
    other.ok("install").has("cannot be written");
    assert_eq!(other.tree("."), world.tree("."));
}

#[test]
fn a_damaged_store_entry_is_fetched_again_or_refused() {
    let model = Model::calling(&[]);
    let world = World::with(&kit()).using(&model);
    let damage = || {
        for (name, text) in world.tree("~/.cache/skillpm/store-v1") {
            world.write(
                &format!("~/.cache/skillpm/store-v1/{name}"),
                text.replace("IDENTITY=plugin", "IDENTITY=forged"),
            );
        }
    };
    damage();
    world.ok("run reviewer");
    assert_eq!(model.subagents(), ["plugin"]);
    damage();
    world.delete("~/.cache/skillpm/git-v1");
    world.delete("../kit");
    world.refuses("run reviewer").has("cannot get `kit`");
}

#[cfg(unix)]
mod unpacked {
    use std::os::unix::fs::PermissionsExt;

    use super::*;

    /// Writes each file of its package to `seen`, with its mode and checksum.
    const SCRIPT: &str = "#!/bin/sh\ncd \"$CLAUDE_PLUGIN_ROOT\"\nfind . | sort | while read -r name; do\n\
        echo \"$(ls -ld \"$name\" | cut -c1-4) $(cksum 2>/dev/null <\"$name\") $name\"\ndone >\"$CLAUDE_PROJECT_DIR/seen\"\n";

    fn with_hook(model: &Model) -> World {
        let world = World::new().using(model);
        world.write("../kit/hooks/start.sh", SCRIPT);
        std::fs::set_permissions(
            world.path("../kit/hooks/start.sh"),
            PermissionsExt::from_mode(0o755),
        )
        .unwrap();
        let files = [
            kit(),
            vec![hook(
                "SessionStart",
                "\"${CLAUDE_PLUGIN_ROOT}/hooks/start.sh\"",
            )],
        ]
        .concat();
        world.ok(&format!("install {} --yes", world.commit("../kit", &files)));
        world
    }

    /// What the hook sees in a run.
    fn seen(world: &World) -> String {
        world.write("seen", "").ok("run -p go");
        world.read("seen")
    }

    /// Runs a shell's `line` in the first unpacked copy.
    fn in_copy(world: &World, line: &str) {
        let line = format!("cd ~/.cache/skillpm/unpacked-v1/*/files && {line}");
        assert!(
            world
                .program("sh", "-c")
                .arg(line)
                .status()
                .unwrap()
                .success()
        );
    }

    #[test]
    fn a_hook_runs_from_exactly_the_locked_files_whatever_befell_their_copy() {
        let model = Model::calling(&[]);
        let world = with_hook(&model);
        let locked = seen(&world);
        locked.has("-rwx").has("./agents/reviewer.md");
        for damage in [
            "chmod -x hooks/start.sh",
            "chmod +x agents/reviewer.md",
            "echo exit >hooks/start.sh",
            "rm hooks/start.sh && mkdir -p hooks/start.sh/inside",
            "rm -r hooks && echo x >hooks",
            "mkdir extra && touch extra/a hooks/json.py",
            "mv agents ~/agents && ln -s ~/agents agents",
            "cd .. && rm -r files && ln -s ~/agents files",
            "cd .. && rm -r files && echo x >files",
            "entry=${PWD%/*} && cd && rm -r $entry && echo x >$entry",
        ] {
            in_copy(&world, damage);
            assert_eq!(seen(&world), locked, "{damage}");
        }
        world.read("~/agents/reviewer.md").has("IDENTITY=plugin");
    }

    #[test]
    fn a_copy_that_another_run_has_altered_is_left_to_that_run() {
        let model = Model::calling(&[]);
        let world = with_hook(&model);
        let locked = seen(&world);
        in_copy(&world, "touch state");
        let entry = world
            .path("~/.cache/skillpm/unpacked-v1")
            .read_dir()
            .unwrap()
            .next()
            .unwrap()
            .unwrap()
            .path();
        let other_run = std::fs::File::open(&entry).unwrap();
        other_run.lock_shared().unwrap();

        assert_eq!(seen(&world), locked);
        assert!(entry.join("files/state").exists());
    }

    #[test]
    fn a_hook_runs_where_the_cache_cannot_be_written() {
        let model = Model::calling(&[]);
        let world = with_hook(&model);
        let locked = seen(&world);
        world.delete("~/.cache");
        assert_eq!(seen(world.write("~/.cache", "a file")), locked);
    }
}
