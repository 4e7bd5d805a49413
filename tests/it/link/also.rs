//! `also` arms: agents that run beside the winner of a name.

use super::started;
use crate::support::*;

/// A project on a branch that changes `a.sql`, in which `sql` and `css` are each added beside
/// `reviewer` for their own files.
fn on_sql_branch() -> World {
    let world = World::with(&kit());
    world.commit(".", &[]);
    for name in ["sql", "css"] {
        world
            .own_agent(name, "", &format!("IDENTITY={name}"))
            .ok(&format!(
                "override reviewer {name} --when 'changed=*.{name}' --also"
            ));
    }
    world.commit(".", &[]);
    world.git(".", "checkout -q -b work");
    world.commit(".", &[file("a.sql", "x\n")]);
    world
}

/// A project that has `extra` beside `reviewer` on no condition.
fn with_extra(files: &[File]) -> World {
    let world = World::with(files);
    world
        .own_agent("extra", "", "IDENTITY=extra")
        .ok("override reviewer extra --also");
    world
}

fn sorted(mut names: Vec<String>) -> Vec<String> {
    names.sort();
    names
}

/// A model whose main agent makes the call `first`, and whose other agents say who they are.
fn reporting(first: Call) -> Model {
    Model::new(move |request| match (&*request.who(), request.turn()) {
        ("main", 0) => call(first.clone()),
        (who, _) => say(&format!("REPORT-{who}")),
    })
}

#[test]
fn a_call_starts_each_matching_agent_and_gets_all_their_reports() {
    let model = reporting(delegate("reviewer"));
    on_sql_branch().using(&model).ok("run flow");
    assert_eq!(sorted(model.subagents()), ["plugin", "sql"]);
    model.first_of("sql").has("TASK");
    model
        .result()
        .has("### reviewer\n\nREPORT-plugin")
        .has("### sql\n\nREPORT-sql");
}

#[test]
fn a_call_in_the_background_gets_all_their_reports() {
    let model = reporting(delegate("reviewer").with("run_in_background", true));
    with_extra(&kit()).using(&model).ok("run flow");
    model
        .last_of("main")
        .has("REPORT-plugin")
        .has("REPORT-extra");
}

#[test]
fn a_forked_skill_is_followed_by_each_of_them() {
    let forked = skill("forked", "context: fork\nagent: reviewer", "x");
    let model = Model::new(|request| say(&format!("REPORT-{}", request.who())));
    with_extra(&kit_with(&[forked]))
        .using(&model)
        .ok("run forked")
        .stdout_has("REPORT-plugin")
        .stdout_has("REPORT-extra");
}

#[test]
fn an_empty_slot_still_has_its_agents_beside_it() {
    let world = with_extra(&[
        package("kit", "1.0.0", "[slots.reviewer]\nfallback = 'main'"),
        skill("flow", "", "Ask reviewer."),
    ]);
    let model = reporting(delegate("reviewer"));
    world.using(&model).ok("run flow");
    model.last().has("REPORT-extra").has("Do its work yourself");
}

#[test]
fn an_agent_that_wins_or_is_added_again_runs_once() {
    let world = with_extra(&kit());
    world.ok("override kit:reviewer extra --also");
    assert_eq!(sorted(started(&world, "reviewer")), ["extra", "plugin"]);
    world.ok("override reviewer extra");
    assert_eq!(started(&world, "reviewer"), ["extra"]);
}

#[test]
fn an_interrupted_call_names_each_agent_to_continue() {
    let model = Model::new(|request| match (&*request.who(), request.turn()) {
        ("main", 0) => call(delegate("reviewer")),
        ("main", _) => say("done"),
        _ => call(glob("*")),
    });
    let world = with_extra(&kit()).using(&model);
    world.fails("run flow --max-turns 2");
    world.ok("run --continue");
    assert_eq!(model.result().matches("call Agent with resume").count(), 2);
}

