//! A workspace by itself, with no session around it.

use std::time::Duration;

use serde_json::Value;

use super::*;
use crate::formats::manifest::Host;
use crate::host;
use crate::runtime::permission::{
    CallToJudge, PermissionMode, PermissionRules, RuleVerdict, ToolAction,
};
#[cfg(unix)]
use crate::runtime::testing::KEY;
use crate::runtime::testing::Scratch;

const TIMEOUT: Duration = Duration::from_secs(60);

fn verdict(workspace: &Workspace, mode: PermissionMode, action: &ToolAction) -> RuleVerdict {
    let rules = PermissionRules {
        mode,
        ..PermissionRules::default()
    };
    rules.judge(&CallToJudge::new(
        "Tool",
        action,
        &Value::Null,
        workspace.paths(),
    ))
}

#[test]
fn of_another_projects_configuration_only_the_definitions_are_readable() {
    let scratch = Scratch::new();
    let workspace = scratch.workspace_in(&scratch.other_project("trial"));

    for (path, expected) in [
        ("trial/src/a.rs", RuleVerdict::Allow),
        ("project/.claude/skills/s/notes.md", RuleVerdict::Allow),
        ("project/evals/answer.md", RuleVerdict::Ask),
    ] {
        let action = ToolAction::Read(scratch.path(path));
        assert_eq!(
            verdict(&workspace, PermissionMode::Default, &action),
            expected,
            "{path}"
        );
    }
}

#[cfg(unix)]
#[test]
fn a_link_among_those_definitions_makes_nothing_else_readable() {
    let scratch = Scratch::new();
    std::fs::create_dir(scratch.path("project/.claude")).unwrap();
    std::os::unix::fs::symlink(scratch.path(""), scratch.path("project/.claude/skills")).unwrap();
    let workspace = scratch.workspace_in(&scratch.other_project("trial"));

    let action = ToolAction::Read(scratch.path("secret"));
    assert_eq!(
        verdict(&workspace, PermissionMode::Default, &action),
        RuleVerdict::Ask
    );
}

#[test]
fn the_settings_of_both_the_workspace_and_the_configuration_are_protected() {
    let scratch = Scratch::new();
    let workspace = scratch.workspace_in(&scratch.other_project("trial"));

    for (path, expected) in [
        ("trial/a.rs", RuleVerdict::Allow),
        ("trial/skillpm.toml", RuleVerdict::Ask),
        ("project/skillpm.toml", RuleVerdict::Ask),
    ] {
        let action = ToolAction::Write(scratch.path(path));
        let mode = PermissionMode::BypassPermissions;
        assert_eq!(verdict(&workspace, mode, &action), expected, "{path}");
    }
}

#[test]
fn the_directory_of_every_host_is_protected() {
    let scratch = Scratch::new();
    let protected = scratch.workspace().directory.protected_paths();

    for host in Host::all() {
        let directory = scratch.path("project").join(host::profile(host).dir);
        assert!(protected.contains(&directory), "{host}");
    }
}

#[cfg(unix)]
#[tokio::test]
async fn a_command_runs_in_the_workspace_and_not_in_the_configuration() {
    let scratch = Scratch::new();
    let workspace = scratch.workspace_in(&scratch.other_project("trial"));
    let output = workspace.run_shell("pwd -P", TIMEOUT).await.unwrap();
    assert_eq!(Path::new(output.trim_end()), scratch.path("trial"));
}

#[cfg(unix)]
#[tokio::test]
async fn a_command_is_given_no_key_and_shows_none() {
    let scratch = Scratch::new();
    scratch.write("key", KEY);
    let line = "echo \"[$OPENAI_API_KEY]\"; cat key";
    let output = scratch.workspace().run_shell(line, TIMEOUT).await.unwrap();
    assert_eq!(output, "[]\n[key withheld]");
}

#[cfg(unix)]
#[tokio::test]
async fn a_failed_command_gives_its_status_and_its_output() {
    let scratch = Scratch::new();
    let ran = scratch
        .workspace()
        .run_shell("echo no; exit 3", TIMEOUT)
        .await;
    assert_eq!(ran.unwrap_err().to_string(), "Exit code 3.\nno\n");
}

#[cfg(unix)]
#[tokio::test]
async fn output_that_is_not_utf_8_says_so() {
    let scratch = Scratch::new();
    let output = scratch
        .workspace()
        .run_shell(r"printf 'a\xff'", TIMEOUT)
        .await;
    assert_eq!(output.unwrap(), format!("a\u{fffd}\n{UNDECODED_NOTE}"));
}

#[cfg(unix)]
#[tokio::test]
async fn cutting_a_long_output_splits_no_character() {
    let scratch = Scratch::new();
    scratch.write("long", "語".repeat(400_000));
    let output = scratch
        .workspace()
        .run_shell("cat long", TIMEOUT)
        .await
        .unwrap();
    assert!(output.len() < 800_000, "{}", output.len());
    assert_eq!(output.replace('語', ""), "");
}
