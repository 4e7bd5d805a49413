//! Finished trials are used again, unless anything that could alter them has changed.

use super::*;

const EVAL: &str = "eval --runs 2 --json";

#[test]
fn more_runs_cost_only_the_new_trials_and_fresh_starts_anew() {
    let model = Model::saying("RIGHT");
    let world = with_cases(&[case("a", WANTS_RIGHT)]).using(&model);
    world.ok(EVAL).stderr_lacks("Reused");
    world
        .ok("eval --runs 3")
        .stderr_has("Reused 2 trials")
        .stderr_has("--fresh");
    assert_eq!(model.requests().len(), 3);

    world.ok("eval --runs 3 --fresh").stderr_lacks("Reused");
    assert_eq!(model.requests().len(), 6);
}

#[test]
fn a_changed_grader_costs_no_trial_even_if_it_reads_a_new_file() {
    let model = Model::calling(&[write_file("out.txt", "WRITTEN")]);
    let tools = "  allowed_tools: [Write]\n";
    let world = with_cases(&[case("a", &format!("{tools}{WANTS_RIGHT}"))]).using(&model);
    assert_eq!(scores(&world.ok(EVAL)).0, Some(0.0));

    let grader = "pattern: WRITTEN, target: { source: file, path: out.txt }";
    world.replace("evals/a/case.yaml", "pattern: RIGHT", grader);
    assert_eq!(scores(&world.ok(EVAL)).0, Some(1.0));
    assert_eq!(model.requests().len(), 4);
}

#[test]
fn whatever_could_alter_a_trial_makes_new_ones() {
    let model = Model::saying("RIGHT");
    let rest = format!("{WANTS_RIGHT}skillpm:\n  files: files\n");
    let world = with_cases(&[case("a", &rest), file("evals/a/files/x", "")]).using(&model);
    world
        .own_skill("job", "", "Do it.")
        .write("CLAUDE.md", "@notes.md\n")
        .write("notes.md", "A");
    world.ok(EVAL);

    for path in [
        "evals/a/files/x",
        "notes.md",
        ".claude/skills/job/SKILL.md",
        ".claude/skills/job/more.md",
    ] {
        world.append(path, "more").ok(EVAL).stderr_lacks("Reused");
    }
    world.replace("evals/a/case.yaml", "prompt: a", "prompt: b");
    world.ok(EVAL).stderr_lacks("Reused");
    world
        .ok(&format!("{EVAL} --model haiku"))
        .stderr_lacks("Reused");
    world.ok(EVAL).stderr_has("Reused");
}

#[test]
fn only_a_prune_of_all_deletes_kept_trials() {
    let model = Model::saying("RIGHT");
    let world = with_cases(&[case("a", WANTS_RIGHT)]).using(&model);
    world.ok(EVAL);
    world.ok("cache prune");
    let counted = world.ok("cache prune --all --dry-run --json").json();
    assert_eq!(counted["removed"], 2);
    world.ok(EVAL).stderr_has("Reused 2 trials");

    world.beside("other").ok("cache prune --all");
    world.ok(EVAL).stderr_lacks("Reused");
}

#[test]
fn a_prune_leaves_the_trials_of_an_eval_that_is_running() {
    let model = Model::saying("RIGHT");
    let world = with_cases(&[case("a", WANTS_RIGHT)]).using(&model);
    world.ok(EVAL);

    let gate = Gate::default();
    let held = gate.clone();
    let slow = Model::new(move |_| {
        held.hold();
        say("RIGHT")
    });
    let child = world.using(&slow).spawn("eval --runs 1 --model haiku");
    gate.meanwhile(|| {
        world.ok("cache prune --all").stderr_has("in use");
    });
    Output::of(child).exits(0);
    world.ok(EVAL).stderr_has("Reused 2 trials");
}

#[test]
fn another_endpoint_makes_new_trials() {
    let world = with_cases(&[case("a", WANTS_RIGHT)]);
    for model in &[Model::saying("RIGHT"), Model::saying("RIGHT")] {
        world.using(model).ok(EVAL).stderr_lacks("Reused");
    }
}

#[test]
fn two_evals_do_not_wait_for_each_other_even_at_the_same_trial() {
    use std::sync::atomic::{AtomicBool, Ordering};

    let gate = Gate::default();
    let held = gate.clone();
    let is_first = AtomicBool::new(true);
    let model = Model::new(move |_| {
        if is_first.swap(false, Ordering::Relaxed) {
            held.hold();
            return say("RIGHT");
        }
        say("wrong")
    });
    let world = with_cases(&[case("a", WANTS_RIGHT)]).using(&model);

    let once = "eval --runs 1 --json";
    let first = world.spawn(once);
    gate.meanwhile(|| assert_eq!(scores(&world.ok(once)).0, Some(0.0)));
    assert_eq!(scores(&Output::of(first).exits(0)).0, Some(1.0));
    assert_eq!(scores(&world.ok(once)).0, Some(1.0));
    assert_eq!(model.requests().len(), 2);
}

#[test]
fn trials_are_not_among_the_projects_sessions() {
    let model = Model::saying("RIGHT");
    let world = with_cases(&[case("a", WANTS_RIGHT)]).using(&model);
    world.ok(EVAL);
    world
        .fails("run --continue")
        .stderr_has("no session to continue");
}

#[test]
#[cfg(unix)]
fn an_interrupted_eval_goes_on_where_it_stopped() {
    use std::sync::atomic::{AtomicUsize, Ordering};

    let gate = Gate::default();
    let held = gate.clone();
    let requests = AtomicUsize::new(0);
    let model = Model::new(move |_| {
        if requests.fetch_add(1, Ordering::Relaxed) == 1 {
            held.hold();
        }
        say("RIGHT")
    });
    let world = with_cases(&[case("a", WANTS_RIGHT)]).using(&model);

    let child = world.spawn("eval --runs 2 -j 1");
    gate.meanwhile(|| {
        world.shell(&format!("kill -TERM {}", child.id()));
        Output::of(child)
            .exits(1)
            .stderr_has("without `--fresh`, resumes it");
    });

    world.ok("eval --runs 2").stderr_has("Reused 1 trial ");
    assert_eq!(model.requests().len(), 3);
}

#[test]
fn a_changed_grader_in_a_live_folder_costs_no_trial() {
    let model = Model::saying("other");
    let world = World::with_source(&helper_kit(&[helper_case("a")])).using(&model);
    world.ok("install ../kit");
    assert_eq!(scores(&world.ok("eval kit --runs 1 --json")).0, Some(0.0));

    world.replace("../kit/evals/a/case.yaml", "RIGHT", "other");
    assert_eq!(scores(&world.ok("eval kit --runs 1 --json")).0, Some(1.0));
    assert_eq!(model.requests().len(), 1);
}
