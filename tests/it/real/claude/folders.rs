//! Claude Code, started below the project's root.

use super::{calling, run_client, trust_project, with_skillpm_on_path};
use crate::support::*;

/// Returns a trusted, fresh clone of a project whose own agent overrides the kit's `reviewer`.
///
/// `backend` has no skills of its own, `packages/web` has one, and `docs` is not listed.
fn fresh_clone(vendor: bool) -> World {
    let world = World::with(&kit());
    let folders = r#"folders = ["backend", "packages/*"]"#;
    world
        .append(
            "skillpm.toml",
            &format!("\n[project]\nvendor = {vendor}\n{folders}\n"),
        )
        .write("backend/main.py", "")
        .write("docs/index.md", "")
        .write_all("packages/web/.claude", &[skill("deploy", "", "x")])
        .own_agent("custom", "", "IDENTITY=ours")
        .ok("override reviewer custom");

    let clone = world.cloned("clone", "");
    trust_project(&clone);
    clone
}

/// Returns the identity of the agent that a client in `world` starts for the package's name.
fn who_runs(world: &World) -> String {
    let model = calling(delegate("kit:reviewer"));
    run_client(world, &model, "-p START");
    model.subagents().concat()
}

/// Asserts that the client loads the kit in `world` if `expected`, and that `doctor` says the same.
#[track_caller]
fn assert_doctor_agrees(world: &World, expected: bool) {
    assert_eq!(who_runs(world) == "ours", expected, "the client");
    assert_eq!(world.run("doctor --json").json()["ok"], expected, "doctor");
}

#[test]
#[ignore = "needs claude"]
fn the_projects_agent_runs_in_a_listed_folder_of_a_fresh_clone() {
    let clone = fresh_clone(true);
    for folder in ["backend", "packages/web"] {
        assert_eq!(who_runs(&clone.at(folder)), "ours", "{folder}");
    }
}

#[test]
#[ignore = "needs claude"]
fn with_nothing_vendored_it_runs_after_an_install() {
    let backend = fresh_clone(false).at("backend");
    assert_doctor_agrees(&backend, false);
    backend.ok("install --locked");
    assert_doctor_agrees(&backend, true);
}

#[test]
#[ignore = "needs claude"]
fn the_hook_works_in_a_listed_folder() {
    let clone = with_skillpm_on_path(&fresh_clone(true));
    // Only the hook knows of an edit made since the install.
    clone.own_agent("custom", "", "IDENTITY=edited");
    assert_eq!(who_runs(&clone.at("backend")), "edited");
}

#[test]
#[ignore = "needs claude"]
fn doctor_agrees_with_the_client_on_folders_and_trust() {
    let clone = fresh_clone(true);
    assert_doctor_agrees(&clone.at("docs"), false);

    clone.git(".", "worktree add -q ../linked");
    assert_doctor_agrees(&clone.at("../linked/backend"), true);

    let backend = clone.at("backend");
    trust_project(&backend);
    assert_doctor_agrees(&backend, false);
}

#[test]
#[ignore = "needs claude"]
fn doctor_agrees_with_the_client_on_which_settings_count() {
    let clone = fresh_clone(true);
    let off = json!({"enabledPlugins": {"kit@skills-dir": false}});
    clone.write_json(".claude/settings.json", &off);
    assert_doctor_agrees(&clone, false);
    assert_doctor_agrees(&clone.at("backend"), true);

    clone.write_json(".claude/settings.local.json", &off);
    assert_doctor_agrees(&clone.at("backend"), false);
}
