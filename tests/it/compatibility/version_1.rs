//! Version 1 of every format opens.

use super::{adopt_session, with_version_1};
use crate::support::*;

/// The stored project, once its installed files are up to date.
fn restored() -> World {
    let world = with_version_1();
    world.ok("install --locked");
    world
}

#[test]
fn the_project_installs_as_it_was_locked() {
    let world = with_version_1();
    world.ok("install --locked").never_says("edited by hand");
    assert_eq!(world.installed(), ["kit 1.0.0", "test-runner 1.0.0"]);
    assert_eq!(world.winner("judge"), "mine");
    world.ok("check");
}

#[test]
fn the_registry_is_searched() {
    restored().ok("search kit").stdout_has("acme");
}

#[test]
fn the_registry_agrees_with_the_lock() {
    restored().ok("update").never_says("Updating");
}

#[test]
fn the_session_is_audited() {
    let world = restored();
    adopt_session(&world);
    world
        .ok("audit")
        .stdout_has("agent judge is .claude/agents/mine.md");
}

#[test]
fn the_session_is_priced_by_todays_prices() {
    let world = restored();
    adopt_session(&world);
    let audit = world.ok("audit --json").json();
    let model = &named(&only(&audit["sessions"])["agents"], "mine")["model"];

    let prices = format!("[prices.{model}]\ninput = 100000\noutput = 1000000\n");
    world.write("~/.config/skillpm/config.toml", prices);
    assert_eq!(world.ok("sessions --json").json()["total_cost_usd"], 4.0);
}

#[test]
fn the_sessions_flow_goes_on_from_its_step() {
    let world = restored();
    let model = adopt_session(&world);
    world.using(&model).ok("run --continue").stdout_is("done\n");
    model.last().has("Result of step 1:\nFIRST-RESULT");
    assert_eq!(model.last().step().unwrap(), "2");
}

#[test]
fn the_reviews_still_approve() {
    let world = with_version_1();
    world.write("../managed/policy.toml", "require-review = true");
    world.ok("install --locked");
    world.delete("skillpm-reviews.toml").fails("check");
}
