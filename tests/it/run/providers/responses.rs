//! OpenAI's Responses API.

use super::with_openai;
use crate::support::*;

const RESPONSES: &str = "openai.api = 'responses'\nopenai.effort = 'low'";
const GIF: &[u8] = b"GIF89a\x01\0\x01\0\0\0\0\0\0\0\0\0\0\0";

fn types_of(request: &Request) -> Vec<&str> {
    let items = request.messages().iter();
    items.map(|item| string(&item["type"])).collect()
}

/// Runs two turns, of which the first reads a file and an image.
fn converse(config: &str) -> (Model, World) {
    let model = Model::calling(&[read_file("a"), read_file("b.gif")]);
    let world = with_openai(&model, config);
    world.write("a", "CONTENT").write("b.gif", GIF);
    world.ok("run -p go --max-tokens 9000").stdout_is("done\n");
    world.ok("run --continue -p more");
    (model, world)
}

#[test]
fn every_item_goes_back_in_order_and_the_server_stores_none() {
    let (model, _) = converse(RESPONSES);
    let request = model.last();

    let calls = ["reasoning", "function_call", "function_call"];
    let results = ["function_call_output"; 2];
    let answer = ["reasoning", "message"];
    let expected = [&["message"][..], &calls, &results, &answer, &["message"]];
    assert_eq!(types_of(&request), expected.concat());
    assert_eq!(
        find(request.messages(), "role", "assistant")["phase"],
        "final_answer"
    );
    assert_eq!(request.body["store"], false);
}

#[test]
fn a_result_holds_its_text_and_its_image() {
    let (model, _) = converse(RESPONSES);
    let request = model.last();
    string(&request.messages()[4]["output"]).has("CONTENT");
    string(&request.messages()[5]["output"][1]["image_url"]).has("data:image/gif;base64,R0lG");
}

#[test]
fn another_model_gets_the_history_without_the_reasoning() {
    let (model, world) = converse(RESPONSES);
    world.ok("run --continue -p again --model openai/other");
    model.last().has("CONTENT").has("done");
    model.last().body.to_string().lacks("sealed");
}

#[test]
fn reasoning_is_not_among_the_events() {
    with_openai(&Model::saying("done"), RESPONSES)
        .ok("run -p go --output-format stream-json")
        .stdout_has("done")
        .stdout_lacks("sealed");
}

#[test]
fn a_cut_reply_goes_on() {
    let model = Model::new(|request| match request.turn() {
        0 => say("FIRST ").stopped_by("max_tokens"),
        _ => say("SECOND"),
    });
    with_openai(&model, RESPONSES)
        .ok("run -p go")
        .stdout_is("FIRST SECOND\n");
}

#[test]
fn an_empty_reply_leaves_no_reasoning_that_leads_to_nothing() {
    let model = Model::new(|_| silence("end_turn"));
    let world = with_openai(&model, RESPONSES);
    world.ok("run -p go");
    world.ok("run --continue -p more");
    assert_eq!(types_of(&model.last()), ["message"; 3]);
}

#[test]
#[ignore = "needs mypy, with the `openai` package beside it"]
fn requests_have_the_types_that_openai_publishes() {
    let (responses, world) = converse(RESPONSES);
    world.ok("run --continue -p again --model openai/other");
    let (chat, _) = converse("openai.effort = 'low'");

    let mut program = "from typing import Final\n\
        from openai.types.chat.completion_create_params import CompletionCreateParamsStreaming as Chat\n\
        from openai.types.responses.response_create_params import ResponseCreateParamsStreaming as Responses\n\
        true: Final = True\nfalse: Final = False\n"
        .to_owned();
    for (model, type_name) in [(&responses, "Responses"), (&chat, "Chat")] {
        for (number, request) in model.requests().iter().enumerate() {
            program += &format!("{type_name}{number}: {type_name} = {}\n", request.body);
        }
    }
    world
        .write("bodies.py", program)
        .run_program("mypy", "--cache-dir /dev/null bodies.py")
        .exits(0);
}
