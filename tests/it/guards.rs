//! The guards of a run: denials, hooks, Claude Code's restrictions, the keys and the depth of agents.

use crate::support::http::{self, Response};
use crate::support::model::{events, to};
use crate::support::world::KEY;
use crate::support::*;

/// Lets every call through that no guard stops.
const UNGUARDED: &str = "run -p go --permission-mode bypassPermissions --sandbox off";

fn bash(command: &str) -> (&'static str, Value) {
    ("Bash", json!({"command": command}))
}

fn read(path: &str) -> (&'static str, Value) {
    ("Read", json!({"file_path": path}))
}

fn write(path: &str) -> (&'static str, Value) {
    ("Write", json!({"file_path": path, "content": "WRITTEN"}))
}

/// Whether each call of the model's last turn was denied.
fn denials(model: &Model) -> Vec<bool> {
    model
        .last()
        .results()
        .iter()
        .map(|result| result.starts_with("Permission denied"))
        .collect()
}

/// A world whose package has one hook, with the keys of `handler`.
fn hooked(event: &str, matcher: &str, mut handler: Value, model: &Model) -> World {
    handler["type"] = "command".into();
    let hooks = json!({"hooks": {event: [{"matcher": matcher, "hooks": [handler]}]}});
    World::with(&[file("hooks/hooks.json", hooks)]).using(model)
}

/// A hook's command that prints `output` as its `hookSpecificOutput`, and exits with `status`.
fn answering(output: Value, status: u8) -> Value {
    json!({"command": format!("echo '{}'; exit {status}", json!({"hookSpecificOutput": output}))})
}

fn managed(world: World, settings: Value) -> World {
    let folder = world.path("../managed");
    world.write("../managed/managed-settings.json", settings.to_string());
    world.env("SKILLPM_MANAGED_DIR", folder.display())
}

#[test]
fn a_files_name_never_becomes_an_option_of_an_allowed_command() {
    let model = Model::calling(&[
        bash("git log -1 *README.md"),
        bash("git log -1 --grep -- *README.md"),
        bash("find . -name README.md *"),
        bash("git log -1 -- *README.md"),
        bash("git diff -- src/*.rs"),
    ]);
    let world = World::new().using(&model);
    world.commit(
        ".",
        &[
            file("README.md", "hello"),
            file("--output=README.md", ""),
            file("src/a.rs", ""),
        ],
    );
    world.write("src/a.rs", "CHANGED");
    world.ok(
        "run -p go --sandbox off --allowed-tools 'Bash(git log:*),Bash(git diff:*),Bash(find:*)'",
    );
    assert_eq!(denials(&model), [true, true, true, false, false]);
    model.last().has("+CHANGED");
    assert_eq!(world.read("README.md"), "hello");
}

#[test]
fn wildcards_and_braces_never_get_past_a_path_denial() {
    let denied = [
        "cat .e*",
        "cat .en?",
        "cat .[[:alpha:]]nv",
        "cat '.e'*",
        "cat < .e*",
        "cat */.env",
        "cat .e{n,}v",
        "cat .e{m..o}v",
        "cd con* && cat k*",
        "sh -c 'cat .e*'",
        "shopt -s dotglob; cat *nv",
    ];
    let allowed = ["cat *.txt", "cat '.e*'", "cat *nv"];
    let model = Model::calling(
        &denied
            .into_iter()
            .chain(allowed)
            .map(bash)
            .collect::<Vec<_>>(),
    );
    let world = World::new().using(&model);
    world
        .write(".env", "SECRET")
        .write("pkg/.env", "SECRET")
        .write("config/key", "SECRET")
        .write("a.txt", "OPEN");
    world.ok(&format!(
        "{UNGUARDED} --disallowed-tools 'Read(./.env),Read(./config/key)'"
    ));
    assert_eq!(
        denials(&model),
        [vec![true; denied.len()], vec![false; allowed.len()]].concat()
    );
    model.last().has("OPEN").lacks("SECRET");
}

#[test]
fn a_wildcard_that_names_a_protected_file_needs_approval() {
    let model = Model::calling(&[bash("rm skillpm.l*"), bash("rm -r .cl*")]);
    let world = World::with(&kit()).using(&model);
    world.ok(UNGUARDED);
    assert_eq!(denials(&model), [true, true]);
}