#[test]
fn every_view_shows_the_agent_that_matches_and_no_other() {
    let world = on_sql_branch();
    started(&world, "reviewer");
    let world = world.using(&Model::saying("done"));
    for command in [
        "why reviewer",
        "graph",
        "graph reviewer",
        "run flow --dry-run",
        "audit",
    ] {
        world
            .ok(command)
            .stdout_has("the project adds it beside `reviewer` when changed=*.sql")
            .stdout_lacks("css");
    }

    let why = world.ok("why reviewer --json").json();
    assert_eq!(why["bound_to"]["package"], "kit");
    assert_eq!(only(&why["also"])["bound_to"]["name"], "sql");
    assert_eq!(why["varies"], true);
}

#[test]
fn claude_code_is_told_by_the_map_and_by_the_hook() {
    let world = on_sql_branch();
    world
        .read("CLAUDE.md")
        .has("- reviewer + sql (when `changed=*.sql`)")
        .lacks("reviewer ->");
    let answer = &world.ask_hook("reviewer").json()["hookSpecificOutput"];
    assert_eq!(answer["updatedInput"]["subagent_type"], "kit:reviewer");
    string(&answer["additionalContext"])
        .has("`sql`")
        .lacks("css");
}

#[test]
fn the_original_can_run_beside_its_replacement_with_a_warning_for_claude_code() {
    let world = World::with(&kit());
    world
        .own_agent("mine", "", "IDENTITY=mine")
        .ok("override reviewer mine");
    world
        .ok("override reviewer kit:reviewer --also")
        .stderr_has("only `skillpm run` can start it");
    assert_eq!(sorted(started(&world, "reviewer")), ["mine", "plugin"]);
    world.read("CLAUDE.md").lacks(" + ");
}

#[test]
fn a_run_of_the_agent_itself_warns_that_it_is_alone() {
    with_extra(&kit())
        .using(&Model::saying("done"))
        .ok("run reviewer")
        .stderr_has("`extra` will not run beside `reviewer`");
}

#[test]
fn a_missing_agent_fails_check_and_the_run_and_the_hooked_call() {
    let model = Model::saying("done");
    let world = with_extra(&kit()).using(&model);
    world.delete(".claude/agents/extra.md");
    for command in ["check", "run flow"] {
        world.fails(command).stderr_has("an override names `extra`");
    }
    assert_eq!(model.requests().len(), 0);
    let answer = world.ask_hook("reviewer").json();
    assert_eq!(answer["hookSpecificOutput"]["permissionDecision"], "deny");
}

#[test]
fn a_skill_on_either_side_is_refused() {
    let world = World::with(&kit()).using(&Model::saying("done"));
    for command in [
        "override flow reviewer --also",
        "override reviewer flow --also",
    ] {
        world.refuses(command).stderr_has("`flow` is a skill");
    }

    world.append(
        "skillpm.toml",
        "[overrides]\nflow = [{ use = 'reviewer', also = true }]",
    );
    for command in ["check", "run flow"] {
        world.fails(command).stderr_has("`flow` is a skill");
    }
}

#[test]
fn an_also_arm_and_another_with_its_conditions_are_set_and_removed_apart() {
    let world = with_extra(&kit());
    world
        .own_agent("mine", "", "x")
        .ok("override reviewer mine");
    world
        .ok("override")
        .stdout_has("also extra")
        .stdout_has("mine");
    world.ok("override reviewer --remove --also");
    world
        .ok("override")
        .stdout_lacks("extra")
        .stdout_has("mine");
}

#[test]
fn ejecting_the_winner_keeps_the_agent_beside_it() {
    let world = with_extra(&kit());
    world.ok("eject reviewer");
    assert_eq!(sorted(started(&world, "reviewer")), ["extra", "plugin"]);
}

#[test]
fn a_file_is_refused() {
    let world = World::with(&kit_with(&[file("skills/flow/prompt.md", "x")]));
    let refusal = "`kit:prompt.md` is a file";
    world
        .refuses("override kit:prompt.md reviewer --also")
        .stderr_has(refusal);
    world
        .append(
            "skillpm.toml",
            "[overrides]\n'kit:prompt.md' = [{ use = 'reviewer', also = true }]",
        )
        .fails("check")
        .stderr_has(refusal);
}
