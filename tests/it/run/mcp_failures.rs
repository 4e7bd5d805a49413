//! MCP servers that die, refuse or offer too much: what the user is told, and how the run goes on.

use crate::support::*;

/// A shell function that reads one request, and answers it with the result in its argument.
const ANSWER: &str = r#"answer() {
  read -r request
  id=$(echo "$request" | sed 's/.*"id":\([0-9]*\).*/\1/')
  echo "{\"jsonrpc\":\"2.0\",\"id\":$id,\"result\":$1}"
}"#;

/// A world whose server `s` offers `tool_count` tools, and then runs the script `afterwards`.
fn with_local_server(tool_count: usize, afterwards: &str) -> World {
    let greeting = json!({
        "protocolVersion": "2025-06-18",
        "capabilities": {"tools": {}},
        "serverInfo": {"name": "s", "version": "1"},
    });
    let mut tools = Vec::new();
    for number in 0..tool_count {
        tools.push(json!({"name": format!("t{number}"), "inputSchema": {"type": "object"}}));
    }
    let list = json!({"tools": tools});

    let script = format!("{ANSWER}\nanswer '{greeting}'; read -r _; answer '{list}'\n{afterwards}");
    let world = with_server(json!({"command": "sh", "args": ["server.sh"]}));
    world.write("server.sh", script);
    world
}

fn with_server(settings: Value) -> World {
    let world = World::new();
    world.write_all(".", &[mcp_servers(json!({"s": settings}))]);
    world
}

fn run(world: &World) -> Output {
    world.using(&Model::saying("done")).ok("run -p go --trust")
}

#[test]
fn a_server_that_dies_at_the_start_has_its_last_words_shown() {
    let script = "seq 100000 >&2; echo 'no database is set up' >&2";
    run(&with_server(
        json!({"command": "sh", "args": ["-c", script]}),
    ))
    .stderr_has("`s` is left out")
    .stderr_has("no database is set up")
    .stderr_lacks("99000");
}

#[test]
fn a_server_that_dies_in_a_call_has_its_last_words_shown() {
    let model = Model::calling(&[tool("mcp__s__t0", json!({}))]);
    with_local_server(1, "read -r _; echo 'out of memory' >&2")
        .using(&model)
        .ok("run -p go --trust --allowed-tools mcp__s")
        .stderr_has("out of memory");
    model.result().has("out of memory");
}

#[cfg(unix)]
#[test]
fn what_a_server_has_started_ends_with_the_run() {
    // The child holds the pipe open, so `cat` ends only when the child does.
    let world = with_local_server(1, "cat > /dev/null");
    let script = world.read("server.sh");
    world.write(
        "server.sh",
        format!("exec 3> held; (sleep 60; echo OUTLIVED >&3) &\n{script}"),
    );
    world.shell("mkfifo held");

    std::thread::scope(|scope| {
        let reader = scope.spawn(|| world.read("held"));
        run(&world).stderr_lacks("left out");
        assert_eq!(reader.join().unwrap(), "");
    });
}

#[test]
fn a_server_that_asks_for_a_sign_in_is_said_to_need_oauth() {
    for header in ["www-authenticate", "x-other"] {
        let url = http::serve(move |_| http::Response::new(401, "").header(header, "Bearer"));
        run(&with_server(json!({"type": "http", "url": url}))).stderr_has("OAuth is not supported");
    }
}

#[test]
fn a_token_in_the_address_of_a_server_that_is_down_is_not_shown() {
    run(&with_server(
        json!({"type": "http", "url": "http://127.0.0.1:1/mcp?key=HIDDEN"}),
    ))
    .stderr_has("`s` is left out")
    .never_says("HIDDEN");
}

#[test]
fn the_old_sse_transport_is_said_to_be_unsupported() {
    run(&with_server(
        json!({"type": "sse", "url": "http://127.0.0.1:1/sse"}),
    ))
    .stderr_has("`sse` is not supported");
}

#[test]
fn a_variable_that_is_not_set_is_named() {
    let mut web = mcp::serve();
    web["headers"] = json!({"x-user": "${WHO}"});
    run(&with_server(web))
        .stderr_has("`WHO`, which is not set")
        .stderr_lacks("left out");
}

#[test]
fn a_chat_server_is_offered_no_more_tools_than_it_takes() {
    let model = Model::saying("done");
    with_local_server(165, "cat > /dev/null")
        .env("OPENAI_BASE_URL", format!("{}/v1", model.url))
        .ok("run -p go --trust --model openai/local")
        .stderr_has("takes no more tools");
    assert_eq!(model.last().tools().len(), 127);
}

#[test]
fn a_session_whose_tool_was_refused_goes_on_once_the_server_is_gone() {
    let model = Model::new(|request| {
        if request.tools().contains(&"mcp__s__whoami") {
            return api_error(400, "tools.10: invalid schema");
        }
        say("done")
    });
    let world = with_server(mcp::serve()).using(&model);
    world.fails("run -p go --trust");

    world.delete(".mcp.json").ok("run --continue");
    world.ok("run --continue -p more");
}
