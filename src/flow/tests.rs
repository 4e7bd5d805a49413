//! The rules of a flow, as tables over a skill of three steps.

use super::exit::Destination;
use super::*;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::name::Scope;
use crate::formats::definition::document::Document;
use crate::formats::definition::{Definition, Home, Kind};
use crate::formats::manifest::flow::Flow;

const THREE_STEPS: &str = "Intro.\n## Step 1\na\n## Step 2\nb\n## Step 3\nc\n";

fn skill(text: &str) -> Definition {
    Definition {
        kind: Kind::Skill,
        name: "s".to_owned(),
        scope: Scope::Project,
        home: Home::File("SKILL.md".into()),
        shown: "SKILL.md".to_owned(),
        document: Document::from_text(text.to_owned()),
    }
}

fn flow(steps: &str) -> Flow {
    toml::from_str(&format!("[steps]\n{steps}")).unwrap()
}

fn try_plan(steps: &str) -> Result<FlowPlan> {
    FlowPlan::new(&skill(THREE_STEPS), &flow(steps))
}

fn plan(steps: &str) -> FlowPlan {
    try_plan(steps).unwrap()
}

/// The history of a flow that has been through the steps at the indices in `path`, and is now at
/// the last of them.
fn history(plan: &FlowPlan, path: &[usize]) -> Vec<StepEnd> {
    let mut done = Vec::new();
    for pair in path.windows(2) {
        let next = Destination::Step(pair[1]);
        done.push(StepEnd::finished(plan, pair[0], None, next, String::new()));
    }
    done
}

fn choices(steps: &str, path: &[usize]) -> Choices {
    let plan = &plan(steps);
    let done = &history(plan, path);
    let progress = FlowProgress { plan, done };
    Choices::of(progress, progress.due().unwrap())
}

/// The route from the end of `path`, in words. Each of `said` is `OUTCOME`, `back STEP` or empty.
fn routed(steps: &str, path: &[usize], said: &[&str]) -> String {
    let mut endings = Vec::new();
    for words in said {
        let mut words = words.split_whitespace();
        endings.push(Ending {
            outcome: words.next(),
            back_to: words.next(),
        });
    }

    let plan = &plan(steps);
    let done = &history(plan, path);
    let progress = FlowProgress { plan, done };
    match route(progress, progress.due().unwrap(), &endings) {
        Route::Forward { outcome: None, to } => format!("to {}", plan.name_of(to)),
        Route::Forward {
            outcome: Some(outcome),
            to,
        } => format!("to {} by {outcome}", plan.name_of(to)),
        Route::Back { outcome, to } => format!("{outcome} to {}", plan.name_of(to)),
        Route::Retry { reason } => format!("retry: {reason}"),
        Route::Fail { reason: None } => "fail".to_owned(),
        Route::Fail {
            reason: Some(reason),
        } => format!("fail: {reason}"),
    }
}

fn messages(diagnostics: &[Diagnostic]) -> Vec<&str> {
    diagnostics.iter().map(Diagnostic::message).collect()
}

#[test]
fn a_step_leads_where_it_is_declared_to_or_else_to_the_next() {
    let choice = "1.outcomes = { ship = 'end', fix = '3' }";
    let table: [(&str, &[usize], &str, &str); 8] = [
        ("", &[0], "", "to 2"),
        ("", &[0], "done", "to 2"),
        ("", &[0, 1, 2], "", "to end"),
        ("1.next = '3'", &[0], "", "to 3"),
        ("1.next = 'end'", &[0], "done", "to end"),
        (choice, &[0], "ship", "to end by ship"),
        (choice, &[0], "fix", "to 3 by fix"),
        ("1.outcomes = { ok = '3' }", &[0], "", "to 3 by ok"),
    ];
    for (steps, path, said, expected) in table {
        assert_eq!(routed(steps, path, &[said]), expected, "{steps}: {said}");
    }
}

#[test]
fn an_outcome_is_never_guessed() {
    assert_eq!(
        routed("1.outcomes = { a = '2', b = '3' }", &[0], &[""]),
        r#"fail: it named none of its outcomes, "a", "b""#
    );
}

