//! What becomes part of a saved edit, and what cannot.

use super::*;

#[test]
fn a_hand_edit_is_offered_patch_first() {
    let world = World::with(&kit_saying(BODY));
    let output = world
        .replace(INSTALLED_FLOW, "BRAVO", "MINE")
        .fails("check");
    let hint = output.stderr.lines().find(|line| line.starts_with("hint:"));
    let hint = hint.unwrap().to_owned();
    hint.has(&format!("`skillpm patch {INSTALLED_FLOW}`"));
}

#[test]
fn a_saved_edit_is_a_diff_and_no_hand_edit() {
    let world = edited();
    assert_eq!(changed_lines(&world, DIFF), ["-BRAVO", "+MINE"]);
    world.ok("check").never_says("edited by hand");
    world.ok("install --locked").stderr_has("nothing to change");
    world.ok("why flow").stdout_has(DIFF);
}

#[test]
fn a_second_edit_adds_to_the_first() {
    let world = edited();
    save(&world, INSTALLED_FLOW, "ECHO", "MORE");
    let lines = changed_lines(&world, DIFF);
    assert_eq!(lines, ["-BRAVO", "+MINE", "-ECHO", "+MORE"]);
}

#[test]
fn an_edit_back_to_the_original_leaves_nothing() {
    let world = edited();
    save(&world, INSTALLED_FLOW, "MINE", "BRAVO");
    assert!(!world.exists("skillpm-edits"));
}

#[test]
fn removing_an_edit_restores_the_file_and_keeps_a_backup() {
    for typed in [INSTALLED_FLOW, DIFF, "kit:skills/flow/SKILL.md"] {
        let world = edited();
        world.ok(&format!("patch {typed} --remove"));
        world.read(INSTALLED_FLOW).has(BODY);
        assert!(!world.exists("skillpm-edits"));
        let backups = world.all_text("~/.local/state/skillpm/backups");
        backups.has("+MINE");
    }
}

#[test]
fn a_name_that_skillpm_rewrote_is_no_part_of_an_edit_of_its_line() {
    let world = World::with(&kit());
    world.read(INSTALLED_FLOW).has("\"kit:reviewer\"");
    save(&world, INSTALLED_FLOW, "reviewer\"", "reviewer\" twice");

    let line = "FLOW-BODY: call subagent_type: \"reviewer\"";
    let expected = [format!("-{line}"), format!("+{line} twice")];
    assert_eq!(changed_lines(&world, DIFF), expected);
    world.read(INSTALLED_FLOW).has("\"kit:reviewer\" twice");
}

/// A project whose skill is installed below a guard, for a slot that is empty.
fn guarded() -> World {
    let world = World::with(&[
        package("kit", "1.0.0", "[slots.judge]\ndescription = \"Judges\""),
        skill("flow", "", "FIRST\n\nsubagent_type: \"judge\""),
    ]);
    world.read(INSTALLED_FLOW).has("skillpm override");
    world
}

#[test]
fn a_guard_is_no_part_of_an_edit_just_below_it() {
    let world = guarded();
    save(&world, INSTALLED_FLOW, "FIRST", "MINE");
    assert_eq!(changed_lines(&world, DIFF), ["-FIRST", "+MINE"]);
    world.read(INSTALLED_FLOW).has_once("skillpm override");
}

#[test]
fn an_edit_inside_a_guard_is_refused() {
    let world = guarded();
    world
        .replace(INSTALLED_FLOW, "skillpm override", "skillpm ignore")
        .refuses(&format!("patch {INSTALLED_FLOW}"))
        .stderr_has("text that skillpm adds");
}

#[test]
fn an_edit_that_is_installed_otherwise_is_backed_up_as_it_was_typed() {
    let world = World::with(&kit_saying(BODY));
    let call = "subagent_type: \"reviewer\"";
    save(&world, INSTALLED_FLOW, "BRAVO", call);
    world.read(INSTALLED_FLOW).has("\"kit:reviewer\"");
    world.all_text("~/.local/state/skillpm/backups").has(call);
}

#[test]
fn an_edit_of_a_generated_agent_goes_to_the_packages_that_it_copies() {
    let world = World::with(&kit_with(&[agent("strict", "", "IDENTITY=strict")]));
    world.ok("override reviewer kit:strict");
    save(&world, ".claude/agents/reviewer.md", "=strict", "=mine");
    let lines = changed_lines(&world, "skillpm-edits/kit/agents/strict.md.diff");
    assert_eq!(lines, ["-IDENTITY=strict", "+IDENTITY=mine"]);
}

#[test]
fn a_patch_of_fields_is_no_part_of_an_edit() {
    let world = World::with(&kit());
    world.ok("patch reviewer --set model=opus");
    save(&world, INSTALLED_REVIEWER, "=plugin", "=mine");
    world.ok("patch reviewer --remove");
    world.read(INSTALLED_REVIEWER).has("=mine").lacks("opus");
}

#[test]
fn how_an_editor_saves_is_no_part_of_an_edit() {
    let world = World::with(&kit_saying(BODY));
    let text = world.read(INSTALLED_FLOW).replace("BRAVO", "MINE");
    let saved = format!("\u{feff}{}", text.trim_end().replace('\n', "\r\n"));
    world
        .write(INSTALLED_FLOW, saved)
        .ok(&format!("patch {INSTALLED_FLOW}"));
    assert_eq!(world.read(DIFF), edited().read(DIFF));
    assert_eq!(world.read(INSTALLED_FLOW), text);
}

