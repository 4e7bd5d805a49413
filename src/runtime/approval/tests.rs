//! The approver, with a user who answers from a list.

use serde_json::Value;

use super::*;
use crate::runtime::events::{Event, EventReceiver};
use crate::runtime::hooks::HookDecision;
use crate::runtime::permission::{PermissionRule, PermissionRules, ToolAction};
use crate::runtime::testing::Scratch;

async fn approve(
    approver: &Approver,
    line: &str,
    hook_decision: HookDecision,
) -> Result<(), String> {
    let rules = PermissionRules {
        allow: PermissionRule::grants(&["Bash(ls)".to_owned()]),
        deny: PermissionRule::denials(&["Bash(rm:*)".to_owned()]),
        ..PermissionRules::default()
    };
    let request = ApprovalRequest {
        asker: "main",
        rules: &rules,
        tool: "Bash",
        action: &ToolAction::Shell(line.to_owned()),
        input: &Value::Null,
        details: "",
        hook_decision: &hook_decision,
    };
    approver.approve(request).await
}

/// Answers the next question, and returns the answers that it offered.
async fn answer(events: &mut EventReceiver, words: &str) -> Vec<String> {
    let Event::Question(question) = events.recv().await.unwrap().into_inner() else {
        panic!("the event is not a question");
    };
    let offered = question.options().map(str::to_owned).collect();
    question.answer(words);
    offered
}

fn attended() -> (Approver, EventReceiver) {
    let scratch = Scratch::new();
    let (sink, events) = scratch.events();
    (
        Approver::new(scratch.workspace(), User::present(sink)),
        events,
    )
}

#[tokio::test]
async fn a_hook_can_approve_or_insist_on_asking_but_cannot_lift_a_denial() {
    let approver = Approver::new(Scratch::new().workspace(), User::absent());
    for (line, decision, is_approved) in [
        ("ls", HookDecision::Undecided, true),
        ("ls", HookDecision::Ask, false),
        ("make", HookDecision::Undecided, false),
        ("make", HookDecision::Allow, true),
        ("rm x", HookDecision::Allow, false),
    ] {
        let decided = approve(&approver, line, decision.clone()).await;
        assert_eq!(decided.is_ok(), is_approved, "{line} {decision:?}");
    }
}

#[tokio::test]
async fn with_no_user_a_denial_names_the_flag_that_would_allow_the_call() {
    let approver = Approver::new(Scratch::new().workspace(), User::absent());
    let reason = approve(&approver, "make", HookDecision::Undecided)
        .await
        .unwrap_err();
    assert!(
        reason.contains("`--allowed-tools 'Bash(make)'`"),
        "{reason}"
    );
}

#[tokio::test]
async fn an_answer_of_always_also_settles_a_question_that_was_waiting() {
    let (approver, mut events) = attended();
    let (first, second, _) = tokio::join!(
        approve(&approver, "make", HookDecision::Undecided),
        approve(&approver, "make", HookDecision::Undecided),
        answer(&mut events, "always"),
    );
    assert_eq!([first, second], [Ok(()), Ok(())]);
}

#[tokio::test]
async fn always_is_not_offered_for_a_line_that_no_rule_could_approve() {
    let (approver, mut events) = attended();
    let (_, offered) = tokio::join!(
        approve(&approver, "make $TARGET", HookDecision::Undecided),
        answer(&mut events, "yes"),
    );
    assert_eq!(offered, ["yes", "no"]);
}

#[tokio::test]
async fn the_users_own_words_deny_the_call_and_become_its_reason() {
    let (approver, mut events) = attended();
    let (decided, _) = tokio::join!(
        approve(&approver, "make", HookDecision::Undecided),
        answer(&mut events, "use just"),
    );
    assert_eq!(decided.unwrap_err(), "the user said no: use just");
}
