//! A hook runs from exactly the locked files of its package, whatever befalls their copy in the
//! cache.

use crate::support::*;

const COPIES: &str = "~/.cache/skillpm/unpacked-v1";

/// Writes each file of its package to `seen`, with its mode and checksum.
const LIST_FILES: &str = r#"#!/bin/sh
cd "$CLAUDE_PLUGIN_ROOT"
find . | sort | while read -r name; do
    echo "$(ls -ld "$name" | cut -c1-4) $(cksum 2>/dev/null <"$name") $name"
done >"$CLAUDE_PROJECT_DIR/seen"
"#;

fn with_listing_hook(model: &Model) -> World {
    let world = World::new().using(model);
    world
        .write("../kit/hooks/start.sh", LIST_FILES)
        .chmod("../kit/hooks/start.sh", 0o755);
    let start = hook("SessionStart", "\"${CLAUDE_PLUGIN_ROOT}/hooks/start.sh\"");
    let url = world.commit("../kit", &kit_with(&[start]));
    world.ok(&format!("install {url} --yes"));
    world
}

/// Runs, and returns the files that the hook saw.
fn seen_in_a_run(world: &World) -> String {
    world.write("seen", "").ok("run -p go");
    world.read("seen")
}

/// Runs `script` in the unpacked copy of the package.
fn in_copy(world: &World, script: &str) {
    world.shell(&format!("cd {COPIES}/*/files; {script}"));
}

#[test]
fn a_damaged_copy_is_replaced() {
    let model = Model::saying("done");
    let world = with_listing_hook(&model);
    let locked = seen_in_a_run(&world);
    locked.has("-rwx").has("./agents/reviewer.md");

    for damage in [
        "chmod -x hooks/start.sh",
        "chmod +x agents/reviewer.md",
        "echo exit >hooks/start.sh",
        "rm hooks/start.sh && mkdir -p hooks/start.sh/inside",
        "rm -r hooks && echo x >hooks",
        "mkdir extra && touch extra/a hooks/json.py",
        "mv agents ~/agents && ln -s ~/agents agents",
        "cd .. && rm -r files && ln -s ~/agents files",
        "cd .. && rm -r files && echo x >files",
        "entry=${PWD%/*} && cd && rm -r $entry && echo x >$entry",
    ] {
        in_copy(&world, damage);
        assert_eq!(seen_in_a_run(&world), locked, "{damage}");
    }
    // Replacing a link must not empty the directory that it led to.
    world.read("~/agents/reviewer.md").has("IDENTITY=plugin");
}

#[test]
fn a_copy_that_another_run_has_altered_is_left_to_that_run() {
    let model = Model::saying("done");
    let world = with_listing_hook(&model);
    let locked = seen_in_a_run(&world);

    in_copy(&world, "touch state");
    let copy = world
        .path(COPIES)
        .read_dir()
        .unwrap()
        .next()
        .unwrap()
        .unwrap()
        .path();
    let other_run = std::fs::File::open(&copy).unwrap();
    other_run.lock_shared().unwrap();

    assert_eq!(seen_in_a_run(&world), locked);
    assert!(copy.join("files/state").exists());
}

#[test]
fn a_hook_runs_where_the_cache_cannot_be_written() {
    let model = Model::saying("done");
    let world = with_listing_hook(&model);
    let locked = seen_in_a_run(&world);

    world.delete("~/.cache").write("~/.cache", "a file");
    assert_eq!(seen_in_a_run(&world), locked);
}

/// Runs a package whose last hook says `old`, and updates it and prunes the cache meanwhile.
fn update_and_prune_during_a_run() -> World {
    let gate = Gate::default();
    let held = gate.clone();
    let model = Model::new(move |_| {
        held.hold();
        say("done")
    });
    let by_event = json!({
        "SessionStart": [{"hooks": [{"type": "command", "command": "true"}]}],
        "Stop": [{"hooks": [{"type": "command", "command": "sh \"$CLAUDE_PLUGIN_ROOT/say.sh\""}]}],
    });
    let world = World::with(&[hooks(by_event), file("say.sh", "echo old > said")]).using(&model);

    let run = world.spawn("run -p go");
    gate.meanwhile(|| {
        world.commit("../kit", &[file("say.sh", "echo new > said")]);
        world.ok("update --yes");
        world
            .ok("cache prune --all")
            .stderr_has("1 in use by a run");
    });
    Output::of(run).exits(0);
    world
}

#[test]
fn a_run_keeps_the_files_that_it_began_with() {
    assert_eq!(update_and_prune_during_a_run().read("said"), "old\n");
}

#[test]
fn a_runs_files_can_be_pruned_once_it_has_ended() {
    let world = update_and_prune_during_a_run();
    world.ok("cache prune --all");
    assert_eq!(world.all_text("~/.cache/skillpm"), "");
}
