//! Reading packages and definitions as their authors really write them.

use crate::support::*;

#[test]
fn two_packages_keep_a_shared_name_and_the_bare_one_is_ambiguous() {
    let world = World::new();
    world
        .write_all("../a", &[skill("same", "", "A")])
        .write_all("../b", &[skill("same", "", "B")])
        .ok("install ../a ../b");
    assert_eq!(
        world.ok("why b:same --json").json()["bound_to"]["package"],
        "b"
    );
    world
        .refuses("run same")
        .has("could be any of `a:same`, `b:same`");
}

#[test]
fn a_package_and_its_dependency_each_keep_their_own_however_often_installed() {
    let world = World::new();
    world.write_all(
        "../dep",
        &[package("dep", "1.0.0", ""), skill("review", "", "DEP")],
    );
    world.write_all(
        "../wrapper",
        &[
            package(
                "wrapper",
                "1.0.0",
                "[dependencies]\ndep = { path = \"../dep\" }",
            ),
            skill("review", "", "WRAPPER"),
        ],
    );
    world.ok("install ../wrapper");
    let first = world.tree(".");
    world.ok("install ../wrapper");
    assert_eq!(world.tree("."), first);
    world
        .read(".claude/skills/wrapper/skills/review/SKILL.md")
        .has("WRAPPER");
    world
        .read(".claude/skills/dep/skills/review/SKILL.md")
        .has("DEP");
    world.refuses("remove dep").has("`wrapper` needs it");
}

#[test]
fn a_header_that_is_not_yaml_is_read_with_a_warning_and_keeps_its_tool_limit() {
    let world = World::new();
    let broken = "---\nname: picky\ndescription: Use it when: asked\n<example>\nuser: hello\n</example>\ntools: Read\n---\nBODY\n";
    world.write_all(
        "../kit",
        &[
            file("agents/picky.md", broken),
            skill("a", "argument-hint: [x] [y]", "x"),
            file(
                "skills/b/SKILL.md",
                format!("\u{feff}{}", agent_text("b", "", "x")),
            ),
        ],
    );
    world
        .ok("install ../kit")
        .has("is not valid YAML")
        .has("1 more header");
    let info = world.ok("info kit --json").json();
    assert_eq!(
        [
            &info["definitions"][1]["description"],
            &info["definitions"][2]["tools"]
        ],
        [&json!("About b."), &json!(["Read"])]
    );
    world
        .read(".claude/skills/kit/agents/picky.md")
        .has("description: \"Use it when: asked\\n<example>")
        .has("\ntools: Read\n");
}

#[test]
fn a_listing_over_the_clients_budget_is_named() {
    let skills = (0..80).map(|n| {
        file(
            &format!("skills/s{n:02}/SKILL.md"),
            format!("---\ndescription: {}\n---\nx", "word ".repeat(80)),
        )
    });
    let world = World::with(&skills.collect::<Vec<_>>());
    world
        .ok("list")
        .has("over Claude Code's budget")
        .has("kit:s79");
    world
        .append("skillpm.toml", "[project]\ntoken-budget = 8000\n")
        .fails("check")
        .has("over the budget of 8000");
}

#[test]
fn escape_codes_in_a_package_never_reach_the_terminal() {
    let nasty = "\u{1b}]0;owned\u{7}\u{9b}2J\u{202e}";
    let header = format!(
        "---\nname: {0}\ndescription: {0}\n---\n",
        json!(format!("a{nasty}"))
    );
    let files = [
        marketplace(json!([{"name": "kit", "source": "./", "description": nasty}])),
        file("agents/a.md", header),
        hook("Stop", nasty),
        skill("s", "", &format!("{nasty} `no-such` agent")),
    ];
    let world = World::with(&files);
    world.ok("registry add ../kit");
    for command in [
        "info kit",
        "list",
        "search",
        "graph",
        "trust --list",
        "check",
        "info kit --json",
        "graph --mermaid",
    ] {
        world
            .run(command)
            .lacks("\u{1b}")
            .lacks("\u{7}")
            .lacks("\u{9b}")
            .lacks("\u{202e}");
    }
    world.ok("search kit").has("\\u{1b}]0;owned");
}

/// The names of one kind that `list` shows for the only package.
fn listed(world: &World, kind: &str) -> Value {
    world.ok("list --json").json()["packages"][0][kind].clone()
}

/// A skill's file in `folder`, which calls itself `name`.
fn skill_in(folder: &str, name: &str) -> (String, String) {
    file(
        &format!("{folder}/SKILL.md"),
        agent_text(name, "", &format!("BODY-OF-{name}")),
    )
}

/// A skill at the root, with skills and with material beside it.
pub fn suite() -> Files {
    vec![
        skill_in(".", "router"),
        skill_in("review", "review"),
        skill_in("old-review", "review"),
        skill_in("test", "test"),
        skill_in("more/ship", "ship"),
        skill_in("review/sample", "sample"),
        skill_in("tests/fixtures/alpha", "alpha"),
        skill_in("template", "my-skill"),
        skill_in(".codex/skills/review", "review"),
    ]
}

