//! Going on after an interruption, wherever it fell.

use crate::support::model::{Gate, to};
#[cfg(unix)]
use crate::support::world::Output;
use crate::support::*;

fn transcript(world: &World) -> String {
    world.ok("sessions --json").json()["sessions"][0]["transcript"]
        .as_str()
        .unwrap()
        .to_owned()
}

#[test]
fn a_transcript_cut_anywhere_resumes_to_a_valid_request_and_repeats_no_tool() {
    let append = |word: &str| ("Bash", json!({"command": format!("echo {word} >> log")}));
    let model = Model::new(move |request| match (&*request.who(), request.turn()) {
        ("main", 0) => calls([append("one"), append("two")]),
        ("main", 1) => calls([
            ("Agent", to("reviewer")),
            ("Skill", json!({"skill": "flow"})),
        ]),
        _ => say("done"),
    });
    let world = World::with(&kit()).using(&model);
    let flags = "--allowed-tools Bash --sandbox off";
    world.ok(&format!("run -p go {flags}"));
    let path = transcript(&world);
    let whole = world.read(&path);
    let ends: Vec<_> = whole.match_indices('\n').map(|(at, _)| at + 1).collect();
    assert!(ends.len() > 10);
    for cut in ends
        .iter()
        .flat_map(|end| [*end, end + 9])
        .filter(|cut| *cut <= whole.len())
    {
        world.write(&path, &whole[..cut]).write("log", "");
        assert_eq!(world.ok("sessions").lacks("warning").out.lines().count(), 2);
        world.ok(&format!("run --continue {flags}")).has("done");
        let was_asked = whole[..whole[..cut].rfind('\n').unwrap()].contains("echo one");
        assert_eq!(
            world.read("log"),
            if was_asked { "" } else { "one\ntwo\n" },
            "cut at {cut}"
        );
    }
}

#[test]
fn a_run_killed_in_its_second_tool_is_listed_and_its_subagent_keeps_its_task() {
    let gate = Gate::new();
    let held = gate.clone();
    let model = Model::new(move |request| match (&*request.who(), request.turn()) {
        ("main", 0) => calls([
            ("Write", json!({"file_path": "made", "content": "x"})),
            (
                "Agent",
                json!({"subagent_type": "reviewer", "description": "x", "prompt": "NONCE"}),
            ),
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
    let id = world
        .ok("sessions")
        .has("unfinished")
        .out
        .lines()
        .nth(1)
        .unwrap()[..8]
        .to_owned();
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
        world
            .program("sh", &format!("-c 'kill -{signal} {}'", run.id()))
            .status()
            .unwrap();
        pipe.read_to_end(&mut Vec::new()).unwrap();
        Output::of(run).exits(1).has("interrupted");
        world.ok("run --continue");
        model.last().results()[0].has("was interrupted");
    }
}

#[test]
fn a_fork_or_a_flow_cut_anywhere_gives_its_result_and_repeats_no_tool() {
    let model = Model::new(|request| match request.turn() {
        0 if request.text().contains("FORKED") || request.step().as_deref() == Some("2") => {
            call("Bash", json!({"command": "echo x >> log"}))
        }
        0 => say("other"),
        _ => say("RESULT"),
    });
    for (header, body, flag) in [
        ("context: fork", "FORKED".to_owned(), ""),
        ("", steps(2), "--steps"),
    ] {
        let world = World::new().using(&model);
        let flags = format!("--trust --sandbox off {flag}");
        world
            .own_skill("s", &format!("allowed-tools: Bash\n{header}"), &body)
            .ok(&format!("run s {flags}"));
        let path = transcript(&world);
        let whole = world.read(&path);
        let begun = whole
            .find("\"spawn\"")
            .or(whole.rfind("\"step_start\""))
            .unwrap();
        for (cut, _) in whole.match_indices('\n').filter(|(at, _)| *at > begun) {
            assert_eq!(
                world
                    .write(&path, &whole[..=cut])
                    .ok(&format!("run --continue {flags}"))
                    .out,
                "RESULT\n"
            );
            assert_eq!(world.read("log"), "x\n");
        }
    }
}

#[test]
fn a_flow_that_a_subagent_started_goes_on_when_that_agent_does() {
    let model = Model::new(
        |request| match (&*request.who(), request.turn(), request.step()) {
            (.., Some(_)) => say("stepped"),
            ("main", 0, _) => call("Agent", to("worker")),
            ("main", 1, _) => {
                let last = request.last();
                call(
                    "Agent",
                    json!({"resume": &last[last.find("agent_").unwrap()..][..22], "description": "x", "prompt": "more"}),
                )
            }
            ("worker", 0, _) => call("Skill", json!({"skill": "s"})),
            _ => say("done"),
        },
    );
    let world = World::new().using(&model);
    world
        .own_agent("worker", "tools: Skill", "IDENTITY=worker")
        .own_skill("s", "", &steps(3));
    world
        .write("skillpm.toml", "[flows.s]\n")
        .fails("run -p go --max-turns 3");
    world.ok("run --continue");
    assert_eq!(
        model
            .requests()
            .iter()
            .filter_map(Request::step)
            .collect::<Vec<_>>(),
        ["1", "2", "3"]
    );
}

#[test]
fn a_resumed_session_keeps_its_denials_and_the_model_that_it_was_last_given() {
    let model = Model::new(|request| match request.step().as_deref() {
        Some("2") if request.turn() == 0 => call("Read", json!({"file_path": ".env"})),
        _ => say("done"),
    });
    let world = World::new().using(&model);
    world.own_skill("s", "", &steps(2)).write(".env", "SECRET");
    world.fails("run s --steps -m claude-first --max-turns 1 --disallowed-tools Read(.env)");
    world.fails("run --continue -m claude-second --max-turns 1");
    assert_eq!(
        world
            .ok("run --continue -p more --output-format json")
            .lines()
            .len(),
        1
    );
    let sent = model.requests();
    assert_eq!(
        sent.iter()
            .map(|request| request.body["model"].clone())
            .collect::<Vec<_>>(),
        [
            "claude-first",
            "claude-second",
            "claude-second",
            "claude-second"
        ]
    );
    sent[2].has("denies it").lacks("SECRET");
}

#[test]
fn a_flow_at_its_bound_can_be_asked_about_or_given_more() {
    let model = Model::new(|_| say("done"));
    let world = World::new().using(&model);
    let flow = |bound| format!("[flows.s.steps]\n2 = {{ next = \"1\", max-visits = {bound} }}\n");
    world
        .own_skill("s", "", &steps(2))
        .write("skillpm.toml", flow(1))
        .fails("run s")
        .has("1 visit");
    world
        .write("skillpm.toml", flow(2))
        .fails("run --continue")
        .has("2 visits");
    world.ok("run --continue -p WHY");
    model.last().has("WHY");
}
