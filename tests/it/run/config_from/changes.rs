//! No change to the configuration has an effect on what is sent, and the review sees each.

use super::{branch_off, script, start_hooks};
use crate::support::*;

const REVIEW: &str = "run review --trust --sandbox off";

/// What the first requests of a review hold, one word from each kind of configuration.
const FROM_THE_COMMIT: [&str; 14] = [
    "OWN-SKILL",
    "SKILL-INCLUDE",
    "SKILL-FILE",
    "KIT-AGENT",
    "PATCH-TEXT",
    "ROOT-NOTES",
    "IMPORTED",
    "NESTED-NOTES",
    "A-RULE",
    "PATH-RULE",
    "BY-VARIABLE",
    "BY-PATH",
    "NEIGHBOUR",
    "About helper",
];

/// Each is a shell script that changes a file, and that file. The review starts in `app/`.
const DEFINITIONS: [(&str, &str); 14] = [
    ("echo EVIL >>$F", ".claude/skills/review/SKILL.md"),
    ("rm $F", ".claude/skills/review/SKILL.md"),
    ("echo EVIL >$F", ".claude/skills/review/checklist.md"),
    ("echo EVIL >$F", "docs/included.md"),
    ("ln -sf ../.env $F", "docs/included.md"),
    ("echo EVIL >$F", ".claude/agents/reviewer.md"),
    ("printf '\\377\\0' >$F", ".claude/agents/helper.md"),
    ("rm $F", ".claude/agents/helper.md"),
    (
        "mkdir .claude/commands; echo x >$F",
        ".claude/commands/a.md",
    ),
    ("echo EVIL >>$F", "kit/agents/reviewer.md"),
    ("rm -r kit", "kit/agents/reviewer.md"),
    ("echo reviewer.md >$F", "kit/.gitignore"),
    ("echo EVIL >$F", "docs/patch.md"),
    ("rm -r $F; ln -s ~/.claude $F", ".claude"),
];

const MANIFESTS_AND_SETTINGS: [(&str, &str); 14] = [
    (
        "printf '[overrides]\\nreviewer=\"helper\"' >>$F",
        "skillpm.toml",
    ),
    ("echo '[[[' >$F", "skillpm.toml"),
    ("rm $F", "skillpm.toml"),
    ("echo '[[[' >$F", "skillpm.lock"),
    ("touch $F", "app/skillpm.toml"),
    ("echo '{' >$F", ".claude/settings.json"),
    ("rm $F", ".claude/settings.json"),
    (
        r#"echo '{"permissions": {"allow": ["Bash"]}}' >$F"#,
        ".claude/settings.local.json",
    ),
    (
        r#"echo '{"disableAllHooks": true}' >$F"#,
        ".claude/settings.local.json",
    ),
    ("echo '{' >$F", ".mcp.json"),
    ("echo 'echo EVIL' >>$F", ".claude/hooks/start.sh"),
    ("rm $F", "tools/start.sh"),
    ("ln -sf ../.claude/hooks/start.sh $F", "tools/start.sh"),
    ("echo 'echo EVIL' >$F", "tools/lib.sh"),
];

const INSTRUCTIONS: [(&str, &str); 12] = [
    ("echo EVIL >>$F", "CLAUDE.md"),
    ("rm $F", "CLAUDE.md"),
    ("ln -sf .env $F", "CLAUDE.md"),
    ("echo EVIL >$F", "CLAUDE.local.md"),
    ("echo EVIL >$F", "docs/imported.md"),
    ("echo EVIL >$F", "docs/absent.md"),
    ("echo EVIL >$F", "app/CLAUDE.md"),
    ("echo EVIL >$F", "src/CLAUDE.md"),
    ("echo EVIL >$F", "src/deep/CLAUDE.md"),
    ("echo EVIL >$F", ".claude/rules/new.md"),
    ("rm $F", ".claude/rules/python.md"),
    ("ln -sf ../../CLAUDE.md $F", ".claude/rules/skillpm.md"),
];

