//! The map of overrides reaches Claude Code, and no other instructions that it loads are changed.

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
        .stderr_has("keep Claude Code from reading an AGENTS.md");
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
        .stderr_has("nothing to change");
}

#[test]
fn a_claude_md_in_another_encoding_is_left_alone() {
    let world = World::with(&kit());
    world
        .write("CLAUDE.md", b"caf\xe9\n")
        .ok("override reviewer mine");
    assert_eq!(world.read_bytes("CLAUDE.md"), b"caf\xe9\n");
    world.read(RULES).has("reviewer -> mine");
}

/// Installs a package that has the files `paths`, and a skill that names two of them.
fn with_instruction_files(paths: &[&str]) -> World {
    let mut files = vec![skill(
        "s",
        "",
        "Update CLAUDE.md from `templates/CLAUDE.md`. All rules: `AGENTS.md`.",
    )];
    files.extend(paths.iter().map(|path| file(path, "x")));
    World::with(&files)
}

#[test]
fn an_authors_instructions_are_left_out() {
    let paths = [
        "CLAUDE.md",
        "AGENTS.md",
        ".claude/CLAUDE.md",
        ".claude/rules/a.md",
        "skills/s/CLAUDE.md",
    ];
    let world = with_instruction_files(&[&paths[..], &SKILLS_MATERIAL].concat());
    for path in paths {
        assert!(
            !world.exists(&format!(".claude/skills/kit/{path}")),
            "{path}"
        );
    }
}

/// The files that the skill of `with_instruction_files` names.
const SKILLS_MATERIAL: [&str; 2] = ["skills/s/AGENTS.md", "skills/s/templates/CLAUDE.md"];

#[test]
fn an_instruction_file_that_a_skill_names_is_kept() {
    let world = with_instruction_files(&SKILLS_MATERIAL);
    for path in SKILLS_MATERIAL {
        assert!(
            world.exists(&format!(".claude/skills/kit/{path}")),
            "{path}"
        );
    }
}
