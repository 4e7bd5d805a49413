//! `skillpm hook`, which Claude Code asks before it starts an agent.

use crate::support::*;

/// Returns the hook's decision on a call of `agent`.
fn decision(world: &World, agent: &str) -> Value {
    world.ask_hook(agent).json()["hookSpecificOutput"].clone()
}

/// A world with `mine` in the place of `reviewer`, and nothing in the slot `judge`.
fn with_override_and_empty_slot() -> World {
    let world = World::with(&kit_with(&[package("kit", "1.0.0", "[slots.judge]")]));
    world
        .own_agent("mine", "", "x")
        .ok("override reviewer mine");
    world
}

#[test]
fn a_call_of_an_overridden_name_is_redirected_however_it_is_spelled() {
    let world = with_override_and_empty_slot();
    for name in ["reviewer", "kit:reviewer", "KIT:Ｒe_viewer"] {
        assert_eq!(
            decision(&world, name)["updatedInput"],
            delegate("mine").input,
            "{name}"
        );
    }
}

#[test]
fn any_other_call_gets_no_answer() {
    let world = with_override_and_empty_slot();
    for name in ["Explore", "mine", "stranger:agent"] {
        world.ask_hook(name).stdout_is("");
    }
}

#[test]
fn a_call_of_an_empty_slot_is_denied_with_the_fix() {
    let denial = decision(&with_override_and_empty_slot(), "kit:judge");
    assert_eq!(denial["permissionDecision"], "deny");
    string(&denial["permissionDecisionReason"]).has("skillpm override judge <AGENT>");
}

#[test]
fn a_call_is_denied_while_the_manifest_is_broken() {
    let world = with_override_and_empty_slot();
    world.append("skillpm.toml", "broken");
    assert_eq!(decision(&world, "reviewer")["permissionDecision"], "deny");
}

#[test]
fn a_call_makes_one_hop_though_its_winner_is_overridden_too() {
    let world = World::with(&kit_with(&[agent("other", "", "IDENTITY=other")]));
    world
        .own_agent("other", "", "IDENTITY=ours")
        .ok("override kit:reviewer kit:other");
    assert_eq!(
        decision(&world, "reviewer")["updatedInput"],
        delegate("kit:reviewer").input
    );
    world.read(INSTALLED_REVIEWER).has("IDENTITY=other");
}

#[test]
fn a_file_that_skillpm_did_not_install_is_not_read() {
    let world = with_override_and_empty_slot();
    let past_the_limit = std::fs::File::create(world.path(".claude/skills/kit/cache.bin")).unwrap();
    past_the_limit.set_len(100 << 20).unwrap();
    assert_eq!(
        decision(&world, "reviewer")["updatedInput"],
        delegate("mine").input
    );
}
