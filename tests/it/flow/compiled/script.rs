//! What only a script has to get right: text, a missing hook, and the steps that code does in `run`.

use super::{HOOKED, SCRIPT, enforce_flows, enforcing, job, run_script};
use crate::support::*;

const STOP: &str = r#"[{"outcome": "done", "summary": "WHY", "stop": true}]"#;

/// Runs a flow with the lines `declared`, in which the step `id` asks to stop.
fn stopping_at(id: &str, declared: &str) -> Value {
    let replies = json!({format!("{id} main"): STOP.parse::<Value>().unwrap()});
    run_script(&enforcing(declared), &[], "", &replies)
}

#[test]
#[ignore = "needs node"]
fn a_packages_text_and_the_arguments_stay_text() {
    let text =
        "`a` ${process.exit(3)} </script> \u{2028}\u{2029}\u{202e} \\u0041 \"'*/ {called} 😀";
    let body = format!("{text}\n{}<$ARGUMENTS> {text}", steps(2));
    let world = World::with(&job("", &body, "2.agent = 'a'"));
    enforce_flows(&world);
    world
        .read(SCRIPT)
        .lacks("</script>")
        .lacks("\u{2028}")
        .lacks("\u{202e}");

    let report = run_script(&world, HOOKED, "$& {folder}", &json!({}));
    let prompt = string(&report["asked"][1]["prompt"]);
    assert_eq!(prompt.matches(text).count(), 2, "{prompt}");
    prompt.has("<$& {folder}>").lacks("MARK-1-END");
}

#[test]
#[ignore = "needs node"]
fn a_flow_with_no_check_and_no_condition_needs_no_hook() {
    let world = enforcing("2.agent = 'a'");
    world.own_agent("mine", "", "x").ok("override a mine");
    let report = run_script(&world, &[], "", &json!({}));
    assert_eq!(report["result"]["steps"][1]["agents"], json!(["mine"]));
}

#[test]
#[ignore = "needs node"]
fn without_the_hook_a_check_or_a_condition_keeps_the_flow_from_starting() {
    let conditional = enforcing("2.agent = 'a'");
    conditional.ok("override a b --when 'changed=*.sql'");
    for world in [conditional, enforcing("2.verify = 'true'")] {
        let report = run_script(&world, &[], "", &json!({}));
        string(&report["error"]).has("hook did not run");
        assert_eq!(report["asked"], json!([]));
    }
}

#[test]
#[ignore = "needs node"]
fn a_check_that_the_hook_misses_fails_the_flow() {
    let report = run_script(
        &enforcing("1.verify = 'true'"),
        &["Workflow"],
        "",
        &json!({}),
    );
    string(&report["error"]).has("step 1 of `kit:job` failed: skillpm's hook did not run");
}

#[test]
#[ignore = "needs node"]
fn with_no_change_the_flow_ends_at_the_step_that_looks_for_it() {
    let report = stopping_at("1", "1.finds = 'change'");
    assert_eq!(report["result"]["note"], "nothing has changed");
    only(&report["asked"]);
}

#[test]
#[ignore = "needs node"]
fn a_refused_tool_ends_the_flow_and_fails_it_at_the_first_step() {
    let later = stopping_at("2", "2 = { needs = ['Edit'], next = '1', max-visits = 2 }");
    string(&later["result"]["note"]).has("step 2 was refused a tool");
    string(&stopping_at("1", "1.needs = ['Edit']")["error"]).has("refused a tool");
}

#[test]
#[ignore = "needs node"]
fn no_other_step_can_stop_the_flow() {
    assert_eq!(items(&stopping_at("1", "")["asked"]).len(), 2);
}

#[test]
#[ignore = "needs node"]
fn a_clean_review_that_lists_a_grave_finding_counts_as_one_with_findings() {
    let world =
        enforcing("1 = { reports = 'findings', outcomes = { clean = 'end', findings = '2' } }");
    for (severity, expected) in [("low", "clean"), ("medium", "findings")] {
        let findings = [crate::flow::finding("app.py", 1, severity)];
        let replies =
            json!({"1 main": [{"outcome": "clean", "summary": "", "findings": findings}]});
        assert_eq!(
            run_script(&world, &[], "", &replies)["result"]["outcome"],
            expected
        );
    }
}

#[test]
#[ignore = "needs node"]
fn no_step_goes_back_to_one_that_was_jumped_over() {
    let world = World::with(&job("", &steps(3), "1.outcomes = { on = '2', over = '3' }"));
    enforce_flows(&world);
    let replies = json!({
        "1 main": [{"outcome": "over", "summary": ""}],
        "3 main": [{"outcome": "back", "summary": "", "step": "2"}],
    });
    let report = run_script(&world, &[], "", &replies);
    string(&report["error"])
        .has("after 3 attempts")
        .has("step 2 is not one");
}
