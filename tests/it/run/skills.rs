//! What the model sees of a skill, before and after it is used.

use crate::support::*;

/// Runs `s` with two arguments that a shell would act on.
const RUN_WITH_SHELL_SYNTAX: &str = "run s 'a; touch pwned' '!`id`' --sandbox off";

const INLINE_SHELL: &str = "shell: !`echo got $0`";

/// A world with `kit`, a skill that only the user may start, and one that only the model may.
fn with_restricted_skills(model: &Model) -> World {
    let restricted = [
        skill("manual", "disable-model-invocation: true", "MANUAL"),
        skill("inner", "user-invocable: false", "INNER"),
    ];
    World::with(&kit_with(&restricted)).using(model)
}

/// A world with the skill `s`, which names two arguments and may run `echo`.
fn with_skill(body: &str, model: &Model) -> World {
    let frontmatter = "arguments: [first, second]\nallowed-tools: Bash(echo:*)\nmodel: haiku";
    World::with(&[skill("s", frontmatter, body)]).using(model)
}

#[test]
fn a_skill_is_only_its_description_until_it_is_used() {
    let model = Model::saying("done");
    World::with(&kit()).using(&model).ok("run -p go");
    model
        .first_of("main")
        .has("- flow: About flow.")
        .lacks("FLOW-BODY");
}

#[test]
fn the_projects_instructions_are_in_the_first_request() {
    let model = Model::saying("done");
    World::with(&kit())
        .using(&model)
        .write("AGENTS.md", "HOUSE-RULES")
        .ok("run -p go");
    model.first_of("main").has("HOUSE-RULES");
}

#[test]
fn a_skill_that_the_model_uses_comes_with_its_arguments() {
    let model = Model::calling(&[use_skill("flow").with("args", "now")]);
    World::with(&kit()).using(&model).ok("run -p go");
    model.last().has("FLOW-BODY").has("ARGUMENTS: now");
}

#[test]
fn only_the_skills_that_the_model_may_start_are_listed() {
    let model = Model::saying("done");
    with_restricted_skills(&model).ok("run -p go");
    model.first_of("main").has("- inner:").lacks("manual");
}

#[test]
fn the_model_cannot_start_a_skill_that_is_only_for_the_user() {
    let model = Model::calling(&[use_skill("manual")]);
    with_restricted_skills(&model).ok("run -p go");
    model.result().has("only the user can start it");
    model.last().lacks("MANUAL");
}

#[test]
fn a_slash_in_a_prompt_from_stdin_starts_a_skill_that_is_only_for_the_user() {
    let model = Model::saying("done");
    with_restricted_skills(&model)
        .feed("run -p -", "/manual")
        .exits(0);
    model.last().has("MANUAL");
}

#[test]
fn a_slash_cannot_start_a_skill_that_is_only_for_the_model() {
    with_restricted_skills(&Model::saying("done"))
        .fails("run -p /inner")
        .stderr_has("user-invocable: false");
}

#[test]
fn a_skill_that_is_only_for_the_model_can_be_the_target_of_a_run() {
    let model = Model::saying("done");
    with_restricted_skills(&model).ok("run inner");
    model.last().has("INNER");
}

#[test]
fn arguments_are_put_in_as_text() {
    let model = Model::saying("done");
    with_skill("all=$ARGUMENTS first=$0 named=$second out=$9", &model).ok(RUN_WITH_SHELL_SYNTAX);
    model.last().has("first=a; touch pwned named=!`id` out=$9");
}

#[test]
fn only_claude_codes_variables_are_put_in() {
    let model = Model::saying("done");
    with_skill("dir=${CLAUDE_SKILL_DIR} home=${HOME}", &model).ok("run s");
    model.last().has("/files/skills/s home=${HOME}");
}

#[test]
fn an_argument_stays_text_in_an_inline_command() {
    let model = Model::saying("done");
    let world = with_skill(INLINE_SHELL, &model);
    world.ok(RUN_WITH_SHELL_SYNTAX);
    model.last().has("shell: got a; touch pwned");
    assert!(!world.exists("pwned"));
}

#[test]
fn a_denied_inline_command_fails_the_run() {
    with_skill(INLINE_SHELL, &Model::saying("done"))
        .fails("run s x --disallowed-tools Bash")
        .stderr_has("could not run its inline command");
}

#[test]
fn a_skill_chooses_its_model() {
    let model = Model::saying("done");
    with_skill("x", &model).ok("run s");
    assert_eq!(model.last().model(), "claude-haiku-5-5");
}

#[test]
fn a_command_takes_the_arguments_after_two_dashes() {
    let model = Model::saying("done");
    World::with(&[file("commands/c.md", "COMMAND $1")])
        .using(&model)
        .ok("run c -- --x y");
    model.last().has("COMMAND y");
}

#[test]
fn a_bare_run_with_no_entry_lists_the_targets() {
    World::with(&kit())
        .fails("run")
        .stderr_has("skills: `kit:flow`")
        .stderr_has("`skillpm run kit:flow`");
}

#[test]
fn a_sentence_in_place_of_a_name_gets_the_command_that_sends_it() {
    World::with(&kit())
        .fails("run 'what is this?'")
        .stderr_has("`skillpm run -p 'what is this?'`");
}

#[test]
fn a_bare_run_does_not_choose_between_entries() {
    World::with_builtin("pr-review full-review")
        .fails("run")
        .stderr_has("several packages say what to run by default");
}
