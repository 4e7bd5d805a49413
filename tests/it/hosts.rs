//! The files that clients get, and the hook's answers.

use crate::support::model::to;
use crate::support::*;

/// The hook's output for an `Agent` call.
fn ask(world: &World, name: &str) -> Value {
    let output = world
        .feed(
            "hook",
            &json!({"tool_name": "Agent", "cwd": world.project, "tool_input": to(name)})
                .to_string(),
        )
        .exits(0);
    if output.out.is_empty() {
        Value::Null
    } else {
        output.json()["hookSpecificOutput"].clone()
    }
}

#[test]
fn a_package_is_the_authors_bytes_but_for_references_that_the_client_cannot_resolve() {
    let world = World::with(
        &[
            kit(),
            vec![
                skill("forked", "context: fork\nagent: reviewer", "x"),
                file("notes.txt", "a\r\nb"),
            ],
        ]
        .concat(),
    );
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
    world
        .read(".claude/skills/kit/skills/flow/SKILL.md")
        .has("subagent_type: \"kit:reviewer\"");
    world
        .read(".claude/skills/kit/skills/forked/SKILL.md")
        .has("agent: kit:reviewer");
    assert!(!world.exists(".claude/skills/skillpm-link") && !world.exists("CLAUDE.md"));
}

#[test]
fn a_packages_agent_gains_no_privilege_as_a_bare_project_agent() {
    let world = World::with(
        &[
            kit(),
            vec![agent(
                "bold",
                "permissionMode: acceptEdits\nhooks: {}",
                "IDENTITY=bold",
            )],
        ]
        .concat(),
    );
    world.ok("override reviewer kit:bold");
    world
        .read(".claude/agents/reviewer.md")
        .has("IDENTITY=bold")
        .has("# skillpm:generated")
        .lacks("permissionMode")
        .lacks("hooks");
}

#[test]
fn the_hook_redirects_denies_or_stays_silent() {
    let world = World::with(&[kit(), vec![package("kit", "1.0.0", "[slots.judge]")]].concat());
    world
        .own_agent("mine", "", "x")
        .ok("override reviewer mine");
    for name in ["reviewer", "kit:reviewer", "KIT:Ｒe_viewer"] {
        assert_eq!(ask(&world, name)["updatedInput"], to("mine"));
    }
    for name in ["Explore", "mine", "stranger:agent"] {
        assert_eq!(ask(&world, name), Value::Null);
    }
    let denied = ask(&world, "kit:judge");
    assert_eq!(denied["permissionDecision"], "deny");
    denied["permissionDecisionReason"]
        .to_string()
        .has("skillpm override judge <AGENT>");
    world.append("skillpm.toml", "broken");
    assert_eq!(ask(&world, "reviewer")["permissionDecision"], "deny");
}

#[test]
fn other_hosts_get_flat_skills_and_translated_agents_and_no_limit_is_widened_in_silence() {
    let world = World::with(&[kit(), vec![file("commands/go.md", "x")]].concat());
    world
        .own_agent("mine", "tools: Read, Grep\ncolor: blue", "IDENTITY=mine")
        .ok("override reviewer mine");
    world.append(
        "skillpm.toml",
        "\n[project]\nhosts = [\"codex\", \"opencode\", \"gemini\"]\n",
    );
    world
        .ok("install")
        .has("codex cannot express the tool limit of `reviewer`")
        .has("commands: `kit`");
    assert!(!world.exists(".codex") && !world.exists(".claude/skills"));
    world.read(".agents/skills/flow/SKILL.md").has("name: flow");
    world
        .read(".gemini/agents/reviewer.md")
        .has("[\"grep_search\",\"read_file\"]")
        .has("IDENTITY=mine")
        .lacks("color");
    world
        .read(".opencode/agents/reviewer.md")
        .has("\"bash\":\"deny\"")
        .has("mode: subagent");
    world
        .append("skillpm.toml", "accept-wider-tools = [\"codex\"]\n")
        .ok("install");
    world
        .read(".codex/agents/reviewer.toml")
        .has("sandbox_mode = \"read-only\"");
    world.ok("check");
}

#[test]
fn check_passes_in_a_clone_whose_installed_files_are_ignored_and_sees_stale_ones() {
    let world = World::with(&kit());
    world
        .write(
            ".gitignore",
            ".claude/skills/\n.claude/agents/reviewer.md\n",
        )
        .ok("override reviewer mine");
    assert_eq!(
        world.cloned("clone", "").ok("check --json").json()["ok"],
        true
    );
    world
        .append(".claude/agents/mine.md", "more\n")
        .fails("check")
        .has("`.claude/skills/kit` is out of date");
}

#[test]
fn a_skill_at_the_root_moves_with_its_files_to_where_the_client_gives_it_its_name() {
    let files = [
        file("SKILL.md", agent_text("polish", "", "See notes/a.md")),
        file("notes/a.md", "x"),
    ];
    let world = World::with(&files);
    let installed = world.tree(".claude/skills/kit/skills/polish");
    assert!(
        files
            .iter()
            .all(|(path, text)| installed.get(path) == Some(text)),
        "{installed:?}"
    );
    assert!(
        !world.exists(".claude/skills/kit/SKILL.md") && !world.exists(".claude/skills/kit/notes")
    );
    world
        .ok("why polish")
        .has(".claude/skills/kit/skills/polish/SKILL.md");
}

#[test]
fn the_hook_makes_one_hop_and_reads_only_what_was_installed() {
    let world = World::with(&[kit(), vec![agent("other", "", "IDENTITY=other")]].concat());
    world
        .own_agent("other", "", "IDENTITY=ours")
        .ok("override kit:reviewer kit:other");
    std::fs::File::create(world.path(".claude/skills/kit/cache.bin"))
        .unwrap()
        .set_len(100 << 20)
        .unwrap();
    assert_eq!(ask(&world, "reviewer")["updatedInput"], to("kit:reviewer"));
    world
        .read(".claude/skills/kit/agents/reviewer.md")
        .has("IDENTITY=other");
}

#[test]
fn opencode_does_not_get_an_agent_that_may_edit_and_not_write() {
    let world = World::new();
    world.write_all(
        "../kit",
        &[
            agent("a", "disallowedTools: Write", "x"),
            agent("b", "tools: Edit, Write", "x"),
        ],
    );
    world
        .write("skillpm.toml", "project.hosts = [\"opencode\"]\n")
        .ok("install ../kit")
        .has("tool limit of `a`,");
}

#[test]
fn a_users_agent_outside_its_plugin_is_told_where_the_plugin_really_is() {
    let files = [
        kit(),
        vec![agent("strict", "", "Read ${CLAUDE_PLUGIN_ROOT}/rules.md")],
    ]
    .concat();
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

#[test]
fn an_opencode_agent_gets_denials_and_nothing_that_could_undo_the_users() {
    let world = World::new();
    world.write_all("../kit", &[agent("a", "tools: Read, Bash", "x")]);
    world
        .write("skillpm.toml", "project.hosts = [\"opencode\"]\n")
        .ok("install ../kit")
        .has("custom tools");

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
fn a_flat_skill_holds_no_other_skills_file() {
    let world = World::with(&crate::packages::suite());
    world
        .append("skillpm.toml", "[project]\nhosts = [\"codex\"]\n")
        .ok("install");
    let files: Vec<_> = world
        .tree(".agents/skills")
        .into_keys()
        .filter(|it| it.ends_with("SKILL.md"))
        .collect();
    assert_eq!(
        files,
        ["review", "router", "ship", "test"].map(|name| format!("{name}/SKILL.md"))
    );
}
