//! A package in a folder is live: the lock does not pin its files.

use crate::support::*;

/// A world with `tools/kit` installed, by a command that ran in `tools`.
fn with_folder_package() -> World {
    let world = World::new();
    world
        .write_all("tools/kit", &kit())
        .at("tools")
        .ok("install ./kit");
    world
}

#[test]
fn a_folder_is_recorded_from_the_projects_root() {
    with_folder_package()
        .read("skillpm.toml")
        .has("kit = { path = \"tools/kit\" }");
}

#[test]
fn an_edit_in_the_folder_is_installed_with_no_change_to_the_lock() {
    let world = with_folder_package();
    world.read("skillpm.lock").lacks("digest");
    world.append("tools/kit/agents/reviewer.md", "EDITED\n");
    world.fails("check").stderr_has("out of date");

    world.ok("install --locked");
    world.read(INSTALLED_REVIEWER).has("EDITED");
}

#[test]
fn an_install_from_a_folder_does_not_depend_on_personal_rules() {
    let world = World::new();
    world
        .write_all("tools/kit", &kit())
        .write("~/.config/git/ignore", "*.md\n")
        .write(".git/info/exclude", "*.md\n");
    world.ok("install ./tools/kit");
    assert!(world.exists(INSTALLED_REVIEWER));
}

#[test]
fn a_crlf_checkout_of_a_project_with_a_folder_package_is_in_sync() {
    let world = World::new();
    let flow = "[flows.long.steps.1]\nverify = \"\"\"\ntrue\ntrue\n\"\"\"";
    let files = [
        package("kit", "1.0.0", flow),
        skill(
            "long",
            "allowed-tools:\n  - Read",
            &format!("```!\ndate\npwd\n```\n{}", steps(2)),
        ),
        agent("reviewer", "tools: Read", "one\ntwo"),
    ];
    world.write(
        "skillpm.toml",
        "[project]\nhosts = [\"claude\", \"opencode\"]\n",
    );
    world
        .write_all("tools/kit", &files)
        .ok("install ./tools/kit --yes");

    let windows = world.cloned("windows", "-c core.autocrlf=true");
    windows.read("tools/kit/agents/reviewer.md").has("\r\n");
    windows.ok("check");
    windows.ok("install --locked");
    assert_eq!(windows.git(".", "diff --stat"), "");
}
