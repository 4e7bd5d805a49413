//! The loop of one agent, against a scripted model.

use serde_json::{Value, json};

use super::*;
use crate::model::Role;
use crate::runtime::budget::Ledger;
use crate::runtime::options::RunOptions;
use crate::runtime::stop::{Halt, Stop};
use crate::runtime::testing::{
    Scratch, ScriptedModel, calling, kit, last_message, options, saying, stopping, usage,
};

/// One stretch of a main agent's work, once it has ended.
struct Run {
    scratch: Scratch,
    agent: Agent,
    ended: Result<String, Halt>,
}

impl Run {
    async fn new(model: &ScriptedModel, options: RunOptions) -> Self {
        let scratch = Scratch::with_server(&model.url);
        let helper = (
            "agents/helper.md",
            "---\nname: helper\ndescription: d\n---\nHelp.",
        );
        let agent = scratch.agent(kit(&[helper]), options).await;
        agent.transcript().say(Role::User, "go").unwrap();
        let ended = run_to_end(&agent).await;
        Self {
            scratch,
            agent,
            ended,
        }
    }

    fn ledger(&self) -> Ledger {
        self.agent.parts().budget.end_turn()
    }
}

fn write_call() -> Value {
    calling(&[("Write", json!({"file_path": "made", "content": "x"}))])
}

#[tokio::test]
async fn the_result_of_a_call_goes_back_to_the_model() {
    let model = ScriptedModel::replying([write_call(), saying("done")]);
    let run = Run::new(&model, options().allow("Write")).await;

    assert_eq!(run.ended.unwrap(), "done");
    assert_eq!(run.scratch.read("made"), b"x");
    assert!(model.last_messages()[1].starts_with("Wrote "));
}

#[tokio::test]
async fn no_call_of_a_reply_that_was_cut_off_is_run() {
    let mut reply = write_call();
    reply["choices"][0]["finish_reason"] = "length".into();
    let model = ScriptedModel::new(move |_, _| reply.clone());
    let run = Run::new(&model, options().allow("Write")).await;

    assert_eq!(run.ended.unwrap_err().stop, Stop::Truncated);
    assert!(!run.scratch.path("project/made").exists());
}

#[tokio::test]
async fn a_paused_turn_goes_on() {
    let model = ScriptedModel::replying([stopping("pause_turn", "wait"), saying("done")]);
    assert_eq!(Run::new(&model, options()).await.ended.unwrap(), "done");
}

#[tokio::test]
async fn a_reply_that_fails_its_schema_is_asked_for_twice_more() {
    let model = ScriptedModel::new(|_, _| stopping("schema_enforcement_failed", "x"));
    let halt = Run::new(&model, options()).await.ended.unwrap_err();

    let expected = "the model stopped for the reason `schema_enforcement_failed`";
    assert_eq!(halt.error.to_string(), expected);
    assert_eq!(model.requests().len(), 3);
}

#[tokio::test]
async fn the_ledger_of_the_transcript_is_the_live_one_whatever_became_of_each_reply() {
    let model = ScriptedModel::replying([
        stopping("schema_enforcement_failed", "discarded"),
        calling(&[("Glob", json!({"pattern": "*"}))]),
        stopping("model_context_window_exceeded", "discarded"),
        saying("a summary"),
        saying("done"),
    ]);
    let run = Run::new(&model, options()).await;

    let live = run.ledger();
    assert_eq!(live.usage(), usage(500, 50));
    assert_eq!(run.agent.parts().session.ledger(), live);
}

#[tokio::test]
async fn parallel_subagents_are_never_offered_the_same_tokens() {
    // Each subagent uses all that it is offered, up to 2,000 tokens.
    let model = ScriptedModel::new(|_, request| {
        if last_message(request) != "work" {
            let call = (
                "Agent",
                json!({"subagent_type": "helper", "prompt": "work"}),
            );
            return calling(&vec![call; 6]);
        }
        let mut reply = saying("done");
        let offered = request["max_tokens"].as_u64().unwrap();
        reply["usage"] = json!({"prompt_tokens": 0, "completion_tokens": offered.min(2000)});
        reply
    });
    let run = Run::new(&model, options().max_tokens(5110)).await;

    let requests = model.requests();
    let offered: Vec<_> = requests
        .iter()
        .map(|request| &request["max_tokens"])
        .collect();
    assert_eq!(offered, [5110, 5000, 3000, 1000]);
    assert_eq!(run.ledger().usage().total(), 5110);
    assert_eq!(run.ended.unwrap_err().stop, Stop::MaxTokens);
}
