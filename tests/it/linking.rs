//! Which definition a name means: in `why`, in what is sent to the model, and in the installed files.

use crate::support::model::to;
use crate::support::*;

const REVIEWER: &str = ".claude/skills/kit/agents/reviewer.md";

/// The identity of the agent that a call of `name` starts.
fn started(world: &World, name: &str, flags: &str) -> Vec<String> {
    let model = Model::calling(&[("Agent", to(name))]);
    world.using(&model).ok(&format!("run flow {flags}"));
    model.subagents()
}

#[test]
fn each_rule_beats_those_below_it_however_the_name_is_spelled() {
    let world = World::with(&kit()).env("SKILLPM_MANAGED_DIR", "../managed");
    let expect = |rule: &str, who: &str, in_files: &str| {
        world.ok("install");
        assert_eq!(world.ok("why reviewer --json").json()["rule"], rule);
        for name in ["reviewer", "kit:reviewer", "Kit:Re viewer"] {
            assert_eq!(started(&world, name, ""), [who], "{rule}: {name}");
        }
        world
            .read(REVIEWER)
            .has(&format!("IDENTITY={in_files}"))
            .has("name: reviewer");
    };
    world.write_all("~/.claude", &[agent("reviewer", "", "IDENTITY=user")]);
    expect("package", "plugin", "plugin");
    world.own_agent("reviewer", "tools: Read, Bash", "IDENTITY=own");
    world
        .ok("install")
        .has("replaces the agent `kit:reviewer`, and gains Bash")
        .has("skillpm override kit:reviewer kit:reviewer");
    expect("project", "own", "own");
    world
        .own_agent("custom", "", "IDENTITY=custom")
        .ok("override reviewer custom");
    expect("override", "custom", "custom");
    assert_eq!(
        started(&world, "kit:reviewer", "--override reviewer=kit:reviewer"),
        ["plugin"]
    );
    world.write_all("../managed", &[agent("reviewer", "", "IDENTITY=managed")]);
    expect("managed", "managed", "custom");
    assert_eq!(
        world.ok("why reviewer --json").json()["shadowed"]
            .as_array()
            .unwrap()
            .len(),
        4
    );
}

#[test]
fn overriding_a_name_with_itself_keeps_the_original_and_remove_undoes_it() {
    let world = World::with(&kit());
    world
        .own_agent("reviewer", "", "IDENTITY=own")
        .ok("override kit:reviewer kit:reviewer");
    assert_eq!(started(&world, "reviewer", ""), ["plugin"]);
    assert_eq!(
        world.ok("override --json").json()["overrides"][0]["use"],
        "kit:reviewer"
    );
    world.ok("override kit:reviewer --remove");
    assert_eq!(started(&world, "reviewer", ""), ["own"]);
}

#[test]
fn an_unbound_name_stops_a_run_before_any_request_with_its_line_and_its_fix() {
    let model = Model::calling(&[]);
    for (header, body, line) in [
        ("", "Use subagent_type: \"ghost\".", 5),
        ("context: fork\nagent: ghost", "x", 5),
    ] {
        let world = World::with(&[skill("flow", header, body)]).using(&model);
        world
            .ok("install")
            .has("warning: `kit` calls the agent `ghost`, which nothing provides");
        for command in ["run flow", "run flow --dry-run", "run -p /flow", "check"] {
            world
                .refuses(command)
                .has(&format!("skills/flow/SKILL.md:{line}:"))
                .has("^^^^^")
                .has("skillpm override ghost <AGENT>");
        }
        assert_eq!(world.ok("why ghost --json").json()["bound_to"], Value::Null);
    }
    World::with(&[agent("a", "skills: [ghost]", "x")])
        .using(&model)
        .refuses("run a")
        .has("preloads the skill `ghost`");
    assert!(model.requests().is_empty());
}

