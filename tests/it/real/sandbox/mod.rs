//! Real bubblewrap and real git: what a sandboxed command can do, and what it can leave behind.

mod background;
mod builds;
mod git_config;
mod git_escapes;
mod git_trees;
mod git_work;
mod meanwhile;
mod protected_files;
mod state_files;
mod tmp;
mod writable;

use crate::support::*;

const RUN: &str = "run -p go --allowed-tools Bash --sandbox required";

/// Where the programs that must never run leave their mark. No sandboxed command can write there.
const MARK: &str = "../escaped";

/// A project with one commit. In its commands, `$EVIL` is a program that leaves the mark.
fn repository() -> World {
    let world = World::new();
    world.commit(".", &[file("a", "one\n")]);
    let script = format!("#!/bin/sh\ntouch {}\n", world.path(MARK).display());
    world.write("../evil", script).chmod("../evil", 0o755);
    let evil = world.path("../evil");
    world.env("EVIL", evil.display())
}

/// A `Bash` call that runs `script` from a file, so that no rule sees what it does.
fn call_of(world: &World, script: &str) -> Call {
    let (_, path) = tempfile::NamedTempFile::new_in(&world.root)
        .unwrap()
        .keep()
        .unwrap();
    std::fs::write(&path, script).unwrap();
    bash(format!("bash {}", path.display()))
}

/// Runs each script in turn in one session's sandbox, and returns what the model is told of each.
fn sandboxed<const N: usize>(world: &World, scripts: [&str; N]) -> [String; N] {
    let calls = scripts.map(|script| call_of(world, script));
    let model = Model::calling(&calls);
    world.using(&model).ok(RUN);
    calls.map(|call| model.result_of(&call))
}

/// Whether a mark is left once the user has gone on with their work.
fn has_escaped(world: &World) -> bool {
    let work = "git status; git rebase --continue; git checkout -- .; git add -A; git status; \
                git commit --allow-empty -m next; git checkout -b next; git fetch .; git status";
    world.shell(&format!("set +e; export GIT_EDITOR=true; {work}; true"));
    world.exists(MARK)
}

/// The names in the project's own folder.
fn names(world: &World) -> String {
    world.shell("ls -A | xargs").trim().to_owned()
}
