//! What a summary of a full context keeps word for word.

use crate::support::*;

/// A model that makes `first` its call, and whose context is then full until it has a summary.
fn filled_by(first: Call) -> Model {
    Model::new(move |request| match request.turn() {
        _ if request.tools().is_empty() => say("SUMMARY"),
        _ if request.text().contains("SUMMARY") => say("finished"),
        0 => call(first.clone()),
        _ => api_error(400, "prompt is too long"),
    })
}

fn long_skill() -> String {
    format!("{0}MIDDLE\n{0}", "A line of instructions.\n".repeat(200))
}

#[test]
fn a_skill_is_kept_whole_and_once_whoever_took_it_up() {
    for (first, arguments) in [(use_skill("s"), "run -p go"), (glob("*"), "run s")] {
        let model = filled_by(first);
        World::new()
            .using(&model)
            .own_skill("s", "", &long_skill())
            .ok(arguments);
        let sent = model.last().last_message();
        sent.has("SUMMARY").lacks("truncated");
        assert_eq!(sent.matches("MIDDLE").count(), 1, "{arguments}");
    }
}

#[test]
fn a_huge_skill_is_kept_only_in_part() {
    let model = filled_by(use_skill("s"));
    World::new()
        .using(&model)
        .own_skill("s", "", &long_skill().repeat(4))
        .ok("run -p go");
    assert!(model.last().last_message().len() < 21_000);
}

#[test]
fn a_context_that_no_summary_would_fit_is_named_and_not_summarised() {
    let model = Model::calling(&[glob("*")]);
    World::new()
        .using(&model)
        .write(
            "~/.config/skillpm/config.toml",
            "anthropic.context-window = 600",
        )
        .ok("run -p go")
        .stderr_has("more than its `context-window` of 600 tokens");
    assert_eq!(model.requests().len(), 2);
}
