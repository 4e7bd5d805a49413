//! A review that gates a change, under a commit's configuration.

use super::branch_off;
use crate::support::*;

const FLOW: &str = r#"[flows.review.steps]
1 = { finds = "change" }
2 = { agent = "reviewer", reports = "findings", outcomes = { clean = "end", findings = "end" } }
"#;

/// Returns a model that reports a finding at line 2 of `new.py`.
fn fault_finding_model() -> Model {
    let finding =
        json!({"file": "new.py", "line": 2, "severity": "high", "title": "T", "detail": "D"});
    Model::new(move |_| call(finish("findings", "one").with("findings", [&finding])))
}

#[test]
fn a_finding_is_checked_against_the_checkout() {
    let world = World::new();
    world
        .own_skill("review", "", &steps(2))
        .own_agent("reviewer", "", "x")
        .write("skillpm.toml", FLOW)
        .write("new.py", "one line\n");
    branch_off(&world);
    world.write("new.py", "one line\nA-SECOND-LINE\n");

    world
        .using(&fault_finding_model())
        .run("run review --config-from main --base main --fail-on high")
        .exits(3)
        .stdout_has("2 | A-SECOND-LINE");
}
