//! Codex, OpenCode and Gemini CLI get flat skills and translated agents, and no limit is widened in
//! silence.

use crate::package::samples::suite;
use crate::support::*;

/// Moves a project with a command and a read-only override from Claude Code to the three other
/// hosts.
fn moved_to_other_hosts() -> (World, Output) {
    let world = World::with(&kit_with(&[file("commands/go.md", "x")]));
    world
        .own_agent("mine", "tools: Read, Grep\ncolor: blue", "IDENTITY=mine")
        .ok("override reviewer mine");
    world.append(
        "skillpm.toml",
        "\n[project]\nhosts = [\"codex\", \"opencode\", \"gemini\"]\n",
    );
    let output = world.ok("install");
    (world, output)
}

#[test]
fn a_host_that_is_dropped_loses_its_files() {
    let (world, _) = moved_to_other_hosts();
    assert!(!world.exists(".claude/skills"));
}

#[test]
fn skills_are_installed_flat() {
    let (world, _) = moved_to_other_hosts();
    world.read(".agents/skills/flow/SKILL.md").has("name: flow");
}

#[test]
fn a_flat_skill_holds_no_other_skills_file() {
    let world = World::with(&suite());
    world
        .append("skillpm.toml", "[project]\nhosts = [\"codex\"]\n")
        .ok("install");
    let mut files = world.paths(".agents/skills");
    files.retain(|path| path.ends_with("SKILL.md"));
    assert_eq!(
        files,
        ["review", "router", "ship", "test"].map(|name| format!("{name}/SKILL.md"))
    );
}

#[test]
fn what_the_hosts_cannot_take_is_named() {
    let (_, output) = moved_to_other_hosts();
    output.stderr_has("commands: `kit`");
}

#[test]
fn codex_gets_no_agent_whose_limit_it_cannot_keep() {
    let (world, output) = moved_to_other_hosts();
    output.stderr_has("codex cannot express the tool limit of `mine`, `reviewer`");
    assert!(!world.exists(".codex"));
}

#[test]
fn codex_gets_its_nearest_limit_once_the_project_accepts_that() {
    let (world, _) = moved_to_other_hosts();
    world
        .append("skillpm.toml", "accept-wider-tools = [\"codex\"]\n")
        .ok("install");
    world
        .read(".codex/agents/reviewer.toml")
        .has("sandbox_mode = \"read-only\"");
    world.ok("check");
}

#[test]
fn gemini_gets_the_winner_with_only_the_fields_that_it_knows() {
    let (world, _) = moved_to_other_hosts();
    world
        .read(".gemini/agents/reviewer.md")
        .has("[\"grep_search\",\"read_file\"]")
        .has("IDENTITY=mine")
        .lacks("color");
}

#[test]
fn opencode_gets_a_subagent_whose_limit_is_denials() {
    let (world, _) = moved_to_other_hosts();
    world
        .read(".opencode/agents/reviewer.md")
        .has("\"bash\":\"deny\"")
        .has("mode: subagent");
}

#[test]
fn opencode_gets_no_agent_that_may_edit_but_not_write() {
    let world = World::with_source(&[
        agent("a", "disallowedTools: Write", "x"),
        agent("b", "tools: Edit, Write", "x"),
    ]);
    world
        .write("skillpm.toml", "project.hosts = [\"opencode\"]\n")
        .ok("install ../kit")
        .stderr_has("tool limit of `a`,");
}

#[test]
fn an_opencode_agent_gets_nothing_that_could_undo_the_users_denials() {
    let world = World::with_source(&[agent("a", "tools: Read, Bash", "x")]);
    world
        .write("skillpm.toml", "project.hosts = [\"opencode\"]\n")
        .ok("install ../kit")
        .stderr_has("custom tools");

    let text = world.read(".opencode/agents/a.md");
    let line = text
        .lines()
        .find_map(|line| line.strip_prefix("permission: "))
        .unwrap();
    let denied = [
        "glob",
        "grep",
        "list",
        "todowrite",
        "skill",
        "edit",
        "webfetch",
        "websearch",
        "task",
        "question",
        "lsp",
        "*_*",
    ];
    assert_eq!(
        serde_json::from_str::<Value>(line).unwrap(),
        denied
            .map(|name| (name, "deny"))
            .into_iter()
            .collect::<Value>()
    );
}

#[test]
fn a_denial_with_a_wildcard_holds() {
    let world = World::with_source(&[agent("a", "disallowedTools: Web*", "x")]);
    world
        .write(
            "skillpm.toml",
            "project.hosts = [\"opencode\", \"gemini\"]\n",
        )
        .ok("install ../kit");
    world
        .read(".opencode/agents/a.md")
        .has("\"webfetch\":\"deny\"");
    world
        .read(".gemini/agents/a.md")
        .has("read_file")
        .lacks("web_");
}

#[test]
fn each_field_of_an_agent_that_is_dropped_is_named() {
    let world = World::with_source(&[agent("a", "background: true\nisolation: worktree", "x")]);
    world
        .write("skillpm.toml", "project.hosts = [\"gemini\"]\n")
        .ok("install ../kit")
        .stderr_has("`background`, on gemini: `a`")
        .stderr_has("`isolation` in an agent: `a`");
}
