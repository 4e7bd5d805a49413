//! A real model, small enough to run anywhere, served by llama.cpp.

use super::{Server, curl, provided};
use crate::support::http::free_port;
use crate::support::world::{BINARY, Output};
use crate::support::*;

const EXAMPLES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/examples");

#[test]
#[ignore = "needs the local model and curl"]
fn it_calls_a_tool_and_answers_from_the_result_on_both_protocols() {
    let (world, port) = (World::new(), free_port());
    let url = format!("http://127.0.0.1:{port}");
    let mut serve = world.program(
        format!("{EXAMPLES}/local-model/serve.sh"),
        &provided("SKILLPM_TEST_MODEL"),
    );
    let _server = Server::start(serve.env("PORT", port.to_string()), || {
        curl(&world, &format!("{url}/health"))
    });
    world.write("secret.txt", "The secret word is pineapple.\n");
    let world = world
        .env("OPENAI_BASE_URL", format!("{url}/v1"))
        .env("ANTHROPIC_BASE_URL", &url)
        .env("ANTHROPIC_API_KEY", "dummy");
    for provider in ["openai", "anthropic"] {
        let prompt = "Use the Read tool to read the file secret.txt and tell me the secret word.";
        let lines = world.ok(&format!("run -p '{prompt}' --model {provider}/local --tools Read --max-turns 4 --max-tokens 4000 --output-format stream-json")).lines();
        assert!(
            lines.iter().any(
                |line| line["message"]["content"][0]["type"] == "tool_result"
                    && line["message"]["content"][0]["is_error"] == false
            ),
            "{lines:#?}"
        );
        lines.last().unwrap()["result"].to_string().has("pineapple");
    }
}

#[test]
#[ignore = "needs the local model and curl"]
fn the_quickstart_runs_the_flow_to_its_end_with_the_projects_reviewer() {
    let world = World::new()
        .env("SKILLPM", BINARY)
        .env("MODEL_DIR", provided("SKILLPM_TEST_MODEL"));
    let output = Output::of(
        world
            .program(format!("{EXAMPLES}/quickstart.sh"), "")
            .spawn()
            .unwrap(),
    )
    .exits(0);
    output
        .has("Agent custom-pr-reviewer for pr-reviewer")
        .has("[x] 2 Review it: ")
        .has("too small to be a reviewer");
}

#[test]
#[cfg(unix)]
fn with_no_model_to_be_had_the_quickstart_ends_on_the_plan() {
    let world = World::new()
        .env("SKILLPM", BINARY)
        .env("MODEL_DIR", "/dev/null/nowhere");
    Output::of(
        world
            .program(format!("{EXAMPLES}/quickstart.sh"), "")
            .spawn()
            .unwrap(),
    )
    .exits(0)
    .has("pr-reviewer -> custom-pr-reviewer")
    .has("Set ANTHROPIC_API_KEY");
}
