//! Random flows with scripted replies take the same course in `run` and as compiled.

use std::collections::BTreeMap;
use std::sync::Mutex;

use proptest::collection::vec;
use proptest::prelude::*;

use super::generator::{RandomStep, declaration, random_flow, replies};
use super::{HOOKED, enforce_flows, run_script_of};
use crate::support::*;

/// One project holds many flows, since making it costs more than running one.
const FLOWS_PER_PROJECT: usize = 20;

/// On a branch that changes SQL, `mine` takes the place of `a`, and `extra` works beside `b`.
const RULES: &str = "
[overrides]
a = [{ when = { changed = '*.sql' }, use = 'mine' }]
b = [{ when = { changed = '*.sql' }, use = 'extra', also = true }]
[slots.nobody]
fallback = 'main'
";

/// A project that enforces `flows`, as the skills `job0`, `job1` and so on.
fn project(flows: &[Vec<RandomStep>]) -> World {
    let mut files = vec![agent("a", "", "IDENTITY=a"), agent("b", "", "IDENTITY=b")];
    let mut declared = String::new();
    for (number, flow) in flows.iter().enumerate() {
        files.push(skill(&format!("job{number}"), "", &steps(flow.len())));
        declared += &format!("[flows.job{number}.steps]\n{}", declaration(flow));
    }
    files.push(package("kit", "1.0.0", &declared));

    let world = World::with(&files);
    world
        .own_agent("mine", "", "IDENTITY=mine")
        .own_agent("extra", "", "IDENTITY=extra")
        .append("skillpm.toml", RULES);
    enforce_flows(&world).stderr_lacks("runs as an ordinary skill");
    world.commit(".", &[file("app.py", "x = 1\n"), file("made/.keep", "")]);
    world
}

/// A model that ends each step with `replies`, as the stand-in for the client does.
fn scripted(world: &World, replies: Value) -> Model {
    let project = world.project.clone();
    let turns = Mutex::new(BTreeMap::<String, usize>::new());
    Model::new(move |request| {
        let seat = format!("{} {}", request.step().unwrap(), request.who());
        let own = items(&replies[&seat]);
        let mut turns = turns.lock().unwrap();
        let turn = turns.entry(seat).or_default();
        let mut reply = own[*turn % own.len()].clone();
        *turn += 1;

        if let Some(path) = reply.as_object_mut().unwrap().remove("makes") {
            std::fs::write(project.join(string(&path)), "").unwrap();
        }
        call(tool("Finish", reply))
    })
}

/// Each `(step, agent)` that was asked, in order, but for the order of agents that work at once.
fn course(mut asked: Vec<(String, String)>) -> Vec<(String, String)> {
    for same_step in asked.chunk_by_mut(|one, other| one.0 == other.0) {
        same_step.sort();
    }
    asked
}

/// The value of `key` in each of `objects`.
fn column(objects: &Value, key: &str) -> Vec<Value> {
    items(objects)
        .iter()
        .map(|object| object[key].clone())
        .collect()
}

/// Runs `flow`, which is that of `skill`, in both ways.
fn assert_same_course(world: &World, skill: &str, flow: &[RandomStep]) {
    println!("{skill}:\n{}", declaration(flow));
    world.delete("made").write("made/.keep", "");
    let model = scripted(world, replies(flow));
    let run = world
        .using(&model)
        .run(&format!("run {skill} --sandbox off --output-format json"));
    let mut in_run = Vec::new();
    for request in model.requests() {
        in_run.push((request.step().unwrap(), request.who()));
    }

    world.delete("made").write("made/.keep", "");
    let script = run_script_of(world, skill, HOOKED, "", &replies(flow));
    let mut in_script = Vec::new();
    for asked in items(&script["asked"]) {
        in_script.push((
            string(&asked["step"]).to_owned(),
            string(&asked["who"]).to_owned(),
        ));
    }
    assert_eq!(course(in_script), course(in_run), "{}", run.stderr);

    if let Some(error) = script["error"].as_str() {
        // Where several agents' reports follow, each names its agent in its own way.
        let reason = error.split(['#', '\n']).next().unwrap();
        run.exits(1).stderr_has(reason.trim_end());
        return;
    }
    let (compiled, run) = (&script["result"], run.exits(0).json());
    assert_eq!(compiled["outcome"], run["outcome"]);
    for (list, key) in [
        ("steps", "step"),
        ("steps", "outcome"),
        ("findings", "severity"),
    ] {
        assert_eq!(column(&compiled[list], key), column(&run[list], key));
    }
}

proptest! {
    #![proptest_config(ProptestConfig { max_shrink_iters: 0, ..seeded(3) })]

    #[test]
    #[ignore = "needs node"]
    fn a_compiled_flow_has_the_steps_agents_and_ending_of_a_run(
        flows in vec(random_flow(), FLOWS_PER_PROJECT),
    ) {
        let world = project(&flows);
        for (number, flow) in flows.iter().enumerate() {
            // The first few run on a branch where no condition holds.
            if number == 3 {
                world.write("new.sql", "select 1;\n");
            }
            assert_same_course(&world, &format!("job{number}"), flow);
        }
    }
}
