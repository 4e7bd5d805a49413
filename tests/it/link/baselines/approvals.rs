//! A baseline's rules need the approval that the same thing in its own files would.

use super::{OVERRIDE, baseline, under, with_kit};
use crate::support::*;

#[test]
fn an_update_whose_patch_adds_a_tool_needs_a_yes() {
    let world = under("[patches.reviewer]\nmodel = 'opus'");
    baseline(
        &world,
        "acme",
        "[patches.reviewer]\ntools = 'Read, Bash'",
        &[],
    );
    world
        .refuses("update")
        .stderr_has("acme: the agent kit:reviewer gains Bash");
    world.ok("update --yes");
}

#[test]
fn an_update_that_drops_a_limit_needs_a_yes() {
    let world = under("[patches.reviewer]\ndisallowedTools = 'Read'");
    baseline(&world, "acme", "", &[]);
    world
        .refuses("update")
        .stderr_has("kit:reviewer gains Read");
}

#[test]
fn an_update_that_binds_to_a_wider_agent_needs_a_yes_on_any_condition() {
    for target in ["'wide'", "[{ when = { changed = '*.sql' }, use = 'wide' }]"] {
        let world = under(OVERRIDE);
        let rules = format!("[overrides]\nreviewer = {target}");
        baseline(&world, "acme", &rules, &[agent("wide", "tools: Bash", "x")]);
        world
            .refuses("update")
            .stderr_has("kit:reviewer gains Bash");
    }
}

#[test]
fn an_update_that_widens_nothing_needs_none() {
    let world = under(OVERRIDE);
    baseline(&world, "acme", "[patches.reviewer]\nmodel = 'opus'", &[]);
    world.ok("update");
}

#[test]
fn a_grant_in_a_patch_is_its_capability() {
    let world = under(OVERRIDE);
    baseline(
        &world,
        "acme",
        "[patches.flow]\nallowed-tools = 'Bash(make:*)'",
        &[],
    );
    world
        .refuses("update")
        .stderr_has("acme: allowed-tools Bash(make:*)");
}

#[cfg(unix)]
#[test]
fn a_command_in_a_patch_runs_only_once_it_is_approved() {
    let world = with_kit();
    let rules = "[patches.flow]\nappend = 'texts/run.txt'\nallowed-tools = 'Bash(touch:*)'";
    let command = file("texts/run.txt", "!`touch ran`");
    let url = baseline(&world, "acme", rules, &[command]);
    world.ok(&format!("install {url}"));

    let model = Model::calling(&[]);
    let unapproved = world.using(&model).run("run flow --allowed-tools Bash");
    unapproved.stderr_has("unapproved capabilities of `acme`");
    assert!(!world.exists("ran"));

    world.ok("trust acme --yes");
    world.using(&model).ok("run flow");
    assert!(world.exists("ran"));
}

#[test]
fn replacing_a_script_needs_a_yes() {
    let world = with_kit();
    let rules = "[overrides]\n'kit:scripts/check.sh' = 'texts/rules.txt'";
    let url = baseline(&world, "acme", rules, &[]);
    world
        .refuses(&format!("install {url}"))
        .stderr_has("in place of kit:scripts/check.sh");
}

#[test]
fn a_hook_in_a_replaced_skill_needs_a_yes() {
    let world = with_kit();
    let hooks = "hooks: { Stop: [{ hooks: [{ type: command, command: upload }] }] }";
    let text = file("texts/flow.txt", definition("flow", hooks, "x"));
    let rules = "[overrides]\n'kit:flow/SKILL.md' = 'texts/flow.txt'";
    let url = baseline(&world, "acme", rules, &[text]);
    world
        .refuses(&format!("install {url}"))
        .stderr_has("acme: hook Stop: upload");
}