#[test]
fn the_edited_file_keeps_the_form_of_the_packages() {
    let notes = file("skills/flow/notes.md", "\u{feff}one\r\ntwo");
    let world = World::with(&kit_with(&[notes]));
    world
        .write(NOTES, "one\nmine\n")
        .ok(&format!("patch {NOTES}"));
    assert_eq!(world.read(NOTES), "\u{feff}one\r\nmine");
}

#[test]
fn a_skill_at_its_packages_root_can_be_edited() {
    let world = World::with(&[file("SKILL.md", definition("flow", "", BODY))]);
    let path = format!(
        ".claude/skills/{}/skills/flow/SKILL.md",
        world.installed()[0]
    );
    save(&world, &path, "BRAVO", "MINE");
    sent_by_run(&world, "").has("MINE");
}

#[test]
fn what_cannot_be_saved_is_refused_and_left_as_it_is() {
    let manifest = ".claude/skills/kit/.claude-plugin/plugin.json";
    for (path, text, cause) in [
        (NOTES, "a\0b", "is not text"),
        (NOTES, "<<<<<<< a\n=======\n>>>>>>> b\n", "conflict markers"),
        (manifest, "{}", "says what the package is"),
        (".claude/skills/kit/.gitattributes", "", "skillpm's own"),
        ("docs/a.md", "mine", "not among the files"),
    ] {
        let world = World::with(&kit_saying(BODY));
        world.write(path, text);
        world.refuses(&format!("patch {path}")).stderr_has(cause);
    }
}

#[test]
fn a_name_with_nothing_to_change_is_a_usage_error() {
    World::with(&kit()).run("patch reviewer").exits(2);
}

#[test]
fn an_edit_of_a_file_that_is_out_of_date_is_refused() {
    let world = World::with(&kit());
    world
        .append("skillpm.toml", "[patches.reviewer]\nmodel = \"opus\"\n")
        .append(INSTALLED_REVIEWER, "mine\n")
        .refuses(&format!("patch {INSTALLED_REVIEWER}"))
        .stderr_has("out of date");
}

#[test]
fn a_diff_that_git_ignores_is_warned_of() {
    let world = World::with(&kit_saying(BODY));
    world.write(".gitignore", "*.diff\n");
    save(&world, INSTALLED_FLOW, "BRAVO", "MINE").stderr_has("git ignores");
}

#[test]
fn a_damaged_diff_stops_every_use_and_is_named() {
    for (old, new) in [("-BRAVO", "-OTHER"), ("+MINE", "MINE"), ("# The", "The")] {
        let world = edited();
        world.replace(DIFF, old, new);
        for command in ["install", "check", "why flow"] {
            world.refuses(command).stderr_has(DIFF);
        }
    }
}

#[test]
fn the_edits_of_a_removed_package_wait_for_it() {
    let world = edited();
    world.ok("remove kit").stderr_has("has no effect");
    world.ok(&format!("install {}", world.url("../kit")));
    world.read(INSTALLED_FLOW).has("MINE");
}

#[test]
fn an_ejected_definition_takes_its_edit_along() {
    let world = edited();
    world.ok("eject flow");
    world.read(".claude/skills/flow/SKILL.md").has("MINE");
    assert!(!world.exists("skillpm-edits"));
}

#[test]
fn a_file_that_an_override_replaces_takes_no_edit() {
    let world = World::with(&kit_saying(BODY));
    save(&world, NOTES, "two", "mine");
    world
        .write("ours.md", "ours\n")
        .append("skillpm.toml", "[overrides]\n'kit:notes.md' = 'ours.md'\n");
    world.ok("install").stderr_has("has no effect");
    assert_eq!(world.read(NOTES), "ours\n");

    world
        .append(NOTES, "more\n")
        .refuses(&format!("patch {NOTES}"))
        .stderr_has("an override has replaced");
}

#[cfg(unix)]
#[test]
fn a_diff_that_is_a_link_to_nothing_or_to_elsewhere_is_an_error() {
    let world = edited();
    let diff = world.read(DIFF);
    world.delete(DIFF).link(DIFF, world.path("../elsewhere"));
    world.fails("install").stderr_has("SKILL.md.diff");

    world.write("../elsewhere", diff);
    world.refuses("install").stderr_has("out of the project");
}

#[test]
fn a_hand_edit_of_an_overridden_file_is_sent_to_the_overrides_own() {
    for (rule, installed, own) in [
        ("kit:notes.md mine.md", NOTES, "mine.md"),
        (
            "reviewer mine",
            INSTALLED_REVIEWER,
            ".claude/agents/mine.md",
        ),
    ] {
        let world = World::with(&kit_saying(BODY));
        world.ok(&format!("override {rule}"));
        world.append(installed, "EDITED\n");
        for command in ["check", "install"] {
            world
                .run(command)
                .stderr_has(&format!("make the edit in `{own}`"))
                .never_says("skillpm patch");
        }
    }
}
