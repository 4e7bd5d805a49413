//! `eject` makes an installed definition, with any hand edit, the project's own.

use crate::support::*;

/// Edits the installed file `edited`, ejects `target`, and asserts that the edit is then in `own`.
#[track_caller]
fn assert_ejects(edited: &str, target: &str, own: &str) -> World {
    let world = World::with(&[
        agent(
            "reviewer",
            "permissionMode: bypassPermissions\ninitialPrompt: GO",
            "IDENTITY=plugin",
        ),
        skill("kit", "", "x"),
        file("skills/kit/ref.md", "REF"),
        file("commands/go.md", "CMD"),
    ]);
    world
        .append(edited, "MY-EDIT\n")
        .ok(&format!("eject {target}"));
    world.read(own).has("MY-EDIT").lacks("permissionMode");
    world.ok("check");
    world
}

#[test]
fn an_agent_is_ejected_without_its_privileges() {
    let world = assert_ejects(INSTALLED_REVIEWER, "reviewer", ".claude/agents/reviewer.md");
    assert_eq!(world.read(INSTALLED_REVIEWER).matches("GO").count(), 2);
}

#[test]
fn a_skill_is_ejected_by_the_path_of_any_of_its_files() {
    let edited = ".claude/skills/kit/skills/kit/ref.md";
    assert_ejects(edited, edited, ".claude/skills/custom-kit/ref.md");
}

#[test]
fn a_command_is_ejected_by_its_qualified_name() {
    assert_ejects(
        ".claude/skills/kit/commands/go.md",
        "kit:go",
        ".claude/commands/go.md",
    );
}

#[test]
fn an_edited_generated_copy_can_be_ejected() {
    let world = World::with(&kit());
    world.ok("override reviewer custom");
    world.append(".claude/agents/reviewer.md", "MY-EDIT\n");
    world
        .fails("check")
        .stderr_has("make the edit in `.claude/agents/custom.md`");

    world.ok("eject .claude/agents/reviewer.md");
    world.read(INSTALLED_REVIEWER).has("MY-EDIT");
    world.ok("check");
}

#[test]
fn the_projects_own_agent_is_not_ejected() {
    let world = World::with(&kit());
    world
        .own_agent("mine", "", "x")
        .ok("override reviewer mine");
    world
        .refuses("eject reviewer")
        .stderr_has("edit `.claude/agents/mine.md`");
}

#[test]
fn ejecting_one_edited_copy_never_replaces_the_other() {
    let world = World::with(&kit());
    world.ok("override reviewer mine");
    world
        .append(".claude/agents/reviewer.md", "FIRST\n")
        .append(INSTALLED_REVIEWER, "SECOND\n");
    world.refuses("eject reviewer");
    world
        .refuses(&format!("eject {INSTALLED_REVIEWER}"))
        .stderr_has("edited by hand too");

    world.ok("eject .claude/agents/reviewer.md --force");
    world.read(".claude/agents/reviewer.md").has("FIRST");
    world.all_text(BACKUPS).has("SECOND");
}

#[test]
fn eject_keeps_a_privilege_that_the_user_added() {
    let world = World::with(&kit());
    world.replace(INSTALLED_REVIEWER, "tools:", "permissionMode: plan\ntools:");
    world.ok("eject reviewer");
    world
        .read(".claude/agents/reviewer.md")
        .has("permissionMode: plan");
}

#[cfg(unix)]
#[test]
fn eject_copies_a_skills_files_with_their_modes() {
    let world = World::with(&kit());
    let secret = ".claude/skills/kit/skills/flow/token";
    world
        .write(secret, "x")
        .chmod(secret, 0o600)
        .ok("eject flow");
    assert_eq!(world.mode(".claude/skills/flow/token"), 0o600);
}
