//! The reports of `run`.

use super::{in_job, sarif_place, sarif_run};
use crate::flow::{REVIEW, finding, report, with_flow};
use crate::support::*;

/// Asks for each format at once.
const ALL: &str = "--report github --report sarif=r.sarif --report markdown=r.md";

/// Asserts that each report of [`ALL`] says that the run did not finish, because of `cause`.
#[track_caller]
fn assert_unfinished(world: &World, output: &Output, cause: &str) {
    output
        .stdout_has("::error title=skillpm unfinished::")
        .stdout_has(cause);
    for page in [world.read("r.md"), world.read("../summary.md")] {
        page.has("## skillpm run did not finish")
            .has(cause)
            .lacks("Outcome");
    }
    let run = sarif_run(world, "r.sarif");
    assert_eq!(run["invocations"][0]["executionSuccessful"], false);
    assert_eq!(run["results"][0]["ruleId"], "unfinished");
}

#[test]
fn a_finding_is_in_each_report_at_its_line() {
    let model = Model::new(|_| report(&[finding("app.py", 2, "medium")]));
    let world = in_job(&with_flow(REVIEW)).using(&model);
    world
        .run(&format!("run job --fail-on findings {ALL}"))
        .exits(3)
        .stdout_is(
            "::warning title=Medium finding of reviewer,file=app.py,line=2::TITLE%0ADETAIL\n",
        )
        .stderr_has("Verdict: findings (1 medium)");

    let page = world.read("r.md");
    page.has("## skillpm run says no, with 1 problem\n\nOutcome `findings` · Skipped `step 2 ")
        .has("### Medium: `TITLE`\n\nAt `app.py:2` · Found by `reviewer`\n")
        .has("    2 |     return sum(xs) / len(xs)\n\n    DETAIL\n");
    assert_eq!(world.read("../summary.md").trim(), page.trim());

    let run = sarif_run(&world, "r.sarif");
    assert_eq!(sarif_place(only(&run["results"])), "app.py:2");
    assert_eq!(run["results"][0]["level"], "warning");
    assert_eq!(run["invocations"][0]["executionSuccessful"], true);
}

#[test]
fn a_clean_review_has_no_annotation_and_no_result() {
    let model = Model::new(|_| report(&[]));
    let world = in_job(&with_flow(REVIEW)).using(&model);
    world
        .ok(&format!("run job --fail-on findings {ALL}"))
        .stdout_is("");

    world
        .read("r.md")
        .has("## skillpm run finished\n\nOutcome `clean` · Requests `1`");
    assert_eq!(sarif_run(&world, "r.sarif")["results"], json!([]));
}

#[test]
fn a_findings_path_is_from_the_root_of_the_repository() {
    let model = Model::new(|_| report(&[finding("app.py", 1, "low")]));
    let world = World::new().at("service").using(&model);
    world
        .own_skill("job", "", &steps(2))
        .write("app.py", "pass\n")
        .write("skillpm.toml", "[flows.job.steps]\n1 = { reports = \"findings\", outcomes = { findings = \"end\", clean = \"2\" } }");

    let log = world.ok("run job --report sarif").json();
    assert_eq!(
        sarif_place(only(&log["runs"][0]["results"])),
        "service/app.py:1"
    );
}

#[test]
fn a_run_that_breaks_after_a_clean_step_does_not_look_clean() {
    let model = Model::new(|request| match &*request.step().unwrap() {
        "1" => report(&[]),
        _ => api_error(400, "BROKEN"),
    });
    let steps = r#"1 = { reports = "findings", outcomes = { clean = "2", findings = "end" } }"#;
    let world = in_job(&with_flow(steps)).using(&model);

    let output = world.fails(&format!("run job {ALL}"));
    assert_unfinished(&world, &output, "BROKEN");
}

