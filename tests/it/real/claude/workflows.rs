//! With `enforce-flows`, Claude Code runs flows as their scripts.

use std::sync::atomic::{AtomicUsize, Ordering};

use regex::Regex;

use super::{offline, trust_project, with_skillpm_on_path};
use crate::flow::{enforce_flows, finding};
use crate::support::*;

/// A model whose main agent does as the skill's launcher says, and whose steps follow `script`.
fn starting_the_script(script: impl Fn(&str, &Request) -> Call + Send + Sync + 'static) -> Model {
    let launcher = Regex::new(r#"(?s)`name` "([^"]+)".*?<arguments>(.*?)</arguments>"#).unwrap();
    Model::lenient(move |request| {
        if request.tools().contains(&"StructuredOutput") {
            return call(script(&request.step().unwrap(), request));
        }
        match launcher.captures(&request.text()) {
            Some(found) if request.turn() == 0 => call(tool(
                "Workflow",
                json!({"name": &found[1], "args": &found[2]}),
            )),
            Some(_) | None => say("done"),
        }
    })
}

/// The call that ends the step of `request`, with the name of any check that its schema asks for.
fn ending(request: &Request, outcome: &str) -> Call {
    let schema = &named(&request.body["tools"], "StructuredOutput")["input_schema"];
    let call = tool(
        "StructuredOutput",
        json!({"outcome": outcome, "summary": "SUMMARY"}),
    );
    match schema["properties"]["skillpm_check"]["const"].as_str() {
        Some(check) => call.with("skillpm_check", check),
        None => call,
    }
}

/// Types `command`, with no flag that allows anything, and returns the client's note of the ending.
fn run_flow(world: &World, model: &Model, command: &str) -> Value {
    trust_project(world);
    let arguments = format!("--output-format stream-json --verbose -p '{command}'");
    let output = offline(world, model).run_program("claude", &arguments);
    find(
        &output.exits(0).json_lines(),
        "subtype",
        "task_notification",
    )
    .clone()
}

/// The result of the script whose ending is `note`.
fn result(world: &World, note: &Value) -> Value {
    assert_eq!(note["status"], "completed", "{note}");
    world.read_json(string(&note["output_file"]))["result"].clone()
}

/// The step and the identity of each agent that the script started.
fn begun(model: &Model) -> Vec<String> {
    let mut begun = Vec::new();
    for request in model.requests() {
        if let (Some(step), 0) = (request.step(), request.turn()) {
            begun.push(format!("{step} {}", request.who()));
        }
    }
    begun
}

#[test]
#[ignore = "needs claude"]
fn pr_review_goes_round_with_the_reviewer_that_the_branch_calls_for() {
    let world = World::with_builtin("pr-review");
    world
        .own_agent("sql", "", "IDENTITY=sql")
        .ok("override pr-reviewer sql --when 'changed=*.sql'");
    enforce_flows(&world);
    world.commit(".", &[]);
    world.write("new.sql", "drop table users;\n");

    let reviews = AtomicUsize::new(0);
    let model = starting_the_script(move |step, request| match step {
        "2" if reviews.fetch_add(1, Ordering::Relaxed) == 0 => {
            ending(request, "findings").with("findings", [finding("new.sql", 1, "high")])
        }
        "2" => ending(request, "clean").with("findings", NONE),
        _ => ending(request, "done"),
    });
    let note = run_flow(
        &with_skillpm_on_path(&world),
        &model,
        "/pr-review:pr-review-flow post",
    );

    assert_eq!(result(&world, &note)["outcome"], "clean");
    assert_eq!(begun(&model), ["1 main", "2 sql", "3 main", "2 sql"]);
    let requests = model.requests();
    let answering = requests
        .iter()
        .find(|request| request.step().as_deref() == Some("3"));
    answering
        .unwrap()
        .has("You answer a review")
        .has("ARGUMENTS: post")
        .has("new.sql:1 (high, from sql): TITLE");
}

#[test]
#[ignore = "needs claude"]
fn full_review_runs_both_reviewers_with_no_skillpm() {
    let world = World::with_builtin("full-review");
    enforce_flows(&world);
    let model = starting_the_script(|step, request| match step {
        "2" => ending(request, "done").with("findings", [finding("app.py", 1, "high")]),
        "3" => ending(request, "block"),
        _ => ending(request, "done"),
    });
    let result = result(
        &world,
        &run_flow(&world, &model, "/full-review:full-review"),
    );

    assert_eq!(result["outcome"], "block");
    assert_eq!(items(&result["findings"]).len(), 2);
    let systems: String = model.requests().iter().map(Request::system).collect();
    systems.has("Leave security to").has("Find where untrusted");
}

/// Its own evaluator hands work to another agent, which keeps `build-loop` as prose.
#[test]
#[ignore = "needs claude"]
fn build_loop_with_another_evaluator_hands_over_its_files() {
    let world = World::with_builtin("build-loop");
    world
        .own_agent("judge", "", "IDENTITY=judge")
        .ok("override evaluator judge");
    enforce_flows(&world).stderr_lacks("runs as an ordinary skill");

    let folder = Regex::new(r"hand-over folder, (/\S+)\.").unwrap();
    let model = starting_the_script(move |step, request| {
        let text = request.text();
        let folder = &folder.captures(&text).unwrap()[1];
        match (step, request.turn()) {
            ("1", 0) if text.contains("it must produce `plan.md`") => {
                write_file(format!("{folder}/plan.md"), "THE-PLAN")
            }
            ("2", 0) => read_file(format!("{folder}/plan.md")),
            ("3", 0) => write_file(format!("{folder}/evaluation.md"), "x"),
            ("3", _) => ending(request, "pass"),
            _ => ending(request, "done"),
        }
    });
    let note = run_flow(
        &with_skillpm_on_path(&world),
        &model,
        "/build-loop:build-loop a task",
    );

    assert_eq!(result(&world, &note)["outcome"], "pass");
    assert_eq!(begun(&model), ["1 main", "1 main", "2 main", "3 judge"]);
    let texts: String = model.requests().iter().map(Request::text).collect();
    texts.has("THE-PLAN");
}

#[test]
#[ignore = "needs claude"]
fn a_verify_that_keeps_failing_fails_the_flow_before_its_next_step() {
    let flow = "[flows.job.steps]\n1.verify = 'echo $((6 * 7)) tests failed; false'";
    let body = steps(2) + "`a` ${b} </script> \u{2028} Date.now() import('x')";
    let world = World::with(&[package("kit", "1.0.0", flow), skill("job", "", &body)]);
    enforce_flows(&world);
    let model = starting_the_script(|_, request| ending(request, "done"));
    let note = run_flow(&with_skillpm_on_path(&world), &model, "/kit:job");

    assert_eq!(note["status"], "failed");
    string(&note["summary"])
        .has("after 3 attempts")
        .has("42 tests failed");
    assert_eq!(begun(&model), ["1 main"; 3]);
}
