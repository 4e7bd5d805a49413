//! The built-in prices, against what the client says that the same tokens cost.

use super::offline;
use crate::support::http::Response;
use crate::support::*;

/// A model whose reply has `input` tokens of plain input, and another number of each other kind.
fn counting(input: u64) -> Model {
    let counts = format!(
        r#""input_tokens":{input},"cache_read_input_tokens":7001,"cache_creation_input_tokens":1303"#
    );
    Model::lenient(move |_| {
        let stream = messages_stream(&[json!({"type": "text", "text": "done"})], "end_turn");
        let stream = stream.replace(r#""input_tokens":100"#, &counts);
        Reply::Raw(Response::new(200, stream).header("content-type", "text/event-stream"))
    })
}

fn assert_same_cost(id: &str, input: u64) {
    let model = counting(input);
    let world = offline(&World::new(), &model);
    let arguments = format!("-p go --model {id} --tools= --output-format json");
    let theirs = world.run_program("claude", &arguments).exits(0).json();
    let ours = world.ok(&format!("run {arguments}")).json();

    let [theirs, ours] = [theirs, ours].map(|result| result["total_cost_usd"].as_f64().unwrap());
    assert!((theirs - ours).abs() < 1e-8, "{id}: {theirs} and {ours}");
}

#[test]
#[ignore = "needs Claude Code"]
fn each_price_is_the_clients() {
    let list = include_str!("../../../../src/model/prices.json");
    let list: serde_json::Value = serde_json::from_str(list).unwrap();
    for id in list["rates"].as_object().unwrap().keys() {
        assert_same_cost(id, 100);
    }
    for (id, long_prompt) in list["long-prompts"].as_object().unwrap() {
        // Only with the tokens of the cache is this above the bound.
        assert_same_cost(id, long_prompt["above"].as_u64().unwrap());
    }
}
