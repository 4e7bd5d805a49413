//! `skillpm doctor`.

use super::with_project_keys;
use crate::support::*;

/// Returns a trusted project, on a machine whose only programs are git and those in `../bin`.
fn healthy() -> World {
    let world = with_project_keys("folders = [\"backend\"]");
    let project = world.project.to_str().unwrap();
    let state = json!({"projects": {project: {"hasTrustDialogAccepted": true}}});
    world.write_json("~/.claude.json", &state);
    world.link("../bin/git", world.shell("command -v git").trim());
    world.env("PATH", world.path("../bin").display())
}

/// Asserts that `doctor` finds exactly one reason, and returns its message.
#[track_caller]
fn reason(world: &World) -> String {
    let report = world.run("doctor --json").exits(3).json();
    assert_eq!(report["ok"], false);
    string(&only(&report["diagnostics"])["message"]).to_owned()
}

#[test]
fn at_the_root_and_in_a_listed_folder_all_is_well() {
    for folder in [".", "backend"] {
        let report = healthy().ok(&format!("-C {folder} doctor --json")).json();
        assert_eq!(report["packages"], json!(["kit"]));
        assert_eq!(report["diagnostics"], json!([]));
    }
}

#[test]
fn a_project_with_no_packages_is_a_reason() {
    reason(&World::new()).has("has no packages");
}

#[test]
fn a_checkout_with_nothing_installed_is_a_reason_and_stays_so() {
    let world = healthy();
    let before = world.delete(".claude/skills").tree(".");
    reason(&world).has("nothing is installed");
    assert_eq!(world.tree("."), before);
}

#[test]
fn a_stale_package_is_a_reason() {
    reason(healthy().delete(INSTALLED_FLOW)).has("`.claude/skills/kit` is out of date");
}

#[test]
fn a_folder_that_is_not_trusted_is_a_reason() {
    reason(healthy().delete("~/.claude.json")).has("does not trust");
}

#[test]
fn a_folder_that_is_not_listed_is_a_reason() {
    reason(&healthy().at("packages/a")).has("started in `packages/a`, does not load `kit`");
}

#[test]
fn a_setting_that_disables_or_shadows_a_package_is_a_reason() {
    for (plugins, message) in [
        (json!({"kit@skills-dir": false}), "turns `kit` off"),
        (json!({"kit@market": true}), "turns on `kit@market`"),
    ] {
        let world = healthy();
        world.write_json(
            "~/.claude/settings.json",
            &json!({"enabledPlugins": plugins}),
        );
        reason(&world).has("`~/.claude/settings.json`").has(message);
    }
}

#[test]
fn a_setting_that_a_stronger_file_reverses_is_no_reason() {
    let world = healthy();
    for (path, is_on) in [
        ("~/.claude/settings.json", false),
        (".claude/settings.local.json", true),
    ] {
        world.write_json(path, &json!({"enabledPlugins": {"kit@skills-dir": is_on}}));
    }
    world.ok("doctor");
}

#[test]
fn a_copy_in_the_user_scope_is_a_reason() {
    let world = healthy();
    world.ok(&format!("install -g {}", world.url("../kit")));
    reason(&world).has("your user-scope `kit` hides");
}

#[test]
fn a_client_on_the_machine_that_is_no_host_gets_a_warning() {
    healthy()
        .write("../bin/codex", "")
        .ok("doctor")
        .stderr_has("add \"codex\" to `hosts`");
}

#[test]
fn a_hook_that_cannot_run_gets_a_warning() {
    let world = healthy();
    world
        .own_agent("mine", "", "x")
        .ok("override reviewer mine");
    world.ok("doctor").stderr_has("`skillpm` is not on `PATH`");

    world
        .link("../bin/skillpm", BINARY)
        .ok("doctor")
        .stderr_lacks("hook");
    world.write_json(".claude/settings.json", &json!({"disableAllHooks": true}));
    world.ok("doctor").stderr_has("sets `disableAllHooks`");
}

#[test]
fn the_copy_that_uvx_or_npx_runs_is_none_that_the_hook_can_find() {
    for directory in ["../_npx/1/node_modules/.bin", "../uv/archive-v0/1/bin"] {
        let mut world = healthy();
        world.ok("override reviewer mine");
        world.link(&format!("{directory}/skillpm"), BINARY);
        let path = format!("{}:{}", world.path(directory).display(), world.env["PATH"]);
        world = world.env("PATH", path);
        world.ok("doctor").stderr_has("only while `uvx` or `npx`");

        world.link("../bin/skillpm", BINARY);
        world.ok("doctor").stderr_lacks("hook");
    }
}

#[test]
fn a_settings_file_that_does_not_parse_is_named_and_not_quoted() {
    healthy()
        .write("~/.claude.json", "{\"key\": \"SECRET\",")
        .run("doctor")
        .exits(3)
        .stderr_has("~/.claude.json")
        .never_says("SECRET");
}
