//! How we read a package, held against how the client reads it.

use std::collections::BTreeSet;

use super::{calling, run_client, start, trust_project};
use crate::package::samples::{described, mapped_commands, suite};
use crate::real::corpus;
use crate::support::*;

/// What the client made of a project's plugins.
struct Loaded {
    init: Value,
    /// All the text of its request, which includes its listing of skills.
    request: String,
}

impl Loaded {
    /// Runs the client with `arguments`, and asserts that every plugin loads.
    #[track_caller]
    fn with(world: &World, arguments: &str) -> Self {
        let model = Model::lenient(|_| say("done"));
        let init = run_client(world, &model, arguments);
        assert_eq!(init["plugin_errors"], Value::Null);
        Self {
            init,
            request: model.last().text(),
        }
    }

    /// Runs the client on the plugins in `.claude/skills`.
    #[track_caller]
    fn from(world: &World) -> Self {
        Self::with(world, "-p go --plugin-dir .claude/skills")
    }

    /// Returns the names in one field of `init` that belong to a plugin.
    fn qualified(&self, field: &str) -> BTreeSet<String> {
        let names = strings(&self.init[field]).into_iter();
        names
            .filter(|name| name.contains(':'))
            .map(str::to_owned)
            .collect()
    }
}

/// Returns the lines of the client's listing that are about `kit`.
fn listing(world: &World) -> BTreeSet<String> {
    let request = Loaded::from(world).request;
    let lines = request.lines().filter(|line| line.starts_with("- kit:"));
    lines.map(str::to_owned).collect()
}

/// Returns the qualified names of these kinds, from the output of `list --json`.
fn listed_names(list: &Value, kinds: &[&str]) -> BTreeSet<String> {
    let mut names = BTreeSet::new();
    for package in items(&list["packages"]) {
        for name in kinds.iter().flat_map(|kind| strings(&package[kind])) {
            names.insert(format!("{}:{name}", string(&package["name"])));
        }
    }
    names
}

#[test]
#[ignore = "needs claude and the corpus"]
fn the_client_loads_just_the_names_that_list_shows() {
    // The plugins' own servers and hooks are other people's programs, and are not to be run.
    let arguments = r#"-p hello --strict-mcp-config --settings '{"disableAllHooks": true}'"#;

    for name in corpus::expected()
        .into_keys()
        .chain(["wshobson-commands".to_owned()])
    {
        let world = World::new();
        world.ok(&format!(
            "install {} --all --yes",
            corpus::unpack(&world, &name)
        ));
        trust_project(&world);
        let loaded = Loaded::with(&world, arguments);
        let list = world.ok("list --json").json();
        assert_eq!(
            loaded.qualified("agents"),
            listed_names(&list, &["agents"]),
            "{name}"
        );

        let ours = listed_names(&list, &["skills", "commands"]);
        let theirs = loaded.qualified("slash_commands");
        assert_eq!(Vec::from_iter(&theirs - &ours), NONE, "{name}");
        // `init` leaves out the skills that only the model may call; those are in its listing.
        for skill in ours.difference(&theirs) {
            loaded.request.has(&format!("- {skill}"));
        }
    }
}

#[test]
#[ignore = "needs claude"]
fn the_client_lists_the_skills_beside_a_root_skill() {
    let expected =
        ["review", "router", "ship", "test"].map(|name| format!("- kit:{name}: About {name}."));
    assert_eq!(listing(&World::with(&suite())), expected.into());
}

#[test]
#[ignore = "needs claude"]
fn the_client_lists_a_map_of_commands_as_it_does_in_the_authors_own_files() {
    let unaided = World::new();
    unaided.write_all(".claude/skills/kit", &mapped_commands());
    let expected = listing(&unaided);

    assert!(
        expected.contains("- kit:first: From the map"),
        "{expected:#?}"
    );
    assert_eq!(listing(&World::with(&mapped_commands())), expected);
}

/// 56 skills that nearly fill the client's budget, and one more with a description of `length`
/// characters.
fn nearly_full_listing(length: usize) -> Files {
    let last = format!("---\ndescription: {}\n---\nx", "x".repeat(length));
    let mut files = described(56, &"x".repeat(400));
    files.push(file("skills/s56/SKILL.md", last));
    files
}

