//! Going on after an interruption, wherever it fell.

use crate::support::*;

#[test]
fn a_transcript_cut_anywhere_resumes_without_repeating_a_tool() {
    let model = Model::new(|request| match (&*request.who(), request.turn()) {
        ("main", 0) => calls([bash("echo one >> log"), bash("echo two >> log")]),
        ("main", 1) => calls([delegate("reviewer"), use_skill("flow")]),
        _ => say("done"),
    });
    let world = World::with(&kit()).using(&model);
    let flags = "--allowed-tools Bash --sandbox off";
    world.ok(&format!("run -p go {flags}"));
    let path = world.transcript();
    let whole = world.read(&path);
    assert!(whole.lines().count() > 10, "{whole}");

    for (newline, _) in whole.match_indices('\n') {
        let was_asked = whole[..newline].contains("echo one");
        let expected_log = if was_asked { "" } else { "one\ntwo\n" };

        // The cut is at the end of a line, and then a few bytes into the next.
        for cut in [newline + 1, newline + 10] {
            let Some(kept) = whole.get(..cut) else {
                continue;
            };
            world.write(&path, kept).write("log", "");

            let table = world.ok("sessions");
            table.never_says("warning");
            assert_eq!(table.stdout.lines().count(), 2, "{table}");
            world
                .ok(&format!("run --continue {flags}"))
                .stdout_has("done");
            assert_eq!(world.read("log"), expected_log, "cut at {cut}");
        }
    }
}

/// Kills a run that has written `made` and is waiting for a subagent. Calls `before_the_kill`
/// first.
fn killed_in_a_subagent(before_the_kill: fn(&World)) -> (World, Model) {
    let gate = Gate::default();
    let held = gate.clone();
    let model = Model::new(move |request| match (&*request.who(), request.turn()) {
        ("main", 0) => calls([
            write_file("made", "x"),
            tool(
                "Agent",
                json!({"subagent_type": "reviewer", "description": "x", "prompt": "NONCE"}),
            ),
        ]),
        ("main", 1) => call(resume_agent_in(&request.last_message(), "go on")),
        ("plugin", _) if !request.last_message().contains("go on") => {
            held.hold();
            say("too late")
        }
        _ => say("done"),
    });
    let world = World::with(&kit()).using(&model);

    let mut run = world.spawn("run -p go --allowed-tools Write");
    gate.meanwhile(|| {
        before_the_kill(&world);
        run.kill().unwrap();
        run.wait().unwrap();
    });
    (world, model)
}

/// Resumes the one session, by the short id that `sessions` shows.
fn resume_by_short_id(world: &World) {
    let table = world.ok("sessions").stdout;
    let id = &table.lines().last().unwrap()[..8];
    world.ok(&format!("run --resume {id} --allowed-tools Write"));
}

#[test]
fn a_session_that_is_still_running_cannot_be_resumed() {
    killed_in_a_subagent(|world| {
        world.fails("run --continue").stderr_has("still running");
    });
}

#[test]
fn a_killed_run_is_listed_as_unfinished() {
    let (world, _model) = killed_in_a_subagent(|_| {});
    world.ok("sessions").stdout_has("unfinished");
}

#[test]
fn a_killed_runs_subagent_keeps_its_task() {
    let (world, model) = killed_in_a_subagent(|_| {});
    resume_by_short_id(&world);
    model.last_of("plugin").has("NONCE").has("go on");
}

#[test]
fn a_killed_runs_finished_tool_is_not_repeated() {
    let (world, _model) = killed_in_a_subagent(|_| {});
    resume_by_short_id(world.delete("made"));
    assert!(!world.exists("made"));
}

/// Sends `signal` to a run in the middle of a command, and waits for all its processes to end.
#[cfg(unix)]
fn signal_in_a_command(world: &World, signal: &str) -> (Model, Output) {
    use std::io::Read;

    let model = Model::calling(&[bash("(sleep 600 & wait) > pipe")]);
    world.shell("mkfifo pipe");
    let run = world
        .using(&model)
        .spawn("run -p go --allowed-tools Bash --sandbox off");

    // Opening waits for the command to start, and reading for its last process to be gone.
    let mut pipe = std::fs::File::open(world.path("pipe")).unwrap();
    world.shell(&format!("kill -{signal} {}", run.id()));
    pipe.read_to_end(&mut Vec::new()).unwrap();
    (model, Output::of(run))
}

