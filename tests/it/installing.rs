//! Sources, scopes and the lock.

use crate::support::http::{self, Response};
use crate::support::*;

#[test]
fn the_three_commands_have_the_projects_agent_do_the_review() {
    let model = Model::new(|request| match request.step().as_deref() {
        Some("2") => model::finish("clean", "LOOKS-RIGHT"),
        _ => say("the change"),
    });
    let world = World::new().using(&model);
    world
        .ok("install pr-review")
        .has("Adding pr-review v1.0.0: 1 skill, 2 agents")
        .has("--plugin-dir");
    world
        .ok("override pr-reviewer custom-pr-reviewer")
        .has(".claude/agents/custom-pr-reviewer.md");
    assert_eq!(
        world.read("skillpm.toml"),
        "[dependencies]\npr-review = \"1\"\n\n[overrides]\npr-reviewer = \"custom-pr-reviewer\"\n"
    );
    world
        .read("CLAUDE.md")
        .has("- pr-reviewer -> custom-pr-reviewer");

    world.append(".claude/agents/custom-pr-reviewer.md", "IDENTITY=custom\n");
    let run = world.ok("run");
    assert_eq!(
        (run.out.as_str(), model.subagents()),
        ("LOOKS-RIGHT\n", vec!["custom".to_owned()])
    );
    run.has("custom-pr-reviewer for pr-reviewer: the project overrides `pr-reviewer`");
    world.ok("check");
}

#[test]
fn a_mistake_gets_one_error_with_a_hint_and_changes_nothing() {
    let world = World::new();
    world.ok("install pr-review");
    world.own_agent("my-reviewer", "", "x");
    world.ok("install");
    for (command, message) in [
        ("install pr-reveiw", "did you mean `pr-review`?"),
        ("install pr-review@^7", "`pr-review` has 1.0.0"),
        ("install x@nowhere", "no registry named `nowhere`"),
        ("install http://127.0.0.1:9/gone.git", "cannot fetch"),
        ("install ./absent", "no folder"),
        ("install full-review ./absent", "no folder"),
        ("override pr-reveiwer mine", "did you mean `pr-reviewer`?"),
        (
            "override pr-reviewer my-reveiwer",
            "did you mean `my-reviewer`?",
        ),
        ("override pr-reviewer ../../x", "cannot have that name"),
        ("override pr-reviewer pr-review-flow", "is a skill"),
        (
            "override pr-reviewer mine --when language=pyhton",
            "did you mean `python`?",
        ),
        ("remove pr-reveiw", "did you mean `pr-review`?"),
        ("run", "ANTHROPIC_API_KEY"),
    ] {
        assert_eq!(
            world
                .refuses(command)
                .has(message)
                .err
                .matches("error:")
                .count(),
            1,
            "{command}"
        );
    }
    world.append("skillpm.toml", "[overides]\n");
    world
        .refuses("install")
        .has("skillpm.toml:3:2")
        .has("did you mean `overrides`?");
    world.run("install --no-such-flag").exits(2);
}

#[test]
fn another_home_gets_the_same_bytes_from_the_manifest_and_lock_after_upstream_has_moved() {
    let world = World::with(&kit());
    world.ok("install build-loop");
    world.commit("../kit", &[agent("reviewer", "", "NEWER")]);
    let other = world.beside("other").as_user("stranger");
    for name in ["skillpm.toml", "skillpm.lock"] {
        other.write(name, world.read(name));
    }
    other
        .refuses("install --locked --offline")
        .has("not in the cache");
    other.ok("install --locked");
    assert_eq!(other.tree("."), world.tree("."));

    world.delete("../kit");
    other.delete(".claude");
    other.ok("install --frozen --offline");
    assert_eq!(other.tree("."), world.tree("."));
}

#[test]
fn locked_says_why_the_lock_is_stale() {
    let world = World::new();
    world.ok("install pr-review");
    for (manifest, reason) in [
        (
            "pr-review = \"1\"\nfull-review = \"1\"",
            "it does not have `full-review`",
        ),
        ("pr-review = \"2\"", "not in `2`"),
        (
            "pr-review = { git = \"https://example.com/x\" }",
            "from `builtin`, not from",
        ),
        ("", "which nothing needs"),
    ] {
        world.write("skillpm.toml", format!("[dependencies]\n{manifest}\n"));
        world.refuses("install --locked").has(reason);
        world.refuses("check").has(reason);
    }
}

