//! A saved edit in an update: it is merged, or it stops the update until it is settled.

use super::*;

/// Gives `../kit` a release in which the skill has `body`.
fn release_saying(world: &World, body: &str) {
    world.commit("../kit", &[skill("flow", "", body)]);
}

/// Returns the path of the draft that `failure` names.
fn draft_in(failure: &Output) -> String {
    failure.stderr_has("resolve the conflict in `");
    let (_, rest) = failure.stderr.split_once("conflict in `").unwrap();
    rest.split('`').next().unwrap().to_owned()
}

/// Puts `text` in place of the one conflict in `draft`.
fn settle(world: &World, draft: &str, text: &str) {
    let marked = world.read(draft);
    let (before, _) = marked.split_once("<<<<<<< your edit\n").unwrap();
    let (_, after) = marked.split_once(">>>>>>> the package\n").unwrap();
    world.write(draft, format!("{before}{text}{after}"));
}

/// A project whose edit of `BRAVO` conflicts with the next release.
fn in_conflict() -> World {
    let world = edited();
    release_saying(&world, &BODY.replace("BRAVO", "THEIRS"));
    world
}

#[test]
fn a_conflict_changes_nothing_and_shows_both_sides() {
    let world = in_conflict();
    for command in ["update", "update", "update --force --yes"] {
        let failure = world.refuses(command);
        failure.stderr_has("MINE\n  =======\n  THEIRS");
    }
    sent_by_run(&world, "").has("MINE");
}

#[test]
fn outdated_warns_of_a_conflict() {
    let world = in_conflict();
    let output = world.ok("outdated");
    output.stdout_has("~ skill flow").stderr_has("THEIRS");
    let report = world.ok("outdated --json").json();
    assert_eq!(only(&report["diagnostics"])["code"], "edit-conflict");
    assert!(!world.exists("~/.local/state/skillpm/merges"));
}

#[test]
fn a_draft_that_is_half_settled_is_kept_and_stops_the_update() {
    let world = in_conflict();
    let draft = draft_in(&world.refuses("update"));
    world.replace(&draft, "<<<<<<< your edit\nMINE", "HALF");
    world.refuses("update");
    world.read(&draft).has("HALF");
}

#[test]
fn removing_the_edit_settles_a_conflict_too() {
    let world = in_conflict();
    world.refuses("update");
    world.ok("patch kit:skills/flow/SKILL.md --remove");
    world.ok("update");
    world.read(INSTALLED_FLOW).has("THEIRS");
}

#[test]
fn an_edit_that_the_package_takes_over_is_dropped() {
    let world = edited();
    release_saying(&world, &BODY.replace("BRAVO", "MINE"));
    world.ok("update").stderr_has("now changes nothing");
    world.read(INSTALLED_FLOW).has_once("MINE");
    assert!(!world.exists("skillpm-edits"));
}

#[test]
fn a_file_that_the_package_deletes_is_kept_or_let_go_as_the_draft_says() {
    for kept in ["mine\n", ""] {
        let world = World::with(&kit_saying(BODY));
        save(&world, NOTES, "two", "mine");
        world.delete("../kit/skills/flow/notes.md");
        world.commit("../kit", &[]);

        let failure = world.refuses("update");
        failure.stderr_has("no longer has that file");
        world.write(&draft_in(&failure), kept).ok("update");
        assert_eq!(world.exists(NOTES), !kept.is_empty());
        assert_eq!(world.exists("skillpm-edits"), !kept.is_empty());
    }
}

#[test]
fn a_file_that_is_no_longer_text_stops_the_update() {
    let world = World::with(&kit_saying(BODY));
    save(&world, NOTES, "two", "mine");
    world.commit("../kit", &[file("skills/flow/notes.md", "\0")]);
    world.refuses("update").stderr_has("not text");
}

/// A project whose diff was made on one branch, and whose lock moved to `body` on another.
fn with_merged_branches(body: &str) -> World {
    let world = edited();
    let diff = world.read(DIFF);
    release_saying(&world, body);
    world.delete("skillpm-edits").ok("update");
    world.write(DIFF, diff);
    world
}

