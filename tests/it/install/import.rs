//! Adopting what other tools installed, and rules that were written in prose.

use crate::support::*;

/// A world in which GitHub has `acme/kit`, a marketplace of one plugin.
fn with_github() -> World {
    let world = World::new();
    world.commit(
        "../acme/kit",
        &kit_with(&[marketplace(json!([{"name": "kit", "source": "./"}]))]),
    );
    world.git("../acme/kit", "tag v1.0.0");
    world.mirror_github();
    world
}

/// A world whose Claude Code has one plugin enabled, one disabled, and one from an unknown
/// marketplace.
fn with_enabled_plugins() -> World {
    let settings = json!({
        "extraKnownMarketplaces": {"acme": {"source": {"source": "github", "repo": "acme/kit"}}},
        "enabledPlugins": {"kit@acme": true, "off@acme": false, "lost@unknown": true},
    });
    let world = with_github();
    world.write_json(".claude/settings.json", &settings);
    world
}

#[test]
fn a_dry_run_only_reports() {
    let world = with_enabled_plugins();
    let before = world.tree(".");
    world.ok("import --dry-run").stderr_has("Adding kit");
    assert_eq!(world.tree("."), before);
}

#[test]
fn an_enabled_plugin_is_adopted_with_no_change_to_the_settings() {
    let world = with_enabled_plugins();
    let settings = world.read(".claude/settings.json");
    world.ok("import").stderr_has("claude plugin uninstall");
    assert_eq!(world.installed(), ["kit 1.0.0"]);
    assert_eq!(world.read(".claude/settings.json"), settings);
}

#[test]
fn a_plugin_that_cannot_be_adopted_is_named() {
    with_enabled_plugins()
        .ok("import")
        .stderr_has("`lost@unknown` was not carried over");
}

#[test]
fn an_apm_manifest_is_adopted() {
    let world = with_github();
    let manifest = "\
name: x
targets: [claude, windsurf]
dependencies:
  apm:
    - acme/kit#^1.0.0
    - git: acme/kit
      path: skills/flow
    - acme/gone
";
    world.write("apm.yml", manifest);
    world
        .ok("import")
        .stderr_has("`windsurf`")
        .stderr_has("`acme/gone` was not carried over");
    assert_eq!(world.installed(), ["flow", "kit 1.0.0"]);
}

#[test]
fn a_skills_lock_is_adopted_only_by_force_where_its_copy_is_in_the_way() {
    let world = with_github();
    let entry = json!({
        "source": "acme/kit",
        "ref": "v1.0.0",
        "sourceType": "github",
        "skillPath": "skills/flow/SKILL.md",
    });
    world
        .write_json(
            "skills-lock.json",
            &json!({"version": 1, "skills": {"flow": entry}}),
        )
        .own_skill("flow", "", "their copy");
    world.refuses("import").stderr_has("--force");
    world.ok("import --force");
    world
        .read("skillpm.toml")
        .has("ref = \"v1.0.0\", subdir = \"skills/flow\"");
}

#[test]
fn a_rule_that_cannot_be_carried_over_stays_where_it_is() {
    let world = World::with(&kit());
    let rules = "- reviewer:\n  - on Fridays: mine\n- flow -> absent\n";
    world.own_agent("mine", "", "x").write("CLAUDE.md", rules);
    world
        .ok("import")
        .stderr_has("on Fridays")
        .stderr_has("nothing is named `absent`");
    assert_eq!(world.read("CLAUDE.md"), rules);
}

#[test]
fn a_way_of_working_is_no_rule() {
    let world = World::new();
    let notes = "- research -> plan\n- Explore -> Plan\n";
    world
        .own_skill("plan", "", "x")
        .write("CLAUDE.md", notes)
        .ok("import")
        .stderr_has("nothing new");
    assert_eq!(world.read("CLAUDE.md"), notes);
}

#[test]
fn an_example_of_a_rule_is_no_rule() {
    for example in [
        "````md\n```\n- reviewer -> mine\n```\n````\n",
        "```\n~~~\n- reviewer -> mine\n```\n",
        "Like this:\n\n    - reviewer -> mine\n",
        "<!--\n- reviewer -> mine\n-->\n",
    ] {
        let world = World::with(&kit());
        world
            .own_agent("mine", "", "x")
            .write("CLAUDE.md", example)
            .ok("import")
            .stderr_has("nothing new");
        assert_eq!(world.read("CLAUDE.md"), example);
    }
}
