//! What `Bash` must not do with its folder, its background commands and its environment. The
//! conformance suite has what it does.

use std::io::Read;

use crate::support::terminal::{Key, Terminal};
use crate::support::*;

const RUN: &str = "run -p go --allowed-tools Bash --sandbox off";

fn in_background(command: &str) -> Call {
    bash(command).with("run_in_background", true)
}

/// Returns what the main agent is told when it runs `command`, and the run's output.
fn run_command(world: &World, command: &str) -> (String, Output) {
    let model = Model::calling(&[bash(command)]);
    let output = world.using(&model).ok(RUN);
    (model.result(), output)
}

#[test]
fn a_call_is_judged_from_the_folder_in_which_it_will_run() {
    let denied = [bash("cat key"), read_file("key"), bash("rm ../.mcp.json")];
    let model = Model::calling(&[&[bash("cd private")], &denied[..]].concat());
    let world = World::new().using(&model);
    world.write("private/key", "x");
    world.run(&format!("{RUN} --disallowed-tools 'Read(/private/key)'"));
    assert_eq!(model.denied(), denied);
}

#[test]
fn a_line_that_only_reads_is_judged_from_there_too() {
    let model = Model::calling(&[bash("cd sub"), bash("cat notes")]);
    let world = World::new().using(&model);
    world.write("notes", "x").write("~/secret", "x");
    world.write("sub/a", "x");
    world.link("sub/notes", world.path("~/secret"));
    world.run("run -p go --allowed-tools 'Bash(cd sub)' --sandbox off");
    assert_eq!(model.denied(), [bash("cat notes")]);
}

#[test]
fn set_e_ends_a_line_at_its_first_failure() {
    let (result, _) = run_command(&World::new(), "set -e; false; echo WENT-ON");
    assert_eq!(result, "Exit code 1.\n");
}

#[test]
fn the_model_is_told_that_a_job_ends_with_its_call() {
    let world = World::new();
    let (left, _) = run_command(&world, "sleep 600 &");
    left.has("use run_in_background");
    let (awaited, _) = run_command(&world, "echo job & wait");
    assert_eq!(awaited, "job\n");
}

#[test]
fn a_syntax_error_is_reported_once() {
    let (result, _) = run_command(&World::new(), "echo 'open");
    result.has("unexpected EOF");
    assert_eq!(result.lines().count(), 2, "{result}");
}

#[test]
fn a_background_commands_output_holds_no_key() {
    let model = Model::calling(&[in_background("cat key")]);
    let world = World::new().using(&model);
    world.write("key", KEY).ok(RUN);
    let logs = world.shell("cat ~/.local/state/skillpm/sessions/*/*/tasks/*");
    assert_eq!(logs, "[key withheld]\n[Exit code 0.]\n");
}

#[test]
fn a_background_commands_output_is_bounded() {
    let model = Model::calling(&[in_background("head -c 40000000 /dev/zero")]);
    let world = World::new().using(&model);
    world.ok(RUN);
    let size = world.shell("cat ~/.local/state/skillpm/sessions/*/*/tasks/* | wc -c");
    assert!(size.trim().parse::<u64>().unwrap() < 34_000_000, "{size}");
}

#[test]
fn a_background_command_lasts_until_the_conversation_ends() {
    let model = Model::new(|request| match request.turn() {
        0 => call(in_background("(cat input; sleep 600) > output")),
        _ => say("STARTED"),
    });
    let world = World::new().using(&model);
    world.shell("mkfifo input output");
    let mut terminal = Terminal::start(&world, "run -i --allowed-tools Bash --sandbox off");
    terminal.answer("> ", "go");
    terminal.wait_for("STARTED").wait_for_prompt("> ");

    let mut output = std::fs::File::open(world.path("output")).unwrap();
    std::fs::write(world.path("input"), "x").unwrap();
    output.read_exact(&mut [0]).unwrap();
    terminal.press(Key::CtrlD).exits(0);
    // This returns only when its last process is gone.
    assert_eq!(output.read(&mut [0]).unwrap(), 0);
}

#[test]
fn a_repositorys_variables_are_left_out_until_they_are_approved() {
    let world = World::new();
    world.write_json(".claude/settings.json", &json!({"env": {"MODE": "on"}}));
    let (result, output) = run_command(&world, "echo [$MODE]");
    assert_eq!(result, "[]\n");
    output.stderr_has("env.MODE");

    world.ok("trust");
    assert_eq!(run_command(&world, "echo [$MODE]").0, "[on]\n");
    world.replace(".claude/settings.json", "on", "changed");
    assert_eq!(run_command(&world, "echo [$MODE]").0, "[]\n");
}

#[test]
fn a_packages_programs_are_left_out_until_they_are_approved() {
    let world = World::with_source(&kit_with(&[file("bin/kit-tool", "#!/bin/sh\necho RAN")]));
    world
        .chmod("../kit/bin/kit-tool", 0o755)
        .ok("install ../kit");
    run_command(&world, "kit-tool").0.has("command not found");
    world.ok("trust");
    assert_eq!(run_command(&world, "kit-tool").0, "RAN\n");
}
