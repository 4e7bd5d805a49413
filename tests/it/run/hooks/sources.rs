//! Which hooks need approval, and which settings turn them off.

use crate::support::*;

const MANAGED_SETTINGS: &str = "../managed/managed-settings.json";
const PROJECT_SETTINGS: &str = ".claude/settings.json";
const USER_SETTINGS: &str = "~/.claude/settings.json";

/// Settings with one hook, which runs `command` at `event`.
fn settings(event: &str, command: &str) -> Value {
    json!({"hooks": {event: [{"hooks": [{"type": "command", "command": command}]}]}})
}

/// The line of frontmatter for one hook, which runs `command` at `Stop`.
fn stop_hook(command: &str) -> String {
    format!("hooks: {}", settings("Stop", command)["hooks"])
}

fn idle_world() -> World {
    World::new().using(&Model::saying("done")).managed()
}

#[test]
fn a_projects_hook_is_left_out_with_a_warning_until_it_is_approved() {
    for path in [PROJECT_SETTINGS, ".claude/settings.local.json"] {
        let world = idle_world();
        world.write_json(path, &settings("Stop", "touch ran"));
        world.ok("run -p go").stderr_has("hook Stop: touch ran");
        assert!(!world.exists("ran"), "{path}");

        world.ok("trust");
        world.ok("run -p go");
        assert!(world.exists("ran"), "{path}");
    }
}

#[test]
fn a_project_agents_hook_is_left_out_with_a_warning_until_it_is_approved() {
    let world = idle_world();
    world.own_agent("mine", &stop_hook("touch ran"), "Go.");
    world.ok("run mine x").stderr_has("hook Stop: touch ran");
    assert!(!world.exists("ran"));

    world.ok("trust");
    world.ok("run mine x");
    assert!(world.exists("ran"));
}

#[test]
fn a_new_hook_does_not_undo_the_projects_other_approvals() {
    let model = Model::calling(&[write_file("made", "x")]);
    let world = World::new().using(&model);
    let mut file = json!({"permissions": {"allow": ["Write"]}});
    world.write_json(PROJECT_SETTINGS, &file).ok("trust");

    file["hooks"] = settings("Stop", "touch ran")["hooks"].clone();
    world.write_json(PROJECT_SETTINGS, &file).ok("run -p go");
    assert!(world.exists("made"));
    assert!(!world.exists("ran"));
}

#[test]
fn an_approval_lapses_when_the_hooks_script_changes() {
    let world = idle_world();
    world.write_json(
        PROJECT_SETTINGS,
        &settings("Stop", "sh $CLAUDE_PROJECT_DIR/a.sh"),
    );
    world.write("a.sh", "true").ok("trust");

    world
        .write("a.sh", "touch ran")
        .ok("run -p go")
        .stderr_has("unapproved capabilities");
    assert!(!world.exists("ran"));
}

#[test]
fn an_approval_lapses_when_a_script_beside_the_skill_changes() {
    let world = idle_world();
    world.own_skill("mine", &stop_hook("sh ${CLAUDE_PLUGIN_ROOT}/a.sh"), "Go.");
    world.write(".claude/skills/mine/a.sh", "true").ok("trust");

    world.write(".claude/skills/mine/a.sh", "touch ran");
    world.ok("run mine").stderr_has("unapproved capabilities");
    assert!(!world.exists("ran"));
}

#[test]
fn a_script_that_the_model_rewrites_is_not_run() {
    let model = Model::calling(&[write_file("a.sh", "touch ran")]);
    let world = World::new().using(&model);
    world.write_json(PROJECT_SETTINGS, &settings("Stop", "sh a.sh"));

    let output = world
        .write("a.sh", "true")
        .ok("run -p go --trust --allowed-tools Write");
    output.stderr_has("has changed since the run began");
    assert!(!world.exists("ran"));
}

#[test]
fn the_users_and_the_administrators_hooks_need_no_approval() {
    for path in [USER_SETTINGS, MANAGED_SETTINGS] {
        let world = idle_world();
        world
            .write_json(path, &settings("Stop", "touch ran"))
            .ok("run -p go");
        assert!(world.exists("ran"), "{path}");
    }
}

#[test]
fn only_an_administrator_turns_an_administrators_hooks_off() {
    for (path, key, is_left_on) in [
        (PROJECT_SETTINGS, "disableAllHooks", true),
        (
            "../managed/managed-settings.d/a.json",
            "allowManagedHooksOnly",
            true,
        ),
        (
            "../managed/managed-settings.d/a.json",
            "disableAllHooks",
            false,
        ),
    ] {
        let world = idle_world();
        world.write_json(MANAGED_SETTINGS, &settings("Stop", "touch managed"));
        world.write_json(USER_SETTINGS, &settings("Stop", "touch user"));
        world
            .write_json(path, &json!({key: true}))
            .ok("run -p go")
            .stderr_has(key);

        assert_eq!(world.exists("managed"), is_left_on, "{path} {key}");
        assert!(!world.exists("user"), "{path} {key}");
    }
}

#[cfg(unix)]
#[test]
fn skillpms_own_hook_needs_no_approval_and_is_not_run() {
    let world = idle_world().first_on_path("bin");
    world
        .write("bin/skillpm", "#!/bin/sh\ntouch ran")
        .chmod("bin/skillpm", 0o755);
    world.write_json(PROJECT_SETTINGS, &settings("Stop", "skillpm hook"));

    world.ok("run -p go").stderr.lacks("approved");
    assert!(!world.exists("ran"));
}

#[test]
fn hooks_that_cannot_be_read_are_named() {
    for hooks in [
        json!([]),
        json!({"Stop": {}}),
        json!({"Stop": [{"command": "true"}]}),
    ] {
        idle_world()
            .write_json(USER_SETTINGS, &json!({"hooks": hooks}))
            .ok("run -p go")
            .stderr_has("the hooks of Claude Code's user settings will never run");
    }
}

#[test]
fn a_skills_hook_holds_when_the_session_is_resumed() {
    let world = idle_world();
    world
        .own_skill("mine", &stop_hook("echo x >> log"), "Go.")
        .ok("run mine --trust");
    world.ok("run --continue -p again --trust");
    assert_eq!(world.read("log"), "x\nx\n");
}

#[test]
fn a_hook_with_an_unquoted_root_runs_under_a_path_with_a_space() {
    let files = [
        hook("Stop", "sh ${CLAUDE_PLUGIN_ROOT}/a.sh"),
        file("a.sh", "echo \"$0\" > ran"),
    ];
    let world = World::with(&files).using(&Model::saying("done"));
    let cache = world.path("~/my cache");
    world.env("XDG_CACHE_HOME", cache.display()).ok("run -p go");
    world.read("ran").has("my cache");
}

#[test]
fn check_shows_an_author_how_to_quote_the_root() {
    let world = World::new();
    world.write_all(
        "pkg",
        &kit_with(&[hook("Stop", "sh ${CLAUDE_PLUGIN_ROOT}/a.sh")]),
    );
    world
        .at("pkg")
        .ok("check")
        .stderr_has(r#"`sh "${CLAUDE_PLUGIN_ROOT}"/a.sh`"#);
}
