//! How we read a package, held against how the real Claude Code reads it.

use std::collections::BTreeSet;

use super::strings;
use crate::packages::{described, mapped_commands, suite};
use crate::support::world::Output;
use crate::support::*;

/// Runs the client on the plugins in `.claude/skills`, and returns its `init` message and its first request.
fn start(world: &World) -> (Value, String) {
    let model = Model::start(false, |_| say("done"));
    let world = world
        .using(&model)
        .env("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", 1);
    let arguments = "-p go --output-format stream-json --verbose --plugin-dir .claude/skills";
    let lines = Output::of(world.program("claude", arguments).spawn().unwrap())
        .exits(0)
        .lines();

    let init = lines
        .into_iter()
        .find(|line| line["subtype"] == "init")
        .unwrap();
    assert_eq!(init["plugin_errors"], Value::Null);
    (init, model.last().text())
}

/// The lines of the client's listing that are about `kit`.
fn listing(world: &World) -> BTreeSet<String> {
    start(world)
        .1
        .lines()
        .filter(|line| line.starts_with("- kit:"))
        .map(str::to_owned)
        .collect()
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

#[test]
#[ignore = "needs claude"]
fn we_warn_of_just_the_skills_that_the_client_lists_by_name_alone() {
    let ascii = "x".repeat(400);
    let with_last = |length| [described(56, &ascii), vec![skill_of(length)]].concat();
    for (files, count) in [
        (with_last(602), 0),
        (with_last(603), 1),
        (described(60, &ascii), 3),
        (described(33, &"あ".repeat(400)), 4),
    ] {
        let world = World::with(&files);
        let lines = listing(&world);
        let cut: Vec<_> = lines
            .iter()
            .rev()
            .filter(|line| !line.contains(": "))
            .map(|line| &line[2..])
            .collect();
        assert_eq!(cut.len(), count);

        let checked = world.ok("check");
        if cut.is_empty() {
            checked.lacks("budget");
        } else {
            checked.has(&format!("by name alone: `{}`\n", cut.join("`, `")));
        }
    }
}

/// The skill `s56`, with a description of `length` characters.
fn skill_of(length: usize) -> (String, String) {
    file(
        "skills/s56/SKILL.md",
        format!("---\ndescription: {}\n---\nx", "x".repeat(length)),
    )
}

#[test]
#[ignore = "needs claude"]
fn check_knows_every_agent_that_the_client_has() {
    let agents = strings(&start(&World::with(&kit())).0["agents"]);
    assert!(
        agents.contains(&"statusline-setup".to_owned()),
        "{agents:?}"
    );

    let calls: String = agents
        .iter()
        .map(|agent| format!("subagent_type: {agent}\n"))
        .collect();
    World::with(&kit())
        .own_skill("all", "", &calls)
        .ok("check")
        .lacks("warning");
}

#[test]
#[ignore = "needs claude"]
fn the_client_loads_a_renamed_package_without_its_unreadable_agent() {
    let world = World::new();
    world
        .write_all("../kit", &kit())
        .write("../kit/agents/aged.md", b"---\ntools: Read\n\xe9\n---\n");
    world.ok("install ../kit --as ours");

    let mut agents = strings(&start(&world).0["agents"]);
    agents.retain(|agent| agent.contains(':'));
    assert_eq!(agents, ["ours:reviewer"]);
}
