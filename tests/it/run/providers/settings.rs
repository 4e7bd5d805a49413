//! What `config.toml` and the environment set for a provider and for one model.

use super::{CONFIG, with_openai};
use crate::support::*;

#[test]
fn a_definitions_effort_comes_before_the_models_and_that_before_the_providers() {
    let model = Model::calling(&[delegate("keen"), delegate("small")]);
    with_openai(&model, "openai.effort = 'none'\nmodels.big.effort = 'low'")
        .own_agent("keen", "effort: High", "IDENTITY=keen")
        .own_agent("small", "model: tiny", "IDENTITY=small")
        .ok("run -p go")
        .stderr_lacks("does not support");

    for (who, effort) in [("keen", "high"), ("main", "low"), ("small", "none")] {
        assert_eq!(model.first_of(who).body["reasoning_effort"], effort);
    }
}

#[test]
fn an_effort_that_is_no_level_is_named() {
    let model = Model::saying("done");
    with_openai(&model, "")
        .own_skill("s", "effort: huge", "BODY")
        .ok("run s")
        .stderr_has("`xhigh` or `max`");
    assert_eq!(model.last().body.get("reasoning_effort"), None);
}

#[test]
fn a_models_table_may_go_by_its_alias() {
    let model = Model::saying("done");
    World::new()
        .using(&model)
        .write(CONFIG, "models.sonnet.max-output-tokens = 55")
        .ok("run -p go");
    assert_eq!(model.last().body["max_tokens"], 55);
}

#[test]
fn a_key_in_a_header_goes_to_the_server_and_nowhere_else() {
    let model = Model::calling(&[read_file("notes")]);
    with_openai(&model, "openai.headers.Proxy-Auth = 'Bearer gw-0123456789'")
        .write("notes", "gw-0123456789")
        .ok("run -p go");
    assert_eq!(model.last().headers["proxy-auth"], "Bearer gw-0123456789");
    model.last().has("[key withheld]").lacks("gw-0123456789");
}

#[test]
fn a_header_that_cannot_be_sent_is_named_without_its_value() {
    World::new()
        .using(&Model::saying("done"))
        .env("ANTHROPIC_CUSTOM_HEADERS", "my header: VALUE")
        .fails("run -p go")
        .stderr_has("`my header`")
        .never_says("VALUE");
}

#[test]
fn a_model_that_the_server_lacks_is_asked_for_once() {
    let model = Model::new(|request| match (request.model(), &*request.who()) {
        ("gone", _) => api_error(404, "model: gone"),
        (_, "main") if request.turn() < 2 => call(delegate("old")),
        _ => say("done"),
    });
    with_openai(&model, "")
        .own_agent("old", "model: gone", "IDENTITY=old")
        .ok("run -p go")
        .stderr_has("`gone` is not available, so `openai/big` is used");

    let mut asked = model.requests();
    asked.retain(|request| request.who() == "old");
    let asked: Vec<_> = asked.iter().map(Request::model).collect();
    assert_eq!(asked, ["gone", "big", "big"]);
}

#[test]
fn the_model_that_the_user_named_has_no_stand_in() {
    let model = Model::new(|_| api_error(404, "no such model"));
    with_openai(&model, "")
        .fails("run -p go")
        .stderr_has("check the model's name");
    assert_eq!(model.requests().len(), 1);
}