#[cfg(unix)]
#[test]
fn a_signal_ends_the_run_with_all_that_it_started() {
    for signal in ["INT", "TERM"] {
        let (_, output) = signal_in_a_command(&World::new(), signal);
        output.exits(1).stderr_has("interrupted");
    }
}

#[cfg(unix)]
#[test]
fn the_model_is_told_of_a_call_that_a_signal_ended() {
    for signal in ["INT", "TERM"] {
        let world = World::new();
        let (model, _) = signal_in_a_command(&world, signal);
        world.using(&model).ok("run --continue");
        model.result().has("was interrupted");
    }
}

/// Runs the skill `s`, then cuts its transcript at each line from the last `record` on, and
/// resumes.
#[track_caller]
fn assert_resumes_from_any_cut(frontmatter: &str, body: &str, flag: &str, record: &str) {
    let model = Model::new(|request| match request.turn() {
        0 if request.text().contains("FORKED") || request.step().as_deref() == Some("2") => {
            call(bash("echo x >> log"))
        }
        0 => say("other"),
        _ => say("RESULT"),
    });
    let world = World::new().using(&model);
    let flags = format!("--trust --sandbox off {flag}");
    world
        .own_skill("s", &format!("allowed-tools: Bash\n{frontmatter}"), body)
        .ok(&format!("run s {flags}"));

    let path = world.transcript();
    let whole = world.read(&path);
    let start = whole.rfind(record).unwrap();
    for (newline, _) in whole[start..].match_indices('\n') {
        world.write(&path, &whole[..=start + newline]);
        world
            .ok(&format!("run --continue {flags}"))
            .stdout_is("RESULT\n");
        assert_eq!(world.read("log"), "x\n");
    }
}

#[test]
fn a_fork_cut_anywhere_gives_its_result_without_repeating_a_tool() {
    assert_resumes_from_any_cut("context: fork", "FORKED", "", "\"spawn\"");
}

#[test]
fn a_flow_cut_anywhere_gives_its_result_without_repeating_a_tool() {
    assert_resumes_from_any_cut("", &steps(2), "--steps", "\"step_start\"");
}

/// Runs a flow of two steps in three parts. The first denies `.env`, and the second changes the
/// model.
fn run_in_three_parts() -> (Model, Output) {
    let model = Model::new(|request| match request.step().as_deref() {
        Some("2") if request.turn() == 0 => call(read_file(".env")),
        _ => say("done"),
    });
    let world = World::new().using(&model);
    world.own_skill("s", "", &steps(2)).write(".env", "SECRET");

    world.fails("run s --steps -m claude-first --max-turns 1 --disallowed-tools Read(.env)");
    world.fails("run --continue -m claude-second --max-turns 1");
    let output = world.ok("run --continue -p more --output-format json");
    (model, output)
}

#[test]
fn a_resumed_session_keeps_its_denials() {
    let (model, _) = run_in_three_parts();
    let after_read = model
        .requests()
        .into_iter()
        .find(|request| !request.results().is_empty());
    after_read.unwrap().has("denies it").lacks("SECRET");
}

#[test]
fn a_resumed_session_keeps_the_model_that_it_was_last_given() {
    let (model, _) = run_in_three_parts();
    let requests = model.requests();
    let models: Vec<_> = requests.iter().map(Request::model).collect();
    assert_eq!(
        models,
        [
            "claude-first",
            "claude-second",
            "claude-second",
            "claude-second"
        ]
    );
}

#[test]
fn finishing_a_flow_before_a_new_prompt_prints_one_result() {
    let (_, output) = run_in_three_parts();
    assert_eq!(output.json_lines().len(), 1);
}