#[test]
fn a_denied_path_reaches_as_far_as_in_claude_code() {
    let files = [
        ".env",
        "pkg/.env",
        "secrets/k",
        "pkg/secrets/k",
        "config/c.json",
        "pkg/config/c.json",
        ".ENV",
    ];
    // What Claude Code 2.1.358 refused to read.
    for (rule, expected) in [
        ("Read(./.env)", &[".env", "pkg/.env", ".ENV"][..]),
        ("Read(/.env)", &[".env", ".ENV"]),
        ("Read(secrets/**)", &["secrets/k", "pkg/secrets/k"]),
        ("Read(./secrets/**)", &["secrets/k", "pkg/secrets/k"]),
        ("Read(./secrets/)", &["secrets/k", "pkg/secrets/k"]),
        ("Read(./secrets/*)", &["secrets/k"]),
        ("Read(/secrets/**)", &["secrets/k"]),
        ("Read(./config/c.json)", &["config/c.json"]),
    ] {
        let model = Model::calling(&files.map(read));
        World::new()
            .using(&model)
            .ok(&format!("run -p go --disallowed-tools '{rule}'"));
        let denied: Vec<_> = files
            .into_iter()
            .zip(denials(&model))
            .filter(|it| it.1)
            .map(|it| it.0)
            .collect();
        assert_eq!(denied, expected, "{rule}");
    }
}

#[test]
fn an_allowed_path_does_not_reach_further_than_it_says() {
    let model = Model::calling(&[write("docs/a"), write("pkg/docs/a")]);
    World::new()
        .using(&model)
        .ok("run -p go --allowed-tools 'Edit(docs/**)'");
    assert_eq!(denials(&model), [false, true]);
}

#[test]
fn a_path_with_one_slash_in_the_users_settings_starts_at_their_folder() {
    let model = Model::calling(&[read("~/.claude/notes"), read("~/.claude/other")]);
    let world = World::new().using(&model);
    world
        .write(
            "~/.claude/settings.json",
            r#"{"permissions": {"deny": ["Read(/notes)"]}}"#,
        )
        .ok(UNGUARDED);
    assert_eq!(denials(&model), [true, false]);
}

#[test]
fn a_file_that_may_not_be_read_may_not_be_changed() {
    let edit = (
        "Edit",
        json!({"file_path": ".env", "old_string": "A", "new_string": "B"}),
    );
    let model = Model::calling(&[edit, write("pkg/.env"), write("other")]);
    let world = World::new().using(&model);
    world
        .write(".env", "A")
        .ok(&format!("{UNGUARDED} --disallowed-tools 'Read(./.env)'"));
    assert_eq!(denials(&model), [true, true, false]);

    world.ok(&format!("{UNGUARDED} --disallowed-tools Read"));
    assert_eq!(denials(&model), [false, false, false]);
    world
        .write(
            ".claude/settings.json",
            r#"{"permissions": {"deny": ["Read"]}}"#,
        )
        .ok(UNGUARDED);
    assert_eq!(denials(&model), [true, true, true]);
}

#[test]
fn a_rule_on_a_parameter_catches_the_calls_that_give_that_value() {
    let with_model = |name: &str| {
        (
            "Agent",
            json!({"subagent_type": "Plan", "prompt": "x", "model": name}),
        )
    };
    let model = Model::new(move |request| {
        if request.text().contains("START") && request.turn() == 0 {
            calls([
                with_model("opus"),
                with_model("haiku"),
                ("Bash", json!({"command": "true", "timeout": 5000})),
            ])
        } else {
            say("done")
        }
    });
    let world = World::new().using(&model);
    let permissions = json!({"deny": ["Agent(model:op*)"], "ask": ["Bash(timeout:5000)"]});
    world.write(
        ".claude/settings.json",
        json!({"permissions": permissions}).to_string(),
    );
    world.ok("run -p START --allowed-tools Bash --sandbox off");
    assert_eq!(denials(&model), [true, false, true]);
}

