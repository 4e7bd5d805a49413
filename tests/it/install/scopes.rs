//! The user's scope beside a project's.

use crate::support::*;

fn with_package_in_both_scopes() -> World {
    let world = World::new();
    world.ok("install -g pr-review");
    world.ok("install pr-review");
    world
}

#[test]
fn the_user_scope_is_outside_the_project() {
    let world = World::new();
    world.ok("install -g pr-review");
    assert_eq!(world.paths("."), NONE);
    assert!(world.exists("~/.claude/skills/pr-review/agents/pr-reviewer.md"));
    assert!(world.exists("~/.config/skillpm/skillpm.lock"));
}

#[test]
fn list_shows_the_project_scope_before_the_users() {
    let list = with_package_in_both_scopes().ok("list --json").json();
    let scopes: Vec<_> = items(&list["packages"])
        .iter()
        .map(|package| &package["scope"])
        .collect();
    assert_eq!(scopes, ["project", "user"]);
}

#[test]
fn the_projects_copy_of_a_package_wins() {
    let why = with_package_in_both_scopes()
        .ok("why pr-reviewer --json")
        .json();
    assert_eq!(why["bound_to"]["scope"], "project");
}

#[test]
fn check_warns_that_a_client_would_take_the_users_copy() {
    with_package_in_both_scopes()
        .ok("check")
        .stderr_has("hides the project's");
}

#[test]
fn removing_from_one_scope_leaves_the_other() {
    let world = with_package_in_both_scopes();
    world.ok("remove pr-review --scope user");
    assert!(!world.exists("~/.claude/skills"));
    assert_eq!(world.installed(), ["pr-review 2.1.0"]);
}

#[test]
fn the_home_folder_is_no_project() {
    World::new()
        .at("~/")
        .fails("install pr-review")
        .stderr_has("pass `-g`");
}
