//! Which `SKILL.md` files of a package are skills, and which are only its material.

use super::samples::{skill_in, suite};
use crate::support::*;

#[test]
fn the_skills_beside_a_root_skill_are_loaded_under_their_own_names() {
    let model = Model::saying("done");
    let world = World::with(&suite()).using(&model);
    assert_eq!(
        world.listed("kit")["skills"],
        json!(["review", "router", "ship", "test"])
    );
    world.ok("run kit:ship");
    model.last().has("BODY-OF-ship");
}

#[test]
fn what_is_not_loaded_beside_a_root_skill_is_named() {
    let world = World::new();
    world
        .write_all("../kit", &suite())
        .write_all("../kit", &[agent("helper", "", "x")]);
    world.ok("install ../kit").stderr_has(
        "supporting files: `.codex/skills/review/SKILL.md`, `old-review/SKILL.md`, `review/sample/SKILL.md`, \
         `template/SKILL.md`, `tests/fixtures/alpha/SKILL.md`, `agents/helper.md`\n",
    );
}

#[test]
fn a_skill_file_that_a_layout_does_not_load_is_named() {
    for (files, left_out) in [
        (
            vec![skill("a", "", "x"), skill_in("skills/a/inner", "inner")],
            "skills/a/inner/SKILL.md",
        ),
        (
            vec![skill("a", "", "x"), skill_in("extra", "extra")],
            "extra/SKILL.md",
        ),
        (
            vec![
                plugin("kit", "1.0.0"),
                skill_in(".", "a"),
                skill_in("extra", "extra"),
            ],
            "extra/SKILL.md",
        ),
    ] {
        let world = World::new();
        world
            .write_all("../kit", &files)
            .ok("install ../kit")
            .stderr_has(&format!("supporting files: `{left_out}`"));
        assert_eq!(world.listed("kit")["skills"], json!(["a"]));
    }
}

#[test]
fn a_fixture_that_a_search_of_the_whole_package_loads_is_named() {
    let world = World::with_source(&[skill_in("a", "a"), skill_in("tests/b", "b")]);
    world
        .ok("install ../kit")
        .stderr_has("may be only examples: `tests/b/SKILL.md`\n");
}
