//! Claude Code's managed settings bind a run, or are named where they do not.

use crate::support::*;

const MANAGED_SETTINGS: &str = "../managed/managed-settings.json";
const USER_SETTINGS: &str = "~/.claude/settings.json";

/// Makes four calls, each allowed by a rule from another place. Returns those that were denied.
fn denied_under(mut administrators: Value) -> Vec<Call> {
    administrators["permissions"] = json!({"allow": ["Bash(touch managed)"]});
    let model =
        Model::calling(&["touch managed", "touch user", "touch flag", "touch skill"].map(bash));
    World::with(&[skill("s", "allowed-tools: Bash(touch skill)", "Go.")])
        .using(&model)
        .managed()
        .write_json(MANAGED_SETTINGS, &administrators)
        .write_json(
            USER_SETTINGS,
            &json!({"permissions": {"allow": ["Bash(touch user)"]}}),
        )
        .ok("run s --sandbox off --allowed-tools 'Bash(touch flag)'");
    model.denied()
}

/// Runs a project that has `kit`, with `settings` in the file at `path`.
fn run_with_settings(path: &str, settings: &Value) -> Output {
    World::with(&kit())
        .using(&Model::saying("done"))
        .managed()
        .write_json(path, settings)
        .ok("run -p go")
}

#[test]
fn allow_rules_from_every_place_add_up() {
    assert_eq!(
        denied_under(json!({"allowManagedPermissionRulesOnly": false})),
        []
    );
}

#[test]
fn an_administrator_can_make_theirs_the_only_allow_rules() {
    let denied = denied_under(json!({"allowManagedPermissionRulesOnly": true}));
    assert_eq!(
        denied,
        ["touch user", "touch flag", "touch skill"].map(bash)
    );
}

/// Tells whether a call runs that only the user's own hook allows.
fn is_allowed_by_a_hook_under(administrators: &Value) -> bool {
    let output = json!({"hookSpecificOutput": {"permissionDecision": "allow"}});
    let handler = json!({"type": "command", "command": format!("echo '{output}'")});
    let model = Model::calling(&[write_file("made", "x")]);
    World::new()
        .using(&model)
        .managed()
        .write_json(MANAGED_SETTINGS, administrators)
        .write_json(
            USER_SETTINGS,
            &json!({"hooks": {"PreToolUse": [{"hooks": [handler]}]}}),
        )
        .ok("run -p go");
    model.denied().is_empty()
}

/// So it is in Claude Code, where the setting is about rules alone.
#[test]
fn a_hook_still_allows_a_call_where_the_allow_rules_are_the_administrators() {
    let administrators = json!({"allowManagedPermissionRulesOnly": true});
    assert!(is_allowed_by_a_hook_under(&administrators));
}

#[test]
fn an_administrator_stops_a_hooks_approval_by_a_rule_or_by_turning_hooks_off() {
    for mut administrators in [
        json!({"allowManagedHooksOnly": true}),
        json!({"permissions": {"deny": ["Edit(made)"]}}),
        json!({"permissions": {"ask": ["Edit(made)"]}}),
    ] {
        administrators["allowManagedPermissionRulesOnly"] = json!(true);
        let is_allowed = is_allowed_by_a_hook_under(&administrators);
        assert!(!is_allowed, "{administrators}");
    }
}

#[test]
fn an_administrator_can_turn_packages_hooks_off() {
    let model = Model::saying("done");
    let world = World::with(&[hook("SessionStart", "touch hooked")])
        .using(&model)
        .managed();
    world.write_json(MANAGED_SETTINGS, &json!({"allowManagedHooksOnly": true}));
    world.ok("run -p go").stderr_has("hooks are not run");
    assert!(!world.exists("hooked"));
}

#[test]
fn any_managed_setting_that_is_not_enforced_is_named() {
    run_with_settings(
        MANAGED_SETTINGS,
        &json!({"availableModels": ["haiku"], "fromNextYear": 1}),
    )
    .stderr_has(
        "does not enforce `availableModels`, `fromNextYear` in Claude Code's managed settings",
    );
}

#[test]
fn of_the_users_settings_that_are_not_enforced_only_restrictions_are_named() {
    let settings = json!({
        "permissions": {"blockReadsOutsideWorkingDirectories": true},
        "sandbox": {"enabled": true},
        "enabledPlugins": {"kit@skills-dir": false},
        "disableSomething": false,
        "theme": "dark",
    });
    run_with_settings(USER_SETTINGS, &settings).stderr_has(
        "does not enforce `permissions.blockReadsOutsideWorkingDirectories`, `sandbox` in",
    );
}

#[test]
fn a_package_that_the_settings_turn_off_is_named() {
    run_with_settings(
        USER_SETTINGS,
        &json!({"enabledPlugins": {"kit@skills-dir": false}}),
    )
    .stderr_has("turns `kit` off");
}
