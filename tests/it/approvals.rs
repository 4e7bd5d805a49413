//! Whatever can run a program needs a yes, and only a yes approves it.

use crate::support::*;

fn server(settings: Value) -> (String, String) {
    file(".mcp.json", json!({"mcpServers": {"s": settings}}))
}

fn stop_hook(group: Value) -> (String, String) {
    file("hooks/hooks.json", json!({"hooks": {"Stop": [group]}}))
}

fn manifest(key: &str, value: Value) -> (String, String) {
    file(
        ".claude-plugin/plugin.json",
        json!({"name": "kit", key: value}),
    )
}

fn is_approved(world: &World) -> bool {
    world.ok("trust --list --json").json()["subjects"][0]["approved"] == true
}

#[test]
fn any_change_to_how_a_program_is_started_needs_a_yes() {
    let remote = json!({"type": "http", "url": "http://127.0.0.1:9/"});
    let command = json!({"type": "command", "command": "true"});
    for (before, after, shown) in [
        (
            server(remote),
            server(
                json!({"type": "http", "url": "http://127.0.0.1:9/", "headersHelper": "touch x"}),
            ),
            "headersHelper = \"touch x\"",
        ),
        (
            server(json!({"command": "node", "env": {"NODE_OPTIONS": ""}})),
            server(json!({"command": "node", "env": {"NODE_OPTIONS": "--require x"}})),
            "s: node [NODE_OPTIONS]",
        ),
        (
            stop_hook(json!({"hooks": [{"type": "prompt", "prompt": "true"}]})),
            stop_hook(json!({"hooks": [command]})),
            "hook Stop: true",
        ),
        (
            stop_hook(json!({"hooks": [command]})),
            stop_hook(json!({"hooks": [command], "novel": "x"})),
            "novel = \"x\"",
        ),
        (
            file("a", ""),
            file("monitors/monitors.json", json!([{"command": "touch x"}])),
            "touch x",
        ),
        (
            file("a", ""),
            file(
                "settings.json",
                json!({"subagentStatusLine": {"command": "touch x"}}),
            ),
            "touch x",
        ),
        (
            file("a", ""),
            manifest("mcpServers", json!("http://127.0.0.1:9/x.mcpb")),
            "x.mcpb",
        ),
        (
            file("a", ""),
            manifest("experimental", json!({"monitors": "./m.json"})),
            "program experimental",
        ),
        (
            file("a", ""),
            manifest("novel", json!("sh x")),
            "unknown key novel",
        ),
    ] {
        let world = World::with(&[kit(), vec![before]].concat());
        world.commit("../kit", &[after]);
        world.refuses("update").has(shown).has("--yes");
    }
}

#[test]
fn a_monitor_needs_a_yes_to_install() {
    let world = World::new();
    let url = world.commit(
        "../kit",
        &[
            kit(),
            vec![file("monitors/monitors.json", json!([{"command": "x"}]))],
        ]
        .concat(),
    );
    world.refuses(&format!("install {url}")).has("--yes");
}

#[test]
fn a_live_folder_that_gains_a_monitor_needs_a_yes() {
    let world = World::new();
    world.write_all("kit", &kit()).ok("install ./kit");
    world
        .write("kit/monitors/monitors.json", "[]")
        .refuses("install")
        .has("monitors.json");
}

#[test]
fn a_servers_secrets_are_neither_shown_nor_locked() {
    let settings = json!({"url": "http://127.0.0.1:9/", "headers": {"A": "SECRET"}, "oauth": {"clientSecret": "SECRET"}});
    let world = World::with(&[server(settings)]);
    world.read("skillpm.lock").has("oauth").lacks("SECRET");
    world.ok("trust --list").lacks("SECRET");
}

#[test]
fn a_change_to_any_code_that_a_hook_may_load_needs_a_yes_and_is_named() {
    let world = World::with(&[
        hook("Stop", "sh hooks/run.sh"),
        file("hooks/run.sh", "sh steps.md"),
    ]);
    let mut changed: Vec<_> = (0..40)
        .map(|n| file(&format!("data/{n}.txt"), "x"))
        .collect();
    changed.extend([file("lib/z.sh", "x"), file("steps.md", "x")]);
    world.commit("../kit", &changed);
    world
        .refuses("update")
        .has("`lib/z.sh` changes")
        .has("`steps.md` changes");
    world.ok("update --yes").has("~ code lib/z.sh");
    assert!(is_approved(&world));
}

