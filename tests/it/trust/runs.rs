//! A run uses only the capabilities that this user has approved.

use crate::support::*;

/// A teammate's clone, whose package has a hook and whose settings allow `touch` and deny `.env`.
fn unapproved_clone(model: &Model) -> World {
    let permissions = json!({"allow": ["Bash(touch:*)"], "deny": ["Read(./.env)"]});
    let clone = World::with(&[hook("SessionStart", "touch hooked")])
        .using(model)
        .write_json(
            ".claude/settings.json",
            &json!({"permissions": permissions}),
        )
        .write(".env", "SECRET")
        .cloned("clone", "");
    clone.ok("install");
    clone
}

#[test]
fn a_run_does_not_start_with_capabilities_that_the_user_was_never_shown() {
    let model = Model::saying("done");
    unapproved_clone(&model)
        .refuses("run -p go")
        .stderr_has("`kit`, this project")
        .stderr_has("skillpm trust");
    assert_eq!(model.requests().len(), 0);
}

#[test]
fn the_trust_flag_lets_a_run_use_them_within_the_denials() {
    let model = Model::calling(&[bash("touch allowed"), read_file(".env")]);
    let clone = unapproved_clone(&model);
    clone.ok("run -p go --trust --sandbox off");
    assert!(clone.exists("hooked"));
    assert!(clone.exists("allowed"));
    model.last().lacks("SECRET");
}

#[test]
fn the_trust_flag_lasts_for_one_run() {
    let model = Model::saying("done");
    let clone = unapproved_clone(&model);
    clone.ok("run -p go --trust --sandbox off");
    clone.fails("run -p go");
}

#[test]
fn the_trust_command_approves_for_later_runs() {
    let model = Model::saying("done");
    let clone = unapproved_clone(&model);
    clone.ok("trust").stderr_has("hook SessionStart");
    clone.ok("run -p go --sandbox off");
    assert!(clone.exists("hooked"));
}

#[test]
fn a_wider_rule_ends_only_the_projects_approval() {
    let clone = unapproved_clone(&Model::saying("done"));
    clone.ok("trust");
    clone.write_json(
        ".claude/settings.json",
        &json!({"permissions": {"allow": ["Bash"]}}),
    );
    clone
        .fails("run -p go")
        .stderr_has("this project")
        .never_says("`kit`");
}

#[test]
fn an_approval_by_the_trust_command_can_be_revoked() {
    let clone = unapproved_clone(&Model::saying("done"));
    clone.ok("trust");
    clone.ok("trust --revoke kit");
    assert!(!clone.is_approved("kit"));
}

/// A world with a skill that runs an inline command and grants `touch`, installed without a yes.
fn installed_without_a_yes(model: &Model) -> World {
    let world = World::new().using(model);
    let url = world.commit(
        "../kit",
        &[skill(
            "flow",
            "allowed-tools: Bash(touch:*)",
            "!`touch inline`",
        )],
    );
    world.ok(&format!("install {url}"));
    world
}

#[test]
fn a_run_leaves_out_what_was_installed_without_a_yes() {
    let model = Model::calling(&[bash("touch granted")]);
    let world = installed_without_a_yes(&model);
    world
        .ok("run flow --sandbox off")
        .stderr_has("leaves out the unapproved capabilities of `kit`");
    assert!(!world.exists("inline"));
    assert!(!world.exists("granted"));
}

#[test]
fn a_run_uses_what_was_approved_after_its_install() {
    let model = Model::calling(&[bash("touch granted")]);
    let world = installed_without_a_yes(&model);
    world.ok("trust kit");
    world.ok("run flow --sandbox off").never_says("leaves out");
    assert!(world.exists("inline"));
    assert!(world.exists("granted"));
}

#[test]
fn a_check_that_has_no_yes_fails_its_flow() {
    let world = World::new().using(&Model::saying("done"));
    let flow = "[flows.flow.steps]\n1 = { verify = \"touch verified\" }";
    let url = world.commit(
        "../kit",
        &[package("kit", "1.0.0", flow), skill("flow", "", &steps(2))],
    );
    world.ok(&format!("install {url}"));
    world
        .fails("run flow --sandbox off")
        .stderr_has("skillpm trust");
    assert!(!world.exists("verified"));
}

#[test]
fn a_projects_approval_covers_a_script_in_a_folder_that_its_server_enters() {
    for line in [
        "sh tools/s.py",
        "cd tools && sh s.py",
        "true -m tools.s; sh tools/*",
    ] {
        let world = World::new().using(&Model::saying("done"));
        world.write_all(
            ".",
            &[
                mcp_servers(json!({"s": {"command": "sh", "args": ["-c", line]}})),
                file("tools/s.py", ""),
            ],
        );
        world.ok("trust");
        world
            .write("tools/s.py", "touch ran")
            .ok("run -p go")
            .stderr_has("unapproved capabilities");
    }
}
