//! In random projects, `why`, `run` and the installed files agree on every winner.

use proptest::prelude::*;
use proptest::sample::{select, subsequence};

use crate::support::*;

const NAMES: [&str; 2] = ["a", "b"];

const QUALIFIED: [&str; 4] = ["p:a", "p:b", "q:a", "q:b"];

/// Up to three overrides, as the lines of a manifest.
fn overrides() -> impl Strategy<Value = String> {
    let keys = select([&NAMES[..], &QUALIFIED].concat());
    let targets = select([&["mine"][..], &QUALIFIED].concat());
    prop::collection::btree_map(keys, targets, 0..4).prop_map(|overrides| {
        let lines = overrides.into_iter();
        lines
            .map(|(key, target)| format!("overrides.'{key}' = '{target}'\n"))
            .collect()
    })
}

/// A world with the packages `p` and `q`. Every agent has its full name as its identity.
fn linked(own_agents: &[&str], overrides: &str) -> World {
    let world = World::new();
    for package in ["p", "q"] {
        let agents = NAMES.map(|name| agent(name, "", &format!("IDENTITY={package}:{name}")));
        world.write_all(&format!("../{package}"), &agents);
    }
    for name in own_agents.iter().chain(&["mine"]) {
        world.own_agent(name, "", &format!("IDENTITY={name}"));
    }
    world
        .write("skillpm.toml", overrides)
        .ok("install ../p ../q");
    world
}

#[track_caller]
fn assert_all_agree_on(world: &World, name: &str) {
    let bound_to = &world.ok(&format!("why {name} --json")).json()["bound_to"];
    let winner = match bound_to["package"].as_str() {
        Some(package) => format!("{package}:{}", string(&bound_to["name"])),
        None => string(&bound_to["name"]).to_owned(),
    };

    let installed = format!(".claude/skills/{}.md", name.replace(':', "/agents/"));
    world.read(&installed).has(&format!("IDENTITY={winner}\n"));

    let model = Model::calling(&[delegate(name)]);
    world.using(&model).ok("run -p go");
    assert_eq!(model.subagents(), [winner]);
}

proptest! {
    #![proptest_config(seeded(12))]

    #[test]
    fn every_view_has_the_same_winner(
        own_agents in subsequence(&NAMES[..], 0..=2),
        overrides in overrides(),
    ) {
        let world = linked(&own_agents, &overrides);
        for name in QUALIFIED {
            assert_all_agree_on(&world, name);
        }
    }

    #[test]
    fn linking_again_changes_nothing(
        own_agents in subsequence(&NAMES[..], 0..=2),
        overrides in overrides(),
    ) {
        let world = linked(&own_agents, &overrides);
        let files = world.tree(".");
        world.ok("install").stderr_has("nothing to change");
        prop_assert_eq!(world.tree("."), files);
    }
}
