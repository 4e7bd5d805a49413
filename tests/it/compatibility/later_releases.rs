//! A newer format is refused and left alone. Keys that a later release adds to this one are kept.

use super::{adopt_session, with_version_1};
use crate::support::*;

#[test]
fn a_file_in_a_newer_format_is_refused() {
    for (path, old, new, command) in [
        (
            "skillpm.toml",
            "[project]",
            "format-version = 2\nnovel = 1\n[project]",
            "install",
        ),
        (
            "skillpm.lock",
            "version = 1\n",
            "version = 2\n",
            "install --force",
        ),
        (
            ".claude/skills/kit/.skillpm.json",
            "\"version\": 1",
            "\"version\": 2",
            "install --force",
        ),
        (
            ".claude/agents/judge.md",
            "generated v1",
            "generated v2",
            "install --force",
        ),
        (
            "../registry/index/kit.json",
            "\"version\": 1",
            "\"version\": 2",
            "update",
        ),
        (
            "../managed/policy.toml",
            "denied-tools",
            "format-version = 2\nnovel",
            "install",
        ),
    ] {
        with_version_1()
            .replace(path, old, new)
            .refuses(command)
            .stderr_has("upgrade skillpm");
    }
}

#[test]
fn a_transcript_in_a_newer_format_is_left_alone() {
    let world = with_version_1();
    let model = adopt_session(&world);
    let path = world.transcript();
    let newer = world
        .replace(&path, "\"version\":1", "\"version\":2")
        .read(&path);

    world
        .using(&model)
        .fails("run --continue")
        .stderr_has("upgrade skillpm");
    assert_eq!(world.read(&path), newer);
}

#[test]
fn unknown_keys_of_the_lock_or_an_install_record_outlive_a_rewrite() {
    let world = World::with(&kit());
    let record = ".claude/skills/kit/.skillpm.json";
    world
        .replace(
            "skillpm.lock",
            "version = 1\n",
            "version = 1\nlater = [1]\n",
        )
        .append("skillpm.lock", "signature = \"x\"\n")
        .replace(record, "{", "{\"later\": true,");

    world.ok("install --locked");
    world.ok("install pr-review");
    world.ok("update");
    world.ok("override reviewer mine");
    world
        .read("skillpm.lock")
        .has("later = [1]")
        .has("signature = \"x\"")
        .has("pr-review");
    world.read(record).has("\"later\": true");
}

/// Each object of a registry's files, as the file's path and a JSON pointer.
const OBJECTS: [(&str, &str); 7] = [
    ("../registry/config.json", ""),
    ("../registry/index/kit.json", ""),
    ("../registry/index/kit.json", "/releases/0"),
    ("../registry/index/kit.json", "/releases/0/dependencies/0"),
    ("../registry/catalogue.json", ""),
    ("../registry/catalogue.json", "/packages/0"),
    ("../registry/catalogue.json", "/packages/1"),
];

fn signature() -> Value {
    json!({"keys": ["a", null], "serial": u64::MAX})
}

fn publish(world: &World, name: &str, version: &str) {
    world.publish(&[
        package(name, version, "[dependencies]\ntest-runner = \"1\""),
        skill("a", "", "x"),
    ]);
}

/// A registry that got a `signature` in each of its objects, and has had a publish and a yank
/// since.
fn with_signed_registry() -> World {
    let world = World::new();
    publish(&world, "kit", "1.0.0");
    publish(&world, "other", "1.0.0");
    for (path, pointer) in OBJECTS {
        let mut document = world.read_json(path);
        document.pointer_mut(pointer).unwrap()["signature"] = signature();
        world.write_json(path, &document);
    }

    publish(&world, "kit", "1.1.0");
    world.ok("yank kit@1.0.0 --registry ../registry");
    world
}

#[test]
fn unknown_fields_of_a_registry_outlive_a_rewrite() {
    let world = with_signed_registry();
    for (path, pointer) in OBJECTS {
        let document = world.read_json(path);
        assert_eq!(
            document.pointer(pointer).unwrap()["signature"],
            signature(),
            "{path} {pointer}"
        );
    }
}

#[test]
fn unknown_fields_of_a_registry_stay_out_of_a_search() {
    let world = with_signed_registry();
    world.ok("registry add acme ../registry");
    world
        .ok("search kit --json")
        .stdout_has("1.1.0")
        .never_says("signature");
}
