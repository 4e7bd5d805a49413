//! `install --only` takes some definitions and what they refer to. `--list` shows what there is.

use crate::support::*;

/// A plugin whose skills are in categories, and one of which only calls another.
fn skills() -> Files {
    let listed = ["quiz-me", "quizzing", "plan", "tdd"].map(|name| format!("./skills/work/{name}"));
    vec![
        plugin_json(json!({"name": "kit", "skills": listed})),
        marketplace(json!([{"name": "kit", "source": "./"}])),
        in_category("quiz-me", "Run a `/quizzing` session. Make a plan."),
        in_category("quizzing", "ASK-QUESTIONS as in [this](style.md)."),
        file("skills/work/quizzing/style.md", "Be brief."),
        in_category("plan", "Use kit:tdd, and then the `plan-checker` agent."),
        file("skills/work/plan/template.md", "x"),
        in_category("tdd", "x"),
        agent("plan-checker", "", "x"),
        file("skills/work/README.md", "[plan](./plan/SKILL.md)"),
        file("scripts/link.sh", "find \"$ROOT/skills\""),
        file("LICENSE", "MIT"),
    ]
}

fn in_category(name: &str, body: &str) -> File {
    file(
        &format!("skills/work/{name}/SKILL.md"),
        definition(name, "", body),
    )
}

fn on_github(files: &[File]) -> World {
    let world = World::new();
    world.mirror_github().commit("../acme/skills", files);
    world
}

fn two_plugins() -> World {
    let mut files = vec![marketplace(json!([
        {"name": "one", "source": "./one", "description": "The first"},
        {"name": "two", "source": "./two"},
    ]))];
    files.extend(below("one", &[skill("a", "", "x"), skill("both", "", "x")]));
    files.extend(below("two", &[skill("b", "", "x"), skill("both", "", "x")]));
    on_github(&files)
}

fn skills_of(world: &World, package: &str) -> Value {
    world.listed(package)["skills"].clone()
}

#[test]
fn a_skill_comes_with_the_skill_that_it_calls_and_nothing_else() {
    let world = on_github(&skills());
    world.ok("install acme/skills --skill quiz-me");

    world.read("skillpm.toml").has(r#"only = ["quiz-me"]"#);
    let mut paths = world.paths(".claude/skills/kit");
    paths.retain(|path| world.path(".claude/skills/kit").join(path).is_file());
    paths.retain(|path| !path.starts_with('.'));
    assert_eq!(
        paths,
        [
            "LICENSE",
            "skills/work/quiz-me/SKILL.md",
            "skills/work/quizzing/SKILL.md",
            "skills/work/quizzing/style.md",
        ]
    );
    world.cloned("clone", "").mirror_github().ok("check");
}

#[test]
fn the_skill_that_is_called_can_be_used_in_a_run() {
    let world = on_github(&skills());
    world.ok("install acme/skills --skill quiz-me");
    let model = Model::calling(&[use_skill("quizzing")]);
    world.using(&model).ok("run quiz-me go");
    model.last().has("ASK-QUESTIONS");
}

#[test]
fn agents_and_qualified_names_are_followed() {
    let world = on_github(&skills());
    world.ok("install acme/skills --only plan");
    assert_eq!(skills_of(&world, "kit"), json!(["plan", "tdd"]));
    assert_eq!(world.listed("kit")["agents"], json!(["plan-checker"]));
}

#[test]
fn another_only_adds_to_the_first() {
    for again in ["acme/skills", "kit"] {
        let world = on_github(&skills());
        world.ok("install acme/skills --only quizzing");
        world.ok(&format!("install {again} --only tdd,quizzing"));
        world
            .read("skillpm.toml")
            .has(r#"only = ["quizzing", "tdd"]"#);
        assert_eq!(skills_of(&world, "kit"), json!(["quizzing", "tdd"]));
    }
}

#[test]
fn a_name_that_is_not_there_is_refused_with_a_suggestion() {
    on_github(&skills())
        .refuses("install acme/skills --skill quiz-mee")
        .stderr_has("did you mean `quiz-me`?");
}

#[test]
fn an_empty_only_is_refused() {
    World::new()
        .write(
            "skillpm.toml",
            "[dependencies]\npr-review = { only = [] }\n",
        )
        .refuses("install")
        .stderr_has("`only` names nothing");
}

#[test]
fn a_skill_that_a_hook_reads_comes_along() {
    let read = hook(
        "SessionStart",
        "cat \"${CLAUDE_PLUGIN_ROOT}/skills/intro/SKILL.md\"",
    );
    let world = on_github(&[
        read,
        skill("intro", "", "x"),
        skill("a", "", "x"),
        skill("b", "", "x"),
    ]);
    world.ok("install acme/skills --as kit --only b --yes");
    assert_eq!(skills_of(&world, "kit"), json!(["b", "intro"]));
}

#[test]
fn a_policy_keeps_a_protected_name_from_being_left_out() {
    on_github(&skills())
        .managed()
        .write("../managed/policy.toml", "forbid-overrides = ['kit:tdd']\n")
        .refuses("install acme/skills --only quiz-me")
        .stderr_has("kit:tdd");
}

#[test]
fn a_marketplace_is_searched_for_the_entry_that_has_the_name() {
    let world = two_plugins();
    world.ok("install acme/skills --skill b");
    assert_eq!(world.installed(), ["two"]);
    assert_eq!(skills_of(&world, "two"), json!(["b"]));
}

#[test]
fn a_name_in_two_entries_needs_a_choice() {
    let world = two_plugins();
    world
        .refuses("install acme/skills --skill both")
        .stderr_has("`--plugin one`");
    world.ok("install acme/skills --skill both --plugin one");
    assert_eq!(skills_of(&world, "one"), json!(["both"]));
}

#[test]
fn list_shows_the_definitions_and_installs_nothing() {
    let world = on_github(&skills());
    world.ok("install acme/skills --list").stdout_has("quiz-me");
    let listed = world.ok("install acme/skills --list --json").json();
    let definitions = &only(&listed["packages"])["definitions"];
    assert_eq!(named(definitions, "plan-checker")["kind"], "agent");
    assert_eq!(world.paths("."), NONE);
}

#[test]
fn list_shows_a_marketplaces_entries_until_one_is_chosen() {
    let world = two_plugins();
    world
        .ok("install acme/skills --list")
        .stdout_has("The first")
        .stdout_lacks("both");
    world
        .ok("install acme/skills --list --plugin one")
        .stdout_has("both");
}

#[test]
fn install_counts_what_it_takes_and_names_what_came_along() {
    let output = on_github(&skills()).ok("install acme/skills --skill quiz-me");
    format!("{}{}", output.stdout, output.stderr)
        .has(": 2 skills\n")
        .has("skill quizzing: what you asked for refers to it");
    output.never_says("skill quiz-me: what");
}

#[test]
fn nothing_is_said_of_unloaded_files_that_were_not_asked_for() {
    let mut files = skills();
    files.push(plugin_json(
        json!({"name": "kit", "skills": ["./skills/work/tdd"], "agents": []}),
    ));
    on_github(&files)
        .ok("install acme/skills")
        .stderr_has("is not loaded");

    let world = on_github(&files);
    for command in ["install acme/skills --skill tdd", "info kit"] {
        world.ok(command).never_says("not loaded");
    }
}

#[test]
fn info_on_a_marketplace_names_the_command_that_has_the_flags() {
    two_plugins()
        .refuses("info acme/skills")
        .stderr_has("run `skillpm install` with `--plugin one`");
}
