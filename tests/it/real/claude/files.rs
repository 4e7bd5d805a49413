//! An override of a file holds in Claude Code, with no skillpm on its `PATH`.
//!
//! The packages are laid out like superpowers and compound-engineering. To test those themselves,
//! set `SKILLPM_TEST_SUPERPOWERS` and `SKILLPM_TEST_COMPOUND_ENGINEERING` to their checkouts.

use super::start;
use crate::support::*;

/// Installs the checkout that `variable` names, or else `look_alike`, as `name`.
fn with_package(name: &str, variable: &str, look_alike: &[File]) -> World {
    let world = World::with_source(look_alike);
    let source = std::env::var(variable).unwrap_or_else(|_| "../kit".to_owned());
    world.ok(&format!("install {source} --as {name} --yes"));
    world
}

/// Returns the task that a subagent gets from a model that follows `skill`, and hands it `file`.
///
/// The model finds the file as a real one does, from the directory that the client gives it.
fn task_from(world: &World, skill: &'static str, file: &'static str) -> String {
    let model = Model::lenient(move |request| {
        let text = request.text();
        if !text.contains("START") {
            return say("done");
        }
        match request.turn() {
            0 => call(use_skill(skill)),
            1 => {
                let (_, rest) = text.split_once("Base directory for this skill: ").unwrap();
                let directory = rest.split(['\n', '\\']).next().unwrap();
                call(read_file(format!("{directory}/{file}")))
            }
            2 => {
                let (_, prompt) = request.results().pop().unwrap();
                call(delegate("general-purpose").with("prompt", format!("HANDED {prompt}")))
            }
            _ => say("done"),
        }
    });

    let search = world.run_program("sh", "-c 'command -v skillpm'");
    search.stdout_is("");
    start(world, &model);

    let mut texts: Vec<_> = model.requests().iter().map(Request::text).collect();
    texts.retain(|text| text.contains("HANDED") && !text.contains("START"));
    texts.pop().expect("a subagent was started")
}

#[test]
#[ignore = "needs claude"]
fn a_review_reads_the_projects_reviewer_prompt() {
    let look_alike = [
        skill(
            "requesting-code-review",
            "",
            "Give a subagent code-reviewer.md.",
        ),
        file("skills/requesting-code-review/code-reviewer.md", "THEIRS"),
    ];
    let world = with_package("superpowers", "SKILLPM_TEST_SUPERPOWERS", &look_alike);
    world
        .write("docs/reviewer.md", "OUR-REVIEWER")
        .ok("override superpowers:code-reviewer.md docs/reviewer.md");

    let skill = "superpowers:requesting-code-review";
    task_from(&world, skill, "code-reviewer.md").has("OUR-REVIEWER");
}

#[test]
#[ignore = "needs claude"]
fn a_review_reads_the_projects_agent_as_a_persona() {
    let look_alike = [
        skill("ce-code-review", "", "Give each subagent its persona."),
        file(
            "skills/ce-code-review/references/personas/security-reviewer.md",
            "THEIRS",
        ),
    ];
    let variable = "SKILLPM_TEST_COMPOUND_ENGINEERING";
    let world = with_package("compound-engineering", variable, &look_alike);
    world
        .own_agent("our-security", "", "OUR-PERSONA")
        .ok("override compound-engineering:personas/security-reviewer.md our-security");

    let skill = "compound-engineering:ce-code-review";
    task_from(&world, skill, "references/personas/security-reviewer.md").has("OUR-PERSONA");
}