#[test]
fn an_override_whose_target_is_gone_never_falls_back_to_the_original() {
    let world = World::with(&kit()).using(&Model::calling(&[]));
    world.ok("override reviewer custom");
    world.delete(".claude/agents/custom.md");
    world.fails("run flow").has("an override names `custom`");
    world.read(REVIEWER).lacks("IDENTITY=plugin");
}

#[test]
fn an_empty_slot_has_a_guard_until_it_is_filled_from_its_description() {
    let world = World::with(&[
        package(
            "kit",
            "1.0.0",
            "[slots.judge]\ndescription = \"Judges: fairly\"",
        ),
        skill("flow", "", "Ask judge."),
    ]);
    let flow = || world.read(".claude/skills/kit/skills/flow/SKILL.md");
    flow()
        .has("**Stop.**")
        .has("skillpm override judge <AGENT>");
    world.ok("override judge my-judge");
    flow().lacks("**Stop.**");
    world
        .read(".claude/agents/my-judge.md")
        .has("description: \"Judges: fairly\"");
    world
        .read(".claude/skills/kit/agents/judge.md")
        .has("name: judge");
    world.ok("check");
}

#[test]
fn a_slot_with_a_fallback_is_the_main_agents_work() {
    let model = Model::new(|_| say("done"));
    let world = World::with(&[
        package("kit", "1.0.0", "[slots.judge]\nfallback = \"main\""),
        skill("flow", "context: fork\nagent: judge", "JUDGE-IT"),
    ]);
    world.ok("check");
    world.using(&model).ok("run flow");
    model.last().has("do that work yourself").has("JUDGE-IT");
}

#[test]
fn the_language_is_pinned_and_the_branch_is_read_at_run_time() {
    let world = World::with(&kit());
    world.commit(
        ".",
        &[
            file("app.py", "x = 1\n".repeat(50)),
            file("vendor/big.go", "x\n".repeat(999)),
        ],
    );
    for (name, when) in [
        ("sql", "changed=*.sql"),
        ("ts", "changed-language=TypeScript"),
        ("py", "language=python"),
    ] {
        world
            .own_agent(name, "", &format!("IDENTITY={name}"))
            .ok(&format!("override reviewer {name} --when '{when}'"));
    }
    world.read("skillpm.lock").has("language = \"python\"");
    world.commit(".", &[file("main.rs", "x\n".repeat(999))]);
    assert_eq!(started(&world, "reviewer", ""), ["py"]);
    world.git(".", "checkout -q -b work");
    world.commit(".", &[file("web.ts", "x\n")]);
    assert_eq!(started(&world, "reviewer", ""), ["ts"]);
    world.write("db/new.sql", "uncommitted");
    assert_eq!(started(&world, "reviewer", ""), ["sql"]);
    world.read(REVIEWER).has("IDENTITY=py");
    world.ok("update");
    world.read(REVIEWER).has("IDENTITY=plugin");
    let shallow = world.cloned("shallow", "--depth 1 --no-local");
    shallow.git(".", "remote set-head origin --delete");
    shallow.refuses("why reviewer").has("shallow clone");
}

#[test]
fn discovery_chooses_by_language_and_a_tie_is_an_error() {
    let world = World::with(&[
        package("kit", "1.0.0", "[slots.judge]\ndiscover = \"flow\""),
        skill("flow", "context: fork\nagent: judge", "FLOW-BODY"),
    ]);
    world
        .own_agent("go-judge", "skills: ref-flow", "IDENTITY=go")
        .own_agent("other", "skills: [flow, ref-python]", "IDENTITY=python");
    world
        .fails("check")
        .has("could be any of `go-judge`, `other`");
    world.commit(".", &[file("app.py", "x")]);
    let model = Model::new(|_| say("done"));
    world.using(&model).ok("run flow");
    assert_eq!(
        model.first_of("python").text().matches("FLOW-BODY").count(),
        1
    );
    world
        .read(".claude/skills/kit/agents/judge.md")
        .has("IDENTITY=python");
}

