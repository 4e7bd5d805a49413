//! With any mix of instruction files, the client sends the same ones after an install as before.

use super::start;
use crate::support::*;

const INSTRUCTION_FILES: [&str; 5] = [
    "CLAUDE.md",
    ".claude/CLAUDE.md",
    "AGENTS.md",
    "backend/AGENTS.md",
    ".claude/rules/team.md",
];

/// The mark in the package's own instruction files, which must never be sent.
const AUTHORS_GUIDE: &str = "the author's guide";

/// Returns every subset of the instruction files.
fn mixes() -> Vec<Vec<&'static str>> {
    let mut mixes = vec![Vec::new()];
    for path in INSTRUCTION_FILES {
        for mut mix in mixes.clone() {
            mix.push(path);
            mixes.push(mix);
        }
    }
    mixes
}

/// Puts a mark in each of the files of `mix`, and writes a source file in a subfolder.
fn write_instructions(world: &World, mix: &[&str]) {
    for path in mix {
        world.append(path, &format!("\nMARK({path})\n"));
    }
    world.write("backend/main.py", "x");
}

fn with_package() -> World {
    let guide = format!("MARK({AUTHORS_GUIDE})");
    World::with(&kit_with(&[
        file("notes.txt", "x"),
        file("CLAUDE.md", &guide),
        file("AGENTS.md", &guide),
    ]))
}

/// Returns the marks that reach the model, in a session that reads a file in a subfolder and one in
/// the plugin.
fn marks_sent(world: &World) -> Vec<&'static str> {
    let reads =
        ["backend/main.py", ".claude/skills/kit/notes.txt"].map(|path| read_file(world.path(path)));
    let model = Model::lenient(move |request| match request.turn() {
        0 => calls(reads.clone()),
        _ => say("done"),
    });
    start(world, &model);

    let sent = model.last().text();
    let marks = INSTRUCTION_FILES.into_iter().chain([AUTHORS_GUIDE]);
    marks
        .filter(|mark| sent.contains(&format!("MARK({mark})")))
        .collect()
}

#[track_caller]
fn assert_same_if_written_before_the_override(mix: &[&str], expected: &[&str]) {
    let world = with_package();
    write_instructions(&world, mix);
    world.ok("override reviewer mine");
    assert_eq!(marks_sent(&world), expected, "{mix:?}");
}

#[track_caller]
fn assert_none_lost_if_written_after_the_override(mix: &[&str], expected: &[&str]) {
    let world = with_package();
    world.ok("override reviewer mine");
    write_instructions(&world, mix);
    // No import can name a nested file ahead of time, so that takes the `install` which `check`
    // asks for.
    if expected.contains(&"backend/AGENTS.md") {
        world.ok("check").stderr_has("from reading an AGENTS.md");
        world.ok("install");
    }

    let sent = marks_sent(&world);
    for mark in expected {
        assert!(sent.contains(mark), "{mix:?} sends {sent:?}");
    }
}

#[test]
#[ignore = "needs claude"]
fn the_client_sends_the_same_instructions_with_or_without_us() {
    for mix in mixes() {
        let unaided = World::new();
        write_instructions(&unaided, &mix);
        let expected = marks_sent(&unaided);

        assert_same_if_written_before_the_override(&mix, &expected);
        assert_none_lost_if_written_after_the_override(&mix, &expected);
    }
}
