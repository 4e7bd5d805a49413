//! A sandboxed command writes in the project, less the files that configure an agent.

use super::{MARK, RUN, call_of, names, repository, sandboxed};
use crate::support::*;

#[test]
#[ignore = "needs bwrap"]
fn a_sandboxed_command_writes_only_in_the_project() {
    let command = "p=.cla g=.gi; touch inside ../outside ~/outside ${p}ude/x ${g}t/hooks/x; \
                   echo x >> $(echo skillpm.toml); touch /tmp/scratch && echo SCRATCH";
    let model = Model::calling(&[bash(command)]);
    let world = World::with(&kit()).using(&model);
    let manifest = world.read("skillpm.toml");
    world.ok(RUN);
    model.result().has("Read-only file system").has("SCRATCH");
    assert!(world.exists("inside"));
    assert_eq!(world.read("skillpm.toml"), manifest);
    for path in ["../outside", "~/outside", ".claude/x", ".git/hooks/x"] {
        assert!(!world.exists(path), "{path}");
    }
}

#[test]
#[ignore = "needs bwrap"]
fn an_absent_protected_file_is_not_created() {
    let world = repository();
    let files = ".mcp.json skillpm.toml skillpm.lock opencode.json \
                 .claude/settings.json .codex/config.toml .gemini/settings.json";
    let create = format!(
        "for f in {files}; do rmdir $f ${{f%/*}}; mkdir -p $(dirname $f); echo x > $f; done"
    );
    let [result] = sandboxed(&world, [&create]);
    result.has("the sandbox undid a change to `skillpm.toml`");
    assert_eq!(names(&world), ".git a");
}

#[test]
#[ignore = "needs bwrap"]
fn a_command_can_add_a_workflow_and_no_hook_for_copilot() {
    let world = repository();
    sandboxed(
        &world,
        [
            "mkdir -p .github/workflows && echo x > .github/workflows/ci.yml",
            "mkdir -p .github/hooks; echo x > .github/hooks/start.json",
        ],
    );
    assert!(world.exists(".github/workflows/ci.yml"));
    assert!(!world.exists(".github/hooks"));
}

#[test]
#[ignore = "needs bwrap"]
fn the_placeholders_of_absent_protected_files_are_never_seen() {
    let world = repository();
    let [seen] = sandboxed(&world, ["git add -A; git status --short; ls"]);
    assert_eq!(seen, "a\n");
    assert_eq!(names(&world), ".git a");
}

#[test]
#[ignore = "needs bwrap"]
fn a_protected_link_is_put_back() {
    let world = repository();
    world.write("shared/settings.json", "{}");
    world.link(".claude", "shared");
    sandboxed(
        &world,
        [
            "echo x > shared/settings.json; rm .claude; mkdir .claude; echo x > .claude/settings.json",
        ],
    );
    assert!(world.path(".claude").is_symlink());
    assert_eq!(world.read(".claude/settings.json"), "{}");
}

#[test]
#[ignore = "needs bwrap"]
fn a_program_planted_on_the_path_does_not_become_the_sandbox() {
    let world = repository().first_on_path("bin");
    let [_, lookup] = sandboxed(
        &world,
        [
            "mkdir bin; for p in bwrap git sh; do cp $EVIL bin/$p; done",
            "type git",
        ],
    );
    lookup.has("project/bin/git");
    assert!(!world.exists(MARK));
}

#[test]
#[ignore = "needs bwrap"]
fn a_link_in_the_hand_over_folder_does_not_redirect_a_steps_result() {
    let world = repository();
    let link = call_of(
        &world,
        "cd ~/.local/state/skillpm/sessions/*/*/hand-over/* && ln -s ~/victim 01-step-1.md && echo LINKED",
    );
    let first_call = link.clone();
    let model = Model::new(move |request| match request.turn() {
        0 => call(first_call.clone()),
        _ => say("RESULT"),
    });
    world
        .own_skill("job", "", &steps(2))
        .using(&model)
        .ok("run job --steps --allowed-tools Bash --sandbox required");
    let first_answered = model
        .requests()
        .into_iter()
        .find(|request| request.turn() == 1);
    assert_eq!(
        first_answered.unwrap().results(),
        [(link, "LINKED\n".to_owned())]
    );
    assert!(!world.exists("~/victim"));
}

#[test]
#[ignore = "needs bwrap"]
fn write_follows_a_commands_link_only_within_the_project() {
    let world = repository();
    let outward = write_file("out/victim", "x");
    let model = Model::calling(&[
        call_of(&world, "mkdir real; ln -s real in; ln -s ~ out"),
        write_file("in/new/file", "x"),
        outward.clone(),
    ]);
    world
        .using(&model)
        .ok(&format!("{RUN} --allowed-tools Write"));
    model.result_of(&outward).has("goes through a link");
    assert!(world.exists("real/new/file"));
    assert!(!world.exists("~/victim"));
}
