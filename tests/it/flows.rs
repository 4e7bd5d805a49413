//! Steps whose index is kept by code.

use std::sync::Barrier;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::support::model::{Gate, finish, to};
use crate::support::*;

/// The steps that were begun, in order.
fn begun(model: &Model) -> String {
    model
        .requests()
        .iter()
        .filter(|request| request.turn() == 0)
        .filter_map(Request::step)
        .collect::<Vec<_>>()
        .join(" ")
}

fn hand_over(request: &Request) -> String {
    request
        .text()
        .split_once("Files for other steps go in ")
        .unwrap()
        .1
        .split(", where")
        .next()
        .unwrap()
        .to_owned()
}

#[test]
fn thirty_steps_all_run_once_and_in_order_though_the_model_says_it_is_finished() {
    let model = Model::new(|_| say("all finished"));
    let world = World::with(&[skill("long", "", &steps(30))]).using(&model);
    world
        .ok("run long --steps THE-ARGUMENT")
        .has("[ ] 30 Part 30")
        .has("[x] 30 Part 30");
    let requests = model.requests();
    assert_eq!(requests.len(), 30);
    for (n, request) in (1..).zip(&requests) {
        request
            .has("PREAMBLE")
            .has("THE-ARGUMENT")
            .has(&format!("MARK-{n}-END"));
        assert!(
            request.text().matches("MARK-").count() == 1 && request.tools().contains(&"Finish")
        );
    }
    assert!(requests[29].body.to_string().len() < 3 * requests[0].body.to_string().len());
    world.ok("run long").has("`skillpm run long --steps`");
}

#[test]
fn killed_in_step_five_it_goes_on_with_five_to_eight() {
    let (gate, first) = (Gate::new(), AtomicBool::new(true));
    let held = gate.clone();
    let model = Model::new(move |request| {
        if request.step().unwrap() == "5" && first.swap(false, Ordering::Relaxed) {
            held.hold();
        }
        say(&format!("result of {}", request.step().unwrap()))
    });
    let world = World::with(&[skill("long", "", &steps(8))]).using(&model);
    let mut run = world.spawn("run long --steps");
    gate.meanwhile(|| {
        run.kill().unwrap();
        run.wait().unwrap();
    });
    assert_eq!(world.ok("run --continue").out, "result of 8\n");
    assert_eq!(begun(&model), "1 2 3 4 5 5 6 7 8");
    model.requests()[5].has("result of 4");
    world
        .ok("audit")
        .has("steps: 1 -> 2 -> 3 -> 4 -> 5 -> 6 -> 7 -> 8");
}

#[test]
fn in_pr_review_findings_start_the_responder_and_then_the_reviewer_up_to_the_bound() {
    for (rounds, order, code) in [(0, "1 2", 0), (1, "1 2 3 2", 0), (9, "1 2 3 2 3 2 3 2", 1)] {
        let model = Model::new(move |request| match &*request.step().unwrap() {
            "2" if request.text().matches("FIXED").count() < rounds => {
                finish("findings", "A-FINDING")
            }
            "2" => finish("clean", "fine"),
            "3" => say("FIXED"),
            _ if request.turn() == 0 => call("Bash", json!({"command": "git status --short"})),
            _ => say(&request.last()),
        });
        let world = World::new().using(&model);
        world.ok("install pr-review");
        let output = world
            .run("run --output-format stream-json --sandbox off")
            .exits(code);
        assert_eq!(begun(&model), order);
        model.requests()[2].has("?? skillpm.toml");
        assert!(output.lines().iter().any(|line| line["subtype"] == "step"
            && line["outcome"] == if rounds == 0 { "clean" } else { "findings" }));
        if code == 1 {
            output
                .has("step 3 of `pr-review:pr-review-flow` reached its bound of 3 visits")
                .has("A-FINDING");
        }
    }
}

#[test]
fn a_step_that_names_no_outcome_is_asked_once_more_and_never_guessed_at() {
    for (second, code) in [("{\"outcome\": \"clean\"}", 0), ("not clean, I think", 1)] {
        let model = Model::new(move |request| {
            say(if request.turn() == 0 {
                "it looks clean"
            } else {
                second
            })
        });
        let world = World::new()
            .env("OPENAI_BASE_URL", &model.url)
            .env("SKILLPM_MODEL", "local");
        world.ok("install pr-review");
        world.run("run").exits(code);
        assert_eq!(model.requests().len(), 3);
        assert_eq!(
            model.last().body["response_format"]["json_schema"]["schema"]["properties"]["outcome"]
                ["enum"],
            json!(["clean", "findings"])
        );
    }
}

#[test]
fn a_failed_produces_or_verify_goes_back_with_the_reason_within_a_bound() {
    let flow =
        "[flows.job.steps]\n1 = { produces = \"out.txt\", verify = \"grep -q right out.txt\" }";
    let write = |content: &str| call("Write", json!({"file_path": "out.txt", "content": content}));
    let model = Model::new(move |request| match request.last() {
        last if last.contains("must produce `out.txt`") => write("wrong"),
        last if last.contains("its check `grep -q right out.txt` failed") => write("right"),
        _ => say("done"),
    });
    let world =
        World::with(&[package("kit", "1.0.0", flow), skill("job", "", &steps(2))]).using(&model);
    world
        .fails("run job --sandbox off")
        .has("step 1 of `kit:job` failed: after 3 attempts");
    world
        .ok("run job --sandbox off --allowed-tools Write")
        .has("Retrying");
    assert_eq!(begun(&model), "1 1 2");
    world
        .as_user("stranger")
        .fails("run job")
        .has("verify grep -q right out.txt");
}

