//! Each write of a command is spoiled in turn, from outside the binary. Running it again must
//! repair all.

use std::collections::HashSet;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use walkdir::WalkDir;

use crate::support::*;

/// The directories that a command may write to, from the world's root.
const WRITABLE: [&str; 3] = ["project", "home", "registry"];

/// The library that spoils a write, built once from `tests/fixtures/faulty_disk.rs`.
static FAULTY_DISK: LazyLock<PathBuf> = LazyLock::new(|| {
    let library = Path::new(env!("CARGO_TARGET_TMPDIR")).join("faulty_disk.so");
    let source = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/faulty_disk.rs");
    let status = Command::new("rustc")
        .args(["--edition=2024", "--crate-type=cdylib", source, "-o"])
        .arg(&library)
        .status();
    assert!(status.unwrap().success());
    library
});

/// One file or directory, as a command left it.
#[derive(PartialEq, Eq, Hash)]
struct Entry {
    path: PathBuf,
    mode: u32,
    bytes: Vec<u8>,
}

/// Returns all that is in the writable directories.
fn disk_state(world: &World) -> Vec<Entry> {
    let mut state = Vec::new();
    for directory in WRITABLE {
        for entry in WalkDir::new(world.root.join(directory)).sort_by_file_name() {
            let entry = entry.unwrap();
            state.push(Entry {
                mode: entry.metadata().unwrap().mode(),
                bytes: std::fs::read(entry.path()).unwrap_or_default(),
                path: entry.into_path(),
            });
        }
    }
    state
}

/// Runs `command` with `fault` at the write with this number.
fn run_spoiled(world: &World, command: &str, fault: &str, write: usize) -> Output {
    let faulty = world
        .env("LD_PRELOAD", FAULTY_DISK.display())
        .env("FAULT", fault)
        .env("FAULT_AT", write);
    let output = faulty.run(command);
    output.never_says("panicked");
    if fault != "kill" {
        assert!(matches!(output.code, Some(0 | 1)), "{output}");
    }
    output
}

/// Asserts that after any fault, `command` run again leaves the directory `result` as an
/// undisturbed run does.
fn assert_converges(world: &World, command: &str, result: &str) {
    let root = world.at("..");
    let writable = WRITABLE.join(" ");
    root.shell(&format!("mkdir -p registry saved; cp -a {writable} saved/"));
    world.ok(command);
    let expected = world.tree(result);

    // Many faults leave the same bytes on disk, and one repair of those is enough.
    let mut repaired = HashSet::new();
    for fault in ["kill", "full", "refuse"] {
        for write in 0.. {
            root.shell(&format!("rm -rf {writable}; cp -a saved/. ."));
            let spoiled = run_spoiled(world, command, fault, write);

            if repaired.insert(disk_state(world)) {
                let again = world.run(command);
                // A `remove` that got as far as its last write has nothing left to remove.
                if !again.stderr.contains("is not installed") {
                    assert_eq!(again.code, Some(0), "{fault} at {write}: {again}");
                }
                assert_eq!(
                    world.tree(result),
                    expected,
                    "{fault} at {write}: {spoiled}"
                );
            }

            if !spoiled.stderr.contains("FAULT-REACHED") {
                assert!(write > 10, "`{command}` made only {write} writes");
                break;
            }
        }
    }
}

/// A package of one file, since each file adds writes to spoil.
fn small_package() -> Files {
    vec![agent("reviewer", "", "first")]
}

/// A world with the small package, and files of the user's in the places that commands rewrite.
fn with_users_files() -> World {
    let world = World::with(&small_package());
    world
        .write(".claude/skills/kit/notes.md", "MY-NOTES")
        .write("CLAUDE.md", "MY-RULES\n");
    world
}

#[test]
fn an_install_recovers_from_any_fault() {
    let world = World::new();
    let url = world.commit("../kit", &small_package());
    assert_converges(&world, &format!("install {url}"), ".");
}

#[test]
fn an_update_recovers_from_any_fault() {
    let world = with_users_files();
    world.commit("../kit", &[agent("reviewer", "", "second")]);
    assert_converges(&world, "update", ".");
}

#[test]
fn an_override_recovers_from_any_fault() {
    assert_converges(&with_users_files(), "override reviewer custom", ".");
}

#[test]
fn a_removal_recovers_from_any_fault() {
    assert_converges(&World::with(&small_package()), "remove kit", ".");
}

#[test]
fn a_removal_around_the_users_files_recovers_from_any_fault() {
    assert_converges(&with_users_files(), "remove kit", ".");
}

#[test]
fn a_publication_recovers_from_any_fault() {
    let world = World::new();
    world.write_all(".", &release("kit", "1.0.0"));
    assert_converges(&world, "publish --registry ../registry", "../registry");
}

#[test]
fn an_install_recovers_from_a_real_kill_as_its_files_appear() {
    let world = World::new();
    let skills: Files = (0..300)
        .map(|number| skill(&format!("s{number}"), "", "x"))
        .collect();
    let install = format!("install {}", world.commit("../kit", &skills));
    world.ok(&install);

    let moments = [
        ".claude",
        ".claude/skills/.skillpm-stage/new/kit/skills/s2",
        ".claude/skills/kit",
        "skillpm.lock",
    ];
    for (index, path) in moments.into_iter().enumerate() {
        let victim = world.beside(&format!("victim{index}"));
        let mut child = victim.spawn(&install);
        while !victim.exists(path) && child.try_wait().unwrap().is_none() {
            std::thread::yield_now();
        }
        child.kill().unwrap();
        child.wait().unwrap();

        victim.ok(&install);
        assert_eq!(victim.tree("."), world.tree("."), "{path}");
    }
}
