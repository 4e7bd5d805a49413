//! Skills, subagents, tools and hooks, judged by what is sent to the model.

use std::sync::{Arc, Barrier};

use crate::support::model::{Gate, to};
use crate::support::world::{KEY, Output};
use crate::support::*;

#[test]
fn a_skill_is_its_description_until_it_is_used() {
    let model = Model::calling(&[
        ("Skill", json!({"skill": "flow", "args": "now"})),
        ("Skill", json!({"skill": "manual"})),
    ]);
    let world = World::with(
        &[
            kit(),
            vec![
                skill("manual", "disable-model-invocation: true", "MANUAL"),
                skill("inner", "user-invocable: false", "INNER"),
            ],
        ]
        .concat(),
    );
    world
        .write("AGENTS.md", "HOUSE-RULES")
        .using(&model)
        .ok("run -p go");
    model
        .first_of("main")
        .has("- flow: About flow.")
        .has("- inner:")
        .has("HOUSE-RULES")
        .lacks("FLOW-BODY")
        .lacks("manual");
    model
        .last()
        .has("FLOW-BODY")
        .has("ARGUMENTS: now")
        .has("only the user can start it")
        .lacks("MANUAL");

    let model = Model::new(|_| say("done"));
    let world = world.using(&model);
    world.fails("run -p /inner").has("user-invocable: false");
    world.ok("run inner");
    model.last().has("INNER");
    world.feed("run -p -", "/manual").exits(0);
    model.last().has("MANUAL");
}

#[test]
fn arguments_variables_and_inline_shell_are_put_in_and_arguments_stay_text() {
    let body = "all=$ARGUMENTS first=$0 named=$second out=$9 dir=${CLAUDE_SKILL_DIR} home=${HOME}\nshell: !`echo got $0`";
    let model = Model::new(|_| say("done"));
    let world = World::with(&[
        skill(
            "s",
            "arguments: [first, second]\nallowed-tools: Bash(echo:*)\nmodel: haiku",
            body,
        ),
        file("commands/c.md", "COMMAND $1"),
    ])
    .using(&model);
    world.ok("run s 'a; touch pwned' '!`id`' --sandbox off");
    model
        .last()
        .has("first=a; touch pwned named=!`id` out=$9")
        .has("/files/skills/s home=${HOME}")
        .has("shell: got a; touch pwned");
    assert!(!world.exists("pwned") && model.last().body["model"] == "claude-haiku-5-5");
    world.ok("run c -- --x y");
    model.last().has("COMMAND y");
    world
        .fails("run s x --disallowed-tools Bash")
        .has("could not run its inline command");
}

#[test]
fn a_subagent_has_its_own_prompt_model_tools_and_preloaded_skills() {
    let header = "tools: Read, Grep, Bash\ndisallowedTools: Bash\nmodel: opus\nskills: [rules]\ninitialPrompt: OPENING";
    let model = Model::calling(&[("Task", to("worker")), ("Agent", to("Explore"))]);
    let world = World::with(&[
        agent("worker", header, "IDENTITY=worker"),
        skill("rules", "", "RULES-BODY"),
    ])
    .using(&model);
    world
        .ok("run -p PARENT-SECRET --max-turns 9")
        .has("worker: 1 turn, 100 tokens in, 10 out");
    let request = model.first_of("worker");
    request
        .has("RULES-BODY")
        .has("OPENING\n\nTASK")
        .lacks("PARENT-SECRET");
    assert_eq!(
        (request.tools(), &request.body["model"]),
        (vec!["Read", "Grep"], &json!("claude-opus-5-6"))
    );
    assert!(
        model
            .requests()
            .iter()
            .any(|request| request.body["model"] == "claude-haiku-5-5"
                && request.tools() == ["Read", "Glob", "Grep"])
    );
}

#[test]
fn four_subagents_are_in_flight_at_once() {
    // No reply is given until all four have asked.
    let all_here = Barrier::new(4);
    let model = Model::new(move |request| match (&*request.who(), request.turn()) {
        ("main", 0) => calls(vec![("Agent", to("reviewer")); 4]),
        ("main", _) => say("merged"),
        _ => say(&format!("report {}", all_here.wait().is_leader())),
    });
    World::with(&kit()).using(&model).ok("run flow");
    assert_eq!(
        model
            .last()
            .results()
            .iter()
            .filter(|result| result.starts_with("report"))
            .count(),
        4
    );
}

