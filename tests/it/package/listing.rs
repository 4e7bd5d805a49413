//! The cost of the skills' descriptions, against Claude Code's budget and the project's own.

use super::samples::described;
use crate::support::*;

fn with_eighty_long_descriptions() -> World {
    World::with(&described(80, &"word ".repeat(80)))
}

#[test]
fn a_listing_over_the_clients_budget_is_named() {
    with_eighty_long_descriptions()
        .ok("list")
        .stderr_has("over its budget of 30000")
        .stderr_has("kit:s79");
}

#[test]
fn a_listing_over_the_projects_budget_fails_check() {
    with_eighty_long_descriptions()
        .append("skillpm.toml", "[project]\ntoken-budget = 8000\n")
        .fails("check")
        .stderr_has("over the budget of 8000");
}

#[test]
fn the_listing_counts_the_clients_own_skills() {
    let description = "x".repeat(400);
    World::with(&described(57, &description))
        .ok("check")
        .never_says("by name alone");
    World::with(&described(60, &description))
        .ok("check")
        .stderr_has("more skills than Claude Code can describe to the model")
        .stderr_has("3 skills, which it sees by name alone: `kit:s59`, `kit:s58`");
}

#[test]
fn a_wide_character_counts_twice_in_the_listing() {
    World::with(&described(30, &"あ".repeat(400)))
        .ok("check")
        .stderr_has("1 skill, which it sees by name alone");
}

#[test]
fn the_listing_counts_a_patched_description() {
    let world = World::with(&described(58, &"x".repeat(400)));
    world.ok("install").stderr_has("over its budget of 30000");
    world
        .ok("patch s00 --set description=short")
        .never_says("by name alone");
}
