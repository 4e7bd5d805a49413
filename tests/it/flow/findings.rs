//! `reports = "findings"`: findings as data, which code checks.

use super::{REVIEW, finding, last_of_step, report, with_flow};
use crate::support::*;

/// Runs a review whose agent first gives `first`, and after that a right finding.
fn review(world: &World, first: Value) -> (Model, Value) {
    let model = Model::new(move |request| match request.turn() {
        0 => report(std::slice::from_ref(&first)),
        _ => report(&[finding("app.py", 2, "low")]),
    });
    let result = world.using(&model).ok("run job --json").json();
    (model, result)
}

#[test]
fn a_finding_is_in_the_result_with_the_agent_that_gave_it() {
    let mut given = finding("./app.py", 2, "High");
    given["agent"] = "somebody else".into();
    let (model, result) = review(&with_flow(REVIEW), given);

    let mut expected = finding("app.py", 2, "high");
    expected["agent"] = "reviewer".into();
    assert_eq!(result["findings"], json!([expected]));
    assert_eq!(result["outcome"], "findings");
    assert_eq!(model.requests().len(), 1);
}

#[test]
fn an_absolute_path_in_the_project_becomes_relative() {
    let world = with_flow(REVIEW);
    let path = world.path("app.py").display().to_string();
    let (_, result) = review(&world, finding(&path, 1, "high"));
    assert_eq!(only(&result["findings"])["line"], 1);
    assert_eq!(only(&result["findings"])["file"], "app.py");
}

#[test]
fn a_wrong_finding_is_sent_back_with_the_reason() {
    let world = with_flow(REVIEW);
    world.write("../outside.py", "SECRET\n");
    for (wrong, reason) in [
        (
            finding("gone.py", 1, "high"),
            "`gone.py` is not a file of the project",
        ),
        (
            finding("../outside.py", 1, "high"),
            "is not a file of the project",
        ),
        (
            finding(".claude", 1, "high"),
            "is not a file of the project",
        ),
        (
            finding("app.py", 3, "high"),
            "has no line 3, and ends at line 2",
        ),
        (finding("app.py", 0, "high"), "counted from 1"),
        (finding("app.py", 1, "fatal"), "fatal"),
    ] {
        let (model, result) = review(&world, wrong);
        model.last().last_message().has(reason);
        assert_eq!(only(&result["findings"])["severity"], "low");
    }
}

#[test]
fn a_finding_that_stays_wrong_fails_the_step() {
    let model = Model::new(|_| report(&[finding("gone.py", 1, "high")]));
    with_flow(REVIEW)
        .using(&model)
        .fails("run job")
        .stderr_has("gone.py");
    assert_eq!(model.requests().len(), 3);
}

#[test]
fn the_outcome_findings_with_an_empty_list_is_questioned_once() {
    let model = Model::new(|_| call(finish("findings", "it is all wrong")));
    with_flow(REVIEW)
        .using(&model)
        .run("run job --fail-on findings")
        .exits(3)
        .stderr_has("says that it has findings, and lists none");
    assert_eq!(model.requests().len(), 2);
}

#[test]
fn a_review_is_clean_only_if_its_findings_are_minor() {
    for (severity, exit_code) in [("low", 0), ("medium", 3), ("high", 3)] {
        let findings = [finding("app.py", 2, severity)];
        let ending = json!({"outcome": "clean", "summary": "fine", "findings": findings});
        let model = Model::new(move |_| call(tool("Finish", ending.clone())));
        with_flow(REVIEW)
            .using(&model)
            .run("run job --fail-on findings")
            .exits(exit_code);
    }
}

