//! Cursor gets flat skills, and agents whose only limit is `readonly`.

use crate::support::*;

fn for_cursor(files: &[File]) -> World {
    let world = World::with_source(files);
    world.write("skillpm.toml", "[project]\nhosts = [\"cursor\"]\n");
    world
}

#[test]
fn skills_and_agents_are_installed_in_its_form() {
    let world = for_cursor(&[skill("s", "", "x"), agent("a", "background: true", "x")]);
    world.ok("install ../kit");
    assert!(world.exists(".agents/skills/s/SKILL.md"));
    world.read(".cursor/agents/a.md").has("is_background: true");
}

#[test]
fn an_agent_with_a_limit_needs_the_projects_consent() {
    let world = for_cursor(&kit());
    world
        .ok("install ../kit")
        .stderr_has("cursor cannot express the tool limit of `reviewer`");
    assert!(!world.exists(".cursor"));

    world
        .replace(
            "skillpm.toml",
            "[project]",
            "[project]\naccept-wider-tools = [\"cursor\"]",
        )
        .ok("install");
    world
        .read(".cursor/agents/reviewer.md")
        .has("readonly: true");
}

#[test]
fn an_agent_that_it_would_read_anyway_gets_the_nearest_limit_and_a_warning() {
    let world = for_cursor(&[]);
    world
        .own_agent("mine", "tools: Read", "x")
        .ok("install")
        .stderr_has("it reads `.claude/agents` anyway");
    world.read(".cursor/agents/mine.md").has("readonly: true");
}