#[test]
#[ignore = "needs claude"]
fn we_warn_of_just_the_skills_that_the_client_lists_by_name_alone() {
    let ascii = "x".repeat(400);

    for (files, count) in [
        (nearly_full_listing(602), 0),
        (nearly_full_listing(603), 1),
        (described(60, &ascii), 3),
        (described(33, &"あ".repeat(400)), 4),
    ] {
        let world = World::with(&files);
        let lines = listing(&world);
        let cut: Vec<_> = lines
            .iter()
            .rev()
            .filter(|line| !line.contains(": "))
            .map(|line| line.trim_start_matches("- "))
            .collect();
        assert_eq!(cut.len(), count);

        let checked = world.ok("check");
        if cut.is_empty() {
            checked.never_says("budget");
        } else {
            checked.stderr_has(&format!("by name alone: `{}`\n", cut.join("`, `")));
        }
    }
}

#[test]
#[ignore = "needs claude"]
fn check_knows_every_agent_that_the_client_has() {
    let loaded = Loaded::from(&World::with(&kit()));
    let agents = strings(&loaded.init["agents"]);
    assert!(agents.contains(&"statusline-setup"), "{agents:?}");

    let calls: String = agents
        .iter()
        .map(|agent| format!("subagent_type: {agent}\n"))
        .collect();
    World::with(&kit())
        .own_skill("all", "", &calls)
        .ok("check")
        .never_says("warning");
}

#[test]
#[ignore = "needs claude"]
fn each_tool_of_the_client_is_offered_by_a_run_or_named_in_a_warning() {
    let loaded = Loaded::from(&World::with(&kit()));
    let mut tools = strings(&loaded.init["tools"]);
    // A run has nothing to search for, since it offers all its tools at once. `Task` is `Agent`.
    tools.retain(|tool| !matches!(*tool, "ToolSearch" | "Task") && !tool.starts_with("mcp__"));
    assert!(tools.contains(&"WebSearch"), "{tools:?}");

    let model = Model::saying("done");
    let world = World::new().using(&model);
    world.own_skill(
        "all",
        &format!("allowed-tools: {}", tools.join(", ")),
        "Go.",
    );
    let run = world.ok("run all --trust --output-format stream-json");

    let events = run.json_lines();
    let offered = strings(&find(&events, "subtype", "init")["tools"]);
    for tool in tools {
        let is_named = run.stderr.contains(&format!("the tool `{tool}`"));
        assert_ne!(offered.contains(&tool), is_named, "{tool}");
    }
}

#[test]
#[ignore = "needs claude"]
fn the_client_loads_a_renamed_package_without_its_unreadable_agent() {
    let world = World::new();
    world
        .write_all("../kit", &kit())
        .write("../kit/agents/aged.md", b"---\ntools: Read\n\xe9\n---\n");
    world.ok("install ../kit --as ours");

    let agents = Vec::from_iter(Loaded::from(&world).qualified("agents"));
    assert_eq!(agents, ["ours:reviewer"]);
}

#[test]
#[ignore = "needs claude"]
fn frontmatter_that_is_not_yaml_keeps_its_tool_limit() {
    let text = "\
---
name: picky
description: Use when: asked
<example>
user: hi
</example>
tools: Read
---
IDENTITY=picky
";
    let model = calling(delegate("kit:picky"));
    start(&World::with(&[file("agents/picky.md", text)]), &model);
    assert_eq!(model.first_of("picky").tools(), ["Read"]);
}

#[test]
#[ignore = "needs claude"]
fn a_packages_hook_finds_its_files() {
    let copy = hook(
        "SessionStart",
        "cp \"${CLAUDE_PLUGIN_ROOT}/data/note\" hooked",
    );
    let world = World::with(&[copy, file("data/note", "THE-NOTE")]);
    start(&world, &Model::lenient(|_| say("done")));
    assert_eq!(world.read("hooked"), "THE-NOTE");
}

#[test]
#[ignore = "needs claude and mcp-server-filesystem"]
fn a_packages_server_finds_its_files() {
    let server =
        json!({"command": "mcp-server-filesystem", "args": ["${CLAUDE_PLUGIN_ROOT}/data"]});
    let world = World::with(&[
        mcp_servers(json!({"files": server})),
        file("data/note", "THE-NOTE"),
    ]);
    let note = world.path(".claude/skills/kit/data/note");
    let model = calling(tool(
        "mcp__plugin_kit_files__read_text_file",
        json!({"path": note}),
    ));
    start(&world, &model);
    model.last().has("THE-NOTE");
}