#[test]
fn a_dry_run_reports_and_writes_nothing() {
    let world = World::new();
    let report = world.ok("install pr-review --dry-run --json").json();
    assert_eq!(
        (&report["packages"][0]["name"], &report["files"][0]),
        (
            &json!("pr-review"),
            &json!({"action": "create", "path": ".claude/skills/pr-review"})
        )
    );
    assert!(world.tree(".").is_empty());
}

#[test]
fn the_user_scope_is_apart_and_the_projects_copy_wins() {
    let world = World::new();
    world.ok("install -g pr-review");
    assert!(
        world.tree(".").is_empty()
            && world.exists("~/.claude/skills/pr-review/agents/pr-reviewer.md")
            && world.exists("~/.config/skillpm/skillpm.lock")
    );
    world.ok("install pr-review");
    let listed = world.ok("list --json").json();
    assert_eq!(
        [
            &listed["packages"][0]["scope"],
            &listed["packages"][1]["scope"]
        ],
        ["project", "user"]
    );
    assert_eq!(
        world.ok("why pr-reviewer --json").json()["bound_to"]["scope"],
        "project"
    );
    world.ok("check").has("hides the project's");
    world.ok("remove pr-review --scope user");
    assert!(!world.exists("~/.claude/skills"));
    World {
        project: world.home.clone(),
        ..world.clone()
    }
    .fails("install pr-review")
    .has("pass `-g`");
}

#[test]
fn every_spelling_of_a_git_source_installs() {
    let world = World::new();
    let url = world.commit(
        "../acme/tools",
        &[kit(), below("extra/lint", &[skill("lint", "", "x")])].concat(),
    );
    let first = world.git("../acme/tools", "rev-parse HEAD");
    world.git("../acme/tools", "tag v1.0.0");
    world.commit("../acme/tools", &[plugin("kit", "1.1.0")]);
    world.git("../acme/tools", "tag -a -m x kit--v1.1.0");
    world.git("../acme/tools", "branch feature/x");
    world.commit("../acme/tools", &[plugin("kit", "2.0.0")]);
    let mirror = url.trim_end_matches("acme/tools");
    world.write("~/.gitconfig", format!("[url \"{mirror}\"]\ninsteadOf = https://github.com/\ninsteadOf = git@example.com:\ninsteadOf = ssh://git@example.com/\n"));
    let cases = [
        ("acme/tools", "kit 2.0.0"),
        ("github:acme/tools#v1.0.0", "kit 1.0.0"),
        ("acme/tools#^1.0", "kit 1.1.0"),
        ("acme/tools#^2", "kit 2.0.0"),
        ("acme/tools/extra/lint", "lint"),
        (
            "https://github.com/acme/tools/tree/feature/x/extra/lint",
            "lint",
        ),
        ("https://github.com/acme/tools/tree/feature/x", "kit 1.1.0"),
        ("git@example.com:acme/tools", "kit 2.0.0"),
        ("ssh://git@example.com/acme/tools#feature/x", "kit 1.1.0"),
        (&format!("{url}#{first}"), "kit 1.0.0"),
        (&format!("{url}#{first:.8}"), "kit 1.0.0"),
        ("../acme/tools#v1.0.0", "kit 1.0.0"),
        ("../acme/tools --as renamed", "renamed 2.0.0"),
    ];
    for (index, (spec, expected)) in cases.into_iter().enumerate() {
        let project = world.beside(&format!("p{index}"));
        project.ok(&format!("install {}", spec.replace('#', "\\#")));
        assert_eq!(project.installed(), [expected], "{spec}");
        project.ok("check --offline");
    }
    world
        .refuses("install 'acme/tools#^3'")
        .has("no version of `kit`");
    world
        .refuses("install 'acme/tools#nope'")
        .has("no branch, tag or commit `nope`");
}

