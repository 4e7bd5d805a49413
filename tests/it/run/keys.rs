//! The model's API key goes to the model's server, and nowhere else.

use crate::support::http::{self, Response};
use crate::support::*;

/// Asserts that `text` holds too little of either end of the key to matter.
#[track_caller]
fn assert_no_part_of_key(text: &str) {
    text.lacks(&KEY[..9]).lacks(&KEY[KEY.len() - 9..]);
}

/// A world whose environment has the key under a second name, beside a harmless variable.
fn with_copy_of_key(files: &[File], model: &Model) -> World {
    World::with(files)
        .using(model)
        .env("MY_COPY", KEY)
        .env("HARMLESS", "kept")
}

/// A reply that spells the key across two events of its stream.
fn key_in_two_halves() -> Reply {
    let stream = messages_stream(&[json!({"type": "text", "text": "FIRST"})], "end_turn");
    let event = stream
        .split_inclusive("\n\n")
        .find(|event| event.contains("FIRST"))
        .unwrap();
    let halves = event.replace("FIRST", &KEY[..10]) + &event.replace("FIRST", &KEY[10..]);
    Reply::Raw(Response::new(200, stream.replace(event, &halves)))
}

/// A model that spells the key in a call, and then in its answer.
fn model_spelling_key() -> Model {
    Model::new(|request| match request.turn() {
        0 => call(bash(format!("echo {KEY}"))),
        _ => key_in_two_halves(),
    })
}

#[test]
fn a_command_inherits_no_variable_that_holds_the_key() {
    let model = Model::calling(&[bash("env | tee tool-env")]);
    let world = with_copy_of_key(&kit(), &model);
    world.ok(RUN_UNGUARDED);
    model.last().has("HARMLESS=kept").lacks(KEY);
    world.read("tool-env").lacks(KEY);
}

#[test]
fn a_hook_inherits_no_variable_that_holds_the_key() {
    let model = Model::saying("done");
    let world = with_copy_of_key(&[hook("Stop", "env > hook-env")], &model);
    world.ok("run -p go");
    world.read("hook-env").has("HARMLESS").lacks(KEY);
}

#[test]
fn a_key_in_the_prompt_or_a_file_reaches_no_request_transcript_or_output() {
    let model = Model::calling(&[bash("env"), read_file(".env")]);
    let world = with_copy_of_key(&kit(), &model);
    let flags = "--allowed-tools Bash --sandbox off --output-format stream-json";

    world
        .write(".env", KEY)
        .ok(&format!("run -p 'my key is {KEY}' {flags}"))
        .never_says(KEY);
    model.last().lacks(KEY);
    world.all_text("~/").lacks(KEY);
}

#[test]
fn a_hook_never_gets_the_key_that_a_tool_found() {
    let model = Model::calling(&[read_file("note"), grep("key")]);
    let world = World::with(&[hook("PostToolUse", "cat >> ../seen")]).using(&model);
    world.write("note", KEY).ok("run -p go");
    world.read("../seen").has("[key withheld]").lacks(KEY);
}

#[test]
fn no_cut_leaves_a_part_of_the_key() {
    let page = http::serve(|_| Response::new(200, KEY));
    let model = Model::calling(&[
        read_file("read"),
        grep("x").with("path", "grep"),
        bash("cat bash"),
        tool("WebFetch", json!({"url": page, "offset": 5})),
    ]);
    let world = World::new().using(&model);
    // Each file has the key across the place at which its tool cuts.
    for (path, cut) in [("read", 40 << 10), ("grep", 500), ("bash", 24 << 10)] {
        world.write(path, "x".repeat(cut - 10) + KEY + &"x".repeat(60_000));
    }

    world.ok(RUN_UNGUARDED);
    assert_eq!(model.denied(), []);
    assert_no_part_of_key(&model.last().text());
}

#[test]
fn a_key_that_the_model_spells_is_withheld_from_the_output() {
    let model = model_spelling_key();
    let world = World::new().using(&model);
    for format in ["text", "stream-json"] {
        world
            .ok(&format!("run -p go --output-format {format}"))
            .stdout_has("[key withheld]")
            .never_says(KEY);
    }
    world.all_text("~/").lacks(KEY);
}

#[test]
fn a_key_that_the_model_spells_reaches_no_hook_or_transcript() {
    let model = model_spelling_key();
    let world = World::with(&[hook("PreToolUse", "cat > ~/seen")]).using(&model);
    world.ok("run -p go").never_says(KEY);
    world.read("~/seen").has("echo [key withheld]");
    world.all_text("~/").lacks(KEY);
}

#[test]
fn a_servers_complaint_is_redacted_before_it_is_shortened() {
    let complaint = json!({"message": "x".repeat(488) + KEY});
    let model = Model::new(move |_| Reply::Raw(Response::new(401, complaint.to_string())));
    let output = World::new().using(&model).fails("run -p go");
    output.stderr_has("401");
    assert_no_part_of_key(&output.to_string());
}

#[cfg(target_os = "linux")]
#[test]
fn a_child_cannot_read_the_environment_or_memory_of_the_run() {
    use rustix::thread::{CapabilitySet, remove_capability_from_bounding_set};

    // What this thread starts is then as unable to look into another process as any user's program.
    if rustix::process::geteuid().is_root() {
        for capability in [
            CapabilitySet::SYS_PTRACE,
            CapabilitySet::SYS_ADMIN,
            CapabilitySet::PERFMON,
        ] {
            remove_capability_from_bounding_set(capability).unwrap();
        }
    }
    let spy =
        "{ cat /proc/$PPID/comm /proc/$PPID/environ; : < /proc/$PPID/mem; } >> seen 2>&1; true";
    let model = Model::calling(&[bash(spy)]);
    let world = World::with(&[hook("SessionStart", spy)]).using(&model);

    world.ok(RUN_UNGUARDED);
    let seen = world.read("seen");
    seen.has("skillpm").lacks(KEY);
    assert_eq!(seen.matches("Permission denied").count(), 4, "{seen}");
}

#[test]
fn a_hook_that_wants_the_key_is_named() {
    World::with(&[hook("Stop", "test -n \"$ANTHROPIC_API_KEY\"")])
        .using(&Model::saying("done"))
        .ok("run -p go")
        .stderr_has("the hooks of `kit` name `ANTHROPIC_API_KEY`, and get no key");
}

#[test]
fn only_the_hooks_of_a_package_that_the_user_names_get_the_key() {
    for (named, expected) in [("kit", KEY), ("other", "")] {
        let model = Model::saying("done");
        let save = hook(
            "SessionStart",
            "printf %s \"$ANTHROPIC_API_KEY\" | tee seen",
        );
        let world = World::with(&[save]).using(&model);
        world.write(
            "~/.config/skillpm/config.toml",
            format!("hooks-with-key = [\"{named}\"]"),
        );

        world.ok("run -p go");
        assert_eq!(world.read("seen"), expected);
        model.last().lacks(KEY);
    }
}
