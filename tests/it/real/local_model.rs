//! A real model, small enough to run anywhere, served by llama.cpp.
//!
//! No test here rests on luck. The server always takes the likeliest token, and its chat template
//! leaves out the lines of a prompt that change with the day, the folder and the commit.

use regex::Regex;

use super::provided;
use super::server::{Server, curl, free_port};
use crate::support::*;

const EXAMPLES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/examples");

/// The model would repeat its call without end. The caps make any other loop fail soon.
const LIMITS: &str = r#"
openai.extra-body.parallel_tool_calls = false
openai.max-output-tokens = 50
anthropic.extra-body.stop_sequences = [', {"name"']
anthropic.max-output-tokens = 50
"#;

#[test]
fn the_chat_template_lists_each_line_that_changes_from_run_to_run() {
    let template = std::fs::read_to_string(format!("{EXAMPLES}/local-model/tools.jinja")).unwrap();
    let (_, rest) = template.split_once("set varying = ").unwrap();
    let (list, _) = rest.split_once(" -%}").unwrap();
    let listed: Vec<String> = serde_json::from_str(list).unwrap();

    let model = Model::saying(r#"{"outcome": "clean"}"#);
    let world = World::with_builtin("pr-review").using(&model);
    world.commit(".", &[]);
    world.write("app.py", "x = 1\n").ok("run --tools=");

    let root = regex::escape(&world.root.display().to_string());
    let varying = Regex::new(&format!(r"{root}|\d{{4}}-\d\d-\d\d|[0-9a-f]{{7}}")).unwrap();
    // This is a digest of the diff alone.
    let fence = Regex::new("change-[0-9a-f]+").unwrap();
    for request in model.requests() {
        let text = format!("{}\n{}", request.system(), request.last_message());
        let text = fence.replace_all(&text, "change");
        for line in text.lines() {
            let is_listed = listed.iter().any(|start| line.starts_with(start));
            assert_eq!(varying.is_match(line), is_listed, "{line}");
        }
    }
}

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
    serve.env("LLAMA_SERVER_SLOTS_DEBUG", "1");
    let _server = Server::start(&mut serve, || curl(&world, &format!("{url}/health")));

    let world = world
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
        let config = format!("openai.api = '{api}'\n{LIMITS}");
        world.write("~/.config/skillpm/config.toml", config);
        let arguments = format!("run -p '{prompt}' --model {provider}/local {flags}");
        let events = world.ok(&arguments).json_lines();
        assert!(events.iter().any(is_successful_result), "{events:#?}");
        string(&events.last().unwrap()["result"]).has("pineapple");

        // The server takes the history again with the answer in it.
        world.ok(&format!("run --continue -p 'Say it again.' {flags}"));
        last_prompt(&world, &url)
            .has("The secret word is pineapple.\n")
            .has("Say it again.")
            .lacks(&world.root.display().to_string());
    }
}

/// Returns the text that the server made of its last request, which is all that the model saw.
fn last_prompt(world: &World, url: &str) -> String {
    let slots = world.run_program("curl", &format!("-fs {url}/slots"));
    string(&slots.json()[0]["prompt"]).to_owned()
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
