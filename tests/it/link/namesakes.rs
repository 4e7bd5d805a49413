//! Definitions of one name in several packages.

use crate::support::*;

/// A world with the packages `a` and `b`, whose files `files_of` gives for each name.
fn with_two_packages(manifest: &str, files_of: fn(&str) -> Files) -> World {
    let world = World::new();
    for name in ["a", "b"] {
        world.write_all(&format!("../{name}"), &files_of(name));
    }
    world
        .write("skillpm.toml", manifest)
        .ok("install ../a ../b");
    world
}

fn with_two_skills_named_same() -> World {
    with_two_packages("", |package| vec![skill("same", "", package)])
}

/// A world in which both packages ship an agent `rev`, and the one of `a` has been ejected.
fn with_one_namesake_ejected() -> World {
    let world = with_two_packages("", |package| {
        vec![agent("rev", "", &format!("FROM-{package}"))]
    });
    world
        .own_agent("mine", "", "x")
        .ok("override rev mine --when changed=*.py");
    world.ok("eject a:rev");
    world
}

/// A world with the package `wrapper` and its dependency `dep`, each with a skill `review`.
fn with_wrapper() -> World {
    let needs_dep = "[dependencies]\ndep = { path = \"../dep\" }";
    let world = World::new();
    world
        .write_all(
            "../dep",
            &[package("dep", "1.0.0", ""), skill("review", "", "DEP")],
        )
        .write_all(
            "../wrapper",
            &[
                package("wrapper", "1.0.0", needs_dep),
                skill("review", "", "WRAPPER"),
            ],
        )
        .ok("install ../wrapper");
    world
}

#[test]
fn a_qualified_name_tells_namesakes_apart() {
    let why = with_two_skills_named_same().ok("why b:same --json").json();
    assert_eq!(why["bound_to"]["package"], "b");
}

#[test]
fn the_bare_name_of_namesakes_is_ambiguous() {
    with_two_skills_named_same()
        .refuses("run same")
        .stderr_has("could be any of `a:same`, `b:same`");
}

#[test]
fn a_package_does_not_replace_its_dependencys_namesake_however_often_installed() {
    let world = with_wrapper();
    let first = world.tree(".");
    world.ok("install ../wrapper");
    assert_eq!(world.tree("."), first);
    world
        .read(".claude/skills/wrapper/skills/review/SKILL.md")
        .has("WRAPPER");
    world
        .read(".claude/skills/dep/skills/review/SKILL.md")
        .has("DEP");
}

#[test]
fn a_dependency_cannot_be_removed() {
    with_wrapper()
        .refuses("remove dep")
        .stderr_has("`wrapper` needs it");
}

#[test]
fn ejecting_one_packages_name_leaves_its_namesake() {
    let world = with_one_namesake_ejected();
    world.read(".claude/agents/custom-rev.md").has("FROM-a");
    world.read(".claude/skills/b/agents/rev.md").has("FROM-b");
}

#[test]
fn ejecting_keeps_a_conditional_override_that_did_not_apply() {
    with_one_namesake_ejected().read("skillpm.toml").has("*.py");
}

#[test]
fn skills_are_identical_copies_only_if_their_files_are() {
    let world = with_two_packages("project.hosts = [\"codex\"]\n", |package| {
        vec![skill("s", "", "Run go.sh"), file("skills/s/go.sh", package)]
    });
    assert_eq!(world.read(".agents/skills/a-s/go.sh"), "a");
    assert_eq!(world.read(".agents/skills/b-s/go.sh"), "b");
    world.run("why s").stdout_has("several packages");
}