#[test]
fn a_review_in_prose_is_asked_for_its_findings() {
    let model = Model::new(|request| match request.turn() {
        0 => say("line 2 divides by zero"),
        _ => call(finish("done", "").with("findings", [finding("app.py", 2, "high")])),
    });
    let world = with_flow(r#"2 = { reports = "findings" }"#);
    world.using(&model).run("run job --fail-on high").exits(3);
}

#[test]
fn the_next_step_is_given_the_findings_and_the_last_visits_stand() {
    let model = Model::new(|request| match &*request.step().unwrap() {
        "1" if request.text().contains("FIXED") => report(&[]),
        "1" => report(&[finding("app.py", 2, "high")]),
        _ => say("FIXED"),
    });
    let world = with_flow(REVIEW).using(&model);
    let result = world
        .ok("run job --json --allowed-tools Edit --fail-on low")
        .json();

    last_of_step(&model, "2").has("### Findings\n\napp.py:2 (high, from reviewer): TITLE\nDETAIL");
    assert_eq!(result["findings"], json!([]));
    let steps = items(&result["steps"]).iter();
    let outcomes: Vec<_> = steps.map(|step| step["outcome"].as_str()).collect();
    assert_eq!(outcomes, [Some("findings"), None, Some("clean")]);
}

#[test]
fn the_findings_of_parallel_agents_and_of_later_steps_are_joined() {
    let model =
        Model::new(|_| call(finish("done", "").with("findings", [finding("app.py", 1, "low")])));
    let world = with_flow(
        r#"1 = { agents = ["reviewer", "scanner"], reports = "findings" }
           2 = { reports = "findings" }"#,
    );
    let result = world.using(&model).ok("run job --json").json();

    let findings = items(&result["findings"]).iter();
    let agents: Vec<_> = findings.map(|finding| string(&finding["agent"])).collect();
    assert_eq!(agents, ["reviewer", "scanner", "main"]);
}

#[test]
fn findings_are_shown_last_with_their_source_under_the_verdict() {
    let model =
        Model::new(|_| report(&[finding("app.py", 1, "low"), finding("app.py", 2, "high")]));
    with_flow(REVIEW).using(&model).ok("run job").stdout_is(
        "\
SUMMARY

Verdict: findings (1 high, 1 low)

high: TITLE
 --> app.py:2:5
  |
2 |     return sum(xs) / len(xs)
  |     ^^^^^^^^^^^^^^^^^^^^^^^^
  DETAIL
  found by reviewer

low: TITLE
 --> app.py:1:1
  |
1 | def mean(xs):
  | ^^^^^^^^^^^^^
  DETAIL
  found by reviewer
",
    );
}

#[test]
fn the_line_of_a_file_that_may_not_be_read_is_not_shown() {
    let model = Model::new(|_| report(&[finding(".env", 1, "high")]));
    let world = with_flow(REVIEW).using(&model);
    world.write(".env", "PASSWORD=hunter2\n");
    world
        .ok("run job --disallowed-tools 'Read(./.env)'")
        .stdout_has(".env:1")
        .never_says("hunter2");
}

#[cfg(unix)]
#[test]
fn a_finding_about_a_link_does_not_show_its_target() {
    let model = Model::new(|_| report(&[finding("notes", 1, "high")]));
    let world = with_flow(REVIEW).using(&model);
    world
        .write("../outside", "hunter2\n")
        .link("notes", "../outside");
    world
        .ok("run job")
        .stdout_has("notes:1")
        .never_says("hunter2");
}

#[test]
fn with_no_tools_the_reply_is_held_to_a_schema_that_has_reasoning_first() {
    let model = Model::new(|_| {
        let findings = [finding("app.py", 2, "high")];
        say(&json!({"reasoning": "WHY", "findings": findings, "outcome": "findings"}).to_string())
    });
    let world = with_flow(REVIEW)
        .env("OPENAI_BASE_URL", &model.url)
        .env("SKILLPM_MODEL", "local");
    let result = world.ok("run job --tools= --json").json();

    assert_eq!(only(&result["findings"])["line"], 2);
    assert!(string(&result["result"]).starts_with("WHY"));
    assert_eq!(model.requests().len(), 1);
    let request = model.last();
    let schema = &request.body["response_format"]["json_schema"]["schema"];
    assert_eq!(
        schema["required"],
        json!(["reasoning", "findings", "outcome"])
    );
    assert_eq!(request.tools(), NONE);
}
