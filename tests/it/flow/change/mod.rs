//! The step that finds the change, and `--base`.

mod base;
mod files;
#[cfg(unix)]
mod pull_request;

use super::begun;
use crate::support::*;

const FLOW: &str = r#"
[flows.review.steps]
1 = { finds = "change" }
2 = { outcomes = { clean = "end", again = "3" } }
3 = { next = "2", max-visits = 1 }
"#;

/// A project with the flow `review`, on a branch that has changed nothing yet.
fn on_new_branch(files: &[File]) -> World {
    let world = World::new();
    world
        .own_skill("review", "", &steps(3))
        .write("skillpm.toml", FLOW)
        .ok("install");
    world.commit(".", files);
    world.git(".", "checkout -qb work");
    world
}

/// The same project, whose branch has committed `work.py`.
fn with_a_commit() -> World {
    let world = on_new_branch(&[]);
    world.commit(".", &[file("work.py", "WORK\n")]);
    world
}

fn approving() -> Model {
    Model::new(|_| call(finish("clean", "fine")))
}

/// Runs `review` with `arguments`, and returns the prompt of its one request.
#[track_caller]
fn prompt_of(world: &World, arguments: &str) -> String {
    let model = approving();
    world.using(&model).ok(&format!("run review {arguments}"));
    assert_eq!(model.requests().len(), 1);
    model.last().last_message()
}

/// Runs `review` with `arguments`, which must fail before any request.
#[track_caller]
fn refusal_of(world: &World, arguments: &str) -> Output {
    let model = approving();
    let output = world
        .using(&model)
        .fails(&format!("run review {arguments}"));
    assert_eq!(model.requests().len(), 0);
    output
}

#[test]
fn the_first_request_is_the_next_steps_and_has_the_diff() {
    let prompt = prompt_of(&with_a_commit(), "");
    prompt.has("Do step 2 of");
    prompt.has("file \"work.py\": new\n1 +|WORK\n");
}

#[test]
fn a_later_visit_gets_the_change_as_it_then_is() {
    let model = Model::new(
        |request| match (&*request.step().unwrap(), request.turn()) {
            ("2", _) if request.text().contains("+|MENDED") => call(finish("clean", "fine")),
            ("2", _) => call(finish("again", "mend it")),
            (_, 0) => call(write_file("mended.py", "MENDED")),
            _ => say("done"),
        },
    );
    with_a_commit()
        .using(&model)
        .ok("run review --allowed-tools Edit,Write");
    assert_eq!(begun(&model), "2 3 2");
}

#[test]
fn no_change_is_said_and_costs_no_request() {
    let model = approving();
    on_new_branch(&[])
        .using(&model)
        .ok("run review")
        .stdout_has("There is no change against `main`");
    assert_eq!(model.requests().len(), 0);
}

#[test]
fn paths_are_reviewed_where_nothing_has_changed() {
    let world = on_new_branch(&[file("src/a.py", "x\n")]);
    prompt_of(&world, "src").has("The arguments name `src`.");
}

#[test]
fn paths_are_reviewed_where_there_is_no_repository() {
    let world = on_new_branch(&[file("src/a.py", "x\n")]);
    world.delete(".git");
    prompt_of(&world, "src").has("The arguments name `src`.");
    refusal_of(&world, "").stderr_has("run this in a git repository");
}

#[test]
fn an_argument_that_names_a_file_hides_no_other() {
    let world = with_a_commit();
    world.write("post", "x");
    prompt_of(&world, "post").has("+|WORK");
}

#[test]
fn any_other_target_gets_the_change_only_with_a_base() {
    let model = Model::saying("done");
    let world = with_a_commit().using(&model);
    world.ok("run -p look");
    model.last().lacks("WORK");
    world.ok("run -p look --base main");
    model.last().has("1 +|WORK");
}

#[test]
fn any_other_target_runs_though_there_is_no_change() {
    let model = Model::saying("done");
    on_new_branch(&[])
        .using(&model)
        .ok("run -p look --base main");
    model.last().has("There is no change");
}

#[test]
fn a_step_that_finds_cannot_have_an_agent() {
    let world = on_new_branch(&[]);
    world
        .replace("skillpm.toml", "\"change\"", "\"change\", agent = \"Plan\"")
        .fails("check")
        .stderr_has("gives step 1 `finds`, and keys for an agent's work");
}
