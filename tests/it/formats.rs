//! What release 0.1 stored still opens, and what a later one stores is left alone.

use crate::support::*;

/// A world that holds the files of `tests/fixtures/v1`.
fn stored(model: &Model) -> World {
    let world = from_fixtures("v1", model);
    let managed = world.path("../managed");
    world.env("SKILLPM_MANAGED_DIR", managed.display())
}

/// A world with the project, the registry and the approval that release 0.1 made.
fn released(model: &Model) -> World {
    let world = from_fixtures("release-0.1", model);
    world.write_all(
        "~/.local/state/skillpm/approvals-v1",
        &Vec::from_iter(world.tree("../approvals-v1")),
    );
    world
}

fn from_fixtures(folder: &str, model: &Model) -> World {
    let world = World::new().using(model);
    let fixtures = World {
        project: format!("{}/tests/fixtures/{folder}", env!("CARGO_MANIFEST_DIR")).into(),
        ..world.clone()
    };
    for (path, _) in fixtures
        .tree(".")
        .into_iter()
        .filter(|(path, _)| fixtures.path(path).is_file())
    {
        world.write(
            &format!("../{path}"),
            std::fs::read(fixtures.path(&path)).unwrap(),
        );
    }
    world
}

/// Puts the stored session in the place of a new one, and returns its main transcript.
fn adopt_session(world: &World) -> String {
    world.ok("run -p hello");
    let main = world.ok("sessions --json").json()["sessions"][0]["transcript"]
        .as_str()
        .unwrap()
        .to_owned();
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
        (
            vec!["kit 1.0.0".to_owned(), "test-runner 1.0.0".to_owned()],
            "mine".to_owned()
        )
    );
    world.ok("check");
    world.ok("search kit").has("acme");
    world.ok("update").lacks("Updating");

    adopt_session(&world);
    world
        .ok("audit")
        .has("agent judge is .claude/agents/mine.md");
    assert_eq!(world.ok("run --continue").out, "done\n");
    assert_eq!(
        model
            .last()
            .has("Result of step 1:\nFIRST-RESULT")
            .step()
            .unwrap(),
        "2"
    );
}

#[test]
fn a_newer_format_is_refused_with_a_hint_and_left_alone() {
    let model = Model::start(false, |_| say("done"));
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
        let world = stored(&model);
        world
            .write(path, world.read(path).replacen(old, new, 1))
            .refuses(command)
            .has("upgrade skillpm");
    }
    let world = stored(&model);
    let main = adopt_session(&world);
    let newer = world
        .read(&main)
        .replacen("\"version\":1", "\"version\":2", 1);
    world
        .write(&main, &newer)
        .fails("run --continue")
        .has("upgrade skillpm");
    assert_eq!(world.read(&main), newer);
}

#[test]
fn the_releases_lock_passes_locked_though_more_is_seen_in_the_same_bytes() {
    let world = released(&Model::calling(&[]));
    let lock = world.read("skillpm.lock");
    lock.lacks("monitors");
    world.ok("install --locked");
    assert_eq!(world.read("skillpm.lock"), lock);

    world.ok("install");
    world
        .read("skillpm.lock")
        .has("program monitors/monitors.json");
    world.ok("install --locked");
}

#[test]
fn the_releases_files_pass_check_with_a_note_and_install_brings_them_up_to_date() {
    let world = released(&Model::calling(&[]));
    world
        .ok("check")
        .has("note: some installed files are as an earlier skillpm wrote them")
        .lacks("by hand");
    world.ok("install").lacks("by hand");
    world.ok("check").lacks("earlier skillpm");
    assert!(!world.exists(".claude/skills/kit/CLAUDE.md"));
    world.read("CLAUDE.md").has("@AGENTS.md");
}

#[test]
fn the_releases_files_still_fail_check_when_they_are_out_of_date() {
    let world = released(&Model::calling(&[]));
    world.append(".claude/agents/mine.md", "More.\n");
    world
        .fails("check")
        .has("`.claude/skills/kit` is out of date");
}

#[test]
fn the_releases_approval_holds_and_what_is_newly_seen_only_warns() {
    let model = Model::calling(&[]);
    let world = released(&model);
    world
        .ok("run verdict --sandbox off")
        .has("leaves out what you have not approved of `watcher`");
    assert!(world.exists("hook-ran"));
    model.last().has("The shell says INLINE-RAN");
}

#[test]
fn the_releases_approval_of_a_project_holds_until_its_script_changes() {
    use sha2::{Digest, Sha256};

    let world = World::new().using(&Model::calling(&[]));
    let servers = json!({"mcpServers": {"s": {"command": "sh", "args": ["serve.sh"]}}});
    world
        .write(".mcp.json", servers.to_string())
        .write("serve.sh", "touch first");
    // Its name depends on the project's path, so it cannot be a fixture.
    let mut key = Sha256::new();
    for part in [world.project.to_str().unwrap(), "MCP server s: sh serve.sh"] {
        key.update((part.len() as u64).to_be_bytes());
        key.update(part);
    }
    world.write(
        &format!(
            "~/.local/state/skillpm/approvals-v1/{}",
            hex::encode(key.finalize())
        ),
        "",
    );
    world.ok("run -p go");
    assert!(world.exists("first"));

    world
        .write("serve.sh", "touch second")
        .ok("run -p go")
        .has("have not approved of this project");
    assert!(!world.exists("second"));
}

#[test]
fn the_releases_session_resumes() {
    let model = Model::start(false, |_| say("done"));
    let world = released(&model);
    adopt_session(&world);
    assert_eq!(world.ok("run --continue -p more").out, "done\n");
    model.last().has("FIRST-ANSWER").has("REPORT").has("more");
}

#[test]
fn the_releases_registry_takes_a_new_version() {
    let world = released(&Model::calling(&[]));
    world.publish(&[package("watcher", "1.1.0", ""), skill("watch", "", "x")]);
    world.ok("update");
    assert_eq!(world.installed(), ["kit 1.0.0", "local", "watcher 1.1.0"]);
}

#[test]
fn keys_of_a_later_release_outlive_a_rewrite_of_the_lock_and_the_record() {
    let world = World::with(&kit());
    let lock = world
        .read("skillpm.lock")
        .replace("version = 1\n", "version = 1\nlater = [1]\n");
    world.write("skillpm.lock", lock + "signature = \"x\"\n");
    let record = ".claude/skills/kit/.skillpm.json";
    world.write(
        record,
        world.read(record).replacen('{', "{\"later\": true,", 1),
    );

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
