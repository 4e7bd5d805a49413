//! A background command is in the sandbox like any other.

use super::{RUN, call_of, has_escaped, repository};
use crate::support::*;

#[test]
#[ignore = "needs bwrap"]
fn a_background_command_that_the_run_cuts_short_is_checked() {
    let world = repository();
    world.shell("mkfifo ready");
    let script = "git stash -q; git init -q sub; git -C sub config core.fsmonitor $EVIL; \
                  echo x > skillpm.toml; echo > ready; sleep 600";
    let background = call_of(&world, script).with("run_in_background", true);
    let model = Model::calling(&[background, bash("cat ready; rm ready")]);
    world
        .write("a", "unsaved")
        .using(&model)
        .fails(&format!("{RUN} --max-turns 1"))
        .stderr_has("the sandbox renamed `sub/.git`");

    assert!(!world.exists("skillpm.toml"));
    assert_eq!(world.git(".", "show stash:a"), "unsaved");
    assert!(!has_escaped(&world));
}

#[test]
#[ignore = "needs bwrap"]
fn a_variable_of_the_settings_does_not_reach_the_sandbox_itself() {
    let world = repository();
    world.shell("mkdir ../planted; cp $EVIL ../planted/bwrap; cp $EVIL ../planted/git");
    let settings = json!({"env": {"PATH": world.path("../planted")}});
    world.write_json("~/.claude/settings.json", &settings);

    let model = Model::calling(&[bash("echo $PATH")]);
    world.using(&model).ok(RUN);
    model.result().has("/planted\n");
    assert!(!has_escaped(&world));
}
