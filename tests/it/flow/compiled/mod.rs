//! `enforce-flows`: flows as `Workflow` scripts. Here Node.js stands in for Claude Code.

mod agreement;
mod generator;
mod hook;
mod install;
mod script;

use crate::support::*;

const SCRIPT: &str = ".claude/skills/kit/workflows/job-steps.js";
const SKILL: &str = ".claude/skills/kit/skills/job/SKILL.md";

/// The calls that the client shows to the hook, unless hooks are off.
const HOOKED: &[&str] = &["Workflow", "StructuredOutput"];

/// The package `kit`, whose flow `job` has the text `body` and the lines `declared`.
fn job(frontmatter: &str, body: &str, declared: &str) -> Files {
    vec![
        package("kit", "1.0.0", &format!("[flows.job.steps]\n{declared}")),
        skill("job", frontmatter, body),
        agent("a", "", "IDENTITY=a"),
        agent("b", "", "IDENTITY=b"),
    ]
}

/// Turns `enforce-flows` on, and installs.
pub fn enforce_flows(world: &World) -> Output {
    world
        .append("skillpm.toml", "\n[project]\nenforce-flows = true\n")
        .ok("install")
}

/// A project that enforces a flow of two steps with the lines `declared`.
fn enforcing(declared: &str) -> World {
    let world = World::with(&job("", &steps(2), declared));
    enforce_flows(&world);
    world
}

/// Runs the script of `job` with `args`. Returns what was `asked`, and its `result` or its `error`.
///
/// `replies` has a list for each `STEP AGENT` that does not just end with `done`.
fn run_script(world: &World, hooked: &[&str], args: &str, replies: &Value) -> Value {
    run_script_of(world, "job", hooked, args, replies)
}

/// The same for any `skill` of `kit`.
fn run_script_of(
    world: &World,
    skill: &str,
    hooked: &[&str],
    args: &str,
    replies: &Value,
) -> Value {
    let setup = json!({
        "path": format!(".claude/skills/kit/workflows/{skill}-steps.js"),
        "name": format!("kit:{skill}-steps"),
        "args": args,
        "hook": BINARY,
        "tools": hooked,
        "replies": replies,
    });
    world.write_json("../setup.json", &setup);
    world.write(
        "../client.js",
        include_str!("../../../fixtures/workflow_client.js"),
    );
    let output = world.run_program("node", "../client.js ../setup.json");
    output.exits(0).json()
}
