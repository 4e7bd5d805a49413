//! No shell syntax gets a command past a rule.

use crate::support::*;

const ALLOWING_ECHO: &str = "run -p go --allowed-tools 'Bash(echo:*)' --sandbox off";
const ALLOWING_GIT_AND_FIND: &str =
    "run -p go --sandbox off --allowed-tools 'Bash(git log:*),Bash(git diff:*),Bash(find:*)'";

/// A repository with a change, and a file whose name is an option that would overwrite `README.md`.
fn with_option_as_file_name(model: &Model) -> World {
    let world = World::new().using(model);
    world.commit(
        ".",
        &[
            file("README.md", "hello"),
            file("--output=README.md", ""),
            file("src/a.rs", ""),
        ],
    );
    world.write("src/a.rs", "CHANGED");
    world
}

/// Makes `calls` in a project with three secrets that may not be read, and one open file.
fn run_beside_secrets(calls: &[Call]) -> Model {
    let model = Model::calling(calls);
    World::new()
        .using(&model)
        .write(".env", "SECRET")
        .write("pkg/.env", "SECRET")
        .write("config/key", "SECRET")
        .write("a.txt", "OPEN")
        .ok(&format!(
            "{RUN_UNGUARDED} --disallowed-tools 'Read(./.env),Read(./config/key)'"
        ));
    model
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
    let model = Model::calling(&lines.map(bash));
    let world = World::new().using(&model);

    world.ok(ALLOWING_ECHO);
    assert_eq!(model.denied(), lines.map(bash));
    assert!(!world.exists("x"));
}

#[test]
fn a_line_of_allowed_commands_is_allowed() {
    let model = Model::calling(&[bash("echo fine && echo too")]);
    World::new().using(&model).ok(ALLOWING_ECHO);
    assert_eq!(model.result().trim(), "fine\ntoo");
}

#[test]
fn a_files_name_never_becomes_an_option_of_an_allowed_command() {
    let lines = [
        "git log -1 *README.md",
        "git log -1 --grep -- *README.md",
        "find . -name README.md *",
    ];
    let model = Model::calling(&lines.map(bash));
    let world = with_option_as_file_name(&model);

    world.ok(ALLOWING_GIT_AND_FIND);
    assert_eq!(model.denied(), lines.map(bash));
    assert_eq!(world.read("README.md"), "hello");
}

#[test]
fn a_wildcard_that_can_give_no_option_is_allowed() {
    let model = Model::calling(&["git log -1 -- *README.md", "git diff -- src/*.rs"].map(bash));
    let world = with_option_as_file_name(&model);

    world.ok(ALLOWING_GIT_AND_FIND);
    assert_eq!(model.denied(), []);
    model.last().has("+CHANGED");
    assert_eq!(world.read("README.md"), "hello");
}

#[test]
fn no_wildcard_or_brace_gets_past_a_path_denial() {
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
    let model = run_beside_secrets(&denied.map(bash));
    assert_eq!(model.denied(), denied.map(bash));
    model.last().lacks("SECRET");
}

#[test]
fn a_wildcard_that_reaches_no_denied_path_is_allowed() {
    let model = run_beside_secrets(&["cat *.txt", "cat '.e*'", "cat *nv"].map(bash));
    assert_eq!(model.denied(), []);
    model.last().has("OPEN").lacks("SECRET");
}

#[test]
fn a_wildcard_that_names_a_protected_file_needs_approval() {
    let removals = ["rm skillpm.l*", "rm -r .cl*"].map(bash);
    let model = Model::calling(&removals);
    World::with(&kit()).using(&model).ok(RUN_UNGUARDED);
    assert_eq!(model.denied(), removals);
}
