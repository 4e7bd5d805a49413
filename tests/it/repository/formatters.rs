//! The hint for installed files that a formatter may have rewritten.

use crate::support::*;

fn with_one_edit() -> World {
    let world = World::with(&kit());
    world.append(INSTALLED_FLOW, "\n\n");
    world
}

#[test]
fn each_configured_formatter_gets_its_own_exclusion() {
    for (configuration, hint) in [
        (".prettierrc.json", "`.claude/skills/` to `.prettierignore`"),
        (
            ".markdownlint.yaml",
            "`.claude/skills/**` to `.markdownlintignore`",
        ),
        ("dprint.json", "`.claude/skills/**` to `excludes`"),
        ("biome.jsonc", "`!.claude/skills` to `files.includes`"),
        (
            ".pre-commit-config.yaml",
            "`^.claude/skills/` to the top-level `exclude`",
        ),
    ] {
        with_one_edit()
            .write(configuration, "{}")
            .fails("check")
            .stderr_has(hint);
    }
}

#[test]
fn one_edit_is_not_blamed_on_a_formatter_that_is_absent_or_kept_away() {
    let world = with_one_edit();
    world.fails("check").stderr_lacks("formatter");
    world
        .write(".prettierrc", "{}")
        .write(".prettierignore", ".claude/skills/\n");
    world.fails("check").stderr_lacks("Prettier");
}

#[test]
fn many_edits_at_once_get_one_hint_with_no_configuration() {
    let names = ["a", "b", "c", "d", "e"];
    let world = World::with(&names.map(|name| skill(name, "", "x")));
    for name in names {
        world.append(
            &format!(".claude/skills/kit/skills/{name}/SKILL.md"),
            "\n\n",
        );
    }
    for command in ["check", "install", "remove kit"] {
        world
            .run(command)
            .stderr
            .has_once("make it ignore `.claude/skills`");
    }
}
