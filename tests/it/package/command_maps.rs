//! A plugin whose `commands` is a map from names to files or to inline text.

use super::samples::mapped_commands;
use crate::support::*;

#[test]
fn a_map_of_commands_is_installed_under_its_own_names() {
    let world = World::with(&mapped_commands());
    assert_eq!(
        world.listed("kit")["commands"],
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
    world.read(INSTALLED_FLOW).has("name: flow");
    assert!(!world.exists(".claude/skills/kit/commands/shadowed.md"));
}

#[test]
fn a_file_that_only_an_inline_command_names_is_installed() {
    let command = json!({"content": "Read ${CLAUDE_PLUGIN_ROOT}/docs/guide.md"});
    let plugin = json!({"name": "kit", "commands": {"go": command}});
    let world = World::with(&[
        file(".claude-plugin/plugin.json", plugin),
        file("docs/guide.md", "GUIDE"),
    ]);
    world.read(".claude/skills/kit/docs/guide.md").has("GUIDE");
}

#[test]
fn a_mapped_command_runs_with_the_fields_of_its_entry() {
    let model = Model::calling(&[bash("touch made")]);
    let world = World::with(&mapped_commands()).using(&model);
    world.ok("run first");
    assert!(world.exists("made"));
    model.last().model().has("haiku");
}

#[test]
fn an_inline_command_runs() {
    let model = Model::saying("done");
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
    assert_eq!(world.listed("kit")["commands"], json!(["added", "own"]));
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
    world.write_json(
        "../kit/.claude-plugin/plugin.json",
        &json!({"name": "kit", "commands": commands}),
    );
    world
        .ok("install ../kit")
        .stderr_has("`./gone.md`")
        .stderr_has("`empty` is not loaded")
        .stderr_has("`../up` is not loaded");
    assert_eq!(world.listed("kit")["commands"], json!(["good"]));
}
