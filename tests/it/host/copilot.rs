//! Copilot gets the plugins with agents of its own, and entries in a file that is the user's.

use crate::support::*;

const SETTINGS: &str = ".github/copilot/settings.json";
const REVIEWER: &str = ".claude/skills/kit/.plugin/agents/reviewer.md";

/// A project for Claude Code and Copilot, with `files` in `../kit` and nothing installed.
fn for_copilot(files: &[File]) -> World {
    let world = World::with_source(files);
    world.write(
        "skillpm.toml",
        "[project]\nhosts = [\"claude\", \"copilot\"]\n",
    );
    world
}

#[test]
fn the_settings_enable_each_plugin_and_go_with_the_last() {
    let world = for_copilot(&kit());
    world.ok("install ../kit");
    let enabled = &world.read_json(SETTINGS)["enabledPlugins"];
    assert_eq!(*enabled, json!({"kit@skillpm": true}));
    world.ok("check");

    world.ok("remove kit");
    assert!(!world.exists(".github") && !world.exists(".claude"));
}

#[test]
fn the_users_settings_come_back_whole_when_the_host_is_dropped() {
    let plain = "{\n  \"enabledPlugins\": {\n    \"a@b\": true\n  }\n}\n";
    let commented = "// Ours.\n{\n  \"model\": \"m\" // Why.\n}\n";
    for settings in [plain, commented, &plain.replace('\n', "\r\n")] {
        let world = for_copilot(&kit());
        world.write(SETTINGS, settings).ok("install ../kit");
        world.read(SETTINGS).has("kit@skillpm");

        world
            .replace("skillpm.toml", ", \"copilot\"", "")
            .ok("install");
        assert_eq!(world.read(SETTINGS), settings);
    }
}

#[test]
fn a_comment_in_the_settings_is_warned_of() {
    for_copilot(&kit())
        .write(SETTINGS, "// Ours.\n{}\n")
        .ok("install ../kit")
        .stderr_has("Copilot CLI ignores it");
}

#[test]
fn a_plugin_that_the_user_switched_off_stays_off() {
    let world = for_copilot(&kit());
    world.ok("install ../kit");
    world.replace(SETTINGS, "true", "false").ok("install");
    assert_eq!(
        world.read_json(SETTINGS)["enabledPlugins"]["kit@skillpm"],
        false
    );
}

#[test]
fn broken_settings_stop_only_a_project_that_names_the_host() {
    let world = for_copilot(&kit());
    world.write(SETTINGS, "{\"a\": ");
    world.fails("install ../kit").stderr_has("is not JSON");

    world.write("skillpm.toml", "").ok("install ../kit");
    assert_eq!(world.read(SETTINGS), "{\"a\": ");
}

#[test]
fn a_denial_becomes_a_list_and_claude_code_keeps_the_authors_file() {
    let (path, text) = agent("reviewer", "tools: Read, Bash\ndisallowedTools: Bash", "x");
    let world = for_copilot(&[file(&path, &text)]);
    world.ok("install ../kit");
    world.read(REVIEWER).has("tools: [\"Read\"]");
    assert_eq!(world.read(&format!(".claude/skills/kit/{path}")), text);
}

#[test]
fn a_tool_that_is_kept_in_part_is_withheld_until_the_project_accepts_it_whole() {
    for (limit, tool) in [
        ("tools: Read, Bash(git diff:*)", "Bash"),
        ("disallowedTools: Bash(rm:*)", "Bash"),
        ("tools: Read, Write", "Edit"),
    ] {
        let world = for_copilot(&[agent("reviewer", limit, "x")]);
        world
            .ok("install ../kit")
            .stderr_has(&format!("`reviewer` does not get `{tool}`"));
        world.read(REVIEWER).has("Read").lacks(tool);

        let consent = "[project]\naccept-wider-tools = [\"copilot\"]";
        world
            .replace("skillpm.toml", "[project]", consent)
            .ok("install")
            .stderr_has("the tool limit (accepted)");
        world.read(REVIEWER).has(tool);
    }
}

#[test]
fn no_program_reaches_it_that_was_not_reviewed() {
    let world = for_copilot(&[
        agent("reviewer", "mcp-servers: {s: {command: unseen}}", "x"),
        file("hooks.json", "unseen"),
        file(".plugin/plugin.json", "{\"hooks\": \"unseen\"}"),
    ]);
    world.ok("install ../kit").stderr_has("`hooks.json`");
    world.all_text(".claude/skills/kit/.plugin").lacks("unseen");
    assert!(!world.exists(".claude/skills/kit/hooks.json"));
}

#[test]
fn skills_that_share_a_name_are_warned_of() {
    for_copilot(&kit())
        .own_skill("other", "", "x")
        .write_all("../more", &[skill("flow", "", "another")])
        .ok("install ../kit ../more")
        .stderr_has("of which it loads one: `kit:flow`, `more:flow`");
}

#[test]
fn beside_a_portable_host_it_gets_the_agents_that_flat_skills_call() {
    let world = for_copilot(&kit());
    world
        .replace("skillpm.toml", "claude", "gemini")
        .ok("install ../kit");
    world
        .read(".github/agents/reviewer.md")
        .has("IDENTITY=plugin");
}

#[test]
fn in_the_user_scope_it_is_a_portable_host() {
    let world = World::with_source(&kit());
    world
        .write(
            "~/.config/skillpm/skillpm.toml",
            "project.hosts = [\"copilot\"]\n",
        )
        .ok("install -g ../kit");
    assert!(world.exists("~/.copilot/agents/reviewer.md"));
    assert!(world.exists("~/.agents/skills/flow/SKILL.md"));
}
