//! The default, the other permission modes, and the sandbox setting.

use crate::support::*;

fn beyond_reading() -> [Call; 3] {
    [
        read_file("../outside"),
        write_file("made", "x"),
        bash("touch made"),
    ]
}

/// Runs in the default mode with a model that reads in the project, and then tries
/// `beyond_reading`.
fn run_with_no_rules(world: &World) -> (Model, Output) {
    let model = Model::calling(&[&[read_file("inside")], &beyond_reading()[..]].concat());
    world
        .write("inside", "INSIDE")
        .write("../outside", "OUTSIDE");
    let output = world.using(&model).ok("run -p go --json");
    (model, output)
}

/// Runs with `flags`, and returns the mode that the run reports.
fn reported_mode(world: &World, flags: &str) -> Value {
    let model = Model::saying("done");
    let events = world
        .using(&model)
        .ok(&format!("run -p go --output-format stream-json {flags}"))
        .json_lines();
    find(&events, "subtype", "init")["permissionMode"].clone()
}

/// Runs a `Write` where the user's mode accepts edits, and the project's is `mode`.
fn write_under_projects_mode(mode: &str) -> (Model, Output) {
    let model = Model::calling(&[write_file("made", "x")]);
    let output = World::new()
        .using(&model)
        .write_json(
            "~/.claude/settings.json",
            &json!({"permissions": {"defaultMode": "acceptEdits"}}),
        )
        .write_json(
            ".claude/settings.json",
            &json!({"permissions": {"defaultMode": mode}}),
        )
        .ok("run -p go --trust");
    (model, output)
}

#[test]
fn by_default_only_reading_the_project_goes_ahead() {
    let world = World::new();
    let (model, _) = run_with_no_rules(&world);
    assert_eq!(model.denied(), beyond_reading());
    model.last().has("INSIDE").lacks("OUTSIDE");
    assert!(!world.exists("made"));
}

#[test]
fn a_denial_names_the_flag_that_would_allow_the_call() {
    let (model, _) = run_with_no_rules(&World::new());
    model.result_of(&bash("touch made")).has("--allowed-tools");
}

#[test]
fn the_json_result_lists_each_denial() {
    let (_, output) = run_with_no_rules(&World::new());
    assert_eq!(items(&output.json()["permission_denials"]).len(), 3);
}

#[test]
fn a_mode_is_named_as_claude_code_names_it() {
    let world = World::new();
    for mode in [
        "default",
        "acceptEdits",
        "plan",
        "dontAsk",
        "bypassPermissions",
    ] {
        assert_eq!(
            reported_mode(&world, &format!("--permission-mode {mode}")),
            mode
        );
    }
}

#[test]
fn the_mode_in_the_settings_is_read_in_any_letter_case() {
    let world = World::new();
    world.write_json(
        "~/.claude/settings.json",
        &json!({"permissions": {"defaultMode": "DontAsk"}}),
    );
    assert_eq!(reported_mode(&world, ""), "dontAsk");
}

#[test]
fn an_unknown_mode_in_a_flag_is_a_usage_error_that_lists_the_modes() {
    World::new()
        .run("run -p go --permission-mode sometimes")
        .exits(2)
        .stderr_has("acceptEdits");
}

#[test]
fn an_unknown_mode_in_the_settings_does_not_give_way_to_a_looser_one() {
    let (model, output) = write_under_projects_mode("auto");
    assert_eq!(model.denied(), [write_file("made", "x")]);
    output.stderr_has("is treated as `default`");
}

#[test]
fn manual_is_another_name_for_the_default_mode() {
    let (model, output) = write_under_projects_mode("manual");
    assert_eq!(model.denied(), [write_file("made", "x")]);
    output.never_says("is treated as `default`");
}

#[test]
fn a_sandbox_that_does_not_work_is_reported() {
    let model = Model::calling(&[bash("true")]);
    let world = World::new().using(&model).env("PATH", "/nowhere");
    world
        .ok("run -p go --allowed-tools Bash")
        .stderr_has("runs with no sandbox");
    assert_eq!(model.requests().len(), 2);
}

#[test]
fn a_required_sandbox_that_does_not_work_stops_the_run_whatever_the_flag_says() {
    let model = Model::calling(&[bash("true")]);
    let world = World::new().using(&model).env("PATH", "/nowhere");
    world.write("~/.config/skillpm/config.toml", "sandbox = \"required\"");
    world
        .fails("run -p go --sandbox off")
        .stderr_has("a sandbox is required");
    assert_eq!(model.requests().len(), 0);
}

#[test]
fn require_is_another_spelling_of_a_required_sandbox() {
    World::new()
        .using(&Model::saying("done"))
        .ok("run -p go --dry-run --sandbox require");
}
