//! Reading packages and definitions as their authors really write them.

use crate::support::*;

#[test]
fn two_packages_keep_a_shared_name_and_the_bare_one_is_ambiguous() {
    let world = World::new();
    world
        .write_all("../a", &[skill("same", "", "A")])
        .write_all("../b", &[skill("same", "", "B")])
        .ok("install ../a ../b");
    assert_eq!(world.ok("why b:same --json").json()["bound_to"]["package"], "b");
    world.refuses("run same").has("could be any of `a:same`, `b:same`");
}

#[test]
fn a_package_and_its_dependency_each_keep_their_own_however_often_installed() {
    let world = World::new();
    world.write_all("../dep", &[package("dep", "1.0.0", ""), skill("review", "", "DEP")]);
    world.write_all(
        "../wrapper",
        &[
            package("wrapper", "1.0.0", "[dependencies]\ndep = { path = \"../dep\" }"),
            skill("review", "", "WRAPPER"),
        ],
    );
    world.ok("install ../wrapper");
    let first = world.tree(".");
    world.ok("install ../wrapper");
    assert_eq!(world.tree("."), first);
    world.read(".claude/skills/wrapper/skills/review/SKILL.md").has("WRAPPER");
    world.read(".claude/skills/dep/skills/review/SKILL.md").has("DEP");
    world.refuses("remove dep").has("`wrapper` needs it");
}

#[test]
fn a_header_that_is_not_yaml_is_read_with_a_warning_and_keeps_its_tool_limit() {
    let world = World::new();
    let broken = "---\nname: picky\ndescription: Use it when: asked\n<example>\nuser: hello\n</example>\ntools: Read\n---\nBODY\n";
    world.write_all(
        "../kit",
        &[
            file("agents/picky.md", broken),
            skill("a", "argument-hint: [x] [y]", "x"),
            file("skills/b/SKILL.md", format!("\u{feff}{}", agent_text("b", "", "x"))),
        ],
    );
    world.ok("install ../kit").has("is not valid YAML").has("1 more header");
    let info = world.ok("info kit --json").json();
    assert_eq!(
        [&info["definitions"][1]["description"], &info["definitions"][2]["tools"]],
        [&json!("About b."), &json!(["Read"])]
    );
    world
        .read(".claude/skills/kit/agents/picky.md")
        .has("description: \"Use it when: asked\\n<example>")
        .has("\ntools: Read\n");
}

#[test]
fn a_listing_over_the_clients_budget_is_named() {
    let skills = (0..80).map(|n| {
        file(&format!("skills/s{n:02}/SKILL.md"), format!("---\ndescription: {}\n---\nx", "word ".repeat(80)))
    });
    let world = World::with(&skills.collect::<Vec<_>>());
    world.ok("list").has("over Claude Code's budget").has("kit:s79");
    world
        .append("skillpm.toml", "[project]\ntoken-budget = 8000\n")
        .fails("check")
        .has("over the budget of 8000");
}

#[test]
fn escape_codes_in_a_package_never_reach_the_terminal() {
    let nasty = "\u{1b}]0;owned\u{7}\u{9b}2J\u{202e}";
    let header = format!("---\nname: {0}\ndescription: {0}\n---\n", json!(format!("a{nasty}")));
    let files = [
        marketplace(json!([{"name": "kit", "source": "./", "description": nasty}])),
        file("agents/a.md", header),
        hook("Stop", nasty),
        skill("s", "", &format!("{nasty} `no-such` agent")),
    ];
    let world = World::with(&files);
    world.ok("registry add ../kit");
    for command in
        ["info kit", "list", "search", "graph", "trust --list", "check", "info kit --json", "graph --mermaid"]
    {
        world.run(command).lacks("\u{1b}").lacks("\u{7}").lacks("\u{9b}").lacks("\u{202e}");
    }
    world.ok("search kit").has("\\u{1b}]0;owned");
}