#[test]
fn a_step_may_go_back_or_fail_but_not_jump_forward() {
    let model = Model::new(
        |request| match (&*request.step().unwrap(), request.turn()) {
            ("2", 0) if request.text().contains("Earlier results") => call(
                "Finish",
                json!({"outcome": "back", "step": "4", "summary": "skip"}),
            ),
            ("2", 0) => call(
                "Finish",
                json!({"outcome": "back", "step": "1", "summary": "redo"}),
            ),
            ("3", _) => finish("failed", "NO-DISK"),
            _ => say("done"),
        },
    );
    World::with(&[skill("job", "", &steps(4))])
        .using(&model)
        .fails("run job --steps")
        .has("step 3 of `kit:job` failed: NO-DISK");
    assert_eq!(begun(&model), "1 2 1 2 3");
}

#[test]
fn steps_that_cannot_be_told_apart_are_refused_with_the_reason() {
    let world = World::with(&[
        skill("twice", "", "## Step 1\na\n## Step 2\nb\n## Step 1\nc"),
        skill("none", "", "```\n## Step 1\n## Step 2\n```"),
    ]);
    world
        .refuses("run twice --steps")
        .has("step 1 comes after step 2")
        .has("SKILL.md:9");
    world
        .refuses("run none --steps")
        .has("fewer than two step headings");
}

#[test]
fn full_review_has_both_reviewers_at_work_at_once_and_merges_their_whole_reports() {
    let both = Barrier::new(2);
    let model = Model::new(
        move |request| match (&*request.step().unwrap(), request.turn()) {
            ("2", _) => {
                both.wait();
                say(&format!(
                    "{} END-OF-{}",
                    "long ".repeat(1000),
                    request.who()
                ))
            }
            ("1", _) => say("the scope"),
            ("3", 0) => call(
                "Grep",
                json!({"pattern": "END-OF-\\w+", "path": hand_over(request), "output_mode": "count"}),
            ),
            _ => say(&request.last()),
        },
    );
    let world = World::new().using(&model);
    world
        .own_agent("security-scanner", "tools: Read", "IDENTITY=ours")
        .ok("install full-review");
    world.ok("run").has("02-step-2.md:2");
    model.last().has("[cut; the rest is in 02-step-2.md]");
    assert_eq!(model.first_of("ours").tools(), ["Read", "Finish"]);
}

#[test]
fn build_loop_hands_over_through_files_until_the_evaluator_passes() {
    let model = Model::new(
        |request| match (request.step().as_deref(), request.turn()) {
            (Some("1"), 0) => call(
                "Write",
                json!({"file_path": format!("{}/plan.md", hand_over(request)), "content": "THE-PLAN"}),
            ),
            (Some("2"), 0) => call(
                "Read",
                json!({"file_path": format!("{}/plan.md", hand_over(request))}),
            ),
            (Some("3"), 0) => call("Agent", to("test-runner")),
            (Some("3"), _) => finish(
                if request.text().contains("03-step-3.md") {
                    "pass"
                } else {
                    "revise"
                },
                "judged",
            ),
            _ => say(&request.last()),
        },
    );
    let world = World::new().using(&model);
    world.ok("install build-loop").has("Adding test-runner");
    world.ok("run").has("Agent test-runner");
    assert_eq!(begun(&model), "1 2 3 2 3");
    model.last().has("THE-PLAN");
    let runner = model
        .requests()
        .into_iter()
        .find(|request| request.step().is_none())
        .unwrap();
    assert!(
        runner
            .last()
            .starts_with("Find this project's test command")
            && !runner.tools().contains(&"Finish")
    );
}

#[test]
fn a_background_report_does_not_undo_a_steps_failure() {
    let model = Model::new(|request| match (request.step(), request.turn()) {
        (Some(_), 0) => calls([
            (
                "Agent",
                json!({"description": "x", "prompt": "x", "subagent_type": "", "model": "", "run_in_background": true}),
            ),
            ("Finish", json!({"outcome": "failed", "summary": "NO-WAY"})),
        ]),
        _ => say("done"),
    });
    let world = World::new().using(&model);
    world
        .own_skill("s", "", &steps(2))
        .fails("run s --steps")
        .has("NO-WAY")
        .lacks("failed: There");
}

#[test]
fn a_deny_rule_stops_a_steps_agent_but_not_a_check_that_it_does_not_name() {
    let world = World::new().using(&Model::new(|_| say("done")));
    world
        .own_skill("s", "", &steps(2))
        .own_agent("risky", "", "x")
        .write("check.sh", "true");
    world.write(
        "skillpm.toml",
        "[flows.s.steps]\n1.verify = \"bash check.sh\"\n2.agent = \"risky\"\n",
    );
    let output =
        world.fails("run s --trust --sandbox off --disallowed-tools Bash(rm:*),Agent(risky)");
    output.has("[x] 1").has("denies the agent `risky`");
}
