//! `--json-schema`.

use crate::support::*;

const SCHEMA: &str = r#"{"type":"object","required":["n"],"properties":{"n":{"type":"integer"}}}"#;

fn give(value: Value) -> Reply {
    call(tool("StructuredOutput", value))
}

/// A model that gives `n` whenever it has the tool, and otherwise says `WORK-DONE`.
fn giving(n: i64) -> Model {
    Model::new(move |request| give_if_offered(request, n))
}

fn give_if_offered(request: &Request, n: i64) -> Reply {
    if request.tools().contains(&"StructuredOutput") {
        give(json!({"n": n}))
    } else {
        say("WORK-DONE")
    }
}

/// Returns a world that has `SCHEMA` in `s.json`, and a target of each kind.
fn with_schema(model: &Model) -> World {
    let world = World::with(&kit_with(&[
        skill("job", "", &steps(2)),
        skill("forked", "context: fork", "x"),
    ]));
    world.write("s.json", SCHEMA);
    world.using(model)
}

#[test]
fn each_kind_of_run_ends_with_the_call_that_gives_its_result() {
    for (start, requests) in [
        ("-p go", 1),
        ("-p go --tools=", 1),
        ("-p go --permission-mode plan", 1),
        ("reviewer", 1),
        ("flow", 1),
        ("forked", 2),
        ("job --steps", 3),
    ] {
        let model = giving(-3);
        let run = format!("run {start} --json-schema s.json --json");
        let result = with_schema(&model).ok(&run).json();

        assert_eq!(result["structured_output"], json!({"n": -3}), "{start}");
        assert_eq!(result["result"], r#"{"n":-3}"#, "{start}");
        assert_eq!(model.requests().len(), requests, "{start}");
    }
}

#[test]
fn the_result_of_a_flow_is_what_the_model_is_asked_to_shape() {
    let model = giving(1);
    with_schema(&model).ok("run job --steps --json-schema s.json");
    assert!(model.last().text().contains("WORK-DONE"));
}

#[test]
fn as_text_stdout_is_the_json_alone() {
    let run = format!("run -p go --json-schema '{SCHEMA}'");
    let output = with_schema(&giving(1)).ok(&run);
    assert_eq!(output.json(), json!({"n": 1}));
}

#[test]
fn a_result_that_does_not_fit_is_sent_back_and_never_rounded() {
    let model = Model::new(|request| match request.turn() {
        0 => give(json!({"n": 2.5})),
        _ => give(json!({"n": 7, "note": null})),
    });
    let output = with_schema(&model).ok("run -p go --json-schema s.json");
    assert_eq!(output.json(), json!({"n": 7, "note": null}));
    assert!(model.result().contains("at `/n`, 2.5 is not"));
}

#[test]
fn five_attempts_that_give_no_fitting_result_fail_the_run() {
    for model in [Model::new(|_| give(json!({}))), Model::saying("prose")] {
        let run = "run -p go --json-schema s.json --json";
        let result = with_schema(&model).fails(run).json();

        assert_eq!(model.requests().len(), 5);
        assert_eq!(result["stop_reason"], "invalid_output");
        assert_eq!(result["subtype"], "error_max_structured_output_retries");
        assert_eq!(result["structured_output"], Value::Null);
    }
}

#[test]
fn work_with_other_tools_is_no_attempt() {
    let model = Model::new(|request| match request.turn() {
        0..6 => call(read_file("s.json")),
        _ => give(json!({"n": 1})),
    });
    with_schema(&model).ok("run -p go --json-schema s.json");
}

#[test]
fn after_a_stop_hook_has_sent_the_agent_back_the_result_is_given_anew() {
    let model = Model::new(|request| give(json!({"n": request.turn()})));
    let once = "test -e seen && exit 0; touch seen; echo again >&2; exit 2";
    let run = format!("run -p go --trust --json-schema '{SCHEMA}'");
    let world = World::with(&kit_with(&[hook("Stop", once)])).using(&model);
    assert_eq!(world.ok(&run).json(), json!({"n": 1}));
}

#[test]
fn with_no_tools_a_local_model_replies_with_the_result() {
    for start in ["-p go", "job --steps"] {
        let model = Model::new(|request| {
            if request.last_message().contains("was not taken") {
                say("```json\n{\"n\": 1}\n```")
            } else {
                say("WORK-DONE")
            }
        });
        let output = with_schema(&model)
            .env("OPENAI_BASE_URL", &model.url)
            .env("SKILLPM_MODEL", "openai/local")
            .ok(&format!("run {start} --tools= --json-schema s.json"));

        assert_eq!(output.json(), json!({"n": 1}));
        let request = model.last();
        let held_to = &request.body["response_format"]["json_schema"]["schema"];
        assert_eq!(held_to.to_string(), SCHEMA);
        assert!(request.text().contains("fits this schema"));
        assert_eq!(request.tools(), NONE);
    }
}

#[test]
fn a_session_that_had_no_schema_can_be_continued_with_one() {
    let model = giving(1);
    let world = with_schema(&model);
    world.ok("run -p go");

    let shaped = world.ok("run -c --json-schema s.json");
    assert_eq!(shaped.json(), json!({"n": 1}));
}

#[test]
fn a_resumed_run_is_not_held_to_an_earlier_schema() {
    // A strict model wants the thinking of each call back, which cannot be with other tools.
    let model = Model::lenient(|request| give_if_offered(request, 1));
    let world = with_schema(&model);
    world.ok("run -p go --json-schema s.json");

    world.fails(r#"run -c --json-schema '{"required":["other"]}'"#);
    world.ok("run -c -p more").stdout_has("WORK-DONE");
}

#[test]
fn a_schema_file_may_have_a_byte_order_mark() {
    let world = with_schema(&giving(1));
    world.write("s.json", format!("\u{feff}{SCHEMA}\r\n"));
    world.ok("run -p go --json-schema s.json");
}

#[test]
fn a_schema_that_refers_to_itself_without_end_does_not_crash_the_run() {
    with_schema(&giving(1)).ok(r##"run -p go --json-schema '{"allOf":[{"$ref":"#"}]}'"##);
}

#[test]
fn a_bad_schema_is_a_usage_error_before_any_request_and_in_a_dry_run() {
    let model = giving(1);
    let world = with_schema(&model);
    let served = format!(r#"{{"$ref":"{}/s.json"}}"#, model.url);
    for (schema, cause) in [
        ("missing.json", "missing.json"),
        ("{", "EOF"),
        ("[]", "not a JSON object"),
        (r#"{"type":"array"}"#, "`type` must be"),
        (r#"{"required":"n"}"#, "at `/required`"),
        (r##"{"$ref":"#/nowhere"}"##, "nowhere"),
        (&served, "/s.json"),
    ] {
        for flag in ["", "--dry-run"] {
            let output = world.run(&format!("run -p go --json-schema '{schema}' {flag}"));
            output.exits(2).stderr_has(cause);
        }
    }
    assert_eq!(model.requests().len(), 0);
}

#[cfg(unix)]
#[test]
fn claude_code_is_given_the_schema_of_a_file_as_json() {
    let world = with_schema(&giving(1)).first_on_path("../bin");
    world.write("../bin/claude", "#!/bin/sh\necho \"$@\"");
    world.chmod("../bin/claude", 0o755);
    world
        .ok("run -p go --via claude --json-schema s.json")
        .stdout_has(&format!("--json-schema={SCHEMA} "));
}
