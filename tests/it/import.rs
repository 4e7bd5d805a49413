//! Adopting what other tools installed.

use crate::support::*;

fn with_github() -> World {
    let world = World::new();
    let url = world.commit(
        "../acme/kit",
        &[
            kit(),
            vec![marketplace(json!([{"name": "kit", "source": "./"}]))],
        ]
        .concat(),
    );
    world.git("../acme/kit", "tag v1.0.0");
    world.write(
        "~/.gitconfig",
        format!(
            "[url \"{}\"]\ninsteadOf = https://github.com/\n",
            url.trim_end_matches("acme/kit")
        ),
    );
    world
}

#[test]
fn enabled_plugins_are_adopted_and_what_is_not_is_named() {
    let world = with_github();
    let settings = json!({
        "extraKnownMarketplaces": {"acme": {"source": {"source": "github", "repo": "acme/kit"}}},
        "enabledPlugins": {"kit@acme": true, "off@acme": false, "lost@unknown": true},
    });
    world.write(".claude/settings.json", settings.to_string());
    let before = world.tree(".");
    world.ok("import --dry-run").has("Adding kit");
    assert_eq!(world.tree("."), before);
    world
        .ok("import")
        .has("`lost@unknown` was not carried over")
        .has("claude plugin uninstall");
    assert_eq!(
        (world.installed(), world.read(".claude/settings.json")),
        (vec!["kit 1.0.0".to_owned()], settings.to_string())
    );
}

#[test]
fn an_apm_manifest_is_adopted() {
    let world = with_github();
    world.write("apm.yml", "name: x\ntargets: [claude, copilot]\ndependencies:\n  apm:\n    - acme/kit#^1.0.0\n    - git: acme/kit\n      path: skills/flow\n    - acme/gone\n");
    world
        .ok("import")
        .has("`copilot`")
        .has("`acme/gone` was not carried over");
    assert_eq!(world.installed(), ["flow", "kit 1.0.0"]);
}

#[test]
fn a_skills_lock_is_adopted_and_its_copy_replaced_only_by_force() {
    let world = with_github();
    let entry = json!({"source": "acme/kit", "ref": "v1.0.0", "sourceType": "github", "skillPath": "skills/flow/SKILL.md"});
    world
        .write(
            "skills-lock.json",
            json!({"version": 1, "skills": {"flow": entry}}).to_string(),
        )
        .own_skill("flow", "", "their copy");
    world.refuses("import").has("--force");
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
        .has("on Fridays")
        .has("nothing is named `absent`");
    assert_eq!(world.read("CLAUDE.md"), rules);
}

#[test]
fn a_way_of_working_is_no_rule() {
    let (world, notes) = (World::new(), "- research -> plan\n- Explore -> Plan\n");
    world
        .own_skill("plan", "", "x")
        .write("CLAUDE.md", notes)
        .ok("import")
        .has("nothing new");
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
            .has("nothing new");
        assert_eq!(world.read("CLAUDE.md"), example);
    }
}
