//! Ten public repositories of plugins, unmodified.

use std::collections::BTreeMap;

use super::provided;
use crate::support::*;

/// Unpacks one repository of the corpus into a git repository, and returns its URL.
pub fn unpack(world: &World, name: &str) -> String {
    archive(name).unpack(&world.root).unwrap();
    world.commit(&format!("../{name}"), &[])
}

/// Copies the files below `path`, which starts with a repository's name, into `destination`.
pub fn copy_directory(world: &World, path: &str, destination: &str) {
    let (name, _) = path.split_once('/').unwrap();
    for entry in archive(name).entries().unwrap() {
        let mut entry = entry.unwrap();
        if entry.header().entry_type().is_file()
            && let Ok(below) = entry.path().unwrap().into_owned().strip_prefix(path)
        {
            let text = std::io::read_to_string(&mut entry).unwrap();
            world.write(&format!("{destination}/{}", below.display()), text);
        }
    }
}

fn archive(name: &str) -> tar::Archive<impl std::io::Read + use<>> {
    let path = format!("{}/{name}.tar.gz", provided("SKILLPM_TEST_CORPUS"));
    let decoder = flate2::read::GzDecoder::new(std::fs::File::open(path).unwrap());
    tar::Archive::new(decoder)
}

/// Returns each repository of the corpus, with the expected contents of each of its packages.
pub fn expected() -> BTreeMap<String, BTreeMap<String, Value>> {
    let path = format!("{}/expected.json", provided("SKILLPM_TEST_CORPUS"));
    serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap()
}

/// Returns the sorted names of a package's skills, agents and commands.
fn contents(package: &Value) -> [Vec<&str>; 3] {
    ["skills", "agents", "commands"].map(|kind| {
        let mut names = strings(&package[kind]);
        names.sort_unstable();
        names
    })
}

#[test]
#[ignore = "needs the corpus"]
fn every_repository_installs_whole() {
    for (name, packages) in expected() {
        let world = World::new();
        world.ok(&format!("install {} --all --yes", unpack(&world, &name)));

        let list = world.ok("list --json").json();
        assert_eq!(items(&list["packages"]).len(), packages.len(), "{name}");
        for (package, expected) in &packages {
            let listed = named(&list["packages"], package);
            assert_eq!(contents(listed), contents(expected), "{name}: {package}");
        }

        // Nothing is lost on the way through git either.
        let report = world
            .cloned("clone", "")
            .ok("install --locked --json")
            .json();
        assert_eq!(report["files"], json!([]), "{name}");
    }
}

#[test]
#[ignore = "needs the corpus"]
fn check_finds_the_dangling_references_of_a_repository_of_commands() {
    let world = World::new();
    world.ok(&format!(
        "install {} --all",
        unpack(&world, "wshobson-commands")
    ));
    assert_eq!(world.installed(), ["tools", "workflows"]);
    world
        .fails("check")
        .stderr_has("`workflows` calls the agent `backend-architect`, which nothing provides");
}

#[test]
#[ignore = "needs the corpus"]
fn the_official_plugins_run_unmodified() {
    let world = World::new();
    world.ok(&format!(
        "install {} --plugin pr-review-toolkit --plugin feature-dev",
        unpack(&world, "anthropics-claude-plugins-official")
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
                calls(agents.map(delegate))
            } else {
                say("done")
            }
        });
        world.using(&model).ok(&format!("run {command} THE-JOB"));
        assert_eq!(model.requests().len(), 4);
        for agent in agents {
            let text = world.read(&format!(".claude/skills/{package}/agents/{agent}.md"));
            let last_line = text.trim_end().lines().last().unwrap();
            let was_sent = model
                .requests()
                .iter()
                .any(|request| request.system().contains(last_line));
            assert!(was_sent, "{package}:{agent}");
        }
    }
}

fn is_skill_or_command(path: &str) -> bool {
    if path.ends_with("SKILL.md") {
        return true;
    }
    let is_in_commands = ["commands/", "workflows/", "tools/"]
        .iter()
        .any(|directory| path.contains(directory));
    is_in_commands && path.ends_with(".md")
}

/// Returns each skill and command of the corpus that has something like a step heading.
fn definitions_with_steps() -> Files {
    let heading = regex::Regex::new(r"(?mi)^#+ \W*(step|phase|ステップ) ?\d").unwrap();
    let mut found = Vec::new();
    for name in expected().keys() {
        let world = World::new();
        unpack(&world, name);
        for (path, text) in world.tree(&format!("../{name}")) {
            if is_skill_or_command(&path) && heading.is_match(&text) {
                found.push(file(&format!("{name}/{path}"), text));
            }
        }
    }
    found
}

/// Returns a definition's body, with all that would be filled in, run or called spelled as plain
/// text.
fn inert_body(text: &str) -> String {
    let after_frontmatter = text
        .strip_prefix("---")
        .and_then(|rest| rest.split_once("\n---\n"));
    let body = after_frontmatter.map_or(text, |(_, body)| body);
    body.replace('$', "S")
        .replace("!`", "`")
        .replace("```!", "```")
        .replace("subagent_type", "type")
}

#[test]
#[ignore = "needs the corpus"]
fn whatever_has_step_headings_is_split_with_no_text_lost_or_refused_with_a_reason() {
    let mut split = 0;
    let mut refused = 0;
    for (path, text) in definitions_with_steps() {
        let body = inert_body(&text);
        let model = Model::saying("done");
        let output = World::new()
            .using(&model)
            .own_skill("long", "", &body)
            .run("run long --steps");

        if output.code == Some(0) {
            let sent: String = model.requests().iter().map(Contains::text).collect();
            let lost = body.lines().find(|line| !sent.contains(line.trim()));
            assert_eq!(lost, None, "{path}");
            split += 1;
        } else {
            output
                .stderr_has("cannot run as a flow: ")
                .stderr_has("hint: ");
            refused += 1;
        }
    }
    assert!(split > 3 * refused, "{split} split, {refused} refused");
}

/// The corpus has no scripts, so these stand in for hookify's: each hook imports a module of the
/// plugin, which reads one of its documents.
#[cfg(unix)]
#[test]
#[ignore = "needs the corpus and Python"]
fn an_official_plugins_hooks_can_import_its_modules() {
    const HOOK: &str = "import os, sys\n\
        sys.path.insert(0, os.environ['CLAUDE_PLUGIN_ROOT'])\n\
        from core.rule_engine import message\n\
        print(message)\n";
    const MODULE: &str = "from pathlib import Path\n\
        message = (Path(__file__).parent.parent / 'docs' / 'hello.md').read_text()\n";

    let world = World::new();
    let name = "anthropics-claude-plugins-official";
    unpack(&world, name);
    let mut scripts = vec![
        file("core/rule_engine.py", MODULE),
        file("docs/hello.md", "FROM-THE-MODULE"),
    ];
    for event in ["pretooluse", "posttooluse", "stop", "userpromptsubmit"] {
        scripts.push(file(&format!("hooks/{event}.py"), HOOK));
    }
    let url = world.commit(&format!("../{name}"), &below("plugins/hookify", &scripts));
    world.ok(&format!("install {url} --plugin hookify --yes"));

    assert!(!world.exists(".claude/skills/hookify/README.md"));
    let installed =
        "CLAUDE_PLUGIN_ROOT=.claude/skills/hookify python3 -B .claude/skills/hookify/hooks/stop.py";
    world.shell(installed).has("FROM-THE-MODULE");

    let model = Model::saying("done");
    world.using(&model).ok("run -p go");
    model.last().has("FROM-THE-MODULE");
}
