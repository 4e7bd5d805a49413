//! What the candidate and each kind of baseline are.

use super::*;
use crate::flow::report;

#[test]
fn the_original_has_no_override_and_the_sides_take_turns() {
    let model = right_as("mine");
    let output = with_override(&[helper_case("a")])
        .using(&model)
        .ok("eval kit --against original --runs 2 -j 1 --json");
    assert_eq!(scores(&output), (Some(1.0), Some(0.0)));
    output.stderr_lacks("the same definitions");
    let order: Vec<_> = model.requests().iter().map(Request::who).collect();
    assert_eq!(order, ["mine", "shipped", "shipped", "mine"]);
}

#[test]
fn the_original_has_no_agent_of_the_projects_in_place_of_its_own() {
    let world = World::with(&helper_kit(&[helper_case("a")]));
    world
        .own_agent("helper", "allowed-tools: Read", "IDENTITY=mine")
        .ok("trust");
    let output = world
        .using(&right_as("shipped"))
        .ok("eval kit --against original --runs 1 --json");
    assert_eq!(scores(&output), (Some(0.0), Some(1.0)));
}

#[test]
fn the_original_has_no_saved_edit() {
    let world = World::with(&helper_kit(&[helper_case("a")]));
    let installed = ".claude/skills/kit/agents/helper.md";
    world
        .replace(installed, "shipped", "edited")
        .ok(&format!("patch {installed}"));
    let output = world
        .using(&right_as("edited"))
        .ok("eval kit --against original --runs 1 --json");
    assert_eq!(scores(&output), (Some(1.0), Some(0.0)));
}

#[test]
fn against_none_the_main_agent_gets_the_task() {
    let output = World::with(&helper_kit(&[helper_case("a")]))
        .using(&right_as("main"))
        .ok("eval kit --against none --runs 1 --json");
    assert_eq!(scores(&output), (Some(0.0), Some(1.0)));
}

#[test]
fn a_commit_gives_the_definitions_and_the_checkout_gives_the_cases() {
    let world = World::new();
    world
        .own_agent("helper", "", "IDENTITY=old")
        .commit(".", &[]);
    world
        .own_agent("helper", "", "IDENTITY=new")
        .write_all(".", &[helper_case("a")]);
    let output = world
        .using(&right_as("old"))
        .ok("eval --against HEAD --runs 1 --json");
    assert_eq!(scores(&output), (Some(0.0), Some(1.0)));
}

#[test]
fn an_update_is_the_candidate_and_is_not_made() {
    let world = World::with(&helper_kit(&[helper_case("a")]));
    world.commit("../kit", &[agent("helper", "", "IDENTITY=updated")]);
    let before = world.tree(".");
    let output = world
        .using(&right_as("updated"))
        .ok("eval kit --update --runs 1 --json");
    assert_eq!(scores(&output), (Some(1.0), Some(0.0)));
    assert_eq!(world.tree("."), before);
}

#[test]
fn an_update_needs_a_new_approval_only_if_its_code_changes() {
    let model = Model::saying("RIGHT");
    let world = World::with(&helper_kit(&[helper_case("a"), hook("Stop", "true")])).using(&model);
    world.commit("../kit", &[agent("helper", "", "IDENTITY=updated")]);
    world
        .ok("eval kit --update --runs 1")
        .stderr_lacks("approve");

    world.commit("../kit", &[file("hooks/run.sh", "echo new")]);
    world
        .fails("eval kit --update --runs 1")
        .stderr_has("in the candidate: you have not approved");
}

#[test]
fn two_sides_that_are_the_same_are_said_to_be_and_share_no_trial() {
    let model = Model::saying("RIGHT");
    World::with(&helper_kit(&[helper_case("a")]))
        .using(&model)
        .ok("eval kit --against original --runs 2 -j 1")
        .stderr_has("the same definitions");
    assert_eq!(model.requests().len(), 4);
}

#[test]
fn a_package_that_is_not_approved_does_not_run() {
    let world = World::with(&helper_kit(&[helper_case("a"), hook("Stop", "true")]));
    world.ok("trust --revoke");
    let model = Model::saying("RIGHT");
    world
        .using(&model)
        .fails("eval kit")
        .stderr_has("you have not approved");
    assert_eq!(model.requests().len(), 0);
}

#[test]
fn pr_review_measures_an_override_of_its_reviewer_even_in_a_pull_requests_job() {
    let world = World::with_builtin("pr-review").env("GITHUB_BASE_REF", "release");
    world
        .own_agent("mine", "", "IDENTITY=mine")
        .ok("override pr-reviewer mine");
    let model = Model::new(|_| report(&[]));
    let json = world
        .using(&model)
        .ok("eval pr-review --against original --runs 1 --json")
        .json();

    let cases = items(&json["cases"]);
    assert!(cases.len() >= 12);
    assert!(cases.iter().any(|case| case["score"] == 1.0));
    assert!(cases.iter().any(|case| case["score"] == 0.0));
    let mut requests = model.requests();
    assert_eq!(requests.len(), cases.len() * 2);
    requests.retain(|request| request.who() == "mine");
    assert_eq!(requests.len(), cases.len());
    requests[0].last_message().has("against `main`");
}

#[test]
fn an_author_compares_the_package_in_the_checkout_with_a_commits() {
    let world = World::new();
    world.commit(".", &helper_kit(&[helper_case("a")]));
    world.replace("agents/helper.md", "shipped", "new");
    let output = world
        .using(&right_as("shipped"))
        .ok("eval --against HEAD --runs 1 --json");
    assert_eq!(scores(&output), (Some(0.0), Some(1.0)));
}

#[test]
fn the_original_has_no_override_of_a_file() {
    let job = [
        skill("job", "", "Read ${CLAUDE_SKILL_DIR}/style.md"),
        file("skills/job/style.md", "wrong"),
    ];
    let world = World::with(&helper_kit(
        &[
            &job[..],
            &[case(
                "a",
                &format!("{WANTS_RIGHT}skillpm:\n  target: job\n"),
            )],
        ]
        .concat(),
    ));
    world
        .write("style.md", "RIGHT")
        .ok("override kit:skills/job/style.md style.md");
    let model = Model::new(|request| match request.turn() {
        0 => call(read_file(
            request
                .last_message()
                .rsplit("Read ")
                .next()
                .unwrap()
                .lines()
                .next()
                .unwrap(),
        )),
        _ => say(&request.last_message()),
    });
    let output = world
        .using(&model)
        .ok("eval kit --against original --runs 1 --json");
    assert_eq!(scores(&output), (Some(1.0), Some(0.0)));
}

#[test]
fn a_commit_that_lacks_a_cases_target_is_said_to() {
    let world = World::new();
    world.commit(".", &[helper_case("a")]);
    world
        .own_agent("helper", "", "Help.")
        .ok("eval --against HEAD --dry-run")
        .stderr_has("the baseline lacks what the case `a` starts");
}
