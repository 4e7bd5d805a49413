//! A package's rules go to `.claude/rules/PACKAGE/`, if someone asks for them.

use crate::support::*;

const INSTALLED: &str = ".claude/rules/kit/style.md";

fn rules() -> Files {
    vec![
        skill("a", "", "x"),
        file("rules/style.md", "THEIR-STYLE\n".repeat(100)),
        file("rules/db/sql.md", "---\npaths: ['*.sql']\n---\nTHEIR-SQL\n"),
        file("rules/README.md", "About these."),
    ]
}

fn with_rules() -> World {
    let mut files = rules();
    files.push(package("kit", "1.0.0", "rules = 'rules'"));
    World::with(&files)
}

fn first_request(world: &World) -> Request {
    let model = Model::saying("done");
    world.using(&model).ok("run -p go");
    model.last()
}

#[test]
fn a_folder_of_rules_is_installed_only_once_it_is_asked_for() {
    let world = World::with(&rules());
    assert!(!world.exists(".claude/rules"));

    world.replace("skillpm.toml", " }", ", rules = 'rules' }");
    world.ok("install");
    world.read(INSTALLED).has("THEIR-STYLE");
    world.read(".claude/rules/kit/db/sql.md").has("THEIR-SQL");
    assert!(!world.exists(".claude/rules/kit/README.md"));
    world.ok("check");
}

#[test]
fn a_folder_with_no_rules_is_refused() {
    World::with(&rules())
        .replace("skillpm.toml", " }", ", rules = 'ruels' }")
        .refuses("install")
        .stderr_has("`kit` has no rules in `ruels`");
}

#[test]
fn removing_the_package_leaves_the_projects_own_rules() {
    let world = with_rules();
    world
        .write(".claude/rules/team/ours.md", "x")
        .ok("remove kit");
    assert_eq!(world.paths(".claude/rules"), ["team", "team/ours.md"]);
}

#[test]
fn a_run_gets_each_rule_once_and_as_the_package_has_it() {
    let world = with_rules();
    world.append(INSTALLED, "HAND-EDIT");
    let system = first_request(&world).system();
    assert_eq!(system.matches("THEIR-STYLE").count(), 100);
    system.lacks("HAND-EDIT").lacks("THEIR-SQL");
}

#[test]
fn a_rule_with_paths_comes_with_a_file_that_it_is_about() {
    let model = Model::calling(&[read_file("a.sql")]);
    with_rules()
        .using(&model)
        .write("a.sql", "x")
        .ok("run -p go");
    model.last().has("THEIR-SQL");
}

#[test]
fn the_users_packages_give_rules_too() {
    let world = with_rules().beside("other");
    world.ok(&format!("install -g {}", world.url("../kit")));
    world
        .read("~/.claude/rules/kit/style.md")
        .has("THEIR-STYLE");
    assert_eq!(
        first_request(&world)
            .system()
            .matches("THEIR-STYLE")
            .count(),
        100
    );
}

#[test]
fn a_rule_counts_toward_the_budget_until_it_is_disabled() {
    let world = with_rules();
    world.append("skillpm.toml", "\n[project]\ntoken-budget = 100\n");
    world.fails("check").stderr_has("over the budget of 100");
    world.ok("disable kit:style.md");
    world.ok("check").never_says("matches no");
}

#[test]
fn a_disabled_rule_is_gone_until_it_is_enabled() {
    let world = with_rules();
    world.ok("disable kit:style.md");
    world.read("skillpm.toml").has("kit:rules/style.md");
    assert!(!world.exists(INSTALLED));
    first_request(&world).lacks("THEIR-STYLE");

    world.ok("enable kit:style.md");
    assert!(world.exists(INSTALLED));
}

#[test]
fn a_rule_can_be_overridden_by_a_file() {
    let world = with_rules();
    world
        .write("ours.md", "OUR-STYLE\n")
        .ok("override kit:rules/style.md ours.md");
    assert_eq!(world.read(INSTALLED), "OUR-STYLE\n");
    first_request(&world).has("OUR-STYLE").lacks("THEIR-STYLE");
}

#[test]
fn a_hand_edit_of_a_rule_can_be_saved() {
    let world = with_rules();
    world.append(INSTALLED, "HAND-EDIT\n").fails("check");
    world.ok(&format!("patch {INSTALLED}"));
    world.ok("check");
    first_request(&world).has("HAND-EDIT");
}

#[test]
fn a_host_that_reads_no_rules_is_named() {
    with_rules()
        .append("skillpm.toml", "\n[project]\nhosts = ['claude', 'codex']\n")
        .ok("install")
        .stderr_has("the rules of `kit` do not reach `codex`");
}