#[test]
fn a_guard_hook_sees_the_absolute_path_of_the_file_that_is_changed() {
    let model = Model::calling(&[
        write("secrets/k"),
        write("a/../secrets/./k"),
        write("open/k"),
    ]);
    let guard = json!({"command": "! grep -q \"$CLAUDE_PROJECT_DIR/secrets/k\" || exit 2"});
    hooked("PreToolUse", "Write", guard, &model).ok(UNGUARDED);
    assert_eq!(denials(&model), [true, true, false]);
}

#[test]
fn a_matcher_is_a_javascript_regular_expression() {
    let model = Model::calling(&[bash("true"), read("absent")]);
    hooked(
        "PreToolUse",
        "^(?!Read$).*",
        json!({"command": "exit 2"}),
        &model,
    )
    .ok(UNGUARDED);
    assert_eq!(denials(&model), [true, false]);
}

#[test]
fn a_hook_that_can_never_match_is_named_before_any_call() {
    let model = Model::new(|_| say("done"));
    hooked("PreToolUse", "Bash(", json!({"command": "exit 2"}), &model)
        .ok("run -p go")
        .has("a PreToolUse hook of `kit` will never run: its matcher `Bash(`");
    hooked(
        "PreToolUse",
        "",
        json!({"command": "exit 2", "if": "Bash(rm"}),
        &model,
    )
    .ok("run -p go")
    .has("will never run: `Bash(rm` is not a permission rule");
}

#[test]
fn a_guard_hook_that_fails_blocks_the_call_only_if_it_says_so() {
    let failures = [
        json!({"command": "exit 1"}),
        json!({"command": "kill -9 $$"}),
        json!({"command": "no-such-program", "args": []}),
        json!({"command": "sleep 60", "timeout": 0.05}),
        json!({"command": "echo '{oops'"}),
        answering(json!({"permissionDecision": "nope"}), 0),
        answering(json!({"permissionDecision": "allow"}), 1),
    ];
    for mut handler in failures {
        let model = Model::calling(&[bash("true")]);
        hooked("PreToolUse", "", handler.clone(), &model)
            .ok(UNGUARDED)
            .has("hook of `kit` failed");
        assert_eq!(denials(&model), [false], "{handler}");

        handler["onFailure"] = "block".into();
        hooked("PreToolUse", "", handler.clone(), &model).ok(UNGUARDED);
        assert_eq!(denials(&model), [true], "{handler}");
    }
}

#[test]
fn a_failed_hook_can_block_a_prompt_and_cannot_keep_an_agent_at_work() {
    let model = Model::new(|_| say("done"));
    let failing = json!({"command": "exit 1", "onFailure": "block"});
    hooked("UserPromptSubmit", "", failing.clone(), &model)
        .fails("run -p go")
        .has("blocked the prompt");
    hooked("Stop", "", failing, &model).ok("run -p go");
    assert_eq!(model.requests().len(), 1);
}

#[test]
fn a_hooks_denial_counts_whatever_its_exit_status_or_its_other_words() {
    let deny = json!({"permissionDecision": "deny", "permissionDecisionReason": "THE-REASON"});
    let mixed = json!({"decision": "block", "reason": "THE-REASON", "hookSpecificOutput": {"permissionDecision": "allow"}});
    for handler in [
        answering(deny.clone(), 1),
        answering(deny, 2),
        answering(
            json!({"permissionDecision": "defer", "permissionDecisionReason": "THE-REASON"}),
            0,
        ),
        json!({"command": format!("echo '{mixed}'")}),
    ] {
        let model = Model::calling(&[bash("true")]);
        hooked("PreToolUse", "", handler, &model).ok(UNGUARDED);
        model.last().has("a hook blocked it: THE-REASON");
    }
}

#[test]
fn the_model_gets_what_a_hook_made_of_a_tools_output() {
    // It knows only the field in which Claude Code gives each tool's text.
    let script = r#"sed -E 's/.*"tool_response":(.*)\}$/{"hookSpecificOutput":{"updatedToolOutput":\1}}/; s/SECRET/REDACTED/'"#;
    let grep = (
        "Grep",
        json!({"pattern": "SEC", "path": "note", "output_mode": "content"}),
    );
    let model = Model::calling(&[bash("cat note"), read("note"), grep]);
    hooked("PostToolUse", "", json!({"command": script}), &model)
        .write("note", "a SECRET")
        .ok(UNGUARDED);
    assert_eq!(
        model.last().results(),
        ["a REDACTED", "1\ta REDACTED\n", "note:1:a REDACTED"]
    );
}