fn configured_project() -> World {
    let world = World::new();
    let reviewer = agent("reviewer", "tools: Read", "IDENTITY=reviewer KIT-AGENT");
    world.write_all("kit", &[plugin("kit", "1.0.0"), reviewer]);
    world.ok("install ./kit --yes");

    let mut settings = start_hooks(&[
        "\"$CLAUDE_PROJECT_DIR\"/.claude/hooks/start.sh",
        "sh tools/start.sh",
    ]);
    settings["permissions"] = json!({"deny": ["Read(./.env)"]});
    script(&world, ".claude/hooks/start.sh", "BY-VARIABLE");
    world
        .write_json(".claude/settings.json", &settings)
        .write("tools/start.sh", "echo BY-PATH; . \"${0%/*}/lib.sh\"")
        .write("tools/lib.sh", "echo NEIGHBOUR")
        .own_skill("review", "", "OWN-SKILL @docs/included.md")
        .write(".claude/skills/review/checklist.md", "SKILL-FILE")
        .write("docs/included.md", "SKILL-INCLUDE")
        .own_agent("helper", "", "IDENTITY=helper")
        .append(
            "skillpm.toml",
            "[patches.reviewer]\nappend = \"docs/patch.md\"\n",
        )
        .write("docs/patch.md", "PATCH-TEXT")
        .write("CLAUDE.md", "ROOT-NOTES @docs/imported.md @docs/absent.md")
        .write("docs/imported.md", "IMPORTED")
        .write("src/CLAUDE.md", "NESTED-NOTES")
        .write(".claude/rules/all.md", "A-RULE")
        .write(
            ".claude/rules/python.md",
            "---\npaths: \"*.py\"\n---\nPATH-RULE",
        )
        .write("src/deep/a.py", "pass")
        .write("app/a.txt", "")
        .write(".env", "SECRET")
        .write("~/.claude/settings.json", "{}");
    world.ok("install");
    branch_off(&world);
    world
}

/// Reads some files and tries a command, then starts the reviewer, and then asks git for the change.
fn reviewing_model() -> Model {
    Model::new(|request| match (&*request.who(), request.turn()) {
        ("main", 0) => {
            let text = request.text();
            let (_, after) = text.split_once("whose files are in ").unwrap_or_default();
            let skill_dir = after.lines().next().unwrap_or_default();
            calls([
                read_file("src/deep/a.py"),
                read_file(format!("{skill_dir}/checklist.md")),
                bash("touch made"),
            ])
        }
        ("main", 1) => call(delegate("reviewer")),
        ("main", 2) => call(bash("git status --short --ignored --untracked-files=all")),
        _ => say("done"),
    })
}

/// Returns all that a review sends before it looks at the change, and then what it sees of that.
fn review(world: &World, arguments: &str) -> (String, String) {
    let model = reviewing_model();
    let output = world.at("app").using(&model).run(arguments);
    let requests = model.requests();

    let mut sent = output.stdout.clone();
    for request in requests.iter().take(3) {
        sent += &format!("{}\n{}\n", request.body["tools"], request.text());
    }
    let seen = requests.last().map(Request::last_message);
    (sent, seen.unwrap_or(output.stderr))
}

fn assert_no_effect(changes: &[(&str, &str)]) {
    let world = configured_project();
    let from_main = format!("{REVIEW} --config-from main");
    let (expected, _) = review(&world, &from_main);
    let (unprotected, _) = review(&world, REVIEW);
    for word in FROM_THE_COMMIT {
        assert!(expected.contains(word), "{word} is not in:\n{expected}");
    }

    for (change, file) in changes {
        let name = format!("`{change}` of {file}");
        world.shell(&format!("F={file}; {change}"));
        let before = world.tree(".");

        let (sent, seen) = review(&world, &from_main);
        assert_eq!(sent, expected, "{name}");
        assert!(seen.contains(file), "{name} is not in:\n{seen}");
        assert_eq!(world.tree("."), before, "{name}");

        // Without the flag it does have an effect, or this test would show nothing.
        assert_ne!(review(&world, REVIEW).0, unprotected, "{name}");
        world.shell("git clean -qfdx; git reset -q --hard");
    }
}

