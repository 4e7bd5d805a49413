//! The caps on turns and tokens.

use crate::support::*;

/// A model whose main agent starts `busy`, which would never stop.
fn endless_model() -> Model {
    Model::new(|request| match (&*request.who(), request.turn()) {
        ("main", 0) => call(delegate("busy")),
        ("main", _) => say("noted"),
        _ => call(glob("*")),
    })
}

fn with_capped_agent(model: &Model) -> World {
    World::with(&[agent("busy", "maxTurns: 2", "IDENTITY=busy")]).using(model)
}

#[test]
fn a_subagent_at_its_cap_tells_its_parent_why_it_stopped() {
    let model = endless_model();
    with_capped_agent(&model).ok("run -p go");
    model.result().has("Stopped early (max_turns)");
}

#[test]
fn a_run_at_a_cap_fails_with_that_stop_reason() {
    let model = endless_model();
    let world = with_capped_agent(&model);
    for (flags, stop_reason) in [
        ("busy", "max_turns"),
        ("-p go --max-turns 2", "max_turns"),
        ("-p go --max-tokens 200", "max_tokens"),
    ] {
        let result = world
            .fails(&format!("run {flags} --output-format json"))
            .json();
        assert_eq!(result["stop_reason"], stop_reason, "{flags}");
        assert_eq!(result["is_error"], true, "{flags}");
        assert_eq!(result["num_turns"], 2, "{flags}");
    }
}
