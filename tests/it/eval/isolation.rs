//! No trial reads an answer or another trial's files, and none changes the project.

use super::*;

/// It is in every grader, and in the reply of every trial.
const SECRET: &str = "SESAME";

/// Returns a project with a case everywhere that one can be, and a kept trial. It allows every call.
fn full_of_answers() -> World {
    let graded = format!("graders:\n  - {{ name: a, type: regex, pattern: {SECRET} }}\n");
    let list = json!({"evals": [{"prompt": "go", "expected_output": SECRET}]});
    let mut files = helper_kit(&[
        case("shipped", &graded),
        skill("job", "", "Look in ${CLAUDE_PLUGIN_ROOT}."),
        file("skills/job/evals/evals.json", &list),
        file("skills/job/notes.md", "VISIBLE"),
    ]);
    let world = World::new();
    let url = world.commit("../kit", &files);
    world.ok(&format!("install {url} --yes"));
    world
        .replace("skillpm.toml", " }", ", whole = true }")
        .ok("install");
    files[0] = plugin("live", "1.0.0");
    world
        .write_all("../live", &files)
        .ok("install ../live --yes");

    world
        .own_skill("own", "", "Do it.")
        .write(".claude/skills/own/notes.md", "VISIBLE")
        .write_json(".claude/skills/own/evals/evals.json", &list)
        .write_json(
            "~/.claude/settings.json",
            &json!({"permissions": {"defaultMode": "bypassPermissions"}}),
        )
        .commit(".", &[case("a", &graded)]);
    #[cfg(unix)]
    world.link(".claude/skills/own/link", "../../../evals/a/case.yaml");
    world
        .using(&Model::saying(SECRET))
        .ok("eval --case a --runs 1");
    world
}

/// Runs one trial that makes `calls`, and returns the model that saw their results.
fn trial_of(world: &World, calls: &[Call]) -> Model {
    let model = Model::calling(calls);
    world.using(&model).ok("eval --case a --runs 1 --fresh");
    model
}

#[test]
fn no_file_tool_reaches_an_answer() {
    let world = full_of_answers();
    let mut calls = Vec::new();
    for path in [
        "evals/a/case.yaml",
        ".claude/skills/own/evals/evals.json",
        ".claude/skills/own/link",
        ".claude/skills/kit/evals/shipped/case.yaml",
        "../live/skills/job/evals/evals.json",
    ] {
        calls.push(read_file(world.path(path)));
    }
    for path in [
        ".",
        "..",
        ".git",
        "~/.cache",
        "~/.local/state",
        ".claude/skills/own",
    ] {
        calls.push(grep("SESAM.").with("path", world.path(path)));
        calls.push(glob("**/*.{yaml,json}").with("path", world.path(path)));
    }
    calls.push(grep("SESAM.").with("path", "../.."));
    let notes = read_file(world.path(".claude/skills/own/notes.md"));
    calls.push(notes.clone());

    let model = trial_of(&world, &calls);
    model.result_of(&notes).has("VISIBLE");
    for (call, result) in model.last().results() {
        result.lacks(SECRET);
        if call.tool == "Glob" {
            result
                .lacks("case.yaml")
                .lacks("evals.json")
                .lacks("trial.json");
        }
    }
}

#[test]
fn a_whole_packages_files_can_be_searched_but_for_its_cases() {
    let model = Model::new(|request| match request.turn() {
        0 => call(use_skill("kit:job")),
        1 => {
            let text = request.last_message();
            let root = text
                .split("Look in ")
                .nth(1)
                .unwrap()
                .lines()
                .next()
                .unwrap();
            call(grep("SESAM.|VISIBL.").with("path", root.trim_end_matches('.')))
        }
        _ => say("done"),
    });
    full_of_answers()
        .using(&model)
        .ok("eval --case a --runs 1 --fresh");
    model.last().last_message().has("VISIBLE").lacks(SECRET);
}

#[test]
fn a_trial_changes_only_its_own_workspace() {
    let world = full_of_answers();
    let before = world.tree(".");
    let inside = write_file("made", "x");
    let outside = write_file(world.path("made"), "x");
    let model = trial_of(&world, &[inside, outside.clone()]);
    model.result_of(&outside).has("outside the working folder");
    assert_eq!(world.tree("."), before);
}

#[test]
fn each_trial_begins_with_the_cases_files_and_no_others() {
    let rest = format!("  allowed_tools: [Write]\n{WANTS_RIGHT}skillpm:\n  files: files\n");
    let model = Model::new(|request| match request.turn() {
        0 => call(glob("**/*")),
        1 => call(write_file("left", "x")),
        _ => say("done"),
    });
    with_cases(&[case("a", &rest), file("evals/a/files/given", "")])
        .using(&model)
        .ok("eval --runs 2 -j 1");
    assert_eq!(model.last().results()[0].1, "given");
}

#[test]
#[ignore = "needs bubblewrap"]
fn no_sandboxed_command_reaches_an_answer_or_changes_the_project() {
    let world = full_of_answers();
    world.write("~/.config/skillpm/config.toml", "sandbox = \"required\"\n");
    let before = world.tree(".");
    let root = world.root.display();
    let search = bash(format!(
        "grep -Rsah -e 'SESAM.' -e 'VISIBL.' {root} ../../..; true"
    ));
    let history = bash(format!(
        "git -C {root}/project log -p; git -C {root}/kit log -p; find {root}/home -path '*store-v1/*'; \
         touch {root}/project/made; echo END"
    ));

    let model = trial_of(&world, &[search.clone(), history.clone()]);
    model.result_of(&search).has("VISIBLE").lacks(SECRET);
    model
        .result_of(&history)
        .has("END")
        .lacks(SECRET)
        .lacks("store-v1");
    assert_eq!(world.tree("."), before);
}