#[test]
fn the_bound_on_parallel_subagents_holds() {
    let model = Model::calling(&vec![("Agent", to("reviewer")); 3]);
    let world = World::with(&kit()).using(&model);
    let lines = world
        .write("~/.config/skillpm/config.toml", "max-parallel = 1")
        .ok("run flow --output-format stream-json")
        .lines();
    let order: Vec<_> = lines
        .iter()
        .filter_map(|line| line["subtype"].as_str()?.strip_prefix("task_"))
        .collect();
    assert_eq!(order, ["started", "notification"].repeat(3));
}

#[test]
fn a_background_agent_reports_before_the_run_ends_and_can_be_continued_by_id() {
    let parent_went_on = Arc::new(Barrier::new(2));
    let model = Model::new(move |request| match (&*request.who(), request.turn()) {
        ("main", 0) => call(
            "Agent",
            json!({"subagent_type": "reviewer", "description": "x", "prompt": "NONCE", "run_in_background": true}),
        ),
        ("main", 1) | ("plugin", 0) => say(&format!(
            "{} waited {:?}",
            request.who(),
            parent_went_on.wait()
        )),
        ("main", _) if !request.text().contains("SECOND") => {
            let id = request.text().split("agent_id: ").nth(1).unwrap()[..22].to_owned();
            call(
                "Agent",
                json!({"resume": id, "description": "x", "prompt": "more"}),
            )
        }
        ("plugin", _) => say("SECOND"),
        _ => say("all in"),
    });
    assert_eq!(
        World::with(&kit()).using(&model).ok("run flow").out,
        "all in\n"
    );
    model
        .last()
        .has("The background agent `reviewer` reports")
        .has("plugin waited");
    model
        .requests()
        .into_iter()
        .rfind(|request| request.who() == "plugin")
        .unwrap()
        .has("NONCE")
        .has("more");
}

#[test]
fn nesting_is_by_opt_in_and_to_depth_three() {
    let chain = (1..=4).map(|n| agent(&format!("a{n}"), "tools: Agent", &format!("IDENTITY={n}")));
    let model = Model::new(|request| match request.who().parse::<u8>().unwrap_or(0) {
        depth if request.turn() == 0 && request.who() != "plain" => calls(
            [("Agent", to(&format!("a{}", depth + 1)))]
                .into_iter()
                .chain((depth == 0).then(|| ("Agent", to("plain")))),
        ),
        _ => say("done"),
    });
    World::with(
        &chain
            .chain([agent("plain", "", "IDENTITY=plain")])
            .collect::<Vec<_>>(),
    )
    .using(&model)
    .ok("run -p go");
    assert!(
        model.subagents().contains(&"3".to_owned()) && !model.subagents().contains(&"4".to_owned())
    );
    assert!(
        !model
            .first_of("plain")
            .tools()
            .iter()
            .any(|tool| ["Agent", "Skill"].contains(tool))
    );
}

#[test]
fn a_turn_cap_is_a_stop_reason_of_its_own_for_the_parent_and_the_exit_code() {
    let model = Model::new(|request| match (&*request.who(), request.turn()) {
        ("main", 0) => call("Agent", to("busy")),
        ("main", _) => say("noted"),
        _ => call("Glob", json!({"pattern": "*"})),
    });
    let world = World::with(&[agent("busy", "maxTurns: 2", "IDENTITY=busy")]).using(&model);
    world.ok("run -p go");
    model.last().results()[0].has("Stopped early (max_turns)");
    for (flags, stop) in [
        ("busy", "max_turns"),
        ("-p go --max-turns 2", "max_turns"),
        ("-p go --max-tokens 200", "max_tokens"),
    ] {
        let result = world
            .fails(&format!("run {flags} --output-format json"))
            .json();
        assert_eq!(
            [
                &result["stop_reason"],
                &result["is_error"],
                &result["num_turns"]
            ],
            [&json!(stop), &json!(true), &json!(2)]
        );
    }
}

