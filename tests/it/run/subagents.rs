//! Subagents: what each is given, how many work at once, and how deep they nest.

use std::sync::Barrier;

use crate::support::*;

/// Runs a main agent that calls `Explore`, and a fully configured `worker` by the tool's old name.
fn run_worker() -> (Model, Output) {
    let frontmatter = "\
tools: Read, Grep, Bash
disallowedTools: Bash
model: opus
skills: [rules]
initialPrompt: OPENING";
    let files = [
        agent("worker", frontmatter, "IDENTITY=worker"),
        skill("rules", "", "RULES-BODY"),
    ];
    let model = Model::calling(&[tool("Task", delegate("worker").input), delegate("Explore")]);
    let output = World::with(&files)
        .using(&model)
        .ok("run -p PARENT-SECRET --max-turns 9");
    (model, output)
}

#[test]
fn a_subagent_starts_from_its_own_prompt_with_nothing_of_its_parents() {
    let (model, _) = run_worker();
    model
        .first_of("worker")
        .has("OPENING\n\nTASK")
        .lacks("PARENT-SECRET");
}

#[test]
fn a_subagent_gets_the_skills_that_it_preloads() {
    let (model, _) = run_worker();
    model.first_of("worker").has("RULES-BODY");
}

#[test]
fn a_subagent_is_offered_its_tools_less_those_that_it_disallows() {
    let (model, _) = run_worker();
    assert_eq!(model.first_of("worker").tools(), ["Read", "Grep"]);
}

#[test]
fn a_subagent_chooses_its_model() {
    let (model, _) = run_worker();
    assert_eq!(model.first_of("worker").model(), "claude-opus-5-6");
}

#[test]
fn a_subagents_cost_is_shown_under_its_name() {
    let (_, output) = run_worker();
    output.stderr_has("worker: 1 turn, 100 tokens in, 10 out");
}

#[test]
fn the_built_in_explorer_only_reads_on_the_small_model() {
    let (model, _) = run_worker();
    let explorer = model
        .requests()
        .into_iter()
        .find(|request| request.model() == "claude-haiku-5-5");
    assert_eq!(explorer.unwrap().tools(), ["Read", "Glob", "Grep"]);
}

#[test]
fn four_subagents_are_in_flight_at_once() {
    let all_four = Barrier::new(4);
    let model = Model::new(move |request| match (&*request.who(), request.turn()) {
        ("main", 0) => calls(vec![delegate("reviewer"); 4]),
        ("main", _) => say("merged"),
        _ => {
            all_four.wait();
            say("report")
        }
    });
    World::with(&kit()).using(&model).ok("run flow");

    let mut results = model.last().results();
    results.retain(|(_, result)| result.starts_with("report"));
    assert_eq!(results.len(), 4);
}

#[test]
fn the_bound_on_parallel_subagents_holds() {
    let model = Model::calling(&vec![delegate("reviewer"); 3]);
    let world = World::with(&kit()).using(&model);
    let lines = world
        .write("~/.config/skillpm/config.toml", "max-parallel = 1")
        .ok("run flow --output-format stream-json")
        .json_lines();
    let order: Vec<_> = lines
        .iter()
        .filter_map(|line| line["subtype"].as_str()?.strip_prefix("task_"))
        .collect();
    assert_eq!(order, ["started", "notification"].repeat(3));
}

/// A model whose main agent goes on while `reviewer` is in the background, and then resumes it.
fn model_with_background_agent() -> Model {
    let both_at_work = Barrier::new(2);
    Model::new(move |request| match (&*request.who(), request.turn()) {
        ("main", 0) => call(
            delegate("reviewer")
                .with("prompt", "NONCE")
                .with("run_in_background", true),
        ),
        ("main", 1) | ("plugin", 0) => {
            both_at_work.wait();
            say(&format!("{} waited", request.who()))
        }
        ("main", _) if !request.text().contains("SECOND") => call(resume_agent_in(
            request.text().split_once("agent_id: ").unwrap().1,
            "more",
        )),
        ("plugin", _) => say("SECOND"),
        _ => say("all in"),
    })
}

