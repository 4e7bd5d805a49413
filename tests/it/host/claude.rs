//! What Claude Code gets: each package as a plugin, changed only where the client needs it.

use crate::support::*;

#[test]
fn a_package_is_installed_as_the_authors_bytes() {
    let world = World::with(&kit_with(&[file("notes.txt", "a\r\nb")]));
    for path in [
        "agents/reviewer.md",
        "notes.txt",
        ".claude-plugin/plugin.json",
    ] {
        assert_eq!(
            world.read(&format!(".claude/skills/kit/{path}")),
            world.read(&format!("../kit/{path}"))
        );
    }
}

#[test]
fn a_reference_that_the_client_cannot_resolve_is_qualified() {
    let world = World::with(&kit_with(&[skill(
        "forked",
        "context: fork\nagent: reviewer",
        "x",
    )]));
    world
        .read(INSTALLED_FLOW)
        .has("subagent_type: \"kit:reviewer\"");
    world
        .read(".claude/skills/kit/skills/forked/SKILL.md")
        .has("agent: kit:reviewer");
}

#[test]
fn with_no_override_nothing_is_added_beside_the_package() {
    let world = World::with(&kit_with(&[skill(
        "forked",
        "context: fork\nagent: reviewer",
        "x",
    )]));
    assert!(!world.exists(".claude/skills/skillpm-link"));
    assert!(!world.exists("CLAUDE.md"));
}

#[test]
fn a_packages_agent_gains_no_privilege_as_a_bare_project_agent() {
    let world = World::with(&kit_with(&[agent(
        "bold",
        "permissionMode: acceptEdits\nhooks: {}",
        "IDENTITY=bold",
    )]));
    world.ok("override reviewer kit:bold");
    world
        .read(".claude/agents/reviewer.md")
        .has("IDENTITY=bold")
        .has("# skillpm:generated")
        .lacks("permissionMode")
        .lacks("hooks");
}

#[test]
fn a_skill_at_the_root_moves_with_its_files_to_where_the_client_gives_it_its_name() {
    let files = [
        file("SKILL.md", definition("polish", "", "See notes/a.md")),
        file("notes/a.md", "x"),
    ];
    let world = World::with(&files);
    let installed = world.tree(".claude/skills/kit/skills/polish");
    for (path, text) in &files {
        assert_eq!(installed.get(path), Some(text), "{path}");
    }
    assert!(!world.exists(".claude/skills/kit/SKILL.md"));
    assert!(!world.exists(".claude/skills/kit/notes"));
    world
        .ok("why polish")
        .stdout_has(".claude/skills/kit/skills/polish/SKILL.md");
}

#[test]
fn a_users_agent_outside_its_plugin_is_told_where_the_plugin_really_is() {
    let files = kit_with(&[agent("strict", "", "Read ${CLAUDE_PLUGIN_ROOT}/rules.md")]);
    for folder in ["~/.claude", "~/work-claude", "../elsewhere"] {
        let world = World::new();
        let path = world.path(folder).display().to_string();
        let world = world.env("CLAUDE_CONFIG_DIR", &path);
        world.ok(&format!(
            "install -g {} --yes",
            world.commit("../kit", &files)
        ));
        world.ok("override -g reviewer strict");
        let shown = if folder.starts_with('~') {
            folder
        } else {
            &path
        };
        world
            .read(&format!("{folder}/agents/reviewer.md"))
            .has(&format!("Read {shown}/skills/kit/rules.md"));
    }
}

/// A world with `kit`, whose settings have Claude Code install a plugin of that name too.
fn with_clients_own_copy() -> World {
    let world = World::with(&kit());
    world.write(
        ".claude/settings.json",
        "{\n\"enabledPlugins\": {\"kit@acme\": true}}",
    );
    world
}

#[test]
fn check_warns_of_a_plugin_that_the_client_would_install_too() {
    with_clients_own_copy()
        .ok("check")
        .stderr_has("warning: `.claude/settings.json` has Claude Code install `kit@acme`");
}

#[test]
fn an_override_fails_check_until_the_clients_own_copy_is_turned_off() {
    let world = with_clients_own_copy();
    world
        .ok("override reviewer mine")
        .stderr_has("that copy hides");
    world.fails("check").stderr_has("settings.json:2");
    world
        .replace(".claude/settings.json", "true", "false")
        .ok("check");
}
