//! A baseline comes below the scope's choices, and above the original.

use super::{OVERRIDE, baseline, under, with_kit};
use crate::link::started;
use crate::support::*;

const PATCH: &str = "[patches.reviewer]\nmodel = 'opus'\nappend = 'texts/rules.txt'";

#[test]
fn its_override_holds_in_every_view() {
    let world = under(OVERRIDE);
    world
        .ok("why reviewer")
        .stdout_has("baseline: the baseline `acme` overrides `reviewer`");
    world.read(INSTALLED_REVIEWER).has("IDENTITY=acme");
    world.ask_hook("kit:reviewer").stdout_has("acme:strict");
    assert_eq!(started(&world, "reviewer"), ["acme"]);
    world.ok("check --strict");
}

#[test]
fn the_projects_own_agent_beats_it() {
    let world = under(&format!("{OVERRIDE}\n{PATCH}"));
    world
        .own_agent("reviewer", "", "IDENTITY=own")
        .ok("install");
    world
        .read(INSTALLED_REVIEWER)
        .has("IDENTITY=own")
        .lacks("RULES-OF-acme");
}

#[test]
fn the_project_can_keep_the_original() {
    let world = under(OVERRIDE);
    world.ok("override kit:reviewer kit:reviewer");
    assert_eq!(started(&world, "reviewer"), ["plugin"]);
}

#[test]
fn the_users_own_agent_beats_it_in_the_user_scope() {
    let world = with_kit();
    let url = baseline(&world, "acme", OVERRIDE, &[]);
    world.ok(&format!("install -g {url}"));
    assert_eq!(world.winner("kit:reviewer"), "strict");
    world.write_all("~/.claude", &[agent("reviewer", "", "x")]);
    assert_eq!(world.ok("why kit:reviewer --json").json()["rule"], "user");
}

#[test]
fn the_users_baseline_has_no_say_over_a_projects_package() {
    let world = with_kit();
    let url = baseline(&world, "acme", OVERRIDE, &[]);
    world.ok(&format!("install -g {url}"));
    world.ok(&format!("install {}", world.url("../kit")));
    assert_eq!(world.winner("kit:reviewer"), "reviewer");
}

#[test]
fn it_leaves_alone_a_package_that_it_does_not_depend_on() {
    let world = under(OVERRIDE);
    world.write_all("../other", &[agent("reviewer", "", "x")]);
    world.ok("install ../other");
    assert_eq!(world.winner("other:reviewer"), "reviewer");
}

#[test]
fn the_projects_patch_goes_on_top_of_its_patch() {
    let world = under(PATCH);
    world.ok("patch reviewer --set model=haiku");
    world
        .read(INSTALLED_REVIEWER)
        .has("model: haiku")
        .has("RULES-OF-acme");
    world.ok("why reviewer").stdout_has("of the baseline acme");
}

#[test]
fn its_condition_on_the_branch_is_judged_at_each_call() {
    let world = under("[overrides]\nreviewer = [{ when = { changed = '*.sql' }, use = 'strict' }]");
    world
        .read("CLAUDE.md")
        .has("kit:reviewer -> acme:strict (when");
    world.commit(".", &[]);
    world.git(".", "checkout -qb topic");
    assert_eq!(world.winner("reviewer"), "reviewer");

    world.commit(".", &[file("a.sql", "select 1;")]);
    assert_eq!(world.winner("reviewer"), "strict");
    world.ask_hook("kit:reviewer").stdout_has("acme:strict");
}

#[test]
fn its_also_arm_runs_beside_the_winner() {
    let world = under("[overrides]\nreviewer = [{ use = 'strict', also = true }]");
    world.read("CLAUDE.md").has("kit:reviewer + acme:strict");
    let mut agents = started(&world, "reviewer");
    agents.sort();
    assert_eq!(agents, ["acme", "plugin"]);
}

#[test]
fn a_saved_edit_that_its_override_hides_is_a_warning() {
    let world = with_kit();
    world.ok(&format!("install {}", world.url("../kit")));
    world.append(INSTALLED_REVIEWER, "EDITED\n");
    world.ok(&format!("patch {INSTALLED_REVIEWER}"));

    let url = baseline(&world, "acme", OVERRIDE, &[]);
    world
        .ok(&format!("install {url}"))
        .stderr_has("has no effect, since the baseline `acme`");
}

#[test]
fn it_holds_in_a_run_of_only_its_dependency() {
    let model = Model::calling(&[delegate("reviewer")]);
    under(OVERRIDE).using(&model).ok("run flow --only kit");
    assert_eq!(model.subagents(), ["acme"]);
}

#[test]
fn an_edited_field_that_its_patch_sets_is_a_warning_until_the_project_patches_it() {
    let world = with_kit();
    world.ok(&format!("install {}", world.url("../kit")));
    world.replace(
        INSTALLED_REVIEWER,
        "tools: Read",
        "tools: Read\nmodel: haiku",
    );
    world.ok(&format!("patch {INSTALLED_REVIEWER}"));

    let url = baseline(&world, "acme", PATCH, &[]);
    world
        .ok(&format!("install {url}"))
        .stderr_has("the change to `model`");
    world.ok("patch kit:reviewer --set model=haiku");
    world.ok("check --strict");
}

#[test]
fn a_target_that_is_missing_fails_the_check() {
    under("[overrides]\nreviewer = 'ghost'")
        .fails("check")
        .stderr_has("a baseline overrides `kit:reviewer` with `ghost`");
}

#[test]
fn a_rule_that_matches_nothing_is_a_warning() {
    under("[patches.ghost]\nmodel = 'opus'")
        .ok("check")
        .stderr_has("`ghost` in the baseline `acme` matches nothing");
}

#[test]
fn a_patch_whose_file_is_missing_fails_its_authors_check() {
    let world = with_kit();
    baseline(
        &world,
        "acme",
        "[patches.reviewer]\nappend = 'gone.md'",
        &[],
    );
    let check = world.at("../acme").fails("check");
    check.stderr_has("needs `gone.md`");
}

#[test]
fn it_cannot_override_what_a_policy_protects() {
    let world = with_kit().managed();
    world.write(
        "../managed/policy.toml",
        "forbid-overrides = ['kit:reviewer']",
    );
    let url = baseline(&world, "acme", OVERRIDE, &[]);
    world
        .refuses(&format!("install {url} --yes"))
        .stderr_has("does not allow `kit:reviewer`");
}
