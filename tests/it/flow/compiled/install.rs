//! What `enforce-flows` installs, and which flows it leaves as prose.

use super::{SCRIPT, SKILL, enforce_flows, enforcing, job};
use crate::support::*;

#[test]
fn the_skill_starts_its_script_and_keeps_its_text_and_grants() {
    let world = World::with(&job("allowed-tools: Bash(make:*)", &steps(2), "1 = {}"));
    enforce_flows(&world).stderr_lacks("runs as an ordinary skill");

    world
        .read(SKILL)
        .has("`name` \"kit:job-steps\"")
        .has("Workflow(kit:job-steps)")
        .has("Bash(make:*)")
        .has(&steps(2));
    world.read(SCRIPT).has("MARK-2-END");
    world.ok("check");
}

#[test]
fn turning_it_off_gives_back_every_byte() {
    let world = World::with(&job("", &steps(2), "1 = { agent = 'a' }"));
    let before = world.tree(".claude");
    enforce_flows(&world);
    assert_ne!(world.tree(".claude"), before);

    world
        .replace("skillpm.toml", "enforce-flows = true", "")
        .ok("install");
    assert_eq!(world.tree(".claude"), before);
}

#[test]
fn a_projects_flow_for_a_packages_skill_is_compiled() {
    let world = World::with(&[plugin("kit", "1.0.0"), skill("job", "", &steps(2))]);
    world.append(
        "skillpm.toml",
        "[flows.job.steps]\n2 = { max-visits = 7 }\n",
    );
    enforce_flows(&world);
    world.read(SCRIPT).has("\"maxVisits\": 7");
}

#[test]
fn a_flow_that_no_script_can_run_stays_prose_with_the_reason() {
    for (frontmatter, last_line, declared, reason) in [
        ("context: fork", "", "", "its `context` would not reach"),
        ("disallowed-tools: Bash", "", "", "its `disallowedTools`"),
        ("", "See !`date`.", "", "inline shell"),
        ("", "Use AskUserQuestion.", "", "can ask nothing"),
        ("", "Fix $0 now.", "", "no value for `$0`"),
        (
            "",
            "${CLAUDE_SESSION_ID}",
            "",
            "no value for `${CLAUDE_SESSION_ID}`",
        ),
        (
            "",
            "Call subagent_type: \"a\".",
            "1.agent = 'a'",
            "hands work to `a`",
        ),
        (
            "",
            "",
            "1.agent = 'ghost'",
            "an agent for `ghost` is missing",
        ),
    ] {
        let world = World::with(&job(frontmatter, &(steps(2) + last_line), declared));
        let before = world.read(SKILL);
        enforce_flows(&world)
            .stderr_has("the flow `kit:job` runs as an ordinary skill")
            .stderr_has(reason);
        assert_eq!(world.read(SKILL), before);
        assert!(!world.exists(SCRIPT));
    }
}

#[test]
fn a_script_never_hides_a_skill() {
    let mut files = job("", &steps(2), "");
    files.push(skill("job-steps", "", "x"));
    enforce_flows(&World::with(&files)).stderr_has("`kit:job-steps`, is taken");
}

#[test]
fn a_skill_of_the_projects_own_is_left_as_it_is() {
    let world = crate::flow::with_flow("1 = {}");
    let before = world.read(".claude/skills/job/SKILL.md");
    enforce_flows(&world)
        .stderr_has("the flow `job` runs as an ordinary skill, since it is in no package");
    assert_eq!(world.read(".claude/skills/job/SKILL.md"), before);
}

#[test]
fn of_the_built_in_flows_only_the_one_whose_agent_delegates_stays_prose() {
    let world = World::with_builtin("pr-review full-review build-loop");
    let output = enforce_flows(&world);
    output.stderr_has("`build-loop:evaluator` hands work to `test-runner`");
    assert_eq!(
        output.stderr.matches("runs as an ordinary skill").count(),
        1
    );
}

#[test]
fn a_run_hears_nothing_of_the_script() {
    let model = Model::saying("done");
    let output = enforcing("1.agent = 'a'").using(&model).ok("run job");
    output.never_says("orkflow");

    assert_eq!(crate::flow::begun(&model), "1 2");
    for request in model.requests() {
        assert!(!request.body.to_string().contains("Workflow"));
    }
}

#[test]
fn a_saved_edit_reaches_the_script_and_holds_nothing_of_it() {
    let world = enforcing("");
    world
        .replace(SKILL, "MARK-1-END", "EDITED")
        .ok(&format!("patch {SKILL}"));
    world.read(SCRIPT).has("EDITED");
    world.all_text("skillpm-edits").lacks("Workflow");
}

#[test]
fn an_edit_of_the_script_cannot_be_saved() {
    let world = enforcing("");
    world.append(SCRIPT, "// mine\n");
    world
        .refuses(&format!("patch {SCRIPT}"))
        .stderr_has("edit what it is made from");
}

#[test]
fn an_ejected_skill_starts_no_script() {
    let world = enforcing("");
    world.replace(SKILL, "MARK-1-END", "EDITED").ok("eject job");
    let ejected = world.read(".claude/skills/job/SKILL.md");
    ejected
        .has("EDITED")
        .lacks("Workflow")
        .lacks("allowed-tools");
}
