//! `--timeout`, at each place where a run can hang.

use std::io::{self, Read};

use super::cost::at_a_dollar_a_reply;
use crate::support::http::{Response, never};
use crate::support::*;

/// Writes `../hang`, a program that makes `../reached` and never ends, and returns its path. Its
/// processes hold the lock on `../alive`.
fn hanging_program(world: &World) -> String {
    let script =
        "#!/bin/sh\ncd \"$(dirname \"$0\")\"\nflock alive sh -c 'touch reached; sleep 600'\n";
    world.write("../hang", script).chmod("../hang", 0o755);
    world.path("../hang").display().to_string()
}

/// Runs skillpm until its timeout, and returns its result. On a loaded machine the time may be up
/// before it hangs, so the run is repeated with more until `has_hung`.
fn time_out(world: &World, arguments: &str, has_hung: impl Fn(&Value) -> bool) -> Value {
    for seconds in [1, 4, 16, 64] {
        let result = world
            .fails(&format!("{arguments} --timeout {seconds} --json"))
            .json();
        assert_eq!(result["stop_reason"], "timeout");
        if has_hung(&result) {
            return result;
        }
    }
    panic!("the run never reached the place at which it was to hang");
}

/// Times a run out in the hanging program, and waits for all the processes of that to be gone.
fn time_out_in_program(world: &World, arguments: &str) -> Value {
    let result = time_out(world, arguments, |_| world.exists("../reached"));
    world.shell("flock --wait 60 ../alive true");
    result
}

/// The rest of a body that never comes.
struct Silence;

impl Read for Silence {
    fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
        never()
    }
}

#[test]
fn it_ends_a_reply_which_is_paid_for_as_far_as_it_came() {
    let model = Model::new(|_| {
        let whole = messages_stream(&[], "end_turn");
        let (start, _) = whole.split_once("event: ping").unwrap();
        let mut response = Response::new(200, "");
        response.body = Box::new(io::Cursor::new(start.to_owned()).chain(Silence));
        Reply::Raw(response)
    });
    let world = at_a_dollar_a_reply(&kit(), &model);

    let result = time_out(&world, "run -p go", |result| {
        result["usage"]["input_tokens"] != 0
    });
    assert_eq!(result["total_cost_usd"], 0.55);
    assert_eq!(world.ok("sessions --json").json()["total_cost_usd"], 0.55);
}

#[test]
fn it_ends_a_command_and_the_session_can_be_continued() {
    let world = World::new();
    let model = Model::calling(&[bash(hanging_program(&world))]);
    let world = world.using(&model);

    time_out_in_program(&world, RUN_UNGUARDED);
    world.ok("sessions").stdout_has("timeout");
    world.ok("run --continue").stdout_is("done\n");
}

#[test]
fn it_ends_a_hook_at_the_start_of_the_session() {
    let model = Model::saying("done");
    let world = World::new().using(&model);
    let hook = json!({"type": "command", "command": hanging_program(&world)});
    let settings = json!({"hooks": {"SessionStart": [{"hooks": [hook]}]}});
    world.write_json(".claude/settings.json", &settings);

    time_out_in_program(&world, "run -p go --trust");
    assert_eq!(model.requests().len(), 0);
}

#[test]
fn it_ends_a_server_that_is_starting() {
    let model = Model::saying("done");
    let world = World::new().using(&model);
    let server = json!({"command": hanging_program(&world)});
    world.write_json(".mcp.json", &json!({"mcpServers": {"slow": server}}));

    let result = time_out_in_program(&world, "run -p go --trust");
    assert_eq!(result["session_id"], Value::Null);
}

#[test]
fn it_ends_the_fetch_of_a_package() {
    let world = World::new();
    let world = world.env("GIT_SSH_COMMAND", hanging_program(&world));
    world.write(
        "skillpm.toml",
        "[dependencies]\nkit = { git = \"ssh://git@127.0.0.1/kit\" }\n",
    );

    let result = time_out_in_program(&world, "run -p go --report markdown=r.md");
    assert_eq!(only(&result["diagnostics"])["code"], "timed-out");
    world.read("r.md").has("did not finish").has("timeout");
}

#[test]
fn a_run_that_is_done_does_not_wait_for_it() {
    let model = Model::saying("done");
    World::new()
        .using(&model)
        .ok("run -p go --timeout 31536000")
        .stdout_is("done\n");
}
