//! A missing name ends the run if a definition in use spells it, and is a tool error if not.

use crate::support::*;

/// Runs the skill `flow`, whose text is `body`, with a model that makes the call `first`.
fn run_calling(body: &str, first: Call) -> (Model, Output) {
    let model = Model::calling(&[first]);
    let idle = skill("idle", "", "Ask phantom.");
    let output = World::with(&[skill("flow", "", body), idle])
        .using(&model)
        .run("run flow");
    (model, output)
}

#[test]
fn a_missing_name_that_is_called_fails_the_run_in_any_wording() {
    for body in [
        "`pr-reviewer` というサブエージェントに依頼する。",
        "pr-reviewerに依頼する。",
        "Übergib die Prüfung an PR-Reviewer.",
        "请交给kit:pr-reviewer处理",
    ] {
        for first in [delegate("pr-reviewer"), use_skill("kit:pr-reviewer")] {
            let (model, output) = run_calling(body, first);
            output
                .exits(1)
                .stderr_has("which nothing provides")
                .stderr_has("skills/flow/SKILL.md:");
            assert_eq!(model.requests().len(), 1, "{body}");
        }
    }
}

#[test]
fn a_name_that_the_model_made_up_is_a_tool_error() {
    let body = "Read docs/ghost and ghost.md, ask ghost-writer, then use idle.";
    for name in ["invented", "ghost", "phantom", "idle", "Read"] {
        let (model, output) = run_calling(body, delegate(name));
        output.exits(0);
        model.result().has("There is no agent named");
    }
}

#[test]
fn a_name_that_a_caller_passes_on_fails_the_run() {
    let model = Model::new(|request| match &*request.who() {
        "main" => call(delegate("worker")),
        _ => call(use_skill("house-style")),
    });
    let worker = agent("worker", "tools: Skill", "IDENTITY=worker");
    World::with(&[skill("flow", "", "Have worker follow house-style."), worker])
        .using(&model)
        .fails("run flow")
        .stderr_has("the run needs the skill `house-style`");
}
