//! What the hook answers as a script starts, and as a checked step ends.

use super::{SCRIPT, enforcing};
use crate::support::*;

fn ask(world: &World, tool: &str, input: &Value) -> Output {
    let event = json!({"tool_name": tool, "cwd": world.project, "tool_input": input});
    world.feed("hook", &event.to_string()).exits(0)
}

fn start(world: &World, args: &Value) -> Value {
    let input = json!({"name": "kit:job-steps", "args": args});
    ask(world, "Workflow", &input).json()["hookSpecificOutput"].clone()
}

/// Starts the script, and returns the name by which a reply asks for its one check.
fn check_name(world: &World) -> String {
    let started = start(world, &json!(""));
    let run = string(&started["updatedInput"]["args"]["skillpm"]["run"]);
    let script = world.read(SCRIPT);
    let (_, rest) = script.split_once("\"check\": \"").unwrap();
    format!("{}@{run}", rest.split('"').next().unwrap())
}

/// Returns what the hook tells the script of a reply that claims to have passed the check `name`.
fn checked(world: &World, name: &str) -> Value {
    let reply = json!({"outcome": "done", "skillpm_check": name, "skillpm_checked": {"began": 1}});
    let answer = ask(world, "StructuredOutput", &reply).json();
    answer["hookSpecificOutput"]["updatedInput"]["skillpm_checked"].clone()
}

#[test]
fn the_model_cannot_choose_the_agents() {
    let forged = json!({"skillpm": {"arguments": "12", "agents": {"1": [{"type": "kit:b"}]}}});
    let answer = start(&enforcing("1.agent = 'a'"), &forged);
    let given = &answer["updatedInput"]["args"]["skillpm"];
    assert_eq!(
        given["agents"]["1"],
        json!([{"called": "a", "type": "kit:a"}])
    );
    assert_eq!(given["arguments"], "12");
}

#[test]
fn the_calls_of_other_scripts_get_no_answer() {
    let world = enforcing("");
    for name in ["other:job-steps", "kit:own", "kit:../job-steps"] {
        ask(&world, "Workflow", &json!({"name": name})).stdout_is("");
    }
    ask(&world, "StructuredOutput", &json!({"outcome": "done"})).stdout_is("");
}

#[test]
fn a_reply_cannot_vouch_for_itself() {
    let world = enforcing("1.verify = 'echo WHY; false'");
    string(&checked(&world, &check_name(&world))["objection"]).has("WHY");
}

#[test]
fn a_flow_with_a_command_that_is_not_approved_does_not_start() {
    let world = enforcing("1.verify = 'true'");
    world.ok("trust --revoke kit");
    let denial = start(&world, &json!(""));
    assert_eq!(denial["permissionDecision"], "deny");
    string(&denial["permissionDecisionReason"]).has("skillpm trust");
}

#[test]
fn a_command_that_is_not_approved_is_not_run() {
    let world = enforcing("1.verify = 'touch ran'");
    let name = check_name(&world);
    world.ok("trust --revoke kit");
    string(&checked(&world, &name)["error"]).has("not approved");
    assert!(!world.exists("ran"));
}

#[test]
fn a_command_that_a_rule_denies_is_not_run() {
    let world = enforcing("1.verify = 'touch ran'");
    let settings = json!({"permissions": {"deny": ["Bash(touch:*)"]}});
    world.write_json(".claude/settings.json", &settings);
    string(&checked(&world, &check_name(&world))["objection"]).has("denies it");
    assert!(!world.exists("ran"));
}

#[test]
fn a_check_that_is_weakened_during_the_run_fails_it() {
    let world = enforcing("1.produces = 'plan.md'");
    let name = check_name(&world);
    world.append(
        "skillpm.toml",
        "[flows.job.steps]\n1.produces = 'skillpm.toml'\n",
    );
    string(&checked(&world, &name)["error"]).has("skillpm install");
}