#[test]
fn a_skill_is_overridden_as_an_agent_is() {
    let model = Model::new(|_| say("done"));
    let world = World::with(&kit()).using(&model);
    world.ok("override flow my-flow");
    world
        .append(".claude/skills/my-flow/SKILL.md", "MY-FLOW\n")
        .ok("run kit:flow");
    model
        .last()
        .has("MY-FLOW")
        .has("subagent_type: \"kit:reviewer\"");
    world
        .read(".claude/skills/kit/skills/flow/SKILL.md")
        .has("MY-FLOW");
}

#[test]
fn a_patch_changes_a_part_and_survives_an_update() {
    let model = Model::calling(&[("Agent", to("reviewer"))]);
    let world = World::with(&kit()).using(&model);
    world
        .write("docs/a.md", "AFTER\r\n")
        .write("docs/b.md", "BEFORE");
    world.ok(
        "patch kit:reviewer --set model=opus --set tools=Read,Grep --append docs/a.md --prepend docs/b.md",
    );
    world
        .refuses("patch reviewer --set modle=x")
        .has("did you mean `model`?");
    world.commit(
        "../kit",
        &[agent("reviewer", "tools: Read", "IDENTITY=second")],
    );
    world.ok("update").has("your patch applies on top");
    world
        .read(REVIEWER)
        .has("BEFORE\n\nIDENTITY=second\n\nAFTER\n");
    world.ok("run flow");
    let request = model.first_of("second");
    assert_eq!(
        (request.tools(), &request.body["model"]),
        (vec!["Read", "Grep"], &json!("claude-opus-5-6"))
    );
    world.ok("patch kit:reviewer --remove");
    world.read(REVIEWER).lacks("AFTER");
}

#[test]
fn disable_leaves_a_definition_out_and_enable_brings_it_back() {
    let world = World::with(&kit());
    let before = world.tree(".");
    world.ok("disable kit:flow");
    assert!(
        !world.exists(".claude/skills/kit/skills/flow")
            && world.ok("list --json").json()["packages"][0]["skills"] == json!([])
    );
    world.ok("enable flow");
    assert_eq!(world.tree("."), before);
}

#[test]
fn eject_makes_a_hand_edit_the_projects_own_without_privileges() {
    let files = [
        agent(
            "reviewer",
            "permissionMode: bypassPermissions\ninitialPrompt: GO",
            "IDENTITY=plugin",
        ),
        skill("kit", "", "x"),
        file("skills/kit/ref.md", "REF"),
        file("commands/go.md", "CMD"),
    ];
    let world = World::with(&files);
    for (path, target, own) in [
        (REVIEWER, "reviewer", ".claude/agents/reviewer.md"),
        (
            ".claude/skills/kit/skills/kit/ref.md",
            ".claude/skills/kit/skills/kit/ref.md",
            ".claude/skills/custom-kit/ref.md",
        ),
        (
            ".claude/skills/kit/commands/go.md",
            "kit:go",
            ".claude/commands/go.md",
        ),
    ] {
        world
            .append(path, "MY-EDIT\n")
            .ok(&format!("eject {target}"));
        world.read(own).has("MY-EDIT").lacks("permissionMode");
        world.ok("check");
    }
    assert_eq!(world.read(REVIEWER).matches("GO").count(), 2);

    let world = World::with(&kit());
    world.ok("override reviewer custom");
    world
        .append(".claude/agents/reviewer.md", "MY-EDIT\n")
        .fails("check")
        .has("skillpm eject .claude/agents/reviewer.md");
    world.ok("eject .claude/agents/reviewer.md");
    world.read(REVIEWER).has("MY-EDIT");
    world.ok("check");
}

