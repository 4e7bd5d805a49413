//! Nothing that a package or a model says is a command to the runner that reads the log.

use super::{in_job, review_that_says};
use crate::support::*;

/// Both forms of a workflow command, wherever the runner looks for them.
const COMMANDS: &str = "::warning::a\n\u{a0} ::add-mask::b\r::error::c ##[error]d";

/// Asserts that the text of [`COMMANDS`] was shown, and that no line of either stream is a command.
#[track_caller]
fn assert_shown_as_text(output: &Output) {
    let log = format!("{}\n{}", output.stdout, output.stderr);
    log.has("::warning::a").lacks("##[");
    for line in log.split(['\n', '\r']) {
        assert!(!line.trim_start().starts_with("::"), "{line}\n{output}");
    }
}

#[test]
fn a_models_words_are_no_command_in_any_format() {
    let model = Model::new(|request| match request.turn() {
        0 => call(bash(COMMANDS)),
        _ => say(COMMANDS),
    });
    let world = in_job(&World::new()).using(&model);
    for format in ["text", "json", "stream-json"] {
        assert_shown_as_text(&world.ok(&format!("run -p go --output-format {format}")));
    }
}

#[test]
fn a_finding_is_no_command_on_either_stream() {
    let (world, _model) = review_that_says(COMMANDS);
    for flags in ["", "--json", "--report markdown", "--report sarif"] {
        assert_shown_as_text(&world.ok(&format!("run job {flags}")));
    }
}

#[test]
fn a_finding_is_one_annotation_and_no_other_command() {
    let (world, _model) = review_that_says(COMMANDS);
    let mut output = world.ok("run job --report github");

    let (annotation, rest) = output.stdout.split_once('\n').unwrap();
    assert!(annotation.starts_with("::error title=High finding of reviewer,"));
    annotation.lacks("##[").lacks("\r");
    output.stdout = rest.to_owned();
    assert_shown_as_text(&output);
}

#[test]
fn json_in_a_job_has_the_same_value() {
    let model = Model::saying(COMMANDS);
    let output = in_job(&World::new()).using(&model).ok("run -p go --json");
    assert_eq!(output.json()["result"], COMMANDS);
}

#[test]
fn a_result_outside_a_job_is_printed_as_it_is() {
    let model = Model::saying("::std::mem::drop(a); ##[b]");
    let output = World::new().using(&model).ok("run -p go");
    output.stdout_is("::std::mem::drop(a); ##[b]\n");
}

#[test]
fn a_servers_error_is_no_command() {
    let model = Model::new(|_| api_error(400, &format!("no\n{COMMANDS}")));
    assert_shown_as_text(&in_job(&World::new()).using(&model).fails("run -p go"));
}

#[test]
fn a_line_of_source_is_no_command() {
    let world = in_job(&World::new());
    world.write("skillpm.toml", "::warning::a ##[error]d");
    assert_shown_as_text(&world.fails("check"));
}

#[test]
fn an_argument_is_no_command() {
    let output = in_job(&World::new()).run(&format!("check 'no\n{COMMANDS}'"));
    assert_shown_as_text(&output.exits(2));
}
