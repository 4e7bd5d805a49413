//! What release 0.1 stored still opens, and what a later one stores is left alone.

use crate::support::*;

/// A world that holds the files of `tests/fixtures/v1`.
fn stored(model: &Model) -> World {
    let world = World::new().using(model);
    let fixtures =
        World { project: concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/v1").into(), ..world.clone() };
    for (path, _) in fixtures.tree(".").into_iter().filter(|(path, _)| fixtures.path(path).is_file()) {
        world.write(&format!("../{path}"), std::fs::read(fixtures.path(&path)).unwrap());
    }
    let managed = world.path("../managed");
    world.env("SKILLPM_MANAGED_DIR", managed.display())
}

/// Puts the stored session in the place of a new one, and returns its main transcript.
fn adopt_session(world: &World) -> String {
    world.ok("run -p hello");
    let main = world.ok("sessions --json").json()["sessions"][0]["transcript"].as_str().unwrap().to_owned();
    let mut files = world.tree("../session");
    files.retain(|path, _| world.path(&format!("../session/{path}")).is_file());
    world.write_all(main.trim_end_matches("main.jsonl"), &Vec::from_iter(files));
    main
}

#[test]
fn version_1_of_every_format_opens() {
    let model = Model::start(false, |_| say("done"));
    let world = stored(&model);
    world.ok("install --locked").lacks("edited by hand");
    assert_eq!(
        (world.installed(), world.winner("judge")),
        (vec!["kit 1.0.0".to_owned(), "test-runner 1.0.0".to_owned()], "mine".to_owned())
    );
    world.ok("check");
    world.ok("search kit").has("acme");
    world.ok("update").lacks("Updating");

    adopt_session(&world);
    world.ok("audit").has("agent judge is .claude/agents/mine.md");
    assert_eq!(world.ok("run --continue").out, "done\n");
    assert_eq!(model.last().has("Result of step 1:\nFIRST-RESULT").step().unwrap(), "2");
}

#[test]
fn a_newer_format_is_refused_with_a_hint_and_left_alone() {
    let model = Model::start(false, |_| say("done"));
    for (path, old, new, command) in [
        ("skillpm.toml", "[project]", "format-version = 2\nnovel = 1\n[project]", "install"),
        ("skillpm.lock", "version = 1\n", "version = 2\n", "install --force"),
        (".claude/skills/kit/.skillpm.json", "\"version\": 1", "\"version\": 2", "install --force"),
        (".claude/agents/judge.md", "generated v1", "generated v2", "install --force"),
        ("../registry/index/kit.json", "\"version\": 1", "\"version\": 2", "update"),
        ("../managed/policy.toml", "denied-tools", "format-version = 2\nnovel", "install"),
    ] {
        let world = stored(&model);
        world.write(path, world.read(path).replacen(old, new, 1)).refuses(command).has("upgrade skillpm");
    }
    let world = stored(&model);
    let main = adopt_session(&world);
    let newer = world.read(&main).replacen("\"version\":1", "\"version\":2", 1);
    world.write(&main, &newer).fails("run --continue").has("upgrade skillpm");
    assert_eq!(world.read(&main), newer);
}
