//! `skillpm init`.

#[cfg(unix)]
use crate::support::terminal::{Key, Terminal};
use crate::support::*;

#[cfg(unix)]
const HOSTS: &str = "Which of them does the team use? [claude] ";
#[cfg(unix)]
const VENDOR: &str = "Commit the installed files, so that a teammate needs no skillpm? [Y/n] ";
#[cfg(unix)]
const FOLDERS: &str = "Where else is Claude Code started, as in `backend, packages/*`? [nowhere] ";

#[test]
fn with_no_terminal_it_writes_a_manifest_whose_comments_outlive_an_install() {
    let world = World::new();
    world.ok("init").stderr_has("Created skillpm.toml");
    assert_eq!(world.paths("."), ["skillpm.toml"]);
    world.ok("check --strict");

    let written = world.read("skillpm.toml");
    written.has("hosts = [\"claude\"]").has("vendor = true");
    world.ok("install pr-review");
    world
        .read("skillpm.toml")
        .has(&format!("{written}pr-review = "));
}

#[test]
fn it_never_replaces_a_manifest() {
    let world = World::with(&kit());
    world.write("backend/main.py", "");
    world.refuses("init").stderr_has("is there already");
    world.refuses("-C backend init");
}

#[test]
fn it_names_the_files_that_could_be_imported() {
    let world = World::new();
    world.write("apm.yml", "").write_json(
        ".claude/settings.json",
        &json!({"enabledPlugins": {"a@b": true}}),
    );
    let output = world.ok("init --json");
    output.stderr_has("`skillpm import`");
    assert_eq!(
        output.json()["importable"],
        json!([".claude/settings.json", "apm.yml"])
    );
}

#[test]
fn a_later_import_names_the_targets_that_the_new_manifest_lacks() {
    let world = World::new();
    world
        .write("apm.yml", "targets: [claude, codex]\n")
        .ok("init");
    world
        .ok("import")
        .stderr_has("the targets `codex`, which `hosts` leaves out");
}

#[test]
#[cfg(unix)]
fn at_a_terminal_the_answers_become_the_manifest() {
    let world = World::new();
    Terminal::start(&world, "init")
        .answer(HOSTS, "Codex, claude")
        .answer(VENDOR, "n")
        .answer(FOLDERS, "backend/, a b/*")
        .exits(0);
    world
        .read("skillpm.toml")
        .has(r#"hosts = ["claude", "codex"]"#)
        .has("vendor = false")
        .has(r#"folders = ["backend", "a b/*"]"#);
}

#[test]
#[cfg(unix)]
fn a_wrong_answer_is_asked_again_and_giving_up_writes_nothing() {
    let world = World::new();
    Terminal::start(&world, "init")
        .answer(HOSTS, "codx")
        .wait_for("did you mean `codex`?")
        .wait_for_prompt(HOSTS)
        .press(Key::CtrlD)
        .exits(1);
    assert_eq!(world.paths("."), NONE);
}

#[test]
#[cfg(unix)]
fn a_yes_to_the_offer_imports() {
    let world = World::with_source(&kit());
    world.write("apm.yml", "dependencies:\n  apm:\n    - ../kit\n");
    Terminal::start(&world, "init")
        .answer(HOSTS, "")
        .answer(VENDOR, "")
        .answer(FOLDERS, "")
        .answer("Import from `apm.yml`? [y/N] ", "y")
        .exits(0);
    assert!(world.exists(INSTALLED_FLOW));
}