#[test]
fn an_archive_installs_from_a_file_or_a_url_and_is_pinned() {
    let world = World::new();
    let pack = |files: &[(String, String)]| {
        world.commit("../kit", files);
        world.git("../kit", "archive --prefix=kit-1/ -o ../kit.tar.gz HEAD");
    };
    pack(&kit());
    let root = world.root.clone();
    let url = http::serve(move |request| Response::file(&root, &request));
    world
        .beside("local")
        .ok("install ../kit.tar.gz")
        .has("kit v1.0.0");
    world.ok(&format!("install {url}/kit.tar.gz"));
    pack(&[agent("reviewer", "", "SWAPPED")]);
    world
        .cloned("teammate", "")
        .refuses("install")
        .has("not the ones that were published or locked");
}

#[test]
fn a_folder_is_live_and_recorded_from_the_projects_root() {
    let world = World::new();
    world.write_all("tools/kit", &kit());
    World {
        project: world.path("tools"),
        ..world.clone()
    }
    .ok("install ./kit");
    world
        .read("skillpm.toml")
        .has("kit = { path = \"tools/kit\" }");
    world.read("skillpm.lock").lacks("digest");
    world.append("tools/kit/agents/reviewer.md", "EDITED\n");
    world.fails("check").has("out of date");
    world.ok("install --locked");
    world
        .read(".claude/skills/kit/agents/reviewer.md")
        .has("EDITED");
}

#[test]
fn a_marketplace_gives_each_kind_of_entry_and_a_bad_one_fails_only_when_asked_for() {
    let world = World::new();
    let remote = world.commit(
        "../acme/remote",
        &[kit(), below("deep", &[skill("deep", "", "x")])].concat(),
    );
    world.write(
        "~/.gitconfig",
        format!(
            "[url \"{}\"]\ninsteadOf = https://github.com/\n",
            remote.trim_end_matches("acme/remote")
        ),
    );
    let entries = marketplace(json!([
        {"name": "near", "source": "./plugins/near", "unknown-key": 1},
        {"name": "hub", "source": {"source": "github", "repo": "acme/remote"}},
        {"name": "link", "source": {"source": "url", "url": remote}},
        {"name": "part", "source": {"source": "git-subdir", "url": remote, "path": "deep"}},
        {"name": "odd", "source": {"source": "carrier-pigeon"}},
        {"name": "lost", "source": "./plugins/lost"},
    ]));
    let url = world.commit(
        "../market",
        &[vec![entries], below("plugins/near", &[skill("a", "", "x")])].concat(),
    );
    world
        .refuses(&format!("install {url}"))
        .has("--plugin near");
    world
        .refuses(&format!("install {url} --plugin odd"))
        .has("carrier-pigeon");
    world
        .ok(&format!("install {url} --all"))
        .has("passes over `lost`")
        .has("passes over `hub`, `link`, `part`");
    assert_eq!(world.installed(), ["near"]);

    let other = world.beside("other").as_user("stranger");
    other
        .write("~/.gitconfig", world.read("~/.gitconfig"))
        .ok(&format!("marketplace add {url}"));
    assert_eq!(
        other
            .ok("install hub link@market part near")
            .err
            .matches("Fetching")
            .count(),
        2
    );
    assert_eq!(
        other.installed(),
        ["hub 1.0.0", "link 1.0.0", "near", "part"]
    );
    other.refuses("registry remove market").has("in use");
}

#[test]
fn all_takes_an_entry_that_names_the_marketplaces_own_repository() {
    let world = World::new();
    let entries = marketplace(json!([
        {"name": "kit", "source": {"source": "url", "url": "https://github.com/acme/kit.git"}},
        {"name": "near", "source": "./near"},
        {"name": "far", "source": {"source": "github", "repo": "acme/far"}},
    ]));
    let url = world.commit(
        "../acme/kit.git",
        &[kit(), vec![entries], below("near", &[skill("a", "", "x")])].concat(),
    );
    let mirror = url.trim_end_matches("acme/kit.git");
    world.write(
        "~/.gitconfig",
        format!("[url \"{mirror}\"]\ninsteadOf = https://github.com/\n"),
    );
    world.ok("install acme/kit --all").has("passes over `far`:");
    assert_eq!(world.installed(), ["kit 1.0.0", "near"]);
}

