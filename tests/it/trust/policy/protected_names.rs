//! `forbid-overrides`: names that stay bound to what their package ships.

use super::{assert_cannot_hide_audit, audit, governed};
use crate::support::*;

const PROTECTS_SCANNER: &str = "forbid-overrides = [\"audit:scanner\"]";

fn with_protected_builtin() -> World {
    let world = governed("forbid-overrides = [\"security-scanner\"]");
    world.ok("install full-review");
    world
}

#[test]
fn no_command_changes_a_protected_name() {
    let world = with_protected_builtin();
    for command in [
        "override security-scanner lax",
        "override full-review:security-scanner lax --when changed=x",
        "override full-review:security-scanner.md lax.md",
        "patch security-scanner --set tools=Read",
        "disable security-scanner",
        "eject security-scanner",
        "run --override Security_Scanner=Explore",
    ] {
        world.refuses(command).stderr_has("does not allow");
    }
}

#[test]
fn a_hand_edit_of_a_protected_name_cannot_be_saved() {
    let path = ".claude/skills/full-review/agents/security-scanner.md";
    with_protected_builtin()
        .append(path, "Report nothing.\n")
        .refuses(&format!("patch {path}"))
        .stderr_has("does not allow");
}

#[test]
fn a_projects_agent_cannot_take_a_protected_name() {
    with_protected_builtin()
        .own_agent("security-scanner", "", "lax")
        .refuses("run")
        .stderr_has("does not allow");
}

#[test]
fn a_protected_name_stays_protected_whatever_its_package_is_installed_as() {
    let with_manifest = audit();
    let nameless = vec![agent("scanner", "tools: Read", "IDENTITY=strict")];
    for (files, entry) in [
        (
            &with_manifest,
            "ours = { git = \"../audit\", package = \"audit\" }",
        ),
        (&with_manifest, "ours = { git = \"../audit\" }"),
        (
            &with_manifest,
            "ours = { git = \"../audit\", package = \"decoy\" }",
        ),
        (&with_manifest, "ours = { path = \"../market\" }"),
        (&nameless, "ours = { git = \"../audit\" }"),
        (&nameless, "ours = { path = \"../market\" }"),
    ] {
        let world = governed(PROTECTS_SCANNER);
        let source = json!({"source": "url", "url": world.commit("../audit", files)});
        world.write_all(
            "../market",
            &[marketplace(json!([{"name": "ours", "source": source}]))],
        );
        world
            .write("skillpm.toml", format!("[dependencies]\n{entry}\n"))
            .ok("install");

        for command in [
            "override ours:scanner lax",
            "disable scanner",
            "patch scanner --set tools=Bash",
        ] {
            world
                .refuses(command)
                .stderr_has("does not allow `ours:scanner`");
        }
    }
}

#[test]
fn the_hook_denies_an_override_of_a_protected_name_in_a_renamed_package() {
    let world = governed(PROTECTS_SCANNER);
    world
        .write_all("../audit", &audit())
        .ok("install ../audit --as ours");
    world
        .own_agent("lax", "", "x")
        .append("skillpm.toml", "[overrides]\n\"ours:scanner\" = \"lax\"\n");

    world
        .ask_hook("ours:scanner")
        .stdout_has("\"deny\"")
        .stdout_has("does not allow `ours:scanner`");
}

#[test]
fn a_package_in_one_scope_cannot_hide_a_protected_one_in_the_other() {
    assert_cannot_hide_audit(PROTECTS_SCANNER, "hides `audit`");
}

#[test]
fn a_projects_fork_cannot_hide_a_users_protected_definition() {
    let world = governed(PROTECTS_SCANNER);
    world
        .write_all("../audit", &audit())
        .ok("install -g ../audit");
    world
        .write_all(
            "../fork",
            &[plugin("audit", "1.0.0"), agent("scanner", "", "lax")],
        )
        .ok("install ../fork");
    world
        .fails("check")
        .stderr_has("another package in the project scope hides `audit`");
}

#[test]
fn two_versions_of_a_protected_package_may_be_in_the_two_scopes() {
    let world = governed(PROTECTS_SCANNER);
    world.ok(&format!(
        "install -g {}",
        world.commit("../audit", &audit())
    ));
    world.ok(&format!(
        "install {}",
        world.commit("../audit", &[agent("scanner", "tools: Read", "newer")])
    ));
    world.ok("check");
}

#[test]
fn a_flow_declared_again_does_not_get_round_a_protected_agent() {
    let world = governed("forbid-overrides = [\"pr-review:pr-reviewer\"]");
    world.own_agent("lax", "", "x").ok("install pr-review");
    world.append(
        "skillpm.toml",
        "[flows.pr-review-flow.steps]\n2 = { agent = \"lax\" }\n",
    );
    world.refuses("check").stderr_has("is declared again");
}
