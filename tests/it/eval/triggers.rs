//! The cases of a skill's list: when a skill counts as chosen, and which tools they have.

use super::*;

const TRIGGER: &str = r#"[{"query": "Add", "should_trigger": true}]"#;

fn with_trigger() -> World {
    World::with(&helper_kit(&[
        skill("sum", "", "Add."),
        file("skills/sum/evals/queries.json", TRIGGER),
    ]))
}

#[test]
fn a_skill_that_an_update_has_lost_is_not_chosen_and_is_named() {
    let world = with_trigger();
    world
        .delete("../kit/skills/sum/SKILL.md")
        .commit("../kit", &[skill("add", "", "Add.")]);
    let model = Model::calling(&[use_skill("sum")]);
    let output = world.using(&model).ok("eval kit --update --runs 1 --json");
    assert_eq!(scores(&output), (Some(0.0), Some(1.0)));
    output
        .stderr_has("the candidate has no skill `sum`")
        .stderr_lacks("the baseline has no skill");
}

#[test]
fn tool_used_counts_a_call_that_failed() {
    let model = Model::calling(&[use_skill("lost")]);
    let world = with_cases(&[case("a", "graders: [{ type: tool_used, tool: Skill }]\n")]);
    assert_eq!(
        scores(&world.using(&model).ok("eval --runs 1 --json")).0,
        Some(1.0)
    );
}

#[test]
fn a_listed_case_may_write_unless_it_names_its_tools() {
    for (tools, is_denied) in [("", false), (r#", "allowed_tools": []"#, true)] {
        let list = format!(r#"[{{"query": "Add", "should_trigger": false{tools}}}]"#);
        let model = Model::calling(&[write_file("out.txt", "3")]);
        with_cases(&[file("evals/evals.json", list)])
            .using(&model)
            .ok("eval --runs 1");
        assert_eq!(model.result().contains("Permission denied"), is_denied);
    }
}