#[test]
fn locked_merges_an_edit_of_another_release_and_leaves_its_diff() {
    let world = with_merged_branches(&BODY.replace("ECHO", "THEIRS"));
    let diff = world.read(DIFF);
    world.ok("install --locked");
    world.read(INSTALLED_FLOW).has("MINE").has("THEIRS");
    assert_eq!(world.read(DIFF), diff);
    world.ok("check");
}

#[test]
fn nothing_goes_on_without_an_edit_that_conflicts_with_the_lock() {
    let model = Model::saying("done");
    let world = with_merged_branches(&BODY.replace("BRAVO", "THEIRS")).using(&model);
    for command in ["install --locked", "check", "why flow", "run flow"] {
        world.refuses(command).stderr_has("conflicts with");
    }

    settle(&world, &draft_in(&world.refuses("install")), "BOTH\n");
    world.ok("install");
    sent_by_run(&world, "").has("BOTH");
}

#[test]
fn git_merges_two_peoples_edits_of_one_file() {
    let body = format!("TOP\n{}BOTTOM", "line\n".repeat(12));
    let world = World::with(&kit_saying(&format!("{body}\n{}END", "more\n".repeat(12))));
    world.write(".gitignore", ".claude\n");
    save(&world, INSTALLED_FLOW, "BOTTOM", "FIRST");
    let clone = world.cloned("clone", "");
    clone.ok("install");

    save(&clone, INSTALLED_FLOW, "END", "YOURS");
    save(&world, INSTALLED_FLOW, "TOP", "MINE");
    clone.commit(".", &[]);
    world.commit(".", &[]);
    clone.git(".", "pull -q --no-rebase --no-edit");
    clone.ok("install --locked");
    clone
        .read(INSTALLED_FLOW)
        .has("MINE")
        .has("FIRST")
        .has("YOURS");
}

#[test]
fn an_edit_follows_a_live_directory() {
    let world = World::with_source(&kit_saying(BODY));
    world.ok("install ../kit");
    save(&world, INSTALLED_FLOW, "BRAVO", "MINE");
    world.replace("../kit/skills/flow/SKILL.md", "ECHO", "THEIRS");
    sent_by_run(&world, "").has("MINE").has("THEIRS");
}

/// One release: what it replaces with what, and the line with which its conflict is settled.
type Release = (&'static str, &'static str, Option<&'static str>);

/// Ten releases, of which the fourth and the eighth change the edited line.
const HISTORY: [Release; 10] = [
    ("ALPHA", "TITLE\n\nALPHA", None),
    ("ECHO", "ECHO\n\nFOXTROT", None),
    ("CHARLIE\n\n", "", None),
    ("BRAVO", "BRAVO 2", Some("MINE 2")),
    ("TITLE", "NEW TITLE\nWITH A SECOND LINE", None),
    ("FOXTROT", "FOXTROT", None),
    ("ALPHA", "ALPHA 2", None),
    ("BRAVO 2", "BRAVO 3", Some("MINE 3")),
    ("DELTA", "DELTA 2", None),
    ("NEW TITLE\n", "", None),
];

#[test]
fn an_edit_is_carried_through_ten_releases() {
    let world = edited();
    let mut body = BODY.to_owned();
    for (old, new, settlement) in HISTORY {
        body = body.replace(old, new);
        release_saying(&world, &body);
        if let Some(line) = settlement {
            let draft = draft_in(&world.refuses("update"));
            settle(&world, &draft, &format!("{line}\n"));
        }
        world.ok("update");

        let expected = definition("flow", "", &body.replace("BRAVO", "MINE"));
        assert_eq!(world.read(INSTALLED_FLOW), expected);
        assert_eq!(changed_lines(&world, DIFF).len(), 2);
        world.ok("check");
    }
    assert_eq!(world.all_text("~/.local/state/skillpm/merges"), "");
}

#[test]
fn a_settled_draft_that_a_further_edit_outdates_is_named() {
    let world = in_conflict();
    let earlier = draft_in(&world.refuses("update"));
    settle(&world, &earlier, "SETTLED\n");
    save(&world, INSTALLED_FLOW, "ECHO", "FURTHER");

    let failure = world.refuses("update");
    failure.stderr_has(&format!("your earlier draft `{earlier}`"));
    settle(&world, &draft_in(&failure), "SETTLED\n");
    world.ok("update");
    world.read(INSTALLED_FLOW).has("SETTLED").has("FURTHER");
    assert!(!world.exists(&earlier));
}
