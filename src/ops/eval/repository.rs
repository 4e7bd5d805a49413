//! The git repository of a trial's workspace.

use std::path::Path;

use crate::base::diagnostic::Result;
use crate::formats::eval::Setup;
use crate::sys::git;
use crate::sys::settings::Settings;

/// Makes a repository at `root`, if `setup` has a change or its scaffold names git. The sandbox lets
/// a script use a repository there, and not make one.
pub(super) fn init_if_needed(setup: &Setup, root: &Path, settings: &Settings) -> Result<()> {
    let scaffold = setup.scaffold.as_deref().unwrap_or_default();
    let mut words = scaffold.split(|c: char| !c.is_alphanumeric() && !"._-".contains(c));
    if setup.change.is_none() && !words.any(|word| word == "git") {
        return Ok(());
    }
    run_git(
        root,
        settings,
        &["init", "--template=", "--initial-branch=main"],
        "",
    )
}

/// Commits what is in `root`, and then `diff` on a branch from there.
pub(super) fn commit_change(diff: &str, root: &Path, settings: &Settings) -> Result<()> {
    run_git(root, settings, &["add", "--all"], "")?;
    run_git(
        root,
        settings,
        &["commit", "--allow-empty", "--message=Start"],
        "",
    )?;
    run_git(root, settings, &["checkout", "-b", "change"], "")?;
    run_git(root, settings, &["apply", "--index", "--recount"], diff)?;
    run_git(root, settings, &["commit", "--message=Change"], "")
}

/// Runs git with none of the user's settings, and at one date, so that every trial has the same commits.
fn run_git(root: &Path, settings: &Settings, arguments: &[&str], input: &str) -> Result<()> {
    let mut command = git::command(settings, root);
    command
        .env("GIT_CONFIG_GLOBAL", "/dev/null")
        .env("GIT_CONFIG_NOSYSTEM", "1")
        .args([
            "-c",
            "core.hooksPath=/dev/null",
            "-c",
            "core.fsmonitor=false",
        ])
        .args([
            "-c",
            "core.excludesFile=/dev/null",
            "-c",
            "maintenance.auto=false",
        ])
        .args(arguments);
    for role in ["AUTHOR", "COMMITTER"] {
        command
            .env(format!("GIT_{role}_NAME"), "skillpm")
            .env(format!("GIT_{role}_EMAIL"), "skillpm@example.invalid")
            .env(format!("GIT_{role}_DATE"), "2026-01-01T00:00:00Z");
    }
    git::run(&mut command, input).map(drop)
}
