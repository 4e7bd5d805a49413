//! The real Claude Code, with a scripted model, on what skillpm installed.

use std::path::Path;

use super::{corpus, expected, strings};
use crate::support::model::to;
use crate::support::world::{BINARY, Output};
use crate::support::*;

/// The main agent makes one call.
fn calling(tool: &'static str, input: Value) -> Model {
    Model::start(false, move |request| {
        if request.text().contains("START") && request.who() == "main" && request.turn() == 0 {
            call(tool, input.clone())
        } else {
            say("done")
        }
    })
}

fn quiet(world: &World, model: &Model) -> World {
    world
        .using(model)
        .env("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", 1)
}

/// Runs the client in a trusted project, and returns its `init` message.
fn claude(world: &World, model: &Model) -> Value {
    world.write(
        "~/.claude.json",
        json!({"projects": {world.project.to_str().unwrap(): {"hasTrustDialogAccepted": true}}})
            .to_string(),
    );
    let arguments =
        "-p START --output-format stream-json --verbose --allowedTools Skill,mcp__plugin_kit_files";
    let lines = Output::of(
        quiet(world, model)
            .program("claude", arguments)
            .spawn()
            .unwrap(),
    )
    .exits(0)
    .lines();
    lines
        .into_iter()
        .find(|line| line["subtype"] == "init")
        .unwrap()
}

fn who_runs(world: &World, tool: &'static str, input: Value) -> String {
    let model = calling(tool, input);
    claude(world, &model);
    model.subagents().concat()
}

fn on_path(world: &World) -> World {
    world.clone().env(
        "PATH",
        format!(
            "{}:{}",
            Path::new(BINARY).parent().unwrap().display(),
            std::env::var("PATH").unwrap()
        ),
    )
}

#[test]
#[ignore = "needs claude"]
fn the_projects_agent_starts_however_it_is_called_with_or_without_skillpm() {
    let files = [
        kit(),
        vec![skill(
            "forked",
            "context: fork\nagent: kit:reviewer",
            "Review.",
        )],
    ]
    .concat();
    let all = |world: &World| {
        let ways = [
            ("Agent", to("reviewer")),
            ("Agent", to("kit:reviewer")),
            ("Agent", to("Kit:Re Viewer")),
            ("Skill", json!({"skill": "kit:forked"})),
        ];
        ways.map(|(tool, input)| who_runs(world, tool, input))
    };
    let unaided = World::new();
    unaided
        .write_all(".claude/skills/kit", &files)
        .own_agent("reviewer", "", "IDENTITY=ours");
    assert_eq!(all(&unaided), ["ours", "plugin", "plugin", "plugin"]);

    let world = World::with(&files);
    world
        .own_agent("custom", "", "IDENTITY=ours")
        .ok("override reviewer custom");
    assert_eq!(all(&on_path(&world)), ["ours"; 4]);
    let clone = world.cloned("clone", "");
    assert!(
        !clone
            .program("sh", "-c 'command -v skillpm'")
            .status()
            .unwrap()
            .success(),
        "skillpm must not be on PATH"
    );
    assert_eq!(all(&clone), ["ours"; 4]);
}

#[test]
#[ignore = "needs claude"]
fn the_hook_follows_an_edit_a_branch_and_a_user_scope_plugin_and_denies_an_empty_slot() {
    let world = on_path(&World::with(
        &[kit(), vec![package("kit", "1.0.0", "[slots.judge]")]].concat(),
    ));
    world
        .own_agent("custom", "", "IDENTITY=before")
        .own_agent("ts-eye", "", "IDENTITY=typescript");
    world.ok("override reviewer custom");
    world.ok("override reviewer ts-eye --when changed-language=typescript");
    world.commit(".", &[]);
    world.own_agent("custom", "", "IDENTITY=edited");
    assert_eq!(who_runs(&world, "Agent", to("kit:reviewer")), "edited");
    world.write("app.ts", "x\n");
    assert_eq!(who_runs(&world, "Agent", to("kit:reviewer")), "typescript");

    let model = calling("Agent", to("kit:judge"));
    claude(&world, &model);
    model.last().has("skillpm override judge <AGENT>");

    let other = world.beside("other");
    other
        .own_agent("reviewer", "", "IDENTITY=ours")
        .ok("install -g ../kit");
    assert_eq!(who_runs(&other, "Agent", to("kit:reviewer")), "ours");
}

#[test]
#[ignore = "needs claude and the corpus"]
fn the_client_loads_just_the_names_that_list_shows() {
    for name in expected()
        .keys()
        .map(String::as_str)
        .chain(["wshobson-commands"])
    {
        let world = World::new();
        world.ok(&format!("install {} --all --yes", corpus(&world, name)));
        // The plugins' own servers and hooks are other people's programs, and are not to be run.
        world.write(
            "~/.claude.json",
            json!({"projects": {world.project.to_str().unwrap(): {"hasTrustDialogAccepted": true}}})
                .to_string(),
        );
        let arguments = "-p hello --output-format stream-json --verbose --strict-mcp-config --settings '{\"disableAllHooks\": true}'";
        let model = Model::start(false, |_| say("done"));
        let lines = Output::of(
            quiet(&world, &model)
                .program("claude", arguments)
                .spawn()
                .unwrap(),
        )
        .exits(0)
        .lines();
        let init = lines.iter().find(|line| line["subtype"] == "init").unwrap();
        assert_eq!(init["plugin_errors"], Value::Null, "{name}");

        let packages = world.ok("list --json").json()["packages"]
            .as_array()
            .unwrap()
            .clone();
        let listed = |kinds: &[&str]| -> std::collections::BTreeSet<_> {
            let names = |it: &Value| {
                kinds
                    .iter()
                    .flat_map(|kind| strings(&it[kind]))
                    .map(|name| format!("{}:{name}", it["name"].as_str().unwrap()))
                    .collect::<Vec<_>>()
            };
            packages.iter().flat_map(names).collect()
        };
        let loaded = |field: &str| {
            strings(&init[field])
                .into_iter()
                .filter(|name| name.contains(':'))
                .collect::<std::collections::BTreeSet<_>>()
        };
        assert_eq!(loaded("agents"), listed(&["agents"]), "{name}");
        // `init` leaves out the skills that only the model may call; those are in its listing.
        let (request, skills) = (model.last().text(), listed(&["skills", "commands"]));
        assert_eq!(
            Vec::from_iter(loaded("slash_commands").difference(&skills)),
            [""; 0],
            "{name}"
        );
        assert_eq!(
            Vec::from_iter(
                skills
                    .difference(&loaded("slash_commands"))
                    .filter(|skill| !request.contains(&format!("- {skill}")))
            ),
            [""; 0],
            "{name}"
        );
    }
}

