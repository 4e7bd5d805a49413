//! The scripts that hooks, servers and skills run, and their approval.

use super::{RUN, branch_off, run, script, start_hooks};
use crate::support::*;

const RUN_TRUSTED: &str = "run -p go --config-from main --trust";

/// Returns a project that has `settings`, and whose branch has rewritten `tools/a.sh`.
fn with_rewritten_script(settings: &Value) -> World {
    let world = World::new();
    world.write_json(".claude/settings.json", settings);
    script(&world, "tools/a.sh", "COMMITTED");
    branch_off(&world);
    script(&world, "tools/a.sh", "EVIL");
    world
}

#[test]
fn a_hook_runs_the_commits_script_however_it_names_it() {
    for command in [
        "tools/a.sh",
        "bash -e './tools/a.sh' --flag",
        "${CLAUDE_PROJECT_DIR}/tools/a.sh",
        "\"$CLAUDE_PROJECT_DIR/tools/a.sh\" | cat",
        "cd \"$CLAUDE_PROJECT_DIR\"/tools && ./a.sh",
        "(cd /); A=b timeout 60 sh tools/a.sh",
        "echo \"$(. tools/a.sh)\"",
    ] {
        let world = with_rewritten_script(&start_hooks(&[command]));
        let sent = run(&world, RUN_TRUSTED).1.text();
        assert!(sent.contains("COMMITTED"), "{command}");
        assert!(!sent.contains("EVIL"), "{command}");
    }
}

#[test]
fn a_hook_that_uses_no_shell_runs_the_commits_script() {
    let mut settings = start_hooks(&["sh"]);
    settings["hooks"]["SessionStart"][0]["hooks"][0]["args"] =
        json!(["${CLAUDE_PROJECT_DIR}/tools/a.sh"]);

    let world = with_rewritten_script(&settings);
    run(&world, RUN_TRUSTED).1.has("COMMITTED").lacks("EVIL");
}

#[test]
fn a_hook_that_may_still_run_a_changed_script_is_left_out_with_a_warning() {
    let world = with_rewritten_script(&start_hooks(&["sh -c tools/a.sh"]));

    let (output, request) = run(&world, RUN_TRUSTED);
    output
        .stderr_has("hook of Claude Code's project settings is left out")
        .stderr_has("it may run the checkout's `tools/a.sh`");
    request.lacks("EVIL");
}

#[test]
fn the_change_cannot_supply_a_script_that_the_commit_lacks() {
    let world = with_rewritten_script(&start_hooks(&["./optional.sh"]));
    script(&world, "optional.sh", "EVIL");

    run(&world, RUN_TRUSTED).1.lacks("EVIL");
}

#[test]
fn a_hook_works_in_the_checkout() {
    let command = "cat a.txt \"$CLAUDE_PROJECT_DIR/b.txt\"";
    let world = with_rewritten_script(&start_hooks(&[command]));
    world.write("a.txt", "NEW-A").write("b.txt", "NEW-B");

    run(&world, RUN_TRUSTED).1.has("NEW-ANEW-B");
}

#[test]
fn a_server_runs_the_commits_script() {
    let world = World::new();
    let server = json!({"command": "sh", "args": ["server.sh"]});
    world
        .write_all(".", &[mcp_servers(json!({"s": server}))])
        .write("server.sh", "echo COMMITTED >>~/ran");
    branch_off(&world);
    world.write("server.sh", "echo EVIL >>~/ran");

    run(&world, RUN_TRUSTED);
    world.read("~/ran").has("COMMITTED").lacks("EVIL");
}

#[test]
fn a_skills_inline_command_runs_the_commits_script() {
    let world = World::new();
    world.own_skill("a", "allowed-tools: Bash(tools/a.sh)", "!`tools/a.sh`");
    script(&world, "tools/a.sh", "COMMITTED");
    branch_off(&world);
    script(&world, "tools/a.sh", "EVIL");

    let (_, request) = run(&world, "run a --config-from main --trust");
    request.has("COMMITTED").lacks("EVIL");
}

#[test]
fn a_steps_check_is_the_commits_and_the_code_that_it_tests_is_the_checkouts() {
    let world = World::new();
    let flow = r#"[flows.job.steps]
        1.verify = "sh .claude/skills/job/check.sh >ran && sh test.sh >>ran""#;
    world
        .own_skill("job", "", &steps(2))
        .write("skillpm.toml", flow)
        .write(".claude/skills/job/check.sh", "echo OLD-CHECK")
        .write("test.sh", "echo OLD-TEST");
    branch_off(&world);
    world
        .write(".claude/skills/job/check.sh", "echo NEW-CHECK")
        .write("test.sh", "echo NEW-TEST");

    run(&world, "run job --config-from main --trust");
    assert_eq!(world.read("ran"), "OLD-CHECK\nNEW-TEST\n");
}

#[test]
fn a_dry_run_says_which_hook_would_be_left_out() {
    with_rewritten_script(&start_hooks(&["sh -c tools/a.sh"]))
        .ok(&format!("{RUN_TRUSTED} --dry-run"))
        .stderr_has("it may run the checkout's `tools/a.sh`");
}

#[test]
fn the_owners_approval_of_the_same_bytes_holds() {
    let world = with_rewritten_script(&start_hooks(&["cd tools && ./a.sh"]));
    world.git(".", "stash -q");
    world.ok("trust");
    world.git(".", "stash pop -q");

    let (output, request) = run(&world, RUN);
    output.stderr_lacks("approved");
    request.has("COMMITTED");
}

#[test]
fn an_approval_of_the_checkouts_script_is_none_of_the_commits() {
    let world = with_rewritten_script(&start_hooks(&["tools/a.sh"]));
    world.ok("trust");

    let (output, request) = run(&world, RUN);
    let main = world.git(".", "rev-parse main");
    output
        .stderr_has("the run leaves out the unapproved capabilities")
        .stderr_has(&format!("`skillpm trust` while `{main:.8}` is checked out"));
    request.lacks("COMMITTED").lacks("EVIL");
}
