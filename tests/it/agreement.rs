//! In random projects, `why`, `run` and the installed files agree on every winner.

use proptest::prelude::*;
use proptest::sample::{select, subsequence};

use crate::support::model::to;
use crate::support::*;

const NAMES: [&str; 2] = ["a", "b"];
const QUALIFIED: [&str; 4] = ["p:a", "p:b", "q:a", "q:b"];

fn overrides() -> impl Strategy<Value = String> {
    let keys = select([&NAMES[..], &QUALIFIED].concat());
    let targets = select([&["mine"][..], &QUALIFIED].concat());
    let line = |(key, target)| format!("overrides.'{key}' = '{target}'\n");
    prop::collection::btree_map(keys, targets, 0..4)
        .prop_map(move |all| all.into_iter().map(line).collect())
}

proptest! {
    #![proptest_config(seeded(12))]

    #[test]
    fn they_agree_and_linking_again_changes_nothing(own in subsequence(&NAMES[..], 0..=2), overrides in overrides()) {
        let world = World::new();
        for package in ["p", "q"] {
            let agents = NAMES.map(|name| agent(name, "", &format!("IDENTITY={package}:{name}")));
            world.write_all(&format!("../{package}"), &agents);
        }
        for name in own.into_iter().chain(["mine"]) {
            world.own_agent(name, "", &format!("IDENTITY={name}"));
        }
        world.write("skillpm.toml", overrides).ok("install ../p ../q");
        let files = world.tree(".");
        world.ok("install").has("nothing to change");
        prop_assert_eq!(world.tree("."), files);

        for name in QUALIFIED {
            let why = world.ok(&format!("why {name} --json")).json();
            let parts = ["package", "name"].map(|key| why["bound_to"][key].as_str());
            let winner = parts.into_iter().flatten().collect::<Vec<_>>().join(":");
            let model = Model::calling(&[("Agent", to(name))]);
            world.using(&model).ok("run -p go");
            let file = world.read(&format!(".claude/skills/{}.md", name.replace(':', "/agents/")));
            file.has(&format!("IDENTITY={winner}\n"));
            prop_assert_eq!(model.subagents(), [winner]);
        }
    }
}
