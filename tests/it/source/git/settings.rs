//! Which of git's settings and variables reach a fetch.

use super::with_repository;
use crate::support::*;

#[test]
fn a_url_rewrite_in_the_projects_own_git_config_applies() {
    let world = with_repository();
    let url = world.url("../kit");
    world.git(
        ".",
        &format!("config url.{url}.insteadOf https://git.invalid/kit"),
    );
    world.ok("install https://git.invalid/kit");
    world
        .read("skillpm.lock")
        .has("https://git.invalid/kit")
        .lacks(&url);
}

#[test]
fn a_committed_folder_that_looks_like_a_bare_repository_gives_no_settings() {
    let world = with_repository();
    let url = world.url("../kit");
    world.git("inner", "init -q --bare");
    world.git(
        "inner",
        &format!("config url.{url}.insteadOf https://git.invalid/kit"),
    );
    world.write("inner/skillpm.toml", "");
    let inner = world.at("inner");
    inner
        .refuses("install https://git.invalid/kit")
        .stderr_has("cannot fetch");
}

#[test]
fn a_fetch_works_from_a_hook_that_git_runs_in_quarantine() {
    let world = with_repository();
    let url = world.url("../kit");
    let commit = world.git("../kit", "rev-parse --short=10 HEAD");
    let incoming = world.path(".git/objects/incoming");
    let world = world
        .env("GIT_QUARANTINE_PATH", incoming.display())
        .env("GIT_OBJECT_DIRECTORY", incoming.display());
    world.ok(&format!("install '{url}#{commit}'"));
}