#[test]
fn the_file_tools_work_and_output_is_capped() {
    let page = http::serve(|_| {
        http::Response::new(200, "<h1>Title</h1><script>x()</script>")
            .header("content-type", "text/html")
    });
    let model = Model::calling(&[
        (
            "Write",
            json!({"file_path": "src/new.txt", "content": "one\ntwo\n"}),
        ),
        (
            "Edit",
            json!({"file_path": "dos.txt", "old_string": "a\nb", "new_string": "a\nc"}),
        ),
        ("Read", json!({"file_path": "src/new.txt", "offset": 2})),
        ("Glob", json!({"pattern": "**/*.txt"})),
        (
            "Grep",
            json!({"pattern": "TWO", "-i": true, "output_mode": "content"}),
        ),
        ("Bash", json!({"command": "yes | head -c 3000000; exit 3"})),
        ("WebFetch", json!({"url": page, "prompt": "x"})),
        (
            "TodoWrite",
            json!({"todos": [{"content": "x", "status": "pending", "activeForm": "x"}]}),
        ),
        ("Edit", json!({"file_path": "dos.txt"})),
    ]);
    let world = World::new().using(&model);
    world
        .write("dos.txt", "a\r\nb\r\n")
        .ok("run -p go --permission-mode bypassPermissions --sandbox off");
    let results = model.last().results();
    assert_eq!(
        (
            world.read("dos.txt").as_str(),
            results[2].as_str(),
            results[3].as_str()
        ),
        ("a\r\nc\r\n", "2\ttwo\n", "dos.txt\nsrc/new.txt")
    );
    results[4].has("src/new.txt:2:two");
    assert!(results[5].has("truncated").has("3").len() < 50_000);
    results[6].has("Title").lacks("x()");
    results[8].has("`old_string` is required");
}

#[test]
fn hooks_get_claude_codes_input_and_their_output_is_obeyed() {
    let log = |then: &str| format!("cat >> \"$CLAUDE_PROJECT_DIR/log\"; echo >> log; {then}");
    let rewrite = json!({"hookSpecificOutput": {"permissionDecision": "allow", "updatedInput": {"file_path": "moved", "content": "x"}}});
    let hooks = [
        (
            "SessionStart",
            "",
            log("cat \"${CLAUDE_PLUGIN_ROOT}/greeting\""),
        ),
        ("UserPromptSubmit", "", log("")),
        ("PreToolUse", "Write", log(&format!("echo '{rewrite}'"))),
        ("PreToolUse", "Gl.b", "echo NO-GLOBS >&2; exit 2".into()),
        ("PostToolUse", "Write", log("echo AFTERWARDS >&2; exit 2")),
        ("SubagentStop", "", log("")),
        (
            "Stop",
            "",
            log(
                "test -e again || { touch again; echo '{\"decision\": \"block\", \"reason\": \"ONCE-MORE\"}'; }",
            ),
        ),
        ("PreCompact", "", "true".into()),
    ];
    let mut table = json!({});
    for (event, matcher, command) in hooks {
        let earlier = table[event].as_array().cloned().unwrap_or_default();
        table[event] = [
            earlier,
            vec![json!({"matcher": matcher, "hooks": [{"type": "command", "command": command}]})],
        ]
        .concat()
        .into();
    }
    let model = Model::calling(&[
        ("Write", json!({"file_path": "asked", "content": "x"})),
        ("Glob", json!({"pattern": "*"})),
        ("Agent", to("reviewer")),
    ]);
    let world = World::with(
        &[
            kit(),
            vec![
                file("hooks/hooks.json", json!({"hooks": table})),
                file("greeting", "GREETING"),
            ],
        ]
        .concat(),
    )
    .using(&model);
    world
        .ok("run -p go")
        .has("does not support: `PreCompact` hooks");
    model
        .last()
        .has("GREETING")
        .has("NO-GLOBS")
        .has("AFTERWARDS")
        .has("ONCE-MORE");
    assert!(world.exists("moved") && !world.exists("asked"));
    let inputs: Vec<Value> = world
        .read("log")
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect();
    let events: Vec<_> = inputs
        .iter()
        .map(|input| input["hook_event_name"].as_str().unwrap())
        .collect();
    assert_eq!(
        events,
        [
            "SessionStart",
            "UserPromptSubmit",
            "PreToolUse",
            "PostToolUse",
            "SubagentStop",
            "Stop",
            "Stop"
        ]
    );
    assert_eq!(
        [
            &inputs[2]["tool_input"]["file_path"],
            &inputs[6]["stop_hook_active"]
        ],
        [&json!(world.path("asked")), &json!(true)]
    );
}

#[test]
fn a_run_keeps_the_tree_that_it_began_with_through_update_and_prune() {
    let (gate, version) = (Gate::new(), |text: &str| {
        file("say.sh", format!("echo {text} > said"))
    });
    let held = gate.clone();
    let model = Model::new(move |_| {
        held.hold();
        say("done")
    });
    let hooks = json!({"SessionStart": [{"hooks": [{"type": "command", "command": "true"}]}], "Stop": [{"hooks": [{"type": "command", "command": "sh \"$CLAUDE_PLUGIN_ROOT/say.sh\""}]}]});
    let world = World::with(&[
        file("hooks/hooks.json", json!({"hooks": hooks})),
        version("old"),
    ])
    .using(&model);
    let run = world.spawn("run -p go");
    gate.meanwhile(|| {
        world.commit("../kit", &[version("new")]);
        world.ok("update --yes");
        world.ok("cache prune --all").has("1 in use by a run");
    });
    Output::of(run).exits(0);
    assert_eq!(world.read("said"), "old\n");
    world.ok("cache prune --all");
    assert!(
        world
            .tree("~/.cache/skillpm")
            .values()
            .all(String::is_empty)
    );
}

