//! Which provider and model a request goes to, and what each protocol is sent.

use crate::support::*;

/// A world whose only provider is an OpenAI-compatible server.
fn with_openai(model: &Model) -> World {
    World::new().env("OPENAI_BASE_URL", format!("{}/v1", model.url))
}

/// Runs on OpenAI's protocol with the agents `light` and `heavy`, of whose models only one has an
/// alias.
fn run_with_one_alias() -> (Model, Output) {
    let model = Model::calling(&[delegate("light"), delegate("heavy"), read_file("a")]);
    let output = with_openai(&model)
        .own_agent("light", "model: haiku", "IDENTITY=light")
        .own_agent("heavy", "model: opus", "IDENTITY=heavy")
        .write("a", "CONTENT")
        .write(
            "~/.config/skillpm/config.toml",
            "[aliases]\nhaiku = \"openai/tiny\"",
        )
        .ok("run -p go --model openai/big");
    (model, output)
}

/// A world with both providers, and the name of a model that either might have.
fn with_both_providers(anthropic: &Model, openai: &Model) -> World {
    World::new()
        .using(anthropic)
        .env("OPENAI_BASE_URL", &openai.url)
        .env("ANTHROPIC_MODEL", "qwen")
}

#[test]
fn an_openai_server_needs_a_model_to_be_named() {
    with_openai(&Model::saying("done"))
        .fails("run -p go")
        .stderr_has("--model openai/<ID>");
}

#[test]
fn an_openai_server_gets_the_results_of_its_calls() {
    let (model, _) = run_with_one_alias();
    model.last().has("CONTENT");
}

#[test]
fn an_alias_chooses_a_subagents_model() {
    let (model, _) = run_with_one_alias();
    assert_eq!(model.first_of("main").model(), "big");
    assert_eq!(model.first_of("light").model(), "tiny");
}

#[test]
fn a_subagent_whose_model_is_not_available_gets_its_parents() {
    let (model, output) = run_with_one_alias();
    output.stderr_has("`opus` is not available");
    assert_eq!(model.first_of("heavy").model(), "big");
}

#[test]
fn a_providers_own_variable_sends_its_model_to_that_provider() {
    let anthropic = Model::saying("done");
    let openai = Model::saying("done");
    with_both_providers(&anthropic, &openai).ok("run -p hello");
    assert_eq!(anthropic.requests().len(), 1);
    assert_eq!(openai.requests().len(), 0);
}

#[test]
fn a_model_never_goes_to_a_provider_by_a_guess() {
    let anthropic = Model::saying("done");
    let openai = Model::saying("done");
    with_both_providers(&anthropic, &openai)
        .fails("run -p hello -m qwen")
        .stderr_has("`anthropic/qwen` or `openai/qwen`");
    assert_eq!(anthropic.requests().len(), 0);
    assert_eq!(openai.requests().len(), 0);
}

#[test]
fn the_prompt_is_marked_for_caching_up_to_its_last_message() {
    let model = Model::calling(&[glob("*")]);
    World::new().using(&model).ok("run -p go");

    let request = model.last();
    let mark = json!({"type": "ephemeral"});
    let last_message = request.messages().last().unwrap();
    assert_eq!(request.body["system"][0]["cache_control"], mark);
    assert_eq!(only(&last_message["content"])["cache_control"], mark);
}

#[test]
fn thinking_goes_back_unchanged() {
    let model = Model::calling(&[glob("*")]);
    World::new().using(&model).ok("run -p go");

    let request = model.last();
    let reply = find(request.messages(), "role", "assistant");
    assert_eq!(reply["content"][0]["thinking"], "hm");
}

/// Every other test relies on this to show that a history is never rewritten.
#[test]
fn the_scripted_model_rejects_a_changed_history() {
    let model = Model::calling(&[glob("*")]);
    let world = World::new().using(&model);
    world.ok("run -p ORIGINAL");

    let path = world.transcript();
    world.write(&path, world.read(&path).replace("ORIGINAL", "FORGED"));
    world.fails("run --continue -p more");
    model
        .take_rejections()
        .has("the prefix of a thinking block changed");
}