#[test]
fn the_skills_beside_a_root_skill_are_loaded_under_their_own_names() {
    let model = Model::new(|_| say("done"));
    let world = World::with(&suite()).using(&model);
    assert_eq!(
        listed(&world, "skills"),
        json!(["review", "router", "ship", "test"])
    );
    world.ok("run kit:ship");
    model.last().has("BODY-OF-ship");
}

#[test]
fn the_examples_and_fixtures_beside_a_root_skill_are_named() {
    let world = World::new();
    world
        .write_all("../kit", &suite())
        .write_all("../kit", &[agent("helper", "", "x")]);
    world.ok("install ../kit").has(
        "supporting files: `.codex/skills/review/SKILL.md`, `old-review/SKILL.md`, `review/sample/SKILL.md`, \
         `template/SKILL.md`, `tests/fixtures/alpha/SKILL.md`, `agents/helper.md`\n",
    );
}

#[test]
fn a_skill_file_that_a_layout_does_not_load_is_named() {
    for (files, left_out) in [
        (
            vec![skill("a", "", "x"), skill_in("skills/a/inner", "inner")],
            "skills/a/inner/SKILL.md",
        ),
        (
            vec![skill("a", "", "x"), skill_in("extra", "extra")],
            "extra/SKILL.md",
        ),
        (
            vec![
                plugin("kit", "1.0.0"),
                skill_in(".", "a"),
                skill_in("extra", "extra"),
            ],
            "extra/SKILL.md",
        ),
    ] {
        let world = World::new();
        world
            .write_all("../kit", &files)
            .ok("install ../kit")
            .has(&format!("supporting files: `{left_out}`"));
        assert_eq!(listed(&world, "skills"), json!(["a"]));
    }
}

#[test]
fn a_fixture_that_a_search_of_the_whole_package_loads_is_named() {
    let world = World::new();
    world.write_all("../kit", &[skill_in("a", "a"), skill_in("tests/b", "b")]);
    world
        .ok("install ../kit")
        .has("may be only examples: `tests/b/SKILL.md`\n");
}

/// A plugin with `commands` in each form of map that Claude Code accepts.
pub fn mapped_commands() -> Files {
    let commands = json!({
        "plain": {"source": "./commands/first.md"},
        "first": {
            "source": "./text/b.md",
            "description": "From the map",
            "argumentHint": "[who]",
            "model": "haiku",
            "allowedTools": ["Bash(touch:*)"],
        },
        "git:inline": {"content": "INLINE $ARGUMENTS", "description": "Inline"},
        "any": {"source": "./folder"},
        "again": {"source": "./skills/flow/SKILL.md"},
        "whole": {"source": "./tool"},
    });
    vec![
        file(
            ".claude-plugin/plugin.json",
            json!({"name": "kit", "commands": commands}),
        ),
        file("commands/first.md", "---\ndescription: Plain\n---\nPLAIN"),
        file("commands/shadowed.md", "x"),
        file(
            "text/b.md",
            "---\ndescription: From the file\nallowed-tools: Bash(mkdir:*)\n---\nMAPPED",
        ),
        file("folder/sub/deep.md", "---\ndescription: Deep\n---\nDEEP"),
        skill_in("tool", "tool"),
        skill("flow", "", "x"),
    ]
}

#[test]
fn a_map_of_commands_is_installed_under_its_own_names() {
    let world = World::with(&mapped_commands());
    assert_eq!(
        listed(&world, "commands"),
        json!(["again", "first", "git:inline", "plain", "sub:deep", "tool"])
    );
    world
        .read(".claude/skills/kit/commands/plain.md")
        .has("PLAIN");
    world
        .read(".claude/skills/kit/commands/first.md")
        .has("From the map")
        .has("MAPPED")
        .lacks("mkdir");
    world
        .read(".claude/skills/kit/commands/git/inline.md")
        .has("INLINE");
    world
        .read(".claude/skills/kit/skills/flow/SKILL.md")
        .has("name: flow");
    assert!(!world.exists(".claude/skills/kit/commands/shadowed.md"));
}

#[test]
fn a_mapped_command_runs_with_the_fields_of_its_entry() {
    let model = Model::calling(&[("Bash", json!({"command": "touch made"}))]);
    let world = World::with(&mapped_commands()).using(&model);
    world.ok("run first");
    assert!(world.exists("made"));
    model.last().body["model"].to_string().has("haiku");
}

#[test]
fn an_inline_command_runs() {
    let model = Model::new(|_| say("done"));
    World::with(&mapped_commands())
        .using(&model)
        .ok("run kit:git:inline now");
    model.last().has("INLINE now");
}

#[test]
fn what_a_mapped_command_grants_is_a_capability() {
    World::with(&mapped_commands())
        .read("skillpm.lock")
        .has("allowed-tools Bash(touch:*)")
        .lacks("mkdir");
}