#[test]
fn any_agent_fails_the_flow_unless_failure_has_a_declared_exit() {
    let table: [(&str, &[&str], &str); 4] = [
        ("", &["failed"], "fail"),
        ("1.outcomes = { ok = '2' }", &["failed"], "fail"),
        ("1.agents = ['a', 'b']", &["done", "failed"], "fail"),
        (
            "1.outcomes = { ok = 'end', failed = '2' }",
            &["failed"],
            "to 2 by failed",
        ),
    ];
    for (steps, said, expected) in table {
        assert_eq!(routed(steps, &[0], said), expected, "{steps}: {said:?}");
    }
}

#[test]
fn a_step_goes_back_only_to_an_earlier_one_that_is_done() {
    let refusal = "retry: it can go back only to a step that is done, and step";
    let table: [(&str, &[usize], &str, String); 6] = [
        ("", &[0, 1, 2], "back", "back to 2".into()),
        ("", &[0, 1, 2], "back 1", "back to 1".into()),
        ("", &[0, 1], "back 3", format!("{refusal} 3 is not one")),
        ("", &[0, 1], "back 9", format!("{refusal} 9 is not one")),
        (
            "1.next = '3'",
            &[0, 2],
            "back",
            format!("{refusal} 2 is not one"),
        ),
        (
            "2.outcomes = { back = '3', on = 'end' }",
            &[0, 1],
            "back",
            "to 3 by back".into(),
        ),
    ];
    for (steps, path, said, expected) in table {
        assert_eq!(routed(steps, path, &[said]), expected, "{steps}: {said}");
    }
}

#[test]
fn going_back_enters_a_step_three_times_unless_it_has_its_own_limit() {
    let thrice = [0, 1, 0, 1, 0, 1];
    assert_eq!(routed("", &thrice[..4], &["back"]), "back to 1");
    assert_eq!(
        routed("", &thrice, &["back"]),
        "fail: it went back to step 1, which reached its bound of 3 visits"
    );
    assert_eq!(routed("1.max-visits = 5", &thrice, &["back"]), "back to 1");
}

#[test]
fn a_step_is_offered_its_own_outcomes_and_the_standard_ones_that_apply() {
    let table: [(&str, &[usize], &str); 7] = [
        ("", &[0], "done failed"),
        ("", &[0, 1], "done back failed"),
        ("2.agent = 'a'", &[0, 1], "done back failed"),
        ("2.agents = ['a', 'b']", &[0, 1], "done failed"),
        ("2.next = '3'", &[0, 1], "done failed"),
        ("2.outcomes = { b = '3', a = '3' }", &[0, 1], "a b failed"),
        ("2.outcomes = { failed = '3' }", &[0, 1], "failed"),
    ];
    for (steps, path, expected) in table {
        let offered = choices(steps, path).offered().join(" ");
        assert_eq!(offered, expected, "{steps} at {path:?}");
    }
}

#[test]
fn a_reply_names_an_outcome_only_if_it_says_nothing_else() {
    let choices = choices("1.outcomes = { ship = 'end', fix = '2' }", &[0]);
    for (reply, expected) in [
        ("ship", Some("ship")),
        ("**Fix**.\n", Some("fix")),
        ("I would not ship", None),
        ("failed", Some("failed")),
    ] {
        assert_eq!(choices.named_by(reply).as_deref(), expected, "{reply}");
    }
}

#[test]
fn an_unknown_outcome_is_refused_only_where_it_could_pass_for_done() {
    let refusal = "`ok` is not an outcome of this step. Use one of: done, failed.";
    for (offered, named, expected) in [
        (["done", "failed"], Some(" DONE "), Ok(Some("done"))),
        (["done", "failed"], None, Ok(None)),
        (["done", "failed"], Some(""), Ok(None)),
        (["done", "failed"], Some("ok"), Err(refusal)),
        (["ship", "failed"], Some("ok"), Ok(None)),
    ] {
        let matched = match_outcome(&offered, named).map_err(|error| error.to_string());
        let matched = matched.as_ref().map(Option::as_deref);
        assert_eq!(matched.map_err(String::as_str), expected, "{named:?}");
    }
}

