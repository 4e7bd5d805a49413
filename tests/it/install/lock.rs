//! The lock gives the same bytes on any machine, and only `update` moves it.

use std::time::SystemTime;

use crate::support::*;

/// A world whose upstream has moved on, and a stranger who has only its manifest and lock.
fn with_stranger() -> (World, World) {
    let world = World::with(&kit());
    world.ok("install build-loop");
    world.commit("../kit", &[agent("reviewer", "", "NEWER")]);

    let stranger = world.beside("other").as_user("stranger");
    for name in ["skillpm.toml", "skillpm.lock"] {
        stranger.write(name, world.read(name));
    }
    (world, stranger)
}

/// Returns when each file and directory of the world was last changed.
fn modification_times(world: &World) -> Vec<SystemTime> {
    let entries = walkdir::WalkDir::new(&world.root).into_iter().flatten();
    entries
        .map(|entry| entry.metadata().unwrap().modified().unwrap())
        .collect()
}

#[test]
fn a_lock_gives_the_same_bytes_after_upstream_has_moved() {
    let (world, stranger) = with_stranger();
    stranger.ok("install --locked");
    assert_eq!(stranger.tree("."), world.tree("."));
}

#[test]
fn offline_an_empty_cache_is_an_error() {
    let (_, stranger) = with_stranger();
    stranger
        .refuses("install --locked --offline")
        .stderr_has("not in the cache");
}

#[test]
fn offline_the_cache_restores_a_package_whose_source_is_gone() {
    let (world, stranger) = with_stranger();
    stranger.ok("install --locked");
    stranger.delete("../kit").delete(".claude");

    stranger.ok("install --frozen --offline");
    assert_eq!(stranger.tree("."), world.tree("."));
}

#[test]
fn locked_says_why_the_lock_is_stale() {
    let world = World::new();
    world.ok("install pr-review");
    for (manifest, reason) in [
        (
            "pr-review = \"2\"\nfull-review = \"1\"",
            "it does not have `full-review`",
        ),
        ("pr-review = \"1\"", "not in `1`"),
        (
            "pr-review = { git = \"https://example.com/x\" }",
            "from `builtin`, not from",
        ),
        ("", "which nothing needs"),
    ] {
        world.write("skillpm.toml", format!("[dependencies]\n{manifest}\n"));
        world.refuses("install --locked").stderr_has(reason);
        world.refuses("check").stderr_has(reason);
    }
}

#[test]
fn the_result_does_not_depend_on_the_users_git_settings_or_clients() {
    let world = World::with(&[
        agent("reviewer", "", "no manifest\nhere"),
        file(".gitattributes", "* text eol=crlf\n"),
    ]);
    let other = world.beside("other").as_user("windows");
    other
        .write("~/.gitconfig", "[core]\nautocrlf = true\n")
        .write("~/.codex/config.toml", "")
        .write("~/.gemini/settings.json", "{}");

    other.ok(&format!("install {}", world.url("../kit")));
    assert_eq!(other.tree("."), world.tree("."));
    world.read(INSTALLED_REVIEWER).lacks("\r");
}

#[test]
fn the_store_holds_no_generated_file() {
    let world = World::with(&[agent("reviewer", "", "no manifest\nhere")]);
    assert!(world.exists(".claude/skills/kit/.claude-plugin/plugin.json"));
    world
        .all_text("~/.cache/skillpm/store-v1")
        .has("no manifest")
        .lacks("plugin.json");
}

#[test]
fn a_moved_tag_changes_nothing_until_update() {
    let world = World::new();
    let url = world.commit("../kit", &kit());
    world.git("../kit", "tag v1.0.0");
    world.ok(&format!("install '{url}#^1'"));
    world.commit("../kit", &[agent("reviewer", "tools: Read", "MOVED")]);
    world.git("../kit", "tag -f v1.0.0");
    let clone = world.write(".gitignore", ".claude").cloned("clone", "");
    clone.ok("install");
    clone.read(INSTALLED_REVIEWER).has("IDENTITY=plugin");
    clone.ok("update").stderr_has("~ agent reviewer");
}

#[test]
fn run_never_moves_past_the_lock() {
    let world = World::with(&kit()).using(&Model::saying("done"));
    let url = world.commit("../kit", &[agent("reviewer", "", "NEWER")]);
    world.write(
        "skillpm.toml",
        format!("[dependencies]\nkit = {{ git = \"{url}\", branch = \"main\" }}\n"),
    );
    world.refuses("run flow").stderr_has("skillpm install");
}

#[test]
fn with_nothing_to_do_no_program_is_run_or_file_written() {
    let world = World::with(&kit()).env("PATH", "/nowhere");
    let before = modification_times(&world);
    world.ok("install").stderr_has("nothing to change");
    world.ok("list").stdout_has("reviewer");
    assert_eq!(modification_times(&world), before);
}

#[test]
fn a_file_deleted_after_an_install_with_nothing_to_do_is_restored() {
    let world = World::with(&kit());
    world.ok("install").stderr_has("nothing to change");
    world.delete(INSTALLED_REVIEWER).ok("install");
    world.read(INSTALLED_REVIEWER).has("IDENTITY=plugin");
}