#[test]
fn a_marketplace_entrys_map_of_commands_adds_to_the_plugins() {
    let entry = json!({"name": "kit", "source": "./", "commands": {"added": {"content": "x"}}});
    let own = json!({"name": "kit", "commands": {"own": {"content": "x"}}});
    let world = World::with(&[
        marketplace(json!([entry])),
        file(".claude-plugin/plugin.json", own),
    ]);
    assert_eq!(listed(&world, "commands"), json!(["added", "own"]));
}

#[test]
fn a_faulty_entry_in_a_map_of_commands_costs_that_entry() {
    let commands = json!({
        "good": {"content": "x"},
        "gone": {"source": "./gone.md"},
        "empty": {"description": "x"},
        "../up": {"content": "x"},
    });
    let world = World::new();
    world.write(
        "../kit/.claude-plugin/plugin.json",
        json!({"name": "kit", "commands": commands}).to_string(),
    );
    world
        .ok("install ../kit")
        .has("`./gone.md`")
        .has("`empty` is not loaded")
        .has("`../up` is not loaded");
    assert_eq!(listed(&world, "commands"), json!(["good"]));
}

/// `count` skills with one description.
pub fn described(count: usize, description: &str) -> Files {
    let text = format!("---\ndescription: {description}\n---\nx");
    (0..count)
        .map(|n| file(&format!("skills/s{n:02}/SKILL.md"), &text))
        .collect()
}

#[test]
fn the_listing_counts_the_clients_own_skills() {
    let description = "x".repeat(400);
    World::with(&described(57, &description))
        .ok("check")
        .lacks("budget");
    World::with(&described(60, &description))
        .ok("check")
        .has("3 skills by name alone: `kit:s59`, `kit:s58`");
}

#[test]
fn a_wide_character_counts_twice_in_the_listing() {
    World::with(&described(30, &"あ".repeat(400)))
        .ok("check")
        .has("1 skill by name alone");
}

#[test]
fn the_listing_counts_a_patched_description() {
    let world = World::with(&described(58, &"x".repeat(400)));
    world.ok("install").has("over Claude Code's budget");
    world
        .ok("patch s00 --set description=short")
        .lacks("budget");
}

#[test]
fn a_key_of_a_later_release_that_only_describes_a_package_is_passed_over() {
    for (rest, key) in [
        ("keywords = [\"a\"]", "keywords"),
        ("[renamed]\nold = \"new\"", "renamed"),
        ("[project]\nvendor = false\nhosts = [\"cursor\"]", "vendor"),
    ] {
        let world = World::new();
        world.write_all(
            "../kit",
            &[package("kit", "1.0.0", rest), skill("a", "", "x")],
        );
        world
            .ok("install ../kit")
            .has(&format!("`kit`: `skillpm.toml` has the key `{key}`"));
        world.ok("check");
    }
}

#[test]
fn a_key_of_a_later_release_that_could_limit_or_grant_is_refused() {
    for rest in [
        "[flows.a.steps.1]\nneeds = [\"Edit\"]",
        "[flows.a]\ntimeout = 1",
        "[slots.judge]\ntools = [\"Read\"]",
        "[dependencies]\npr-review = { version = \"1\", only = [\"a\"] }",
        "[registries]\nacme = { git = \"x\", signer = \"y\" }",
        "[overrides]\na = [{ use = \"b\", also = true }]",
        "[patches.a]\nsandbox = true",
    ] {
        let world = World::new();
        world.write_all(
            "../kit",
            &[package("kit", "1.0.0", rest), skill("a", "", "x")],
        );
        world
            .refuses("install ../kit")
            .has("skillpm.toml:")
            .has("upgrade skillpm");
    }
}

#[test]
fn a_misspelt_key_of_a_package_is_refused() {
    let world = World::new();
    world.write_all(
        "../kit",
        &[package("kit", "1.0.0", "[flow.a]"), skill("a", "", "x")],
    );
    world.refuses("install ../kit").has("did you mean `flows`?");
}

#[test]
fn what_a_repository_chooses_as_a_project_does_not_keep_it_from_being_a_package() {
    let manifest = file(
        "skillpm.toml",
        "[dependencies]\npr-review = { only = [\"a\"] }\n",
    );
    assert_eq!(
        World::with(&[manifest, skill("a", "", "x")]).installed(),
        ["kit"]
    );
}

#[test]
fn a_projects_own_manifest_takes_no_unknown_key() {
    World::new()
        .write("skillpm.toml", "[renamed]\n")
        .refuses("install")
        .has("unknown field `renamed`");
}

#[test]
fn a_lock_of_release_0_1_passes_though_it_lacks_the_grants_of_what_was_not_loaded_then() {
    let sibling = file(
        "deploy/SKILL.md",
        agent_text("deploy", "allowed-tools: Bash(touch:*)", "x"),
    );
    for files in [vec![skill_in(".", "router"), sibling], mapped_commands()] {
        let world = World::with(&files);
        let mut lock: toml::Table = world.read("skillpm.lock").parse().unwrap();
        lock.remove("revision");
        lock["package"][0]
            .as_table_mut()
            .unwrap()
            .remove("capabilities")
            .unwrap();
        world
            .write("skillpm.lock", lock.to_string())
            .ok("install --locked");
    }
}
