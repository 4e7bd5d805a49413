//! Ten public repositories of plugins, unmodified.

use super::{corpus, expected, strings};
use crate::support::model::to;
use crate::support::*;

#[test]
#[ignore = "needs the corpus"]
fn every_repository_installs_whole_and_lists_what_it_holds() {
    for (name, packages) in expected() {
        let world = World::new();
        world.ok(&format!("install {} --all --yes", corpus(&world, &name)));
        let contents =
            |it: &Value| json!(["skills", "agents", "commands"].map(|kind| strings(&it[kind])));
        let listed = world.ok("list --json").json();
        let listed: Value = listed["packages"]
            .as_array()
            .unwrap()
            .iter()
            .map(|it| (it["name"].as_str().unwrap(), contents(it)))
            .collect();
        assert_eq!(
            listed,
            packages
                .as_object()
                .unwrap()
                .iter()
                .map(|(name, it)| (name, contents(it)))
                .collect::<Value>(),
            "{name}"
        );
        assert_eq!(
            world
                .cloned("clone", "")
                .ok("install --locked --json")
                .json()["files"],
            json!([]),
            "{name}"
        );
    }
}

#[test]
#[ignore = "needs the corpus"]
fn check_finds_the_dangling_references_of_a_repository_of_commands() {
    let world = World::new();
    world.ok(&format!(
        "install {} --all",
        corpus(&world, "wshobson-commands")
    ));
    assert_eq!(world.installed(), ["tools", "workflows"]);
    world
        .fails("check")
        .has("`workflows` calls the agent `backend-architect`, which nothing provides");
}

#[test]
#[ignore = "needs the corpus"]
fn the_official_plugins_run_unmodified() {
    let world = World::new();
    world.ok(&format!(
        "install {} --plugin pr-review-toolkit --plugin feature-dev",
        corpus(&world, "anthropics-claude-plugins-official")
    ));
    for (package, command, agents) in [
        (
            "pr-review-toolkit",
            "review-pr",
            ["code-reviewer", "silent-failure-hunter"],
        ),
        (
            "feature-dev",
            "feature-dev",
            ["code-reviewer", "code-explorer"],
        ),
    ] {
        let model = Model::new(move |request| {
            if request.text().contains("THE-JOB") && request.turn() == 0 {
                calls(agents.map(|agent| ("Agent", to(agent))))
            } else {
                say("done")
            }
        });
        world.using(&model).ok(&format!("run {command} THE-JOB"));
        assert_eq!(model.requests().len(), 4);
        for agent in agents {
            let text = world.read(&format!(".claude/skills/{package}/agents/{agent}.md"));
            assert!(
                model.requests().iter().any(|request| request
                    .system()
                    .contains(text.trim_end().lines().last().unwrap())),
                "{package}:{agent}"
            );
        }
    }
}

#[test]
#[ignore = "needs the corpus"]
fn whatever_has_step_headings_is_split_with_no_text_lost_or_refused_with_a_reason() {
    let heading = regex::Regex::new(r"(?mi)^#+ \W*(step|phase|ステップ) ?\d").unwrap();
    let (mut split, mut refused) = (0, 0);
    for name in expected().keys() {
        let source = World::new();
        corpus(&source, name);
        let files = source.tree(&format!("../{name}"));
        let is_skill = |path: &str| {
            path.ends_with("SKILL.md")
                || ["commands/", "workflows/", "tools/"]
                    .iter()
                    .any(|it| path.contains(it))
                    && path.ends_with(".md")
        };
        for (path, text) in files
            .iter()
            .filter(|(path, text)| is_skill(path) && heading.is_match(text))
        {
            let body = text
                .strip_prefix("---")
                .and_then(|rest| rest.split_once("\n---\n"))
                .map_or(&**text, |it| it.1);
            // What would be filled in, run or called is spelled so that it stays text.
            let body = body
                .replace('$', "S")
                .replace("!`", "`")
                .replace("```!", "```")
                .replace("subagent_type", "type");
            let model = Model::new(|_| say("done"));
            let world = World::new().using(&model);
            let output = world.own_skill("long", "", &body).run("run long --steps");
            if output.code == Some(0) {
                let sent: String = model.requests().iter().map(Contains::text).collect();
                assert_eq!(
                    body.lines().find(|line| !sent.contains(line.trim())),
                    None,
                    "{name}/{path}"
                );
                split += 1;
            } else {
                output.has("cannot run as a flow: ").has("hint: ");
                refused += 1;
            }
        }
    }
    println!("{split} split, {refused} refused");
    assert!(split > 3 * refused);
}