#[test]
fn all_takes_the_entries_of_a_marketplace_that_holds_none_itself() {
    let world = World::new();
    let entry = |name: &str| {
        let url = world.commit(&format!("../{name}"), &[skill(name, "", "x")]);
        json!({"name": name, "source": {"source": "url", "url": url}})
    };
    let url = world.commit(
        "../market",
        &[marketplace(json!([entry("one"), entry("two")]))],
    );
    world.refuses(&format!("install {url}")).has("`--all`");
    world.ok(&format!("install {url} --all"));
    assert_eq!(world.installed(), ["one", "two"]);
}

#[test]
fn a_marketplace_by_the_url_of_its_json_is_said_to_be_unsupported() {
    let world = World::new();
    let url = http::serve(|_| Response::new(404, ""));
    for command in [
        format!("registry add m {url}/.claude-plugin/marketplace.json"),
        format!("registry add m {url}/Marketplace.json?raw=1"),
        format!("registry add m {url}/plugins.json"),
        format!("install {url}/marketplace.json"),
    ] {
        world
            .refuses(&command)
            .has("is not supported")
            .has("git repository")
            .lacks("network");
    }
}

#[test]
fn info_on_a_qualified_name_describes_its_package_and_runs_no_git() {
    let world = World::with(&kit());
    world
        .own_agent("mine", "", "x")
        .ok("override reviewer mine");
    for name in ["kit:flow", "/kit:flow", "kit:reviewer"] {
        let output = world
            .clone()
            .env("PATH", "/nowhere")
            .ok(&format!("info {name} --json"));
        assert_eq!(output.lacks("Fetching").json()["name"], "kit");
    }
    world
        .env("PATH", "/nowhere")
        .refuses("info kit:flaw")
        .has("did you mean `kit:flow`?");
}

#[test]
fn a_name_in_two_registries_needs_its_registry() {
    let world = World::new();
    world.publish(&[package("pr-review", "3.1.0", ""), skill("a", "", "x")]);
    world.ok("registry add -g acme ../registry");
    world
        .refuses("install pr-review")
        .has("`pr-review@builtin`, `pr-review@acme`");
    world.ok("install pr-review@acme@3.1");
    world
        .read("skillpm.toml")
        .has("[registries]")
        .has("registry = \"acme\"");
    world.refuses("install pr-review@builtin").has("--as NAME");
    world.ok("install pr-review@builtin --as stock");
    assert_eq!(world.installed(), ["pr-review 3.1.0", "stock 1.0.0"]);
}

#[test]
fn an_install_with_nothing_to_do_runs_no_program_and_writes_nothing_yet_sees_a_change() {
    let world = World::with(&kit());
    let times = || {
        walkdir::WalkDir::new(&world.root)
            .into_iter()
            .flatten()
            .map(|entry| entry.metadata().unwrap().modified().unwrap())
            .collect::<Vec<_>>()
    };
    let (before, bare) = (times(), world.clone().env("PATH", "/nowhere"));
    bare.ok("install").has("nothing to change");
    bare.ok("list").has("reviewer");
    assert_eq!(times(), before);
    world.delete(".claude/skills/kit/agents/reviewer.md");
    world.ok("install");
    world
        .read(".claude/skills/kit/agents/reviewer.md")
        .has("IDENTITY=plugin");
}

#[test]
fn output_is_plain_off_a_terminal_and_a_closed_pipe_is_success() {
    let world = World::with(&kit());
    world.ok("list").lacks("\u{1b}").has("estimates");
    world
        .clone()
        .env("CLICOLOR_FORCE", "1")
        .ok("list")
        .has("\u{1b}[1m");
    world
        .clone()
        .env("CLICOLOR_FORCE", "1")
        .env("NO_COLOR", "1")
        .ok("list")
        .lacks("\u{1b}");
    assert_eq!(world.ok("install pr-review --quiet").text(), "");
    for command in ["list", "completions bash", "--help"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        assert!(
            world
                .program(world::BINARY, command)
                .stdout(writer)
                .status()
                .unwrap()
                .success(),
            "{command}"
        );
    }
}