#[test]
fn a_failed_visit_is_due_again_and_is_not_counted() {
    let plan = &plan("");
    let mut done = history(plan, &[0, 1]);
    done.push(StepEnd::failed(&plan.steps[1], String::new()));

    let progress = FlowProgress { plan, done: &done };
    assert_eq!(progress.due(), Some(1));
    assert_eq!(progress.visits(&plan.steps[1]), 0);
}

#[test]
fn nothing_is_due_after_the_end() {
    let plan = &plan("");
    let last = StepEnd::finished(plan, 0, None, Destination::End, String::new());
    let done = &[last];
    assert_eq!(FlowProgress { plan, done }.due(), None);
}

#[test]
fn a_step_has_three_attempts_or_as_many_as_its_visits() {
    let plan = plan("2.max-visits = 5");
    assert_eq!(StepRules::of(&plan, 0).max_attempts, 3);
    assert_eq!(StepRules::of(&plan, 1).max_attempts, 5);
}

#[test]
fn a_limit_that_is_declared_now_beats_the_planned_one() {
    let plan = plan("1.max-visits = 2");
    for (current, expected) in [("", 2), ("1.agent = 'a'", 2), ("1.max-visits = 7", 7)] {
        let limit = plan.steps[0].max_visits(Some(&flow(current)));
        assert_eq!(limit, Some(expected), "{current}");
    }
    assert_eq!(plan.steps[1].max_visits(None), None);
}

#[test]
fn a_forked_skills_agent_takes_the_steps_that_name_none() {
    for (frontmatter, expected) in [
        ("description: d", vec!["a", "b"]),
        ("context: fork\nagent: f", vec!["a", "b", "f"]),
        ("context: fork", vec!["a", "b", "general-purpose"]),
    ] {
        let skill = skill(&format!("---\n{frontmatter}\n---\n{THREE_STEPS}"));
        let mut plan = FlowPlan::new(&skill, &flow("1.agent = 'a'\n2.agents = ['b']")).unwrap();
        plan.assign_forked_agent(&skill);

        let steps = plan.steps.iter();
        let agents: Vec<_> = steps.flat_map(|step| step.declared.all_agents()).collect();
        assert_eq!(agents, expected, "{frontmatter}");
    }
}

#[test]
fn a_declaration_that_contradicts_the_skill_or_itself_is_refused() {
    for (steps, expected) in [
        ("4.agent = 'a'", "names the unknown step `4`"),
        ("1.next = '9'", "names the unknown step `9`"),
        ("1.outcomes = { a = 'END' }", "names the unknown step `END`"),
        (
            "1 = { next = '2', outcomes = { a = '3' } }",
            "gives step 1 both `next` and `outcomes`",
        ),
        (
            "1 = { agents = ['x', 'y'], outcomes = { a = '2', b = '3' } }",
            "gives step 1 several agents and several outcomes",
        ),
    ] {
        let error = try_plan(steps).unwrap_err();
        let expected = format!("the flow `s` {expected}");
        assert_eq!(messages(error.diagnostics()), [expected]);
    }
}

#[test]
fn unreachable_steps_and_unbounded_loops_are_errors() {
    let table: [(&str, &[&str]); 5] = [
        ("", &[]),
        ("1.next = '3'", &["step 2 of the flow `s` is unreachable"]),
        (
            "3.next = '2'",
            &["the flow `s` has a loop with no limit, through step 2"],
        ),
        ("3 = { next = '2', max-visits = 2 }", &[]),
        (
            "1.max-visits = 2\n3.next = '3'",
            &["the flow `s` has a loop with no limit, through step 3"],
        ),
    ];
    for (steps, expected) in table {
        let errors = reachability_errors(&plan(steps));
        assert_eq!(messages(&errors), expected, "{steps}");
    }
}
