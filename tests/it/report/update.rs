//! `--report markdown` of `update` and `outdated`: the body of a pull request.

use crate::support::*;

/// A world whose overridden `kit` has gained a hook, a tool and a changelog's entry upstream.
fn with_update(entry: &str) -> World {
    let world = World::with(&kit_with(&[file("CHANGELOG.md", "OLD ENTRY\n")]));
    world.ok("override reviewer mine");
    world.commit(
        "../kit",
        &[
            hook("Stop", "echo HOOKED"),
            agent("reviewer", "tools: Read, Bash", "IDENTITY=plugin"),
            file("CHANGELOG.md", format!("{entry}\nOLD ENTRY\n")),
        ],
    );
    world
}

#[test]
fn capabilities_come_first_and_then_lines_the_changelog_and_overrides() {
    let world = with_update("NEW ENTRY");
    world.ok("update --yes --report markdown=../body.md");

    let body = world.read("../body.md");
    let mut rest = body.as_str();
    for text in [
        "changes 1 package",
        "echo HOOKED",
        "`kit:reviewer: Bash`",
        "+2 -1 in 2 files. Not installed, and not shown: 1 changed file",
        "### Changelog\n\n#### `kit`\n\n    NEW ENTRY\n\n#",
        "`kit:reviewer, overridden by mine`",
        "    +tools: Read, Bash",
    ] {
        (_, rest) = rest
            .split_once(text)
            .unwrap_or_else(|| panic!("{text}\n{body}"));
    }
}

#[test]
fn outdated_reports_the_same_and_changes_nothing() {
    let world = with_update("NEW ENTRY");
    let before = world.tree(".");
    let report = world.ok("outdated --report markdown").stdout;
    assert_eq!(world.tree("."), before);

    let made = world.ok("update --yes --report markdown").stdout;
    assert_eq!(report.replace("would change", "changes"), made);
}

#[test]
fn a_large_update_fits_the_limit_with_every_capability() {
    let world = with_update(&"a long line of news\n".repeat(9000));
    let mut files = Vec::new();
    let mut commands = Vec::new();
    for number in 0..200 {
        files.push(skill(&format!("s{number}"), "", &"more text\n".repeat(50)));
        commands.push(json!({"type": "command", "command": format!("echo hook-{number}-end")}));
    }
    files.push(hooks(json!({"Stop": [{"hooks": commands}]})));
    world.commit("../kit", &files);

    let body = world.ok("outdated --report markdown").stdout;
    assert!(body.chars().count() <= 65_536, "{}", body.len());
    body.has("did not fit here").has("overridden by mine");
    let (capabilities, _) = body.split_once("### Lines changed").unwrap();
    for number in 0..200 {
        capabilities.has(&format!("hook-{number}-end"));
    }
}

#[test]
fn a_packages_text_stays_text() {
    let world = with_update("```\n# @user\n</pre>@user\r@user\n- [x] @user");
    let body = world.ok("outdated --report markdown").stdout;
    body.has("@user");
    for line in body.split(['\n', '\r']) {
        assert!(
            !line.contains("@user") || line.starts_with("    "),
            "{line}"
        );
    }
}

#[test]
fn an_update_that_lacks_a_yes_says_that_it_was_not_made() {
    with_update("x")
        .refuses("update --report markdown")
        .stdout_has("did not finish")
        .stdout_has("echo HOOKED");
}

#[test]
fn a_saved_edit_that_is_merged_is_named() {
    let world = World::with(&kit());
    world.append(INSTALLED_REVIEWER, "OURS\n");
    world.ok(&format!("patch {INSTALLED_REVIEWER}"));
    world.replace("../kit/agents/reviewer.md", "About", "All about");
    world.commit("../kit", &[]);
    world
        .ok("update --report markdown")
        .stdout_has("- Your saved edit is merged with the new text: `kit:agents/reviewer.md`");
}

#[test]
fn only_markdown_is_offered() {
    let output = World::new().run("update --report sarif").exits(2);
    output.stderr_has("the only format is `markdown`");
}

#[test]
fn only_installed_files_are_diffed_with_code_first_and_then_definitions() {
    let world = World::with(&kit());
    world.commit(
        "../kit",
        &[
            file("docs/design.md", "FOR-THE-AUTHOR\n"),
            file("skills/flow/A.md", "notes\n"),
            skill("flow", "", "new text"),
            file("skills/flow/run.sh", "echo\n"),
        ],
    );

    let body = world.ok("outdated --report markdown").stdout;
    let titles: Vec<_> = body
        .lines()
        .filter(|line| line.starts_with("#### "))
        .collect();
    assert_eq!(
        titles,
        ["run.sh", "SKILL.md", "A.md"].map(|name| format!("#### `kit: skills/flow/{name}`"))
    );
    body.has("in 3 files. Not installed, and not shown: 1 changed file");
}

#[test]
fn a_diff_that_does_not_fit_is_named_with_the_command_that_shows_it() {
    let world = World::with(&kit());
    world.commit("../kit", &[skill("big", "", &"LONG TEXT\n".repeat(9000))]);
    let command = "update --latest --dry-run --diff";
    world.ok(command).stdout_has("+LONG TEXT");
    world
        .ok("update --latest --report markdown")
        .stdout_has(&format!("`skillpm {command}`"))
        .stdout_has("\n- `kit: skills/big/SKILL.md`\n");
}

#[test]
fn a_hook_with_another_setting_is_one_change_and_still_needs_a_yes() {
    let world = World::with(&kit_with(&[hook("Stop", "echo hi")]));
    let changed = json!({"type": "command", "command": "echo hi", "shell": "bash"});
    world.commit("../kit", &[hooks(json!({"Stop": [{"hooks": [changed]}]}))]);
    world
        .refuses("update --report markdown")
        .stdout_has(r#"- **Changes**: `kit: hook Stop: echo hi (now shell = "bash")`"#)
        .stdout_lacks("Gains");
}

#[test]
fn deleted_code_is_marked() {
    let world = World::with(&kit_with(&[
        hook("Stop", "echo"),
        file("hooks/old.sh", "x"),
    ]));
    world.delete("../kit/hooks/old.sh").commit("../kit", &[]);
    world
        .ok("outdated --report markdown")
        .stdout_has("is deleted**: `kit: hooks/old.sh`")
        .stdout_has("#### `kit: hooks/old.sh`");
}
