//! Installing changes nothing else that a client loads.

use crate::support::*;

const RULES: &str = ".claude/rules/skillpm.md";

#[test]
fn a_project_with_any_agents_md_gets_the_map_as_a_rules_file() {
    for path in [
        "AGENTS.md",
        ".claude/AGENTS.md",
        "backend/AGENTS.md",
        "../AGENTS.md",
    ] {
        let world = World::with(&kit());
        world.write(path, "Ours.\n").ok("override reviewer mine");
        assert!(!world.exists("CLAUDE.md"), "{path}");
        world.read(RULES).has("reviewer -> mine");
        world.ok("override reviewer --remove");
        assert!(!world.exists(".claude/rules"), "{path}");
    }
}

#[test]
fn an_agents_md_that_comes_later_moves_the_map_out_of_its_way() {
    let world = World::with(&kit());
    world.ok("override reviewer mine");
    world.read("CLAUDE.md").has("\n@AGENTS.md\n");
    world
        .write("backend/AGENTS.md", "Ours.\n")
        .ok("check")
        .has("keep Claude Code from reading an AGENTS.md");
    world.ok("install");
    assert!(!world.exists("CLAUDE.md"));
    world.read(RULES).has("reviewer -> mine");
}

#[test]
fn the_users_own_claude_md_gains_no_import() {
    let world = World::with(&kit());
    world
        .write("CLAUDE.md", "Ours.\n")
        .write("AGENTS.md", "Not read.\n")
        .ok("override reviewer mine");
    world
        .read("CLAUDE.md")
        .has("reviewer -> mine")
        .lacks("@AGENTS.md");
}

#[test]
fn text_added_to_the_claude_md_that_skillpm_made_is_no_change() {
    let world = World::with(&kit());
    world.ok("override reviewer mine");
    world
        .append("CLAUDE.md", "\nOurs.\n")
        .ok("install")
        .has("nothing to change");
}

#[test]
fn a_claude_md_in_another_encoding_is_left_alone() {
    let world = World::with(&kit());
    world
        .write("CLAUDE.md", b"caf\xe9\n")
        .ok("override reviewer mine");
    assert_eq!(
        std::fs::read(world.path("CLAUDE.md")).unwrap(),
        b"caf\xe9\n"
    );
    world.read(RULES).has("reviewer -> mine");
}

#[test]
fn an_authors_instructions_are_left_out_and_a_skills_material_is_kept() {
    let left_out = [
        "CLAUDE.md",
        "AGENTS.md",
        ".claude/CLAUDE.md",
        ".claude/rules/a.md",
        "skills/s/CLAUDE.md",
    ];
    let kept = ["skills/s/AGENTS.md", "skills/s/templates/CLAUDE.md"];
    let mut files = vec![skill(
        "s",
        "",
        "Update CLAUDE.md from `templates/CLAUDE.md`. All rules: `AGENTS.md`.",
    )];
    files.extend(left_out.iter().chain(&kept).map(|path| file(path, "x")));
    let world = World::with(&files);
    let is_installed = |path: &str| world.exists(&format!(".claude/skills/kit/{path}"));
    assert_eq!(left_out.map(is_installed), [false; 5]);
    assert_eq!(kept.map(is_installed), [true; 2]);
}

#[test]
fn a_plugin_that_the_client_would_install_itself_fails_check_once_it_is_overridden() {
    let world = World::with(&kit());
    world.write(
        ".claude/settings.json",
        "{\n\"enabledPlugins\": {\"kit@acme\": true}}",
    );
    world
        .ok("check")
        .has("warning: `.claude/settings.json` has Claude Code install `kit@acme`");
    world.ok("override reviewer mine").has("that copy hides");
    world.fails("check").has("settings.json:2");
    world
        .write(
            ".claude/settings.json",
            "{\"enabledPlugins\": {\"kit@acme\": false}}",
        )
        .ok("check");
}
