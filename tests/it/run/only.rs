//! `run --only`: some packages, and the project's definitions.

use crate::support::*;

const RUN: &str = "run flow --only kit";

/// Returns a project with `kit`, and with `other`, which has a hook and the agent `strict`.
fn with_two_packages() -> World {
    let world = World::with(&kit());
    let other = [
        plugin("other", "1.0.0"),
        agent("strict", "", "IDENTITY=strict"),
        hook("SessionStart", "echo OTHER-HOOK"),
    ];
    let url = world.commit("../other", &other);
    world.ok(&format!("install {url} --yes"));
    world
}

/// Returns settings with a hook, an allow rule and a mode, each of which needs approval.
fn generous_settings() -> Value {
    json!({
        "hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "echo OWN-HOOK"}]}]},
        "permissions": {"allow": ["Bash(touch:*)"], "defaultMode": "acceptEdits"},
    })
}

#[test]
fn other_packages_need_no_approval_and_are_not_fetched() {
    let world = with_two_packages();
    world.own_agent("own", "", "x");
    let fresh = world.cloned("ci", "");
    world.delete("../other");
    let before = fresh.tree(".");

    let model = Model::saying("done");
    fresh.using(&model).ok(&format!("{RUN} --locked"));
    let request = model.last();
    request.has("FLOW-BODY").has("About own");
    request.lacks("About strict").lacks("OTHER-HOOK");
    assert_eq!(fresh.tree("."), before);
}

#[test]
fn the_users_other_packages_are_left_out_too() {
    let world = World::with(&kit());
    world.write_all("../mine", &release("mine", "1.0.0"));
    world.ok("install -g ../mine");
    let model = Model::saying("done");

    world.using(&model).ok("run a --only mine");
    model.last().lacks("About flow");
    world.delete("../mine").using(&model).ok(RUN);
}

#[test]
fn a_package_comes_with_its_dependencies_and_one_of_those_can_come_alone() {
    let world = World::new();
    let needs = "[dependencies]\nkit = { path = \"../kit\" }";
    let top = [package("top", "1.0.0", needs), skill("upper", "", "x")];
    world.write_all("kit", &kit()).write_all("top", &top);
    world.ok("install ./top");
    let model = Model::saying("done");

    world.using(&model).ok("run -p go --only top --locked");
    model.last().has("About upper").has("About flow");
    world.using(&model).ok("run -p go --only kit --locked");
    model.last().lacks("About upper").has("About flow");
}

#[test]
fn a_package_that_is_not_installed_is_an_error() {
    World::with(&kit())
        .refuses("run flow --only kit --only kot --dry-run")
        .stderr_has("`--only` names `kot`, which is not installed");
}

#[test]
fn a_target_in_a_package_that_is_left_out_is_missing_with_the_reason() {
    let world = with_two_packages();
    world
        .refuses("run strict --only kit --dry-run")
        .stderr_has("a package that `--only` leaves out");
    world.ok("run strict --only kit,other --dry-run");
}

#[test]
fn a_package_that_the_policy_requires_is_loaded_too() {
    let world = with_two_packages().managed();
    world.write("../managed/policy.toml", r#"required-packages = ["other"]"#);

    let model = Model::saying("done");
    world.using(&model).ok(RUN);
    model.last().has("OTHER-HOOK");
}

#[test]
fn an_override_into_a_package_that_is_left_out_is_named_and_fails_the_run() {
    for target in ["other:strict", "strict"] {
        let world = with_two_packages();
        world.ok(&format!("override reviewer {target}"));
        let model = Model::calling(&[delegate("reviewer")]);

        let output = world.using(&model).fails(RUN);
        output.stderr_has(&format!("overrides `reviewer` with `{target}`, which may"));
        assert_eq!(model.subagents(), NONE);

        let both = world.using(&model).ok(&format!("{RUN} --only other"));
        both.stderr_lacks("leaves out");
        assert_eq!(model.subagents(), ["strict"]);
    }
}

#[test]
fn what_is_not_approved_of_the_project_is_left_out_by_name() {
    let world = World::with(&kit());
    world
        .write_json(".claude/settings.json", &generous_settings())
        .write_all(".", &[mcp_servers(json!({"s": mcp::serve()}))]);
    let attempts = [bash("touch a"), write_file("b", "")];
    let model = Model::calling(&attempts);

    let output = world.using(&model).ok(RUN);
    output
        .stderr_has("the run leaves out the unapproved capabilities of this project")
        .stderr_has("echo OWN-HOOK")
        .stderr_lacks("MCP server");
    model.last().lacks("OWN-HOOK");
    assert_eq!(model.denied(), attempts);
}

#[test]
fn what_is_approved_of_the_project_holds_but_for_its_servers() {
    let world = World::with(&kit());
    world
        .write_json(".claude/settings.json", &generous_settings())
        .write_all(".", &[mcp_servers(json!({"s": mcp::serve()}))]);
    world.ok("trust");
    let model = Model::calling(&[write_file("b", "")]);

    world.using(&model).ok(RUN).stderr_lacks("approved");
    model.last().has("OWN-HOOK");
    assert!(!model.last().tools().contains(&"mcp__s__whoami"));
    assert!(world.exists("b"));
}

#[test]
fn a_patch_that_is_not_approved_grants_and_runs_nothing() {
    let world = World::with(&kit());
    let patch = "[patches.flow]\nallowed-tools = \"Bash\"\nappend = \"more.md\"\n";
    world
        .append("skillpm.toml", patch)
        .write("more.md", "!`echo RAN-$((1 + 1))`");
    let model = Model::calling(&[bash("touch a")]);

    world.using(&model).ok(RUN);
    model.last().has("this inline command was not run");
    assert_eq!(model.denied(), [bash("touch a")]);
}

#[test]
fn the_projects_denials_hold() {
    let world = World::with(&kit());
    let settings = json!({"permissions": {"allow": ["Read"], "deny": ["Read(./.env)"]}});
    world
        .write_json(".claude/settings.json", &settings)
        .write(".env", "SECRET");
    let model = Model::calling(&[read_file(".env")]);

    world.using(&model).ok(RUN);
    assert_eq!(model.denied(), [read_file(".env")]);
}

#[test]
fn a_session_keeps_its_packages() {
    let model = Model::saying("done");
    let world = with_two_packages().using(&model);
    world.ok(RUN);

    world.ok("run -p more --continue");
    model.last().lacks("OTHER-HOOK");
    world
        .refuses("run -p more --continue --only other")
        .stderr_has("the session did not begin with this `--only`");
}

#[test]
fn a_review_starts_on_a_fresh_machine_with_nothing_approved() {
    let world = with_two_packages();
    world.ok("install pr-review");
    world
        .write_json(".claude/settings.json", &generous_settings())
        .write_all(".", &[mcp_servers(json!({"s": {"command": "false"}}))]);
    let fresh = world.cloned("ci", "");
    fresh.git(".", "checkout -q --detach");
    fresh.commit(".", &[file("a.py", "pass")]);

    let model = Model::saying("done");
    let arguments = "run pr-review-flow --only pr-review --config-from origin/main --max-turns 1";
    let output = fresh.using(&model).run(arguments);
    output.stderr_has("echo OWN-HOOK");
    assert_eq!(model.requests().len(), 1, "{}", output.stderr);
}
