//! Frontmatter that is not quite YAML.

use crate::support::*;

/// An agent whose description has a colon and runs over several lines, above a limit on its tools.
const BROKEN: &str = "\
---
name: picky
description: Use it when: asked
<example>
user: hello
</example>
tools: Read
---
BODY
";

fn described_by_info(world: &World, name: &str) -> Value {
    named(&world.ok("info kit --json").json()["definitions"], name).clone()
}

#[test]
fn frontmatter_that_is_not_yaml_costs_one_warning_for_the_package() {
    let with_mark = file(
        "skills/b/SKILL.md",
        format!("\u{feff}{}", definition("b", "", "x")),
    );
    World::with_source(&[
        file("agents/picky.md", BROKEN),
        skill("a", "argument-hint: [x] [y]", "x"),
        with_mark,
    ])
    .ok("install ../kit")
    .stderr_has("is not valid YAML")
    .stderr_has("1 more header");
}

#[test]
fn frontmatter_that_is_not_yaml_keeps_its_tool_limit() {
    let world = World::with(&[file("agents/picky.md", BROKEN)]);
    assert_eq!(described_by_info(&world, "picky")["tools"], json!(["Read"]));
}

#[test]
fn frontmatter_that_is_not_yaml_is_repaired_for_the_client() {
    World::with(&[file("agents/picky.md", BROKEN)])
        .read(".claude/skills/kit/agents/picky.md")
        .has("description: \"Use it when: asked\\n<example>")
        .has("\ntools: Read\n");
}

#[test]
fn a_byte_order_mark_does_not_hide_the_frontmatter() {
    let text = format!("\u{feff}{}", definition("b", "", "x"));
    let world = World::with(&[file("skills/b/SKILL.md", text)]);
    assert_eq!(described_by_info(&world, "b")["description"], "About b.");
}

const SPELLINGS: [&str; 7] = [
    "tools: Read, Grep",
    "tools: Read Grep",
    "tools: [Read, Grep]",
    "tools: \"Read,Grep\"",
    "tools:\n- Read\n- Grep",
    "Tools: Read、Grep",
    "tools: ['Read', \"Grep\"]",
];

/// A world with an agent for each spelling of its tools. Each has a hash and a colon in its
/// description.
fn with_each_spelling() -> World {
    let mut agents = Vec::new();
    for (number, tools) in SPELLINGS.iter().enumerate() {
        let text =
            format!("---\nname: a{number}\ndescription: Fixes issue #1: fast\n{tools}\n---\nx");
        agents.push(file(&format!("agents/a{number}.md"), text));
    }
    World::with(&agents)
}

#[test]
fn each_spelling_of_a_list_means_the_same() {
    let info = with_each_spelling().ok("info kit --json").json();
    for (number, spelling) in SPELLINGS.iter().enumerate() {
        let agent = named(&info["definitions"], &format!("a{number}"));
        assert_eq!(agent["tools"], json!(["Read", "Grep"]), "{spelling}");
    }
}

#[test]
fn a_hash_in_a_description_starts_no_comment() {
    let world = with_each_spelling();
    for agent in items(&world.ok("info kit --json").json()["definitions"]) {
        assert_eq!(agent["description"], "Fixes issue #1: fast");
    }
    world
        .read(".claude/skills/kit/agents/a0.md")
        .has("\"Fixes issue #1: fast\"");
}
