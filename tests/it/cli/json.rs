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
        let report = output.json();
        let diagnostic = only(&report["diagnostics"]);
        assert_eq!(diagnostic["severity"], "error", "{command}");
        output.stderr_has(string(&diagnostic["message"]));
    }
}

#[test]
fn a_diagnostic_keeps_its_location() {
    let world = World::new();
    world.write("skillpm.toml", "broken");
    for command in ["list", "install", "outdated", "run -p go --dry-run"] {
        let report = world.fails(&format!("{command} --json")).json();
        assert_eq!(
            only(&report["diagnostics"])["location"]["line"],
            1,
            "{command}"
        );
    }
}

#[test]
fn a_usage_error_gives_its_diagnostics_with_exit_code_2() {
    let world = World::new();
    for (command, message) in [
        ("--json instal", "unrecognized subcommand 'instal'"),
        ("list --nope --json", "unexpected argument '--nope'"),
        ("remove --json", "<NAMES>"),
        ("--json registry", "subcommand"),
        ("--json", "subcommand"),
    ] {
        let output = world.run(command).exits(2);
        string(&only(&output.json()["diagnostics"])["message"]).has(message);
        assert_ne!(output.stderr, "", "{command}");
    }
}

#[test]
fn a_failed_run_prints_only_its_result_which_has_the_diagnostics() {
    let result = World::new().fails("run nope --json").json();
    assert_eq!(result["is_error"], true);
    string(&only(&result["diagnostics"])["message"]).has("`nope`");
}

#[test]
fn a_failed_check_prints_only_its_report() {
    let report = World::new()
        .write("skillpm.toml", "broken")
        .fails("check --json")
        .json();
    assert_eq!(report["ok"], false);
}

#[test]
fn the_help_stays_text() {
    World::new()
        .ok("--json --help")
        .stdout_has("Usage:")
        .never_says("diagnostics");
}

#[test]
fn an_argument_after_two_dashes_asks_for_no_json() {
    World::new().run("list a -- --json").exits(2).stdout_is("");
}
