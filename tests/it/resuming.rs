//! Going on after an interruption, wherever it fell.

use crate::support::model::{Gate, to};
use crate::support::world::Output;
use crate::support::*;

fn transcript(world: &World) -> String {
    world.ok("sessions --json").json()["sessions"][0]["transcript"].as_str().unwrap().to_owned()
}

#[test]
fn a_transcript_cut_anywhere_resumes_to_a_valid_request_and_repeats_no_tool() {
    let append = |word: &str| ("Bash", json!({"command": format!("echo {word} >> log")}));
    let model = Model::new(move |request| match (&*request.who(), request.turn()) {
        ("main", 0) => calls([append("one"), append("two")]),
        ("main", 1) => calls([("Agent", to("reviewer")), ("Skill", json!({"skill": "flow"}))]),
        _ => say("done"),
    });
    let world = World::with(&kit()).using(&model);
    let flags = "--allowed-tools Bash --sandbox off";
    world.ok(&format!("run -p go {flags}"));
    let path = transcript(&world);
    let whole = world.read(&path);
    let ends: Vec<_> = whole.match_indices('\n').map(|(at, _)| at + 1).collect();
    assert!(ends.len() > 10);
    for cut in ends.iter().flat_map(|end| [*end, end + 9]).filter(|cut| *cut <= whole.len()) {
        world.write(&path, &whole[..cut]).write("log", "");
        assert_eq!(world.ok("sessions").lacks("warning").out.lines().count(), 2);
        world.ok(&format!("run --continue {flags}")).has("done");
        let was_asked = whole[..whole[..cut].rfind('\n').unwrap()].contains("echo one");
        assert_eq!(world.read("log"), if was_asked { "" } else { "one\ntwo\n" }, "cut at {cut}");
    }
}

#[test]
fn a_run_killed_in_its_second_tool_is_listed_and_its_subagent_keeps_its_task() {
    let gate = Gate::new();
    let held = gate.clone();
    let model = Model::new(move |request| match (&*request.who(), request.turn()) {
        ("main", 0) => calls([
            ("Write", json!({"file_path": "made", "content": "x"})),
            ("Agent", json!({"subagent_type": "reviewer", "description": "x", "prompt": "NONCE"})),
        ]),
        ("main", 1) => call(
            "Agent",
            json!({"resume": request.last().split('"').nth(1).unwrap(), "description": "x", "prompt": "go on"}),
        ),
        ("plugin", _) if !request.last().contains("go on") => {
            held.hold();
            say("too late")
        }
        _ => say("done"),
    });
    let world = World::with(&kit()).using(&model);
    let mut run = world.spawn("run -p go --allowed-tools Write");
    gate.meanwhile(|| {
        world.fails("run --continue").has("still running");
        run.kill().unwrap();
        run.wait().unwrap();
    });
    world.delete("made");
    let id = world.ok("sessions").has("unfinished").out.lines().nth(1).unwrap()[..8].to_owned();
    world.ok(&format!("run --resume {id} --allowed-tools Write"));
    model
        .requests()
        .into_iter()
        .rfind(|request| request.who() == "plugin")
        .unwrap()
        .has("NONCE")
        .has("go on");
    assert!(!world.exists("made"));
}

#[cfg(unix)]
#[test]
fn a_signal_ends_the_run_and_all_that_it_started() {
    use std::io::Read;
    for signal in ["INT", "TERM"] {
        let model = Model::calling(&[("Bash", json!({"command": "(sleep 600 & wait) > pipe"}))]);
        let world = World::new().using(&model);
        assert!(world.program("mkfifo", "pipe").status().unwrap().success());
        let run = world.spawn("run -p go --allowed-tools Bash --sandbox off");
        // Opening waits for the command to start, and reading for its last process to be gone.
        let mut pipe = std::fs::File::open(world.path("pipe")).unwrap();
        world.program("sh", &format!("-c 'kill -{signal} {}'", run.id())).status().unwrap();
        pipe.read_to_end(&mut Vec::new()).unwrap();
        Output::of(run).exits(1).has("interrupted");
        world.ok("run --continue");
        model.last().results()[0].has("was interrupted");
    }
}
