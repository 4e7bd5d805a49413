//! The three commands that the README opens with: `install`, `override` and `run`.

use crate::support::*;

const OVERRIDE: &str = "override pr-reviewer custom-pr-reviewer";
const CUSTOM_REVIEWER: &str = ".claude/agents/custom-pr-reviewer.md";

#[test]
fn the_first_install_says_how_a_client_loads_the_package() {
    World::new()
        .ok("install pr-review")
        .stderr_has("Adding pr-review v2.1.0: 1 skill, 2 agents")
        .stderr_has("--plugin-dir");
}

#[test]
fn an_override_creates_the_agent_that_it_names() {
    let world = World::with_builtin("pr-review");
    world.ok(OVERRIDE).stderr_has(CUSTOM_REVIEWER);
    world.read(CUSTOM_REVIEWER).has("name: custom-pr-reviewer");
}

#[test]
fn the_manifest_holds_only_what_was_asked_for() {
    let world = World::with_builtin("pr-review");
    world.ok(OVERRIDE);
    assert_eq!(
        world.read("skillpm.toml"),
        "[dependencies]\npr-review = \"2.1.0\"\n\n[overrides]\npr-reviewer = \"custom-pr-reviewer\"\n"
    );
}

#[test]
fn claude_md_tells_a_client_of_the_override() {
    let world = World::with_builtin("pr-review");
    world.ok(OVERRIDE);
    world
        .read("CLAUDE.md")
        .has("- pr-reviewer -> custom-pr-reviewer");
}

#[test]
fn a_run_has_the_projects_agent_do_the_review() {
    let model = Model::new(|request| match request.step().as_deref() {
        Some("2") => call(finish("clean", "LOOKS-RIGHT")),
        _ => say("the change"),
    });
    let world = World::with_builtin("pr-review").using(&model);
    world.ok(OVERRIDE);
    world.append(CUSTOM_REVIEWER, "IDENTITY=custom\n");

    world
        .ok("run")
        .stdout_is("LOOKS-RIGHT\n\nVerdict: clean (no findings)\n")
        .stderr_has("custom-pr-reviewer for pr-reviewer: the project overrides `pr-reviewer`");
    assert_eq!(model.subagents(), ["custom"]);
    world.ok("check");
}

#[test]
fn a_dry_run_only_reports() {
    let world = World::new();
    let report = world.ok("install pr-review --dry-run --json").json();
    assert_eq!(only(&report["packages"])["name"], "pr-review");
    assert_eq!(
        *find(items(&report["files"]), "path", ".claude/skills/pr-review"),
        json!({"action": "create", "path": ".claude/skills/pr-review"})
    );
    assert_eq!(world.paths("."), NONE);
}