#[test]
fn a_background_agent_reports_before_the_run_ends() {
    let model = model_with_background_agent();
    World::with(&kit())
        .using(&model)
        .ok("run flow")
        .stdout_is("all in\n");
    model
        .last()
        .has("The background agent `reviewer` reports")
        .has("plugin waited");
}

#[test]
fn an_agent_is_continued_by_its_id_with_its_history() {
    let model = model_with_background_agent();
    World::with(&kit()).using(&model).ok("run flow");
    model.last_of("plugin").has("NONCE").has("more");
}

/// The agents `a1` to `a4`, each of which may start others and has its number as its identity.
fn chain() -> Files {
    (1..=4)
        .map(|number| {
            agent(
                &format!("a{number}"),
                "tools: Agent, Skill",
                &format!("IDENTITY={number}"),
            )
        })
        .collect()
}

/// A model by which each agent of the chain starts the next, until the one at `depth` makes
/// `last_call`.
fn descending_to(depth: u8, last_call: Call) -> Model {
    Model::new(
        move |request| match request.who().replace("main", "0").parse::<u8>() {
            Ok(at) if request.turn() == 0 && at < depth => call(delegate(format!("a{}", at + 1))),
            Ok(_) if request.turn() == 0 => call(last_call.clone()),
            _ => say("done"),
        },
    )
}

/// Runs a flow, whose steps have the agent `worker`, from an agent at `depth`.
fn run_flow_at_depth(depth: u8) -> Model {
    let flow = "[flows.job.steps]\n1 = { agent = \"worker\" }\n2 = { agent = \"worker\" }";
    let mut files = chain();
    files.extend([
        package("kit", "1.0.0", flow),
        skill("job", "", &steps(2)),
        agent("worker", "", "IDENTITY=worker"),
    ]);

    let model = descending_to(depth, use_skill("job"));
    World::with(&files)
        .using(&model)
        .write("~/.config/skillpm/config.toml", "max-parallel = 1")
        .ok("run -p go");
    model
}

#[test]
fn agents_nest_three_deep() {
    let model = descending_to(3, delegate("a4"));
    World::with(&chain()).using(&model).ok("run -p go");
    assert_eq!(model.subagents(), ["1", "2", "3"]);
}

#[test]
fn a_subagent_with_no_list_of_tools_starts_no_agent_or_skill() {
    let model = Model::calling(&[delegate("plain")]);
    World::with(&kit_with(&[agent("plain", "", "IDENTITY=plain")]))
        .using(&model)
        .ok("run -p go");
    model
        .first_of("plain")
        .tools()
        .join(" ")
        .has("Read")
        .lacks("Agent")
        .lacks("Skill");
}

#[test]
fn a_flow_above_the_greatest_depth_starts_its_agents() {
    let model = run_flow_at_depth(2);
    assert_eq!(model.subagents(), ["1", "2", "worker", "worker"]);
    for request in model.requests() {
        request.lacks("3 deep at most");
    }
}

#[test]
fn a_flow_at_the_greatest_depth_starts_no_agent() {
    let model = run_flow_at_depth(3);
    assert_eq!(model.subagents(), ["1", "2", "3"]);
    model.last_of("3").last_message().has("3 deep at most");
}

#[test]
fn a_subagents_api_error_is_its_callers_tool_error_and_a_warning() {
    let model = Model::new(|request| match (&*request.who(), request.turn()) {
        ("main", 0) => call(delegate("reviewer")),
        ("main", _) => say("done without it"),
        _ => api_error(400, "blocked by a filter"),
    });
    World::with(&kit())
        .using(&model)
        .ok("run -p go")
        .stderr_has("`reviewer` failed, and its caller goes on");
    model.result().has("blocked by a filter");
}

#[test]
fn a_steps_api_error_ends_the_run() {
    let files = [
        package(
            "kit",
            "1.0.0",
            "[flows.job.steps]\n1 = { agent = \"worker\" }",
        ),
        skill("job", "", &steps(2)),
        agent("worker", "", "IDENTITY=worker"),
    ];
    let model = Model::new(|request| match (&*request.who(), request.turn()) {
        ("main", 0) => call(use_skill("job")),
        ("main", _) => say("done without it"),
        _ => api_error(400, "blocked by a filter"),
    });
    World::with(&files)
        .using(&model)
        .fails("run -p go")
        .stderr_has("blocked by a filter");
}
