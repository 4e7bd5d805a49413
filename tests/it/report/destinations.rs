//! Where a report may go.

use super::in_job;
use crate::support::*;

#[test]
fn stdout_is_not_shared() {
    let world = World::new();
    for arguments in [
        "check --report sarif --report markdown",
        "check --report github --json",
        "--json check --report sarif",
        "run -p go --report github --output-format stream-json",
        "run -p go --report github --json --dry-run",
    ] {
        let output = world.run(arguments).exits(2);
        output.stderr_has("cannot share stdout");
    }
}

#[test]
fn a_report_in_a_file_leaves_stdout_to_json() {
    let world = World::with(&kit());
    let output = world.ok("check --json --report Markdown=a=b.md");
    assert_eq!(output.json()["ok"], true);
    world.read("a=b.md").has("skillpm check finished");
}

#[test]
fn a_value_that_names_no_format_or_no_file_is_a_usage_error() {
    let world = World::new();
    for (value, cause) in [
        ("html", "the formats are `sarif`, `github`, `markdown`"),
        ("sarif=", "name a file"),
        ("sarif=~/a", "write `$HOME`"),
    ] {
        let output = world.run(&format!("check --report {value}"));
        output.exits(2).stderr_has(cause);
    }
}

#[test]
fn two_reports_cannot_have_one_file() {
    World::new()
        .fails("check --report sarif=a --report markdown=./a")
        .stderr_has("two reports would be written to");
}

#[test]
fn a_report_that_cannot_be_written_is_told_of_in_the_others() {
    let world = World::new();
    world.write("folder/file", "");
    for path in ["folder", "folder/file/below"] {
        world
            .fails(&format!("check --report sarif={path} --report markdown"))
            .stdout_has("## skillpm check did not finish")
            .stdout_has(&format!("cannot write a report to `{path}`"));
    }
}

#[test]
#[cfg(unix)]
fn no_report_is_written_through_a_link_in_the_checkout() {
    let world = World::new();
    world.write("../outside/kept", "mine");
    world.link("file", "../outside/kept");
    world.link("dangling", "../outside/new");
    world.link("folder", "../outside");
    let before = world.tree("../outside");

    for path in ["file", "file/", "dangling", "folder/kept", "folder/a/b"] {
        let output = world.refuses(&format!("check --report sarif={path}"));
        output.stderr_has("is a link");
    }
    world.refuses("check --report sarif=missing/../folder/kept");
    assert_eq!(world.tree("../outside"), before);
}

#[test]
#[cfg(unix)]
fn a_linked_folder_outside_the_checkout_is_followed() {
    let world = World::with(&kit());
    world.write("../real/other", "");
    world.link("../linked", "real");
    world.ok("check --report markdown=../linked/check.md");
    assert!(world.exists("../real/check.md"));
}

#[test]
fn the_job_summary_keeps_what_it_had() {
    let world = in_job(&World::with(&kit()));
    world.write("../summary.md", "earlier\n");
    world.ok("check --report github").stdout_is("");
    world
        .read("../summary.md")
        .has("earlier\n\n## skillpm check finished");
}

#[test]
fn a_job_summary_with_nowhere_to_go_is_a_warning() {
    World::with(&kit())
        .ok("check --report github")
        .stderr_has("`GITHUB_STEP_SUMMARY` is not set");
}