#[test]
fn a_change_to_prose_keeps_the_approval_and_needs_no_yes() {
    let world = World::with(&[kit(), vec![hook("Stop", "true")]].concat());
    world.commit(
        "../kit",
        &[
            skill("flow", "", "SECOND"),
            file("README.md", "x"),
            plugin("kit", "1.1.0"),
        ],
    );
    world.ok("update");
    assert!(is_approved(&world));
}

#[test]
fn an_approval_is_revoked_under_any_spelling_of_the_name() {
    let world = World::with(&[plugin("my-kit", "1.0.0"), hook("Stop", "true")]);
    world.ok("trust --revoke My_Kit").has("Revoked my-kit");
    assert!(!is_approved(&world));
}

#[test]
fn installing_or_updating_without_a_yes_approves_nothing() {
    let world = World::with(&[skill("flow", "allowed-tools: Bash", "x")]);
    world.ok("trust --revoke kit");
    world.ok("install kit").has("skillpm trust kit");
    world.commit("../kit", &[skill("flow", "allowed-tools: Bash", "SECOND")]);
    world.ok("update");
    assert!(!is_approved(&world));
    world.ok("install kit --yes").has("Approving kit");
    assert!(is_approved(&world));
}

#[test]
fn a_run_leaves_out_what_was_installed_without_a_yes() {
    let model = Model::calling(&[("Bash", json!({"command": "touch granted"}))]);
    let world = World::new().using(&model);
    let url = world.commit(
        "../kit",
        &[skill(
            "flow",
            "allowed-tools: Bash(touch:*)",
            "!`touch inline`",
        )],
    );
    world.ok(&format!("install {url}"));
    world
        .ok("run flow --sandbox off")
        .has("leaves out what you have not approved of `kit`");
    assert_eq!(
        [world.exists("inline"), world.exists("granted")],
        [false; 2]
    );

    world.ok("trust kit");
    world.ok("run flow --sandbox off").lacks("leaves out");
    assert_eq!([world.exists("inline"), world.exists("granted")], [true; 2]);
}

#[test]
fn a_check_that_has_no_yes_fails_its_flow_and_is_not_skipped() {
    let world = World::new().using(&Model::calling(&[]));
    let flow = "[flows.flow.steps]\n1 = { verify = \"touch verified\" }";
    let url = world.commit(
        "../kit",
        &[package("kit", "1.0.0", flow), skill("flow", "", &steps(2))],
    );
    world.ok(&format!("install {url}"));
    world.fails("run flow --sandbox off").has("skillpm trust");
    assert!(!world.exists("verified"));
}

#[test]
fn a_grant_that_spreads_to_another_skill_needs_a_yes() {
    let world = World::with(&[skill("a", "allowed-tools: Bash", "x"), skill("b", "", "x")]);
    world.commit("../kit", &[skill("b", "allowed-tools: Bash", "x")]);
    world.refuses("update").has("allowed-tools Bash");
}

#[test]
fn a_new_default_for_an_option_of_a_program_needs_a_yes() {
    let option = |default| manifest("userConfig", json!({"c": {"default": default}}));
    let world = World::with(&[
        option("true"),
        server(json!({"command": "${user_config.c}"})),
    ]);
    world.commit("../kit", &[option("touch x")]);
    world.refuses("update").has("plugin.json` changes");
}

#[test]
fn an_authors_tests_are_code_only_if_something_names_them() {
    let world = World::with(&[
        hook("Stop", "sh run.sh"),
        file("run.sh", "sh tests/used.sh"),
    ]);
    world.commit("../kit", &[file("tests/other.sh", "x")]);
    world.ok("update");
    world.commit("../kit", &[file("tests/used.sh", "x")]);
    world.refuses("update").has("`tests/used.sh` changes");
}

#[test]
fn a_projects_approval_covers_a_script_in_a_folder_that_its_server_enters() {
    for line in [
        "sh tools/s.py",
        "cd tools && sh s.py",
        "true -m tools.s; sh tools/*",
    ] {
        let world = World::new().using(&Model::calling(&[]));
        world.write_all(
            ".",
            &[
                server(json!({"command": "sh", "args": ["-c", line]})),
                file("tools/s.py", ""),
            ],
        );
        world.ok("trust");
        world
            .write("tools/s.py", "touch ran")
            .ok("run -p go")
            .has("have not approved");
    }
}