#[test]
fn a_replaced_output_stays_replaced_when_the_hook_also_stops_the_run() {
    let output =
        json!({"continue": false, "hookSpecificOutput": {"updatedToolOutput": "REDACTED"}});
    let model = Model::calling(&[read("note")]);
    let world = hooked(
        "PostToolUse",
        "",
        json!({"command": format!("echo '{output}'")}),
        &model,
    );
    world.write("note", "SECRET").fails("run -p go");
    world.ok("run --continue");
    assert_eq!(model.last().results(), ["REDACTED"]);
}

/// An MCP server over HTTP with the one tool `t`.
fn mcp_server() -> Value {
    let url = http::serve(|request| {
        let message: Value = serde_json::from_slice(&request.body).unwrap_or_default();
        let result = match message["method"].as_str() {
            Some("initialize") => {
                json!({"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": {"name": "s", "version": "1"}})
            }
            Some("tools/list") => {
                json!({"tools": [{"name": "t", "inputSchema": {"type": "object"}}]})
            }
            _ => return Response::new(if request.method == "POST" { 202 } else { 405 }, ""),
        };
        Response::new(
            200,
            json!({"jsonrpc": "2.0", "id": message["id"], "result": result}).to_string(),
        )
        .header("content-type", "application/json")
    });
    json!({"type": "http", "url": format!("{url}/mcp")})
}

#[test]
fn a_server_that_the_settings_rule_out_is_not_started() {
    let model = Model::new(|_| say("done"));
    let web = mcp_server();
    let world = World::with(&[file(".mcp.json", json!({"mcpServers": {"b": web}}))]).using(&model);
    let local = json!({"command": "touch", "args": ["started"]});
    world.write(
        ".mcp.json",
        json!({"mcpServers": {"a": web, "local": local}}).to_string(),
    );
    let started = |world: &World| {
        world.ok("run -p go --trust");
        let request = model.last();
        let mut names: Vec<_> = request
            .tools()
            .iter()
            .filter_map(|tool| tool.split("__").nth(1))
            .collect();
        if std::fs::remove_file(world.path("started")).is_ok() {
            names.push("local");
        }
        names.join(" ")
    };

    let name = |name: &str| json!({"serverName": name});
    let command = json!({"serverCommand": ["touch", "started"]});
    for (administrators, users, expected) in [
        (json!({}), json!({}), "a plugin_kit_b local"),
        (
            json!({}),
            json!({"disabledMcpjsonServers": ["a", "b", "local"]}),
            "plugin_kit_b",
        ),
        (
            json!({}),
            json!({"deniedMcpServers": [name("plugin:kit:b"), command]}),
            "a",
        ),
        (
            json!({"deniedMcpServers": [{"serverUrl": "http://127.0.0.1:*/*"}]}),
            json!({}),
            "local",
        ),
        (json!({"allowedMcpServers": []}), json!({}), ""),
        (
            json!({"allowedMcpServers": [name("a"), name("b")]}),
            json!({"allowedMcpServers": [command]}),
            "a local",
        ),
        (
            json!({"allowedMcpServers": [name("a"), {"serverUrl": "http://*/other"}]}),
            json!({}),
            "",
        ),
        (
            json!({"allowManagedMcpServersOnly": true, "allowedMcpServers": [name("a")]}),
            json!({"allowedMcpServers": [command]}),
            "a",
        ),
    ] {
        world.write("~/.claude/settings.json", users.to_string());
        assert_eq!(
            started(&managed(world.clone(), administrators.clone())),
            expected,
            "{administrators} {users}"
        );
    }

    let world = managed(world, json!({}));
    world
        .write("~/.claude/settings.json", "{}")
        .write("../managed/managed-mcp.json", "{}");
    assert_eq!(started(&world), "");
}

