//! A name that nothing provides stops a run before it costs anything.

use crate::support::*;

/// Two packages whose skill `flow` calls `ghost` on its fifth line: in its text, and as a fork.
fn callers_of_ghost() -> [World; 2] {
    [
        skill("flow", "", "Use subagent_type: \"ghost\"."),
        skill("flow", "context: fork\nagent: ghost", "x"),
    ]
    .map(|caller| World::with(&[caller]))
}

#[test]
fn an_install_warns_of_an_unbound_name() {
    for world in callers_of_ghost() {
        world
            .ok("install")
            .stderr_has("warning: `kit` calls the agent `ghost`, which nothing provides");
    }
}

#[test]
fn an_unbound_name_is_an_error_that_shows_its_line_with_the_fix() {
    let model = Model::saying("done");
    for world in callers_of_ghost() {
        for command in ["run flow", "run flow --dry-run", "run -p /flow", "check"] {
            world
                .using(&model)
                .refuses(command)
                .stderr_has("skills/flow/SKILL.md:5:")
                .stderr_has("^^^^^")
                .stderr_has("skillpm override ghost <AGENT>");
        }
    }
    assert_eq!(model.requests().len(), 0);
}

#[test]
fn why_binds_an_unbound_name_to_null() {
    for world in callers_of_ghost() {
        let why = world.ok("why ghost --json").json();
        assert_eq!(why.get("bound_to"), Some(&Value::Null));
    }
}

#[test]
fn a_missing_preload_stops_a_run_before_any_request() {
    let model = Model::saying("done");
    World::with(&[agent("a", "skills: [ghost]", "x")])
        .using(&model)
        .refuses("run a")
        .stderr_has("preloads the skill `ghost`");
    assert_eq!(model.requests().len(), 0);
}

#[test]
fn an_override_whose_target_is_gone_never_falls_back_to_the_original() {
    let world = World::with(&kit()).using(&Model::saying("done"));
    world.ok("override reviewer custom");
    world.delete(".claude/agents/custom.md");
    world
        .fails("run flow")
        .stderr_has("an override names `custom`");
    world.read(INSTALLED_REVIEWER).lacks("IDENTITY=plugin");
}

#[test]
fn a_problem_points_at_its_rule_not_at_other_text_with_the_same_words() {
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

        let report = world.run("check --json").json();
        let location = &only(&report["diagnostics"])["location"];
        assert_eq!(location["line"], line, "{rules}\n{location}");
        assert_eq!(location["column"], column, "{rules}\n{location}");
    }
}