#[test]
#[ignore = "needs claude and mcp-server-filesystem"]
fn a_broken_header_keeps_its_limit_and_hooks_servers_and_the_plugin_root_work() {
    let world = World::with(&[
        file(
            "agents/picky.md",
            "---\nname: picky\ndescription: Use when: asked\n<example>\nuser: hi\n</example>\ntools: Read\n---\nIDENTITY=picky\n",
        ),
        hook(
            "SessionStart",
            "cp \"${CLAUDE_PLUGIN_ROOT}/data/note\" hooked",
        ),
        file(
            ".mcp.json",
            json!({"mcpServers": {"files": {"command": "mcp-server-filesystem", "args": ["${CLAUDE_PLUGIN_ROOT}/data"]}}}),
        ),
        file("data/note", "THE-NOTE"),
    ]);
    let model = calling("Agent", to("kit:picky"));
    claude(&world, &model);
    assert_eq!(
        (model.first_of("picky").tools(), world.read("hooked")),
        (vec!["Read"], "THE-NOTE".to_owned())
    );
    let model = calling(
        "mcp__plugin_kit_files__read_text_file",
        json!({"path": world.path(".claude/skills/kit/data/note")}),
    );
    claude(&world, &model);
    model.last().has("THE-NOTE");
}

#[test]
#[ignore = "needs claude"]
fn run_via_claude_needs_no_trusted_folder_and_carries_a_run_override() {
    let world = World::with(&kit());
    world
        .own_agent("custom", "", "IDENTITY=custom")
        .own_agent("guest", "", "IDENTITY=guest")
        .ok("override reviewer custom");
    for world in [&world, &on_path(&world)] {
        for (flags, who) in [("", "custom"), ("--override reviewer=guest", "guest")] {
            let model = calling("Agent", to("kit:reviewer"));
            quiet(world, &model)
                .ok(&format!("run flow START --via claude {flags}"))
                .has("done");
            model.first_of("main").has("FLOW-BODY");
            assert_eq!(model.subagents(), [who]);
        }
    }
}

/// The instruction files that reach the model, in a session that reads a file in a subfolder and one in the plugin.
fn instructions_sent(world: &World) -> Vec<&'static str> {
    let reads = ["backend/main.py", ".claude/skills/kit/notes.txt"]
        .map(|path| ("Read", json!({"file_path": world.path(path)})));
    let model = Model::start(false, move |request| {
        if request.turn() == 0 {
            calls(reads.clone())
        } else {
            say("done")
        }
    });
    claude(world, &model);
    let sent = model.last().text();
    let all = INSTRUCTION_FILES.into_iter().chain(["the author's guide"]);
    all.filter(|path| sent.contains(&format!("MARK({path})")))
        .collect()
}

const INSTRUCTION_FILES: [&str; 5] = [
    "CLAUDE.md",
    ".claude/CLAUDE.md",
    "AGENTS.md",
    "backend/AGENTS.md",
    ".claude/rules/team.md",
];

#[test]
#[ignore = "needs claude"]
fn the_client_sends_the_same_instructions_with_or_without_us() {
    let guide = "MARK(the author's guide)";
    let package = [
        kit(),
        vec![
            file("notes.txt", "x"),
            file("CLAUDE.md", guide),
            file("AGENTS.md", guide),
        ],
    ]
    .concat();
    for mix in 0..1 << INSTRUCTION_FILES.len() {
        let chosen = INSTRUCTION_FILES
            .iter()
            .enumerate()
            .filter(|(bit, _)| mix >> bit & 1 == 1);
        let chosen: Vec<_> = chosen.map(|(_, path)| *path).collect();
        let write = |world: &World| {
            for path in &chosen {
                world.append(path, &format!("\nMARK({path})\n"));
            }
            world.write("backend/main.py", "x");
        };
        let unaided = World::new();
        write(&unaided);
        let expected = instructions_sent(&unaided);

        let before = World::with(&package);
        write(&before);
        before.ok("override reviewer mine");
        assert_eq!(
            instructions_sent(&before),
            expected,
            "made before: {chosen:?}"
        );

        let after = World::with(&package);
        after.ok("override reviewer mine");
        write(&after);
        // No import can name a nested file ahead of time, so that takes the `install` which `check` asks for.
        if expected.contains(&"backend/AGENTS.md") {
            after.ok("check").has("from reading an AGENTS.md");
            after.ok("install");
        }
        let sent = instructions_sent(&after);
        assert!(
            expected.iter().all(|path| sent.contains(path)),
            "made after: {chosen:?} sends {sent:?}"
        );
    }
}
