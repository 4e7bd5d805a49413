//! A baseline's rule never lapses without a word, to its users or to its author.

use super::*;

const MISTYPED: &str = "[overrides]\nreveiwer = 'strict'";
const IDLE: &str = "the override of `reveiwer` in the baseline `acme` matches nothing in its \
                    dependencies, and may mean `reviewer`";

#[test]
fn a_dropped_rule_shows_what_wins_instead() {
    for (rules, line) in [
        (OVERRIDE, "reviewer: strict -> kit:reviewer"),
        (
            "[overrides]\nreviewer = [{ use = 'strict', also = true }]",
            "reviewer: kit:reviewer (also strict) -> kit:reviewer",
        ),
        (
            "[overrides]\n'kit:prompt.md' = 'texts/rules.txt'",
            "kit:skills/flow/prompt.md: texts/rules.txt -> the original",
        ),
    ] {
        let world = under(rules);
        baseline(&world, "acme", "", &[]);
        world.ok("outdated").stdout_has(line);
        world.ok("update").stderr_has(line);
    }
}

#[test]
fn a_name_that_the_project_binds_is_not_shown() {
    let world = under(OVERRIDE);
    world.own_agent("reviewer", "", "x").ok("install");
    baseline(&world, "acme", "", &[]);
    world.ok("update").never_says("what names mean");
}

#[test]
fn a_mistyped_rule_needs_a_yes_once() {
    let world = under(OVERRIDE);
    baseline(&world, "acme", MISTYPED, &[]);
    world.refuses("update").stderr_has(IDLE);
    world.ok("update --yes");
    baseline(&world, "acme", MISTYPED, &[file("more.txt", "x")]);
    world.ok("update");
}

#[test]
fn the_author_is_warned_of_a_rule_that_would_do_nothing() {
    for (rules, warning) in [
        (MISTYPED, IDLE),
        ("[overrides]\nreviewer = 'strcit'", "uses `strcit`"),
        ("[patches.gone]\nmodel = 'opus'", "the patch of `gone`"),
        (
            "[overrides]\n'kit:gone.md' = 'texts/rules.txt'",
            "the override of `kit:gone.md`",
        ),
    ] {
        let world = with_kit();
        baseline(&world, "acme", OVERRIDE, &[]);
        world.at("../acme").ok("check --strict");
        baseline(&world, "acme", rules, &[]);
        world
            .at("../acme")
            .fails("check --strict")
            .stderr_has(warning);
    }
}

#[test]
fn the_author_is_told_if_the_rules_cannot_be_tested() {
    let world = with_kit();
    baseline(&world, "acme", MISTYPED, &[]);
    let author = world.delete("../kit").at("../acme");
    author.ok("check --strict").stderr_has("were not tested");
}

#[test]
fn its_overrides_are_listed() {
    let world = under(OVERRIDE);
    world.ok("override").stdout_has("from the baseline acme");
    let listed = world.ok("override --json").json();
    assert_eq!(only(&listed["overrides"])["baseline"], "acme");
}

#[test]
fn a_hand_edit_of_its_file_is_told_to_override_that() {
    let world = under("[overrides]\n'kit:prompt.md' = 'texts/rules.txt'");
    world
        .append(PROMPT, "EDITED")
        .fails("check")
        .stderr_has("skillpm override kit:skills/flow/prompt.md")
        .never_says("skillpm patch");
}