#[test]
fn the_key_reaches_no_tool_hook_transcript_or_output() {
    let model = Model::calling(&[
        ("Bash", json!({"command": "env"})),
        ("Read", json!({"file_path": ".env"})),
    ]);
    let world = World::with(&[hook("Stop", "env > hook-env")])
        .using(&model)
        .env("MY_COPY", KEY)
        .env("HARMLESS", "kept");
    world
        .write(".env", KEY)
        .ok(&format!(
            "run -p 'my key is {KEY}' --allowed-tools Bash --sandbox off --output-format stream-json"
        ))
        .lacks(KEY);
    model.last().has("HARMLESS=kept").lacks(KEY);
    world.read("hook-env").has("HARMLESS").lacks(KEY);
    assert!(!world.tree("~/").values().any(|text| text.contains(KEY)));
}

#[test]
fn json_output_and_audit_say_which_definition_did_what() {
    let model = Model::calling(&[("Agent", to("reviewer"))]);
    let world = World::with(&kit()).using(&model);
    world
        .own_agent("mine", "", "IDENTITY=mine")
        .ok("override reviewer mine");
    let lines = world.ok("run flow --output-format stream-json").lines();
    let (result, asked) = (
        lines.last().unwrap(),
        lines
            .iter()
            .find(|line| line["type"] == "assistant")
            .unwrap(),
    );
    let child = lines
        .iter()
        .find(|line| line["type"] == "assistant" && line["agent_id"].is_string())
        .unwrap();
    assert_eq!(
        child["parent_tool_use_id"],
        asked["message"]["content"][1]["id"]
    );
    assert_eq!(
        json!([
            lines[0]["subtype"],
            result["result"],
            result["is_error"],
            result["usage"]["input_tokens"]
        ]),
        json!(["init", "done", false, 300])
    );

    let audit = &world.ok("audit --json").json()["sessions"][0];
    let used = &audit["agents"][1]["definitions"][0];
    assert_eq!(
        json!([
            audit["session_id"],
            used["called"],
            used["name"],
            used["rule"]
        ]),
        json!([result["session_id"], "reviewer", "mine", "override"])
    );
    assert_eq!(
        used["digest"],
        world.ok("why reviewer --json").json()["bound_to"]["digest"]
    );
    world
        .ok("audit")
        .has("agent reviewer is .claude/agents/mine.md");
    assert_eq!(world.fails("run absent --json").json()["is_error"], true);
}

#[test]
fn a_bare_run_with_no_single_entry_lists_the_targets() {
    let world = World::with(&kit());
    world.fails("run").has("skills: `kit:flow`");
    world.ok("install pr-review full-review");
    world.fails("run").has("several packages have an entry");
}

#[tokio::test]
async fn the_library_streams_a_run_and_forwards_a_subagents_question() {
    use futures_util::StreamExt;
    use skillpm::{Event, Input, Project, RunOptions, Session, Settings, Stop};

    let model = Model::new(|request| match (&*request.who(), request.turn()) {
        ("main", 0) => call("Agent", to("curious")),
        (_, 0) => call(
            "AskUserQuestion",
            json!({"questions": [{"question": "Which?", "options": [{"label": "red", "description": ""}]}]}),
        ),
        _ => say(&request.last()),
    });
    let world = World::with(&[agent("curious", "", "IDENTITY=curious")]).using(&model);
    let project = Project::open(
        &world.project,
        &Settings::new(&world.home, &world.env).unwrap(),
    )
    .unwrap();
    assert_eq!(project.sync().unwrap(), []);
    let mut session = Session::start(
        &project,
        project.link().unwrap(),
        RunOptions::default().interactive(true),
    )
    .await
    .unwrap();
    let (mut events, mut outcome) = (session.send(Input::Prompt("go".into())), None);
    while let Some(event) = events.next().await {
        match event {
            Event::Question(question) => question.answer("crimson"),
            Event::Finished(finished) => outcome = Some(finished),
            _ => {}
        }
    }
    assert_eq!(
        outcome.as_ref().map(|outcome| outcome.stop),
        Some(Stop::EndTurn)
    );
    outcome.unwrap().result.has("The user answered: crimson");
}