#[test]
fn a_run_that_breaks_keeps_the_findings_that_it_had() {
    let model = Model::new(|request| match &*request.step().unwrap() {
        "1" => call(finish("done", "").with("findings", [finding("app.py", 2, "high")])),
        _ => api_error(400, "BROKEN"),
    });
    let world = in_job(&with_flow(r#"1 = { reports = "findings" }"#)).using(&model);

    let output = world.fails(&format!("run job {ALL}"));
    assert_unfinished(&world, &output, "BROKEN");
    output.stdout_has("file=app.py,line=2::");
}

#[test]
fn a_run_that_cannot_start_replaces_an_earlier_clean_report() {
    let model = Model::new(|_| report(&[]));
    let world = in_job(&with_flow(REVIEW)).using(&model);
    world.ok("run job --report sarif=r.sarif --report markdown=r.md");

    let output = world.fails(&format!("run missing {ALL}"));
    assert_unfinished(&world, &output, "missing");
}

#[test]
fn a_review_that_never_ran_does_not_look_clean() {
    let model = Model::saying("all is well");
    let world = in_job(&with_flow(REVIEW)).using(&model);
    world.own_agent("lead", "skills: job", "Review.");

    let output = world.fails(&format!("run lead --fail-on findings {ALL}"));
    assert_unfinished(&world, &output, "nothing to judge");
}

#[test]
fn an_earlier_report_is_gone_while_the_run_works() {
    let model = Model::calling(&[glob("*.md")]);
    let world = World::new().using(&model);
    world.write("r.md", "earlier").write("notes.md", "");

    world.ok("run -p go --report markdown=r.md");
    model.result().has("notes.md").lacks("r.md");
}

#[test]
fn the_key_is_in_no_report() {
    let (world, _model) = super::review_that_says(&format!("it has {KEY}"));
    world.ok(&format!("run job {ALL}")).never_says(KEY);
    for path in ["r.md", "r.sarif", "../summary.md"] {
        world.read(path).has("it has").lacks(KEY);
    }
}

#[test]
fn a_file_that_git_tracks_is_refused_before_any_request_and_kept() {
    let model = Model::saying("done");
    let world = World::new().using(&model);
    world.commit(".", &[file("notes.md", "mine")]);

    for flag in ["", "--dry-run"] {
        world
            .fails(&format!("run -p go --report markdown=notes.md {flag}"))
            .stderr_has("git tracks `notes.md`");
    }
    assert_eq!(world.read("notes.md"), "mine");
    assert_eq!(model.requests().len(), 0);
}

#[test]
fn a_report_that_cannot_be_written_at_the_end_fails_the_run() {
    let model = Model::calling(&[write_file("r.md/inside", "")]);
    World::new()
        .using(&model)
        .fails("run -p go --allowed-tools Write --report markdown=r.md")
        .stderr_has("cannot write a report to `r.md`");
}

#[test]
fn a_dry_run_writes_and_removes_no_report() {
    let world = in_job(&with_flow(REVIEW)).using(&Model::saying("done"));
    world.write("r.md", "earlier");

    world.ok(&format!("run job --dry-run {ALL}")).stdout_is("");
    world
        .fails(&format!("run missing --dry-run {ALL}"))
        .stdout_is("");
    assert_eq!(world.read("r.md"), "earlier");
    assert!(!world.exists("r.sarif"));
}

#[test]
fn a_conversation_and_claude_code_refuse_a_report() {
    let world = World::new().using(&Model::saying("done"));
    for arguments in [
        "-i -p go",
        "-p go --via claude",
        "-p go --via claude --dry-run",
    ] {
        world
            .run(&format!("run {arguments} --report markdown"))
            .exits(2)
            .stderr_has("cannot be used with '--report");
    }
}

#[test]
#[cfg(unix)]
fn a_run_with_nothing_to_start_refuses_a_report_at_a_terminal() {
    let world = World::new().using(&Model::saying("done"));
    terminal::Terminal::start(&world, "run --report markdown=r.md")
        .exits(2)
        .has("`--report` is not for a conversation");
}
