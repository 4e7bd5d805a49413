//! What a model may do, and what a package may do before the user has approved it.

use crate::support::model::to;
use crate::support::*;

fn bash(command: &str) -> (&'static str, Value) {
    ("Bash", json!({"command": command}))
}

#[test]
fn with_no_terminal_only_reading_the_project_goes_ahead() {
    let write = ("Write", json!({"file_path": "made", "content": "x"}));
    let model = Model::calling(&[
        ("Read", json!({"file_path": "inside"})),
        ("Read", json!({"file_path": "../outside"})),
        write,
        bash("touch made"),
    ]);
    let world = World::new().using(&model);
    let result = world
        .write("inside", "INSIDE")
        .write("../outside", "OUTSIDE")
        .ok("run -p go --json")
        .json();
    model
        .last()
        .has("INSIDE")
        .lacks("OUTSIDE")
        .has("--allowed-tools");
    assert!(!world.exists("made") && result["permission_denials"].as_array().unwrap().len() == 3);
}

#[test]
fn no_shell_syntax_gets_past_an_allow_rule() {
    let lines = [
        "echo a; touch x",
        "echo a && touch x",
        "echo a | tee x",
        "echo a > x",
        "echo $(touch x)",
        "echo `touch x`",
        "echo a\ntouch x",
        "echo <(touch x)",
        "echo a & touch x",
    ];
    let model = Model::calling(
        &lines
            .into_iter()
            .chain(["echo fine && echo too"])
            .map(bash)
            .collect::<Vec<_>>(),
    );
    let world = World::new().using(&model);
    world.ok("run -p go --allowed-tools 'Bash(echo:*)' --sandbox off");
    let results = model.last().results();
    assert!(
        !world.exists("x")
            && results[..lines.len()]
                .iter()
                .all(|result| result.starts_with("Permission denied"))
    );
    assert_eq!(results[lines.len()].trim(), "fine\ntoo");
}

#[test]
fn a_child_has_no_more_than_its_own_list_and_its_parents_limits() {
    for (header, flags, offered) in [
        ("tools: Read", "--allowed-tools Bash", &["Read"][..]),
        ("tools:", "--allowed-tools Bash", &[]),
        ("tools: []", "--allowed-tools Bash", &[]),
        (
            "tools: Read, Bash",
            "--permission-mode bypassPermissions --disallowed-tools Bash",
            &["Read"],
        ),
        (
            "tools: Read, Bash",
            "--allowed-tools Bash --tools Agent,Read",
            &["Read"],
        ),
        ("tools: Bash(echo:*)", "--allowed-tools Bash", &["Bash"]),
    ] {
        let model = Model::new(|request| match (&*request.who(), request.turn()) {
            ("main", 0) => call("Agent", to("child")),
            ("child", 0) => calls([bash("touch x"), ("Task", to("general-purpose"))]),
            _ => say("done"),
        });
        let world = World::new().using(&model);
        world
            .own_agent("child", header, "IDENTITY=child")
            .ok(&format!("run -p go --sandbox off {flags}"));
        assert_eq!(model.first_of("child").tools(), offered, "{header}");
        assert!(
            !world.exists("x") && model.requests().len() == 4,
            "{header}"
        );
    }
}

#[test]
fn skillpms_own_files_are_never_changed_unasked() {
    let write = |path: &str| ("Write", json!({"file_path": path, "content": "x"}));
    let model = Model::calling(&[
        write("skillpm.toml"),
        write("sub/../.claude/agents/x.md"),
        write(".git/hooks/pre-commit"),
        bash("echo x > skillpm.lock"),
        bash("rm -r .claude"),
    ]);
    let world = World::with(&kit()).using(&model);
    let before = world.tree(".");
    world.ok("run -p go --permission-mode bypassPermissions --sandbox off");
    assert!(world.tree(".") == before && !world.exists(".git/hooks/pre-commit"));
}

#[test]
fn a_capability_from_a_lock_or_a_repository_is_not_used_until_this_user_approves_it() {
    let model = Model::calling(&[
        bash("touch allowed"),
        ("Read", json!({"file_path": ".env"})),
    ]);
    let world = World::with(&[hook("SessionStart", "touch hooked")]).using(&model);
    world
        .write(
            ".claude/settings.json",
            json!({"permissions": {"allow": ["Bash(touch:*)"], "deny": ["Read(./.env)"]}})
                .to_string(),
        )
        .write(".env", "SECRET");
    let clone = world.cloned("clone", "");
    clone.ok("install");
    clone
        .refuses("run -p go")
        .has("`kit`, this project")
        .has("skillpm trust");
    assert!(model.requests().is_empty());
    clone.ok("run -p go --trust --sandbox off");
    assert!(clone.exists("hooked") && clone.exists("allowed"));
    model.last().lacks("SECRET");
    clone.fails("run -p go");

    clone.ok("trust").has("hook SessionStart");
    clone.ok("run -p go --sandbox off");
    clone
        .write(
            ".claude/settings.json",
            json!({"permissions": {"allow": ["Bash"]}}).to_string(),
        )
        .fails("run -p go")
        .has("this project")
        .lacks("`kit`");
    clone.ok("trust --revoke kit");
    assert_eq!(
        clone.ok("trust --list --json").json()["subjects"][0]["approved"],
        false
    );
}

#[test]
fn a_sandbox_that_does_not_work_is_reported_or_if_required_stops_the_run() {
    let model = Model::calling(&[bash("true")]);
    let world = World::new().using(&model).env("PATH", "/nowhere");
    world
        .ok("run -p go --allowed-tools Bash")
        .has("runs with no sandbox");
    world
        .write("~/.config/skillpm/config.toml", "sandbox = \"required\"")
        .fails("run -p go --sandbox off")
        .has("a sandbox is required");
    assert_eq!(model.requests().len(), 2);
}

#[test]
fn a_mode_is_named_as_claude_code_names_it() {
    let model = Model::new(|_| say("done"));
    let world = World::new().using(&model);
    let mode = |flags: &str| {
        world
            .ok(&format!("run -p go --output-format stream-json {flags}"))
            .lines()[0]["permissionMode"]
            .clone()
    };
    for name in [
        "default",
        "acceptEdits",
        "plan",
        "dontAsk",
        "bypassPermissions",
    ] {
        assert_eq!(mode(&format!("--permission-mode {name}")), name);
    }
    world.write(
        "~/.claude/settings.json",
        r#"{"permissions": {"defaultMode": "DontAsk"}}"#,
    );
    assert_eq!(mode(""), "dontAsk");
    world
        .run("run -p go --permission-mode sometimes")
        .exits(2)
        .has("acceptEdits");
    world.ok("run -p go --dry-run --sandbox require");
}
