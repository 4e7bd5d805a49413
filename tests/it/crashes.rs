//! Each write of a command is spoiled in turn, from outside the binary. Running it again must mend all.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use crate::support::*;

static FAULTY_DISK: LazyLock<PathBuf> = LazyLock::new(|| {
    let library = Path::new(env!("CARGO_TARGET_TMPDIR")).join("faulty_disk.so");
    let source = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/faulty_disk.rs");
    assert!(
        std::process::Command::new("rustc")
            .args(["--edition=2024", "--crate-type=cdylib", source, "-o"])
            .arg(&library)
            .status()
            .unwrap()
            .success()
    );
    library
});

/// `result` is the folder that must end as after an undisturbed run.
fn converges(world: &World, command: &str, result: &str) {
    let shell = |line: &str| {
        assert!(
            world
                .program("sh", "-c")
                .arg(line)
                .current_dir(&world.root)
                .status()
                .unwrap()
                .success()
        )
    };
    shell("mkdir -p registry saved && cp -a project home registry saved/");
    world.ok(command);
    let expected = world.tree(result);
    for fault in ["kill", "full", "refuse"] {
        let reached = (0..).take_while(|at| {
            shell("rm -rf project home registry && cp -a saved/. .");
            let spoiled = world
                .clone()
                .env("LD_PRELOAD", FAULTY_DISK.display())
                .env("FAULT", fault)
                .env("FAULT_AT", at)
                .run(command);
            spoiled.lacks("panicked");
            assert!(fault == "kill" || [Some(0), Some(1)].contains(&spoiled.code));
            // A `remove` that got as far as its last write has nothing left to remove.
            let again = world.run(command);
            assert!(
                again.code == Some(0) || again.err.contains("is not installed"),
                "{fault} at {at}: {}",
                again.err
            );
            assert_eq!(
                world.tree(result),
                expected,
                "{fault} at {at}: {}",
                spoiled.err
            );
            spoiled.err.contains("FAULT-REACHED")
        });
        assert!(reached.count() > 10);
    }
}

fn small() -> Files {
    vec![agent("reviewer", "", "first")]
}

fn lived_in() -> World {
    let world = World::with(&small());
    world
        .write(".claude/skills/kit/notes.md", "MY-NOTES")
        .write("CLAUDE.md", "MY-RULES\n");
    world
}

#[test]
fn install_converges() {
    let world = World::new();
    converges(
        &world,
        &format!("install {}", world.commit("../kit", &small())),
        ".",
    );
}

#[test]
fn update_converges() {
    let world = lived_in();
    world.commit("../kit", &[agent("reviewer", "", "second")]);
    converges(&world, "update", ".");
}

#[test]
fn override_converges() {
    converges(&lived_in(), "override reviewer custom", ".");
}

#[test]
fn remove_converges() {
    converges(&lived_in(), "remove kit", ".");
    converges(&World::with(&small()), "remove kit", ".");
}

#[test]
fn publish_converges() {
    let world = World::new();
    world.write_all(".", &[package("kit", "1.0.0", ""), skill("a", "", "x")]);
    converges(&world, "publish --registry ../registry", "../registry");
}

#[test]
fn a_real_kill_as_files_appear_converges() {
    let world = World::new();
    let url = world.commit(
        "../kit",
        &(0..300)
            .map(|n| skill(&format!("s{n}"), "", "x"))
            .collect::<Vec<_>>(),
    );
    world.ok(&format!("install {url}"));
    for (index, sign) in [
        ".claude",
        ".claude/skills/.skillpm-stage/new/kit/skills/s2",
        ".claude/skills/kit",
        "skillpm.lock",
    ]
    .into_iter()
    .enumerate()
    {
        let victim = world.beside(&format!("victim{index}"));
        let mut child = victim.spawn(&format!("install {url}"));
        while !victim.exists(sign) && child.try_wait().unwrap().is_none() {
            std::thread::yield_now();
        }
        child.kill().unwrap();
        child.wait().unwrap();
        victim.ok(&format!("install {url}"));
        assert_eq!(victim.tree("."), world.tree("."));
    }
}
