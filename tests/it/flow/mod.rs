//! Flows: long skills whose steps are kept in order by code.

mod also;
mod builtin;
mod change;
mod compiled;
mod findings;
mod gate;
mod needs;
mod outcomes;
mod resuming;
mod steps;

pub use self::compiled::enforce_flows;
use crate::support::*;

/// Returns the steps that were begun, in order, with a space between them.
fn begun(model: &Model) -> String {
    let mut requests = model.requests();
    requests.retain(|request| request.turn() == 0);
    let steps: Vec<_> = requests.iter().filter_map(Request::step).collect();
    steps.join(" ")
}

/// Returns the newest request for one step.
#[track_caller]
fn last_of_step(model: &Model, step: &str) -> Request {
    let found = model
        .requests()
        .into_iter()
        .rfind(|request| request.step().as_deref() == Some(step));
    found.expect("that step never ran")
}

/// Returns a project with `app.py`, and the flow `job` of two steps with the lines `declared`.
pub fn with_flow(declared: &str) -> World {
    let world = World::new();
    world
        .own_skill("job", "", &steps(2))
        .own_agent("reviewer", "", "IDENTITY=reviewer")
        .own_agent("scanner", "", "IDENTITY=scanner")
        .write("app.py", "def mean(xs):\n    return sum(xs) / len(xs)\n")
        .write("skillpm.toml", format!("[flows.job.steps]\n{declared}"));
    world
}

/// The steps of a review, and of a fix that needs leave to edit.
pub const REVIEW: &str = r#"
1 = { agent = "reviewer", reports = "findings", outcomes = { clean = "end", findings = "2" } }
2 = { needs = ["Edit"], next = "1", max-visits = 2 }
"#;

pub fn finding(file: &str, line: u32, severity: &str) -> Value {
    json!({"file": file, "line": line, "severity": severity, "title": "TITLE", "detail": "DETAIL"})
}

/// Returns a reply that ends a review with `findings`.
pub fn report(findings: &[Value]) -> Reply {
    let outcome = if findings.is_empty() {
        "clean"
    } else {
        "findings"
    };
    call(finish(outcome, "SUMMARY").with("findings", findings))
}
