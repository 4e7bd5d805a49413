//! Plugins and rules that are written in Japanese, with no `skillpm.toml`.

use super::started;
use crate::support::*;

/// A skill's body that asks for the agent `pr-reviewer` in prose.
const DELEGATES: &str = "\
## Step 1: 準備
差分を集める。

## Step 2: レビュー
`pr-reviewer` サブエージェントを起動して確認を頼む。";

/// A world with a plugin whose skill `flow` has `body`.
fn with_plugin(body: &str, more: &[File]) -> World {
    World::with(&[&[plugin("kit", "1.0.0"), skill("flow", "", body)], more].concat())
}

/// A TypeScript project whose CLAUDE.md asks for two of the plugin's agents to be replaced.
fn with_rules_in_claude_md() -> World {
    let agents = ["pr-reviewer", "pr-fixer"].map(|name| agent(name, "", "IDENTITY=plugin"));
    let world = with_plugin(DELEGATES, &agents);
    for name in ["house", "py-fixer", "ts-fixer"] {
        world.own_agent(name, "", &format!("IDENTITY={name}"));
    }
    let rules = "\
# 約束
次のとおり差し替える:
- pr-reviewer -> house
- pr-fixer:
  - Pythonコードが多いとき: py-fixer
  - TypeScriptコードが多いとき: ts-fixer

# その他
- input -> output
";
    world.commit(".", &[file("CLAUDE.md", rules), file("app.ts", "x")]);
    world
}

#[test]
fn check_notices_an_agent_that_is_only_mentioned() {
    with_plugin(DELEGATES, &[])
        .ok("check")
        .stderr_has("seems to call the agent `pr-reviewer`");
}

#[test]
fn a_run_fails_when_it_calls_an_agent_that_is_only_mentioned() {
    let model = Model::calling(&[delegate("pr-reviewer")]);
    with_plugin(DELEGATES, &[])
        .using(&model)
        .fails("run flow")
        .stderr_has("the run needs the agent `pr-reviewer`")
        .stderr_has("skillpm override pr-reviewer <AGENT>");
    model.last().has("do not stand in for it");
}

#[test]
fn a_projects_agent_fills_a_name_that_is_only_mentioned() {
    let world = with_plugin(DELEGATES, &[]);
    world.own_agent("pr-reviewer", "", "IDENTITY=own");
    assert_eq!(started(&world, "pr-reviewer"), ["own"]);
}

#[test]
fn check_points_at_rules_in_claude_md_until_they_are_imported() {
    let world = with_rules_in_claude_md();
    world
        .run("check")
        .stderr_has("CLAUDE.md:3")
        .stderr_has("skillpm import");
    world.ok("import");
    world.ok("check").never_says("skillpm import");
}

#[test]
fn imported_rules_become_overrides() {
    let world = with_rules_in_claude_md();
    world
        .ok("import")
        .stderr_has("pr-fixer -> py-fixer when language=python");
    assert_eq!(started(&world, "pr-reviewer"), ["house"]);
    assert_eq!(started(&world, "pr-fixer"), ["ts-fixer"]);
}

#[test]
fn imported_rules_move_from_the_users_text_to_the_generated_block() {
    let world = with_rules_in_claude_md();
    world.ok("import");
    world
        .read("CLAUDE.md")
        .has("- pr-fixer -> ts-fixer\n- pr-reviewer -> house\n<!-- skillpm:end")
        .has("差し替える:\n\n# その他\n- input -> output\n");
}

#[test]
fn a_skill_finds_the_agent_that_lists_it() {
    let world = with_plugin(
        "# Step0: 担当を探す\nskills に「flow」か「ref-flow」を持つエージェントを Grep で探し、任せる。\n\n## Step 1: 確認\nFLOW-BODY",
        &[],
    );
    world
        .own_agent("rust-eye", "skills: flow", "IDENTITY=rust")
        .own_agent("python-eye", "skills: ref-flow", "IDENTITY=python");
    world.commit(".", &[file(".gitignore", ".claude"), file("main.rs", "x")]);
    let search = tool(
        "Grep",
        json!({"pattern": "skills: .*flow", "glob": "**/agents/*.md"}),
    );
    let model = Model::calling(&[search.clone(), delegate("rust-eye")]);

    world.using(&model).ok("run flow");
    model.first_of("main").has("The one to use is `rust-eye`");
    model.result_of(&search).has(".claude/agents/rust-eye.md");
    model.first_of("rust").system().has("FLOW-BODY");
}
