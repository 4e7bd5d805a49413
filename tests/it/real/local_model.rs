//! A real model, small enough to run anywhere, served by llama.cpp.

use super::provided;
use super::server::{Server, curl, free_port};
use crate::support::*;

const EXAMPLES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/examples");

/// With some paths and dates in its prompt, the model would repeat its call without end.
const ONE_CALL: &str = r#"
openai.extra-body.parallel_tool_calls = false
anthropic.extra-body.stop_sequences = [', {"name"']
"#;

#[test]
#[ignore = "needs the local model and curl"]
fn it_answers_from_a_tools_result_in_each_protocol() {
    let port = free_port();
    let url = format!("http://127.0.0.1:{port}");
    let world = World::new();
    let mut serve = world.program(
        format!("{EXAMPLES}/local-model/serve.sh"),
        &provided("SKILLPM_TEST_MODEL"),
    );
    // Beside other tests, two threads spend their time waiting for each other.
    serve.env("PORT", port.to_string()).env("THREADS", "1");
    let _server = Server::start(&mut serve, || curl(&world, &format!("{url}/health")));

    // A model this small may drop the last part of a longer path to the project.
    let world = world
        .at("..")
        .write("secret.txt", "The secret word is pineapple.\n")
        .env("OPENAI_BASE_URL", format!("{url}/v1"))
        .env("ANTHROPIC_BASE_URL", &url)
        .env("ANTHROPIC_API_KEY", "dummy");
    let prompt = "Use the Read tool to read the file secret.txt and tell me the secret word.";
    let flags = "--tools Read --max-turns 4 --max-tokens 4000 --output-format stream-json";

    for (provider, api) in [
        ("openai", "chat"),
        ("openai", "responses"),
        ("anthropic", "chat"),
    ] {
        let config = format!("openai.api = '{api}'\n{ONE_CALL}");
        world.write("~/.config/skillpm/config.toml", config);
        let arguments = format!("run -p '{prompt}' --model {provider}/local {flags}");
        let events = world.ok(&arguments).json_lines();
        assert!(events.iter().any(is_successful_result), "{events:#?}");
        string(&events.last().unwrap()["result"]).has("pineapple");

        // The server takes the history again with the answer in it.
        world.ok(&format!("run --continue -p 'Say it again.' {flags}"));
    }
}

fn is_successful_result(event: &Value) -> bool {
    let block = &event["message"]["content"][0];
    block["type"] == "tool_result" && block["is_error"] == false
}

#[test]
#[ignore = "needs the local model and curl"]
fn the_quickstart_runs_the_flow_to_its_end_with_the_projects_reviewer() {
    let world = World::new()
        .env("SKILLPM", BINARY)
        .env("MODEL_DIR", provided("SKILLPM_TEST_MODEL"));
    world
        .run_program(format!("{EXAMPLES}/quickstart.sh"), "")
        .exits(0)
        .stderr_has("Agent custom-pr-reviewer for pr-reviewer")
        .stderr_has("[x] 2 Review it: ")
        .stdout_has("too small to be a reviewer");
}
