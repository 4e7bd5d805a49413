//! Who gets a saved edit: teammates, every host, and `run`.

use super::*;

const PORTABLE_FLOW: &str = ".agents/skills/flow/SKILL.md";

/// A project that installs `kit` for Claude Code and Codex.
fn with_two_hosts() -> World {
    let world = World::new();
    let url = world.commit("../kit", &kit_saying(BODY));
    let manifest = "[project]\nhosts = ['claude', 'codex']\naccept-wider-tools = ['codex']\n";
    world
        .write("skillpm.toml", manifest)
        .ok(&format!("install {url}"));
    world
}

#[test]
fn a_run_has_the_edit() {
    sent_by_run(&edited(), "").has("MINE").lacks("BRAVO");
}

#[test]
fn a_clone_that_converts_line_endings_has_the_edit() {
    let world = edited();
    world.write(".gitignore", ".claude\n");
    let clone = world.cloned("clone", "-c core.autocrlf=true");
    clone.read(DIFF).has("+MINE\r\n");

    clone.ok("install --locked");
    assert_eq!(clone.read(INSTALLED_FLOW), world.read(INSTALLED_FLOW));
    clone.ok("install").stderr_has("nothing to change");
}

#[test]
fn the_store_is_enough_to_install_the_edit() {
    let world = edited();
    world.delete("../kit").delete(".claude");
    world.ok("install --locked --offline");
    world.read(INSTALLED_FLOW).has("MINE");
}

#[test]
fn a_diff_that_a_pull_changes_is_noticed() {
    let world = edited();
    world.replace(DIFF, "+MINE", "+YOURS").ok("install");
    world.read(INSTALLED_FLOW).has("YOURS");
}

#[test]
fn an_edit_in_one_host_reaches_the_other() {
    for (edited, other) in [
        (INSTALLED_FLOW, PORTABLE_FLOW),
        (PORTABLE_FLOW, INSTALLED_FLOW),
        (".agents/skills/flow/notes.md", NOTES),
    ] {
        let world = with_two_hosts();
        world
            .append(edited, "MINE\n")
            .ok(&format!("patch {edited}"));
        world.read(other).has("MINE");

        world.ok(&format!("patch {edited} --remove"));
        world.read(other).lacks("MINE");
    }
}

#[test]
fn an_edit_of_a_translated_agent_reaches_its_original() {
    let world = with_two_hosts();
    save(&world, ".codex/agents/reviewer.toml", "=plugin", "=mine");
    world.read(INSTALLED_REVIEWER).has("IDENTITY=mine");
}

#[test]
fn new_and_deleted_files_reach_a_clone() {
    let world = World::with(&kit_saying(BODY));
    let added = NOTES.replace("notes", "added");
    world.write(".gitignore", ".claude\n");
    world.write(&added, "mine\n").ok(&format!("patch {added}"));
    world.delete(NOTES).ok(&format!("patch {NOTES}"));

    let clone = world.cloned("clone", "");
    clone.ok("install --locked");
    assert_eq!(clone.read(&added), "mine\n");
    assert!(!clone.exists(NOTES));
}

#[test]
fn the_user_scope_keeps_its_edits_beside_its_manifest() {
    let world = World::new();
    let url = world.commit("../kit", &kit_saying(BODY));
    world.ok(&format!("install -g {url}"));
    let path = format!("~/{INSTALLED_FLOW}");
    world
        .replace(&path, "BRAVO", "MINE")
        .ok(&format!("patch -g {path}"));

    assert!(world.exists(&format!("~/.config/skillpm/{DIFF}")));
    sent_by_run(&world, "").has("MINE");
}

#[test]
fn a_run_from_a_commit_has_the_commits_edit() {
    let world = edited();
    world.commit(".", &[]);
    save(&world, INSTALLED_FLOW, "MINE", "LATER");
    let sent = sent_by_run(&world, "--config-from HEAD");
    sent.has("MINE").lacks("LATER");
}

#[test]
fn edited_code_needs_a_new_approval_and_edited_prose_does_not() {
    let mut files = kit_saying(BODY);
    files.push(hook("Stop", "sh ${CLAUDE_PLUGIN_ROOT}/stop.sh"));
    files.push(file("stop.sh", "echo old\n"));
    let world = World::with(&files);

    save(&world, INSTALLED_FLOW, "BRAVO", "MINE");
    assert!(world.is_approved("kit"));
    save(&world, ".claude/skills/kit/stop.sh", "old", "new");
    assert!(!world.is_approved("kit"));
}

#[test]
fn the_graph_marks_an_edited_definition() {
    let output = edited().ok("graph flow");
    output.stdout.has_once("; edited");
}
