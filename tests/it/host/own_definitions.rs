//! The project's own skills and agents reach every host, and give way to the user's own versions.

use crate::support::*;

fn with_own_definitions() -> World {
    let world = World::new();
    world
        .write(
            "skillpm.toml",
            "[project]\nhosts = [\"claude\", \"gemini\"]\n",
        )
        .own_agent("mine", "", "IDENTITY=mine")
        .own_skill("deploy", "", "Run `${CLAUDE_SKILL_DIR}/go.sh`.");
    world
}

#[test]
fn they_are_copied_and_the_skill_finds_its_files() {
    let world = with_own_definitions();
    world.ok("install");
    world.read(".gemini/agents/mine.md").has("IDENTITY=mine");
    world
        .read(".agents/skills/deploy/SKILL.md")
        .has("`.claude/skills/deploy/go.sh`");
    world.ok("check");
}

#[test]
fn a_copy_goes_with_its_original() {
    let world = with_own_definitions();
    world.ok("install");
    world
        .delete(".claude/agents")
        .delete(".claude/skills/deploy")
        .ok("install");
    assert!(!world.exists(".gemini") && !world.exists(".agents"));
}

#[test]
fn a_version_that_the_user_keeps_for_a_host_stays() {
    let world = with_own_definitions();
    world
        .write(".gemini/agents/mine.md", "by hand")
        .write(".agents/skills/deploy/SKILL.md", "by hand")
        .ok("install");
    assert_eq!(world.read(".gemini/agents/mine.md"), "by hand");
    assert_eq!(world.read(".agents/skills/deploy/SKILL.md"), "by hand");
    world.ok("check");
}

#[cfg(unix)]
#[test]
fn linked_skill_folders_need_no_copy() {
    let world = with_own_definitions();
    let before = world.tree(".claude/skills");
    world
        .link(".agents/skills", "../.claude/skills")
        .ok("install");
    assert_eq!(world.tree(".claude/skills"), before);
}

#[test]
fn check_fails_for_want_of_a_copy_unless_an_earlier_release_installed() {
    let world = World::new();
    let url = world.commit("../kit", &[skill("s", "", "x")]);
    world
        .write("skillpm.toml", "[project]\nhosts = [\"gemini\"]\n")
        .ok(&format!("install {url}"));
    world.own_agent("mine", "", "x");
    world.fails("check").stderr_has(".gemini/agents/mine.md");

    let path = ".agents/skills/s/.skillpm.json";
    let mut record = world.read_json(path);
    record.as_object_mut().unwrap().remove("revision");
    world.write_json(path, &record).ok("check");
}