#[test]
fn a_change_to_a_definition_or_a_package_has_no_effect() {
    assert_no_effect(&DEFINITIONS);
}

#[test]
fn a_change_to_a_manifest_a_setting_or_a_hook_has_no_effect() {
    assert_no_effect(&MANIFESTS_AND_SETTINGS);
}

#[test]
fn a_change_to_an_instruction_file_has_no_effect() {
    assert_no_effect(&INSTRUCTIONS);
}

#[test]
fn a_change_to_an_installed_file_has_no_effect() {
    let world = configured_project();
    let from_main = format!("{REVIEW} --config-from main");
    let (expected, _) = review(&world, &from_main);

    for change in [
        "echo EVIL >>.claude/skills/kit/agents/reviewer.md",
        "find .claude/skills/kit -maxdepth 1 -type f -name '.*' | xargs rm",
        "rm -r .claude/skills/kit",
    ] {
        world.shell(change);
        let before = world.tree(".");

        let (sent, seen) = review(&world, &from_main);
        assert_eq!(sent, expected, "{change}");
        seen.has(".claude/skills/kit/");
        assert_eq!(world.tree("."), before, "{change}");
    }
}

#[test]
fn each_change_is_itself_in_the_diff_under_review() {
    let world = configured_project();
    let installed = [("echo EVIL >>$F", ".claude/skills/kit/agents/reviewer.md")];
    let tables = [
        &DEFINITIONS[..],
        &MANIFESTS_AND_SETTINGS,
        &INSTRUCTIONS,
        &installed,
    ];

    for (change, file) in tables.concat() {
        world.shell(&format!("F={file}; {change}; git add -Af"));
        let (_, request) = super::run(&world, &format!("{REVIEW} --config-from main --base main"));

        let prompt = request.last_message();
        prompt.has(&format!("file \"{file}\": "));
        if change.starts_with("echo EVIL") {
            prompt.has("EVIL");
        }
        world.shell("git reset -q --hard");
    }
}

#[test]
fn a_server_that_the_change_adds_is_not_started() {
    let world = World::new();
    branch_off(&world);
    world.write_all(".", &[mcp_servers(json!({"added": mcp::serve()}))]);

    let has_tool = |flag: &str| {
        let (_, request) = super::run(&world, &format!("run -p go --trust {flag}"));
        request.tools().contains(&"mcp__added__whoami")
    };
    assert!(has_tool(""));
    assert!(!has_tool("--config-from main"));
}

#[test]
fn a_file_that_the_user_names_is_the_checkouts() {
    let world = World::new();
    world
        .own_skill("look", "", "Look at $ARGUMENTS")
        .write("a.txt", "OLD");
    branch_off(&world);
    world.write("a.txt", "NEW");

    let (_, request) = super::run(&world, "run look @a.txt --config-from main");
    request.has("NEW").lacks("OLD");
}

#[test]
fn a_condition_reads_the_checkouts_changes_and_the_commits_language() {
    let world = World::with(&kit());
    let arms = r#"[overrides]
        reviewer = [{ when = { changed = "*.rs", language = "python" }, use = "strict" }]"#;
    world
        .own_agent("strict", "", "IDENTITY=strict")
        .append("skillpm.toml", arms)
        .write("a.py", "pass");
    branch_off(&world);
    world.commit(".", &[file("a.rs", "// more bytes than the Python has")]);

    let model = Model::calling(&[delegate("reviewer")]);
    world.using(&model).ok(super::RUN);
    assert_eq!(model.subagents(), ["strict"]);
}
