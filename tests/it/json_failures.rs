//! Under `--json`, a failure is one JSON document on stdout too.

use crate::support::*;

#[test]
fn a_failure_gives_its_diagnostics() {
    let world = World::with(&kit());
    for command in [
        "install nope",
        "remove nope",
        "update nope --diff",
        "why nope",
        "info nope",
        "graph nope",
        "trust nope",
        "audit nope",
        "yank nope --registry ../none",
        "run nope --dry-run",
    ] {
        let output = world.fails(&format!("--json {command}"));
        let diagnostic = &output.json()["diagnostics"][0];
        assert_eq!(diagnostic["severity"], "error", "{command}");
        output.err.has(diagnostic["message"].as_str().unwrap());
    }
}

#[test]
fn a_diagnostic_keeps_its_location() {
    let world = World::new();
    world.write("skillpm.toml", "broken");
    for command in ["list", "install", "outdated", "run -p go --dry-run"] {
        let output = world.fails(&format!("{command} --json"));
        assert_eq!(
            output.json()["diagnostics"][0]["location"]["line"],
            1,
            "{command}"
        );
    }
}

#[test]
fn a_usage_error_gives_its_diagnostics_and_exits_with_2() {
    let world = World::new();
    for (command, message) in [
        ("--json instal", "unrecognized subcommand 'instal'"),
        ("list --nope --json", "unexpected argument '--nope'"),
        ("remove --json", "<NAMES>"),
        ("--json registry", "subcommand"),
        ("--json", "subcommand"),
    ] {
        let output = world.run(command).exits(2);
        output.json()["diagnostics"][0]["message"]
            .to_string()
            .has(message);
        assert_ne!(output.err, "", "{command}");
    }
}

#[test]
fn a_command_that_reports_its_own_failure_prints_no_second_document() {
    let world = World::new();
    assert_eq!(world.fails("run nope --json").json()["is_error"], true);
    assert_eq!(
        world
            .write("skillpm.toml", "broken")
            .fails("check --json")
            .json()["ok"],
        false
    );
}

#[test]
fn the_help_and_an_argument_after_two_dashes_ask_for_no_json() {
    let world = World::new();
    world.ok("--json --help").has("Usage:").lacks("diagnostics");
    assert_eq!(world.run("list -- --json").exits(2).out, "");
}

#[test]
fn the_result_of_a_failed_run_has_its_diagnostics() {
    World::new().fails("run nope --json").json()["diagnostics"][0]["message"]
        .to_string()
        .has("`nope`");
}