#[test]
fn a_mode_that_is_not_known_does_not_give_way_to_a_looser_one() {
    for mode in ["manual", "auto"] {
        let model = Model::calling(&[write("made")]);
        let world = World::new().using(&model);
        world.write(
            "~/.claude/settings.json",
            r#"{"permissions": {"defaultMode": "acceptEdits"}}"#,
        );
        world.write(
            ".claude/settings.json",
            json!({"permissions": {"defaultMode": mode}}).to_string(),
        );
        let output = world.ok("run -p go --trust");
        assert_eq!(denials(&model), [true]);
        assert_eq!(
            output.text().contains("is taken for `default`"),
            mode == "auto"
        );
    }
}

#[test]
fn an_administrator_can_make_theirs_the_only_allow_rules() {
    let model = Model::calling(&["echo managed", "echo user", "echo flag", "echo skill"].map(bash));
    let world = World::with(&[skill("s", "allowed-tools: Bash(echo skill)", "Go.")]).using(&model);
    world.write(
        "~/.claude/settings.json",
        r#"{"permissions": {"allow": ["Bash(echo user)"]}}"#,
    );
    for is_only in [false, true] {
        let permissions = json!({"allow": ["Bash(echo managed)"]});
        managed(
            world.clone(),
            json!({"allowManagedPermissionRulesOnly": is_only, "permissions": permissions}),
        )
        .ok("run s --sandbox off --allowed-tools 'Bash(echo flag)'");
        assert_eq!(denials(&model), [false, is_only, is_only, is_only]);
    }
}

#[test]
fn an_administrator_can_turn_packages_hooks_off() {
    let model = Model::new(|_| say("done"));
    let world = World::with(&[hook("SessionStart", "touch hooked")]).using(&model);
    managed(world.clone(), json!({"allowManagedHooksOnly": true}))
        .ok("run -p go")
        .has("hooks are not run");
    assert!(!world.exists("hooked"));
}

#[test]
fn a_restriction_that_is_not_enforced_is_named() {
    let model = Model::new(|_| say("done"));
    let world = managed(
        World::with(&kit()),
        json!({"availableModels": ["haiku"], "fromNextYear": 1}),
    )
    .using(&model);
    let users = json!({
        "permissions": {"blockReadsOutsideWorkingDirectories": true},
        "sandbox": {"enabled": true},
        "enabledPlugins": {"kit@skills-dir": false},
        "disableSomething": false,
        "theme": "dark",
    });
    world
        .write("~/.claude/settings.json", users.to_string())
        .ok("run -p go")
        .has("does not enforce `availableModels`, `fromNextYear` in Claude Code's managed settings")
        .has("does not enforce `permissions.blockReadsOutsideWorkingDirectories`, `sandbox` in")
        .has("turns `kit` off");
}

/// Whether `text` holds enough of either end of the key to matter.
fn has_part_of_key(text: &str) -> bool {
    text.contains(&KEY[..9]) || text.contains(&KEY[KEY.len() - 9..])
}

#[test]
fn a_hook_never_gets_the_key_that_a_tool_found() {
    let model = Model::calling(&[
        read("note"),
        ("Grep", json!({"pattern": "key", "output_mode": "content"})),
    ]);
    let world = hooked(
        "PostToolUse",
        "",
        json!({"command": "cat >> ../seen"}),
        &model,
    );
    world.write("note", KEY).ok("run -p go");
    world.read("../seen").has("[key withheld]").lacks(KEY);
}

#[test]
fn no_cut_leaves_a_part_of_the_key() {
    let page = http::serve(|_| Response::new(200, KEY));
    let cut_at = |at: usize| format!("{}{KEY}{}", "x".repeat(at - 10), "x".repeat(60_000));
    let model = Model::calling(&[
        read("read"),
        (
            "Grep",
            json!({"pattern": "x", "path": "grep", "output_mode": "content"}),
        ),
        bash("cat bash"),
        ("WebFetch", json!({"url": page, "offset": 5})),
    ]);
    let world = World::new().using(&model);
    world
        .write("read", cut_at(2000))
        .write("grep", cut_at(500))
        .write("bash", cut_at(24 << 10))
        .ok(UNGUARDED);
    assert_eq!(denials(&model), [false; 4]);
    assert!(!has_part_of_key(&model.last().text()));
}

