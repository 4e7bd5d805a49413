//! How far a rule on a path reaches, and the files that are protected with no rule.

use crate::support::*;

/// Calls that change two files named `.env`, and then another file.
fn changes() -> [Call; 3] {
    [
        edit_file(".env", "A", "B"),
        write_file("pkg/.env", "x"),
        write_file("other", "x"),
    ]
}

/// Makes `changes` in `world`, and returns those that were denied.
fn denied_changes(world: &World, flags: &str) -> Vec<Call> {
    let model = Model::calling(&changes());
    world
        .using(&model)
        .write(".env", "A")
        .ok(&format!("{RUN_UNGUARDED} {flags}"));
    model.denied()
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
        let model = Model::calling(&files.map(read_file));
        World::new()
            .using(&model)
            .ok(&format!("run -p go --disallowed-tools '{rule}'"));
        let expected: Vec<_> = expected.iter().map(read_file).collect();
        assert_eq!(model.denied(), expected, "{rule}");
    }
}

#[test]
fn an_allowed_path_does_not_reach_further_than_it_says() {
    let nested = write_file("pkg/docs/a", "x");
    let model = Model::calling(&[write_file("docs/a", "x"), nested.clone()]);
    World::new()
        .using(&model)
        .ok("run -p go --allowed-tools 'Edit(docs/**)'");
    assert_eq!(model.denied(), [nested]);
}

#[test]
fn a_path_with_one_slash_in_the_users_settings_starts_at_their_folder() {
    let model = Model::calling(&[read_file("~/.claude/notes"), read_file("~/.claude/other")]);
    let settings = json!({"permissions": {"deny": ["Read(/notes)"]}});
    World::new()
        .using(&model)
        .write_json("~/.claude/settings.json", &settings)
        .ok(RUN_UNGUARDED);
    assert_eq!(model.denied(), [read_file("~/.claude/notes")]);
}

#[test]
fn a_file_that_may_not_be_read_may_not_be_changed() {
    let [edit_env, write_nested_env, _] = changes();
    let denied = denied_changes(&World::new(), "--disallowed-tools 'Read(./.env)'");
    assert_eq!(denied, [edit_env, write_nested_env]);
}

#[test]
fn taking_the_read_tool_away_by_a_flag_denies_no_change() {
    assert_eq!(denied_changes(&World::new(), "--disallowed-tools Read"), []);
}

#[test]
fn denying_all_reading_in_the_settings_denies_every_change() {
    let world = World::new();
    world.write_json(
        ".claude/settings.json",
        &json!({"permissions": {"deny": ["Read"]}}),
    );
    assert_eq!(denied_changes(&world, ""), changes());
}

#[test]
fn skillpms_own_files_are_never_changed_unasked() {
    let attempts = [
        write_file("skillpm.toml", "x"),
        write_file("sub/../.claude/agents/x.md", "x"),
        write_file(".git/hooks/pre-commit", "x"),
        bash("echo x > skillpm.lock"),
        bash("rm -r .claude"),
    ];
    let model = Model::calling(&attempts);
    let world = World::with(&kit()).using(&model);
    let before = world.tree(".");

    world.ok(RUN_UNGUARDED);
    assert_eq!(model.denied(), attempts);
    assert_eq!(world.tree("."), before);
    assert!(!world.exists(".git/hooks/pre-commit"));
}
