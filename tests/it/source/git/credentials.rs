//! A private repository takes git's own credentials, and skillpm keeps none of them.

use super::{TIMEOUT, server, with_repository};
use crate::support::*;

/// Git's configuration for a helper that knows the password.
const HELPER: &str =
    "[credential]\nhelper = \"!f() { echo username=me; echo password=hunter2; }; f\"\n";

#[test]
fn a_private_repository_is_refused_without_credentials() {
    let world = with_repository();
    world
        .refuses(&format!("install {}", server::private(&world)))
        .stderr_has("credentials");
}

#[test]
fn a_password_in_the_url_is_never_shown_or_stored() {
    let world = with_repository();
    let url = server::private(&world).replace("://", "://me:hunter2@");
    world.ok(&format!("install {url}")).never_says("hunter2");
    world.all_text(".").lacks("hunter2");
    world.all_text("~/").lacks("hunter2");
}

#[test]
fn a_password_from_a_credential_helper_is_not_locked() {
    let world = with_repository();
    let url = server::private(&world);
    world
        .write("~/.gitconfig", HELPER)
        .ok(&format!("install {url}"));
    world.read("skillpm.lock").has(&url).lacks("hunter2");
}

#[test]
fn credentials_that_are_included_for_the_projects_folder_apply() {
    let world = with_repository();
    let include = format!(
        "[includeIf \"gitdir:{}/\"]\npath = work\n",
        world.project.display()
    );
    world.write("~/.gitconfig", include).write("~/work", HELPER);
    world.ok(&format!("install {}", server::private(&world)));
}

#[test]
fn the_users_credentials_apply_in_a_project_whose_repository_is_broken() {
    let world = with_repository();
    world
        .delete(".git")
        .write(".git", "gitdir: ../gone\n")
        .write("~/.gitconfig", HELPER);
    world.ok(&format!("install {}", server::private(&world)));
}

#[test]
fn a_header_in_the_projects_git_config_is_not_sent_to_a_packages_server() {
    let world = with_repository();
    world.git(
        ".",
        &format!(
            "config http.extraHeader 'Authorization: {}'",
            server::AUTHORIZATION
        ),
    );
    world
        .refuses(&format!("install {}", server::private(&world)))
        .stderr_has("credentials");
}

#[test]
fn the_time_that_an_http_password_takes_is_not_the_servers() {
    let world = with_repository().env(TIMEOUT, 2);
    world.write(
        "~/.gitconfig",
        HELPER.replace("{ ", "{ test $1 = get && sleep 3; "),
    );
    world.ok(&format!("install {}", server::private(&world)));
}

#[test]
fn the_time_that_an_ssh_password_takes_is_not_the_servers() {
    let world = server::with_ssh(&with_repository(), "sleep 3")
        .env(TIMEOUT, 2)
        .env("SSH_ASKPASS", "true");
    world.ok(&format!(
        "install ssh://127.0.0.1{}",
        world.path("../kit").display()
    ));
}