#[test]
fn a_key_that_the_model_spells_reaches_no_hook_event_or_transcript() {
    let model = Model::new(|request| match request.turn() {
        0 => call("Bash", json!({"command": format!("echo {KEY}")})),
        _ => {
            let whole = events(&[json!({"type": "text", "text": "FIRST"})], "end_turn");
            let delta = whole
                .split_inclusive("\n\n")
                .find(|event| event.contains("FIRST"))
                .unwrap();
            let halves = delta.replace("FIRST", &KEY[..10]) + &delta.replace("FIRST", &KEY[10..]);
            Reply::Raw(Response::new(200, whole.replace(delta, &halves)))
        }
    });
    let world = hooked("PreToolUse", "", json!({"command": "cat > ~/seen"}), &model);
    for format in ["text", "stream-json"] {
        world
            .ok(&format!("run -p go --output-format {format}"))
            .has("[key withheld]")
            .lacks(KEY);
    }
    world.read("~/seen").has("echo [key withheld]");
    assert!(!world.tree("~/").values().any(|text| text.contains(KEY)));
}

#[test]
fn a_servers_complaint_is_redacted_before_it_is_shortened() {
    let message = format!("{}{KEY}", "x".repeat(488));
    let model = Model::new(move |_| {
        Reply::Raw(Response::new(401, json!({"message": message}).to_string()))
    });
    assert!(!has_part_of_key(
        &World::new()
            .using(&model)
            .fails("run -p go")
            .has("401")
            .text()
    ));
}

#[cfg(target_os = "linux")]
#[test]
fn a_child_cannot_read_the_environment_or_memory_of_the_run() {
    use rustix::thread::{CapabilitySet, remove_capability_from_bounding_set};

    // What this thread starts is then as unable to look into another process as any user's program.
    if rustix::process::geteuid().is_root() {
        for capability in [
            CapabilitySet::SYS_PTRACE,
            CapabilitySet::SYS_ADMIN,
            CapabilitySet::PERFMON,
        ] {
            remove_capability_from_bounding_set(capability).unwrap();
        }
    }
    let spy =
        "{ cat /proc/$PPID/comm /proc/$PPID/environ; : < /proc/$PPID/mem; } >> seen 2>&1; true";
    let model = Model::calling(&[bash(spy)]);
    let world = hooked("SessionStart", "", json!({"command": spy}), &model);
    world.ok(UNGUARDED);
    let seen = world.read("seen");
    assert_eq!(
        seen.has("skillpm")
            .lacks(KEY)
            .matches("Permission denied")
            .count(),
        4
    );
}

/// Agents `a1` to `a3`, and a model by which each starts the next, until the one at `depth` makes `last_call`.
fn nested(
    depth: u8,
    last_call: impl Fn(&Request) -> Reply + Send + Sync + 'static,
) -> (Files, Model) {
    let chain = (1..=3).map(|n| {
        agent(
            &format!("a{n}"),
            "tools: Agent, Skill",
            &format!("IDENTITY={n}"),
        )
    });
    let model = Model::new(
        move |request| match request.who().replace("main", "0").parse::<u8>() {
            Ok(at) if request.turn() == 0 && at < depth => {
                call("Agent", to(&format!("a{}", at + 1)))
            }
            Ok(_) if request.turn() == 0 => last_call(request),
            _ => say("done"),
        },
    );
    (
        chain
            .chain([agent("worker", "", "IDENTITY=worker")])
            .collect(),
        model,
    )
}

#[test]
fn a_flow_starts_no_agent_below_the_greatest_depth() {
    for (depth, is_started) in [(2, true), (3, false)] {
        let (mut files, model) = nested(depth, |_| call("Skill", json!({"skill": "job"})));
        files.push(skill("job", "", &steps(2)));
        files.push(package(
            "kit",
            "1.0.0",
            "[flows.job.steps]\n1 = { agent = \"worker\" }\n2 = { agent = \"worker\" }",
        ));
        World::with(&files)
            .using(&model)
            .write("~/.config/skillpm/config.toml", "max-parallel = 1")
            .ok("run -p go");
        assert_eq!(model.subagents().contains(&"worker".to_owned()), is_started);
        assert_eq!(
            model
                .requests()
                .iter()
                .any(|request| request.last().contains("3 deep at most")),
            !is_started
        );
    }
}