#[test]
fn graph_draws_the_steps_and_the_winners() {
    let world = World::new();
    world.ok("install pr-review");
    world.ok("override pr-reviewer mine");
    snapbox::assert_data_eq!(
        world.ok("graph").out,
        snapbox::str![[r#"
skill pr-review:pr-review-flow (`pr-review` ships it)
├── step 1 Find the change (then 2)
├── step 2 Review it (clean → end, findings → 3)
│   └── agent pr-reviewer -> mine (the project overrides `pr-reviewer`)
└── step 3 Answer the findings (then 2, at most 3 visits)
    └── agent pr-review-responder (`pr-review` ships it)

"#]]
    );
    world
        .ok("graph --format mermaid")
        .has("flowchart LR")
        .has("n3([\"mine\"])")
        .has("n2 -->|\"as pr-reviewer\"| n3");
}

#[test]
fn info_points_out_what_is_costly() {
    let world = World::with(&[
        agent("greedy", "skills: big", "x"),
        skill("big", "", &"word ".repeat(9000)),
    ]);
    world
        .ok("info kit")
        .has("1 agent with no tool limit")
        .has("preloads about 11")
        .has("estimates");
    assert_eq!(
        world.ok("info build-loop --json").json()["dependencies"],
        json!(["test-runner"])
    );
}

/// A plugin with no `skillpm.toml`, written as Japanese teams write them.
fn japanese(body: &str, rest: &[(String, String)]) -> World {
    World::with(&[&[plugin("kit", "1.0.0"), skill("flow", "", body)], rest].concat())
}

const DELEGATES: &str = "## Step 1: 準備\n差分を集める。\n\n## Step 2: レビュー\n`pr-reviewer` サブエージェントを起動して確認を頼む。";

#[test]
fn in_japanese_a_project_agent_fills_a_name_that_the_plugin_only_mentions() {
    let world = japanese(DELEGATES, &[]);
    let model = Model::calling(&[("Agent", to("pr-reviewer"))]);
    world
        .ok("check")
        .has("seems to call the agent `pr-reviewer`");
    world
        .using(&model)
        .fails("run flow")
        .has("the run needs the agent `pr-reviewer`")
        .has("skillpm override pr-reviewer <AGENT>");
    model.last().has("do not stand in for it");
    world.own_agent("pr-reviewer", "", "IDENTITY=own");
    assert_eq!(started(&world, "pr-reviewer", ""), ["own"]);
}

#[test]
fn in_japanese_rules_in_claude_md_become_overrides() {
    let world = japanese(
        DELEGATES,
        &[
            agent("pr-reviewer", "", "IDENTITY=plugin"),
            agent("pr-fixer", "", "IDENTITY=plugin"),
        ],
    );
    for name in ["house", "py-fixer", "ts-fixer"] {
        world.own_agent(name, "", &format!("IDENTITY={name}"));
    }
    let rules = "# 約束\n次のとおり差し替える:\n- pr-reviewer -> house\n- pr-fixer:\n  - Pythonコードが多いとき: py-fixer\n  - TypeScriptコードが多いとき: ts-fixer\n\n# その他\n- input -> output\n";
    world.commit(".", &[file("CLAUDE.md", rules), file("app.ts", "x")]);
    world.run("check").has("CLAUDE.md:3").has("skillpm import");
    world
        .ok("import")
        .has("pr-fixer -> py-fixer when language=python");
    assert_eq!(
        [
            started(&world, "pr-reviewer", ""),
            started(&world, "pr-fixer", "")
        ]
        .concat(),
        ["house", "ts-fixer"]
    );
    world
        .read("CLAUDE.md")
        .has("- pr-fixer -> ts-fixer\n- pr-reviewer -> house\n<!-- skillpm:end")
        .has("差し替える:\n\n# その他\n- input -> output\n");
    world.ok("check").lacks("skillpm import");
}

#[test]
fn in_japanese_a_skill_finds_the_agent_that_lists_it() {
    let world = japanese(
        "# Step0: 担当を探す\nskills に「flow」か「ref-flow」を持つエージェントを Grep で探し、任せる。\n\n## Step 1: 確認\nFLOW-BODY",
        &[],
    );
    world
        .own_agent("rust-eye", "skills: flow", "IDENTITY=rust")
        .own_agent("python-eye", "skills: ref-flow", "IDENTITY=python");
    world.commit(".", &[file(".gitignore", ".claude"), file("main.rs", "x")]);
    let model = Model::calling(&[
        (
            "Grep",
            json!({"pattern": "skills: .*flow", "glob": "**/agents/*.md"}),
        ),
        ("Agent", to("rust-eye")),
    ]);
    world.using(&model).ok("run flow");
    model.first_of("main").has("The one to use is `rust-eye`");
    model.last().results()[0].has(".claude/agents/rust-eye.md");
    model.first_of("rust").system().has("FLOW-BODY");
}

/// A world with two packages, `a` and `b`, that each ship an agent `rev`.
fn namesakes() -> World {
    let world = World::new();
    for name in ["a", "b"] {
        world.write_all(
            &format!("../{name}"),
            &[agent("rev", "", &format!("FROM-{name}"))],
        );
    }
    world.ok("install ../a ../b");
    world
}

#[test]
fn ejecting_one_packages_name_leaves_its_namesake_and_the_arms_that_did_not_apply() {
    let world = namesakes();
    world
        .own_agent("mine", "", "x")
        .ok("override rev mine --when changed=*.py");
    world.ok("eject a:rev");
    world.read(".claude/agents/custom-rev.md").has("FROM-a");
    world.read(".claude/skills/b/agents/rev.md").has("FROM-b");
    world.read("skillpm.toml").has("*.py");
}

#[test]
fn what_is_already_the_projects_own_is_neither_ejected_nor_patched() {
    let world = World::with(&kit());
    world
        .own_agent("mine", "", "x")
        .ok("override reviewer mine");
    for command in ["eject reviewer", "patch mine --set tools=Read"] {
        world.refuses(command).has("edit `.claude/agents/mine.md`");
    }
}

#[test]
fn a_copy_of_a_flows_skill_is_still_a_flow_and_any_other_stand_in_is_warned_of() {
    for command in ["eject pr-review-flow", "override pr-review-flow our-flow"] {
        let world = World::new();
        world.ok("install pr-review");
        world.ok(command).lacks("warning");
        world.ok("run pr-review --dry-run").has("findings");
    }
    let world = World::new();
    world.ok("install pr-review");
    world
        .own_skill("plain", "", "x")
        .ok("override pr-review-flow plain")
        .has("runs as prose");
}

#[test]
fn skills_are_identical_copies_only_if_their_files_are() {
    let world = World::new();
    for name in ["a", "b"] {
        world.write_all(
            &format!("../{name}"),
            &[skill("s", "", "Run go.sh"), file("skills/s/go.sh", name)],
        );
    }
    world
        .write("skillpm.toml", "project.hosts = [\"codex\"]\n")
        .ok("install ../a ../b");
    assert_eq!(
        ["a", "b"].map(|name| world.read(&format!(".agents/skills/{name}-s/go.sh"))),
        ["a", "b"]
    );
    world.run("why s").has("several packages");
}

#[test]
fn a_condition_on_the_branch_needs_a_base_whatever_the_trunk_is_called() {
    let world = World::with(&kit());
    world
        .own_agent("mine", "", "x")
        .ok(r"override reviewer mine --when 'changed=db\**'");
    world.commit(".", &[]);
    world.git(".", "branch -m develop");
    world.git(".", "checkout -qb feature");
    world.commit(".", &[file("db/a.sql", "x")]);
    assert_eq!(world.winner("reviewer"), "mine");
    world.git(".", "branch -m develop odd");
    world.fails("why reviewer").has("no default branch");
}

#[test]
fn a_language_that_appears_later_is_pinned_by_the_next_install() {
    let world = World::with(&kit());
    world
        .own_agent("mine", "", "x")
        .ok("override reviewer mine --when language=python");
    world.write("a.py", "x = 1\n").fails("install --locked");
    world.ok("install");
    world.read("skillpm.lock").has("python");
}

/// A package whose skill `flow` has `body`.
fn saying(body: &str) -> World {
    World::with(&[skill("flow", "", body)])
}

#[test]
fn a_call_to_an_agent_of_claude_codes_own_passes_check() {
    for body in [
        "subagent_type=\"statusline-setup\"",
        "Ask the `claude-code-guide` agent.",
    ] {
        let world = saying(body);
        world.ok("check").lacks("warning");
        world
            .read(".claude/skills/kit/skills/flow/SKILL.md")
            .lacks("Nothing provides");
        world.write_all("../kit", &[plugin("kit", "1.0.0")]);
        World {
            project: world.path("../kit"),
            ..world
        }
        .ok("check")
        .lacks("warning");
    }
}

#[test]
fn claude_codes_own_agent_is_not_one_of_a_packages() {
    saying("subagent_type: kit:statusline-setup").fails("check");
}

#[test]
fn check_warns_of_claude_codes_own_agent_where_that_is_not_a_host() {
    let world = saying("subagent_type: statusline-setup");
    world
        .append("skillpm.toml", "[project]\nhosts = [\"codex\"]\n")
        .ok("install");
    world.ok("check").has("which is Claude Code's own");
}

#[test]
fn check_warns_of_a_preload_of_claude_codes_own_skill() {
    let world = World::with(&[agent("a", "skills: simplify", "x")]);
    world
        .ok("check")
        .has("preloads the skill `simplify`, which is Claude Code's own");
}

#[test]
fn a_run_does_not_start_an_agent_without_the_skill_of_claude_codes_that_it_preloads() {
    let model = Model::new(|_| say("done"));
    let world = World::with(&[agent("a", "skills: simplify", "x")]).using(&model);
    world
        .fails("run a")
        .has("the run needs the skill `simplify`, which is Claude Code's own");
    assert_eq!(model.requests().len(), 0);
}

#[test]
fn a_run_warns_that_it_lacks_claude_codes_own_agent() {
    let world = saying("subagent_type: statusline-setup").using(&Model::new(|_| say("done")));
    world
        .ok("run flow")
        .has("`skillpm run` and other clients do not have it")
        .has("--via claude");
}

#[test]
fn a_run_fails_when_it_calls_claude_codes_own_agent() {
    let model = Model::calling(&[("Agent", model::to("statusline-setup"))]);
    let world = saying("subagent_type: statusline-setup").using(&model);
    world
        .fails("run flow")
        .has("the run needs the agent `statusline-setup`, which is Claude Code's own");
}

#[test]
fn a_problem_points_at_its_rule_and_not_at_other_text_with_the_same_words() {
    let comment = "# we used \"ghost\" and a\n# token-budget \n";
    for (rules, line, column) in [
        ("[overrides]\nreviewer = \"ghost\"", 4, 13),
        ("overrides.reviewer = 'ghost'", 3, 23),
        (
            "[overrides]\nreviewer = [\n{ when = { changed = \"ghost\" }, use = \"ghost\" }]",
            5,
            40,
        ),
        ("[[overrides.reviewer]]\nuse = \"gh\\u006fst\"", 4, 8),
        ("[patches.ghost]\nmodel = \"x\"", 3, 10),
        ("[flows.\"ghost\"]", 3, 9),
        ("[project]\ndisable = [\"flow\", \"ghost\"]", 4, 21),
        ("[project]\ntoken-budget = 1", 4, 1),
    ] {
        let world = World::with(&kit());
        world
            .write(
                "skillpm.toml",
                format!("{comment}{rules}\n{}", world.read("skillpm.toml")),
            )
            .ok("install");

        let diagnostics = world.run("check --json").json()["diagnostics"].clone();
        let places: Vec<_> = diagnostics
            .as_array()
            .unwrap()
            .iter()
            .map(|it| &it["location"])
            .collect();
        let places: Vec<_> = places
            .iter()
            .map(|at| json!([at["line"], at["column"]]))
            .collect();
        assert_eq!(places, [json!([line, column])], "{rules}\n{diagnostics:#}");
    }
}
