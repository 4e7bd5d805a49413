//! `patch PATH`: a hand edit that is saved, reaches everyone, and outlives updates.

mod reach;
mod saving;
mod updates;

use crate::support::*;

const DIFF: &str = "skillpm-edits/kit/skills/flow/SKILL.md.diff";
const NOTES: &str = ".claude/skills/kit/skills/flow/notes.md";

/// The body of the skill. An edit of one word is far enough from the others to merge.
const BODY: &str = "ALPHA\n\nBRAVO\n\nCHARLIE\n\nDELTA\n\nECHO";

/// `kit`, whose skill has `body`, and a file beside it.
fn kit_saying(body: &str) -> Files {
    kit_with(&[
        skill("flow", "", body),
        file("skills/flow/notes.md", "one\ntwo\n"),
    ])
}

/// A project that has saved an edit of `BRAVO` to `MINE`.
fn edited() -> World {
    let world = World::with(&kit_saying(BODY));
    save(&world, INSTALLED_FLOW, "BRAVO", "MINE");
    world
}

#[track_caller]
fn save(world: &World, path: &str, old: &str, new: &str) -> Output {
    world.replace(path, old, new).ok(&format!("patch {path}"))
}

/// Returns the lines that the diff at `path` takes out and puts in.
fn changed_lines(world: &World, path: &str) -> Vec<String> {
    let diff = world.read(path);
    let hunks = diff.lines().skip_while(|line| !line.starts_with("@@"));
    let changed = hunks.filter(|line| line.starts_with(['+', '-']));
    changed.map(str::to_owned).collect()
}

/// Returns the text that a run of the skill sends to the model.
#[track_caller]
fn sent_by_run(world: &World, flags: &str) -> String {
    let model = Model::saying("done");
    world.using(&model).ok(&format!("run flow {flags}"));
    model.last().last_message()
}
