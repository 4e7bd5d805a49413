//! The runner of flows, against a scripted model.

use serde_json::json;

use super::*;
use crate::flow::FlowPlan;
use crate::formats::definition::Namespace;
use crate::runtime::agent::Agent;
use crate::runtime::stop::{Halt, Stop};
use crate::runtime::testing::{Scratch, ScriptedModel, calling, kit, options, saying};
use crate::runtime::transcript::ActiveSkill;

const SKILL: &str = "## Step 1: Plan\n\nPLAN-TEXT\n\n## Step 2: Build\n\nBUILD-TEXT\n";

/// Returns a main agent whose package has a flow of two steps, with the lines `declared`.
async fn caller(scratch: &Scratch, declared: &str) -> Agent {
    let manifest = format!("[package]\n[flows.s.steps]\n{declared}");
    let linked = kit(&[("skills/s/SKILL.md", SKILL), ("skillpm.toml", &manifest)]);
    scratch.agent(linked, options()).await
}

async fn start(caller: &Agent) -> Result<String, Halt> {
    let resolution = caller.resolve(Namespace::Skills, "s");
    let skill = resolution.winner().unwrap();
    let declared = caller.parts().linked.flow_of(skill).unwrap();
    let flow = NewFlow {
        skill,
        plan: FlowPlan::new(skill, declared).unwrap(),
        arguments: "",
        hook_context: &[],
        active: ActiveSkill::default(),
        call_id: None,
    };
    FlowRunner::new(caller).start(flow).await
}

#[tokio::test]
async fn a_step_is_given_the_result_of_the_one_before_and_not_its_text() {
    let model = ScriptedModel::replying([saying("THE-PLAN"), saying("built")]);
    let scratch = Scratch::with_server(&model.url);
    let result = start(&caller(&scratch, "1 = {}").await).await;

    assert_eq!(result.unwrap(), "built");
    let second = &model.last_messages()[1];
    assert!(second.contains("Result of step 1:\nTHE-PLAN"), "{second}");
    assert!(!second.contains("PLAN-TEXT"), "{second}");
}

#[tokio::test]
async fn a_step_that_does_not_pass_its_check_fails_after_three_attempts() {
    let model = ScriptedModel::new(|_, _| saying("planned"));
    let scratch = Scratch::with_server(&model.url);
    let caller = caller(&scratch, "1 = { produces = 'plan.md' }").await;

    assert_eq!(start(&caller).await.unwrap_err().stop, Stop::FlowFailed);
    let messages = model.last_messages();
    assert_eq!(messages.len(), 3);
    assert!(
        messages[2].contains("it must produce `plan.md`"),
        "{messages:?}"
    );
}

#[tokio::test]
async fn a_resumed_flow_begins_at_the_step_that_failed() {
    let give_up = calling(&[("Finish", json!({"outcome": "failed", "summary": "no"}))]);
    let model = ScriptedModel::replying([saying("planned"), give_up, saying("built")]);
    let scratch = Scratch::with_server(&model.url);
    let caller = caller(&scratch, "1 = {}").await;
    start(&caller).await.unwrap_err();

    assert_eq!(FlowRunner::new(&caller).resume().await.unwrap(), "built");
    assert!(model.last_messages()[2].ends_with("BUILD-TEXT"));
}

#[tokio::test]
async fn a_step_that_names_no_outcome_is_asked_for_one_with_a_schema() {
    let model = ScriptedModel::replying([saying("planned"), saying(r#"{"outcome": "skip"}"#)]);
    let scratch = Scratch::with_server(&model.url);
    let caller = caller(&scratch, "1 = { outcomes = { build = '2', skip = 'end' } }").await;

    assert_eq!(start(&caller).await.unwrap(), "planned");
    let schema = &model.requests()[1]["response_format"]["json_schema"]["schema"];
    assert_eq!(
        schema["properties"]["outcome"]["enum"],
        json!(["build", "skip", "failed"])
    );
}
