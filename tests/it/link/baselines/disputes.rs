//! Two baselines that disagree are an error, which the project settles.

use super::{OVERRIDE, PROMPT, baseline, under};
use crate::link::started;
use crate::support::*;

/// A world under both `acme` and `team`.
fn under_both(acme_rules: &str, team_rules: &str) -> World {
    let world = under(acme_rules);
    let url = baseline(&world, "team", team_rules, &[]);
    world.ok(&format!("install {url} --yes"));
    world
}

#[test]
fn a_disputed_name_starts_no_agent_anywhere() {
    let world = under_both(OVERRIDE, OVERRIDE);
    for command in ["check", "run flow --dry-run"] {
        world
            .fails(command)
            .stderr_has("baselines disagree about `kit:reviewer`")
            .stderr_has("`acme`")
            .stderr_has("`team`");
    }
    world.ask_hook("kit:reviewer").stdout_has("deny");
    world.read(INSTALLED_REVIEWER).lacks("IDENTITY");
}

#[test]
fn the_projects_override_settles_a_name() {
    let world = under_both(OVERRIDE, OVERRIDE);
    world.ok("override reviewer team:strict");
    world.ok("check");
    assert_eq!(started(&world, "reviewer"), ["team"]);
}

#[test]
fn baselines_that_name_one_target_agree() {
    let world = under_both(OVERRIDE, "[overrides]\nreviewer = 'acme:strict'");
    assert_eq!(started(&world, "reviewer"), ["acme"]);
}

#[test]
fn the_projects_patch_settles_a_field() {
    let world = under_both(
        "[patches.reviewer]\nmodel = 'opus'",
        "[patches.reviewer]\nmodel = 'haiku'",
    );
    world.fails("check").stderr_has("sets `model` to \"opus\"");
    world.ok("patch reviewer --set model=sonnet");
    world.ok("check");
    world.read(INSTALLED_REVIEWER).has("model: sonnet");
}

#[test]
fn the_text_of_both_is_appended() {
    let rules = "[patches.reviewer]\nappend = 'texts/rules.txt'";
    under_both(rules, rules)
        .read(INSTALLED_REVIEWER)
        .has("RULES-OF-acme\n\nRULES-OF-team");
}

#[test]
fn the_projects_override_settles_a_file() {
    let rules = "[overrides]\n'kit:prompt.md' = 'texts/rules.txt'";
    let world = under_both(rules, rules);
    for command in ["check", "run flow --dry-run"] {
        world.fails(command).stderr_has("disagree about the file");
    }

    world
        .write("mine.md", "MINE")
        .ok("override kit:prompt.md mine.md");
    world.ok("check");
    assert_eq!(world.read(PROMPT), "MINE");
}
