//! The review that the manual gives for CI, from a fresh clone to its exit code and its reports.

use super::{in_job, sarif_place, sarif_run};
use crate::flow::{finding, report};
use crate::support::*;

const GUARDED: &str = "def mean(xs):\n    return sum(xs) / len(xs) if xs else 0\n";
const FLAWED: &str = "def mean(xs):\n    return sum(xs) / len(xs)\n";

const REVIEW: &str = "skillpm run pr-review-flow --only pr-review --config-from origin/main --base origin/main \\
  --fail-on findings --max-budget-usd 2 --report github --report sarif=review.sarif\n";

/// Returns the job of a pull request that changes `files`. Its checkout is detached, its only branch
/// is `origin/main`, and its user has never run skillpm.
fn pull_request(files: &[File]) -> World {
    let upstream = World::with_builtin("pr-review");
    upstream.write("app.py", GUARDED);

    let job = upstream.cloned("job", "");
    job.git(".", "checkout -q --detach");
    job.git(".", "branch -qD main");
    job.git(".", "remote set-head origin --delete");
    job.commit(".", files);
    in_job(&job)
}

/// A reviewer that judges by the diff in its prompt.
fn reviewer() -> Model {
    Model::new(|request| {
        if request.text().contains("+|    return sum(xs) / len(xs)\n") {
            report(&[finding("app.py", 2, "high")])
        } else {
            report(&[])
        }
    })
}

fn review(job: &World, model: &Model) -> Output {
    let arguments = REVIEW.strip_prefix("skillpm ").unwrap();
    job.using(model).run(arguments.replace("\\\n", "").trim())
}

#[test]
fn the_manual_gives_this_command() {
    include_str!("../../../docs/guides/ci.md").has(REVIEW);
}

#[test]
fn a_flawed_change_exits_3_after_one_request() {
    let job = pull_request(&[file("app.py", FLAWED)]);
    let model = reviewer();
    review(&job, &model).exits(3).stdout_is(
        "::error title=High finding of pr-reviewer,file=app.py,line=2::TITLE%0ADETAIL\n",
    );

    assert_eq!(model.requests().len(), 1);
    let run = sarif_run(&job, "review.sarif");
    assert_eq!(sarif_place(only(&run["results"])), "app.py:2");
    job.read("../summary.md")
        .has("## skillpm run says no")
        .has("Cost `$0.");
    assert_eq!(job.git(".", "status --porcelain"), "?? review.sarif");
}

#[test]
fn a_clean_change_exits_0_after_one_request() {
    let job = pull_request(&[file("app.py", format!("# Averages.\n{GUARDED}"))]);
    let model = reviewer();
    review(&job, &model).exits(0).stdout_is("");

    assert_eq!(model.requests().len(), 1);
    assert_eq!(sarif_run(&job, "review.sarif")["results"], json!([]));
    job.read("../summary.md").has("Outcome `clean`");
}

#[test]
fn a_server_that_fails_exits_1_and_no_report_looks_clean() {
    let job = pull_request(&[file("app.py", FLAWED)]);
    review(&job, &Model::new(|_| api_error(500, "BROKEN")))
        .exits(1)
        .stdout_has("::error title=skillpm unfinished::")
        .stdout_has("BROKEN");

    let run = sarif_run(&job, "review.sarif");
    assert_eq!(run["invocations"][0]["executionSuccessful"], false);
    job.read("../summary.md")
        .has("## skillpm run did not finish");
}

#[test]
fn the_report_of_an_earlier_review_is_no_change() {
    let job = pull_request(&[]);
    let model = reviewer();
    for _ in 0..2 {
        review(&job, &model).exits(0).stderr_has("no change");
    }
    assert_eq!(model.requests().len(), 0);
}

#[test]
#[cfg(unix)]
fn the_action_with_its_defaults_fails_a_flawed_change() {
    use super::action::{run_action, step_output};

    let model = reviewer();
    let job = pull_request(&[file("app.py", FLAWED)]);
    let job = job.using(&model).env("GITHUB_BASE_REF", "main");
    run_action(&job, &[("binary", BINARY), ("timeout", "900")])
        .exits(3)
        .stdout_has("file=app.py,line=2::");

    assert_eq!(step_output(&job, "exit-code").unwrap(), "3");
    let run = sarif_run(&job, &step_output(&job, "sarif").unwrap());
    assert_eq!(sarif_place(only(&run["results"])), "app.py:2");
    assert_eq!(job.git(".", "status --porcelain"), "");
}
