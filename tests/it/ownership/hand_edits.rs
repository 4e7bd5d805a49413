//! Edits, extra files and modes in an installed package.

use crate::support::*;

const NOTES: &str = ".claude/skills/kit/notes.md";

/// A world whose installed `kit` has an edited agent and an extra file.
fn edited() -> World {
    let world = World::with(&kit());
    world
        .append(INSTALLED_REVIEWER, "MY-EDIT\n")
        .write(NOTES, "MY-NOTES");
    world
}

/// Gives `kit` an update, in the middle of whose fetch git adds `text` to each of `paths`.
#[cfg(unix)]
fn append_during_next_fetch(world: &World, text: &str, paths: &[&str]) {
    world.commit("../kit", &[file("notes.md", "more")]);
    for path in paths {
        world.append(
            "../hook.sh",
            &format!("echo {text} >> {}\n", world.path(path).display()),
        );
    }
    world.append("../hook.sh", "exec \"$@\"\n");

    let hook = format!("sh {}", world.path("../hook.sh").display());
    world.git(
        ".",
        &format!("config --global uploadpack.packObjectsHook '{hook}'"),
    );
}

#[test]
fn an_edit_fails_check() {
    edited().fails("check").stderr_has("was edited by hand");
}

#[test]
fn an_edit_outlives_an_update_of_other_files() {
    let world = edited();
    world.commit("../kit", &[skill("flow", "", "SECOND")]);
    world.ok("update").stderr_has("was edited by hand");
    world.read(INSTALLED_REVIEWER).has("MY-EDIT");
    assert_eq!(world.read(NOTES), "MY-NOTES");
}

/// The same world, after an update that left the edit in place.
fn edited_and_updated() -> World {
    let world = edited();
    world.commit("../kit", &[skill("flow", "", "SECOND")]);
    world.ok("update");
    world
}

#[test]
fn an_edit_stops_an_update_of_its_file() {
    let world = edited_and_updated();
    world.commit("../kit", &[agent("reviewer", "tools: Read", "THIRD")]);
    world.refuses("update").stderr_has("skillpm eject");
}

#[test]
fn an_edit_stops_a_removal() {
    edited_and_updated()
        .refuses("remove kit")
        .stderr_has("was edited by hand");
}

#[test]
fn a_forced_removal_keeps_an_edit_in_a_backup() {
    let world = edited_and_updated();
    world.ok("remove kit --force").stderr_has("is kept in");
    world.all_text(BACKUPS).has("MY-EDIT");
}

#[test]
fn a_forced_removal_leaves_an_extra_file_in_place() {
    let world = edited_and_updated();
    world.ok("remove kit --force").stderr_has("notes.md");
    assert_eq!(world.read(NOTES), "MY-NOTES");
}

#[cfg(unix)]
#[test]
fn an_edit_made_while_a_command_is_at_work_is_kept() {
    let world = World::with(&kit());
    append_during_next_fetch(&world, "MINE", &[INSTALLED_REVIEWER]);
    world
        .fails("update")
        .stderr_has("changed while the command was running");
    world.read(INSTALLED_REVIEWER).has("MINE");
}

#[cfg(unix)]
#[test]
fn files_that_skillpm_does_not_read_may_change_while_it_is_at_work() {
    let logs = [
        ".claude/skills/mine/server.log",
        ".claude/skills/kit/hook.log",
    ];
    let world = World::with(&kit());
    world.own_skill("mine", "", "x");
    append_during_next_fetch(&world, "LINE", &logs);

    world.ok("update");
    for log in logs {
        world.read(log).has("LINE");
    }
}

#[cfg(unix)]
#[test]
fn an_update_keeps_the_modes_that_the_user_set() {
    let world = World::with(&kit());
    let modes = [
        (".claude/skills/kit/cache/file", 0o400),
        (".claude/skills/kit/cache", 0o555),
        (INSTALLED_REVIEWER, 0o600),
        (".claude/skills/kit/skills", 0o700),
        (".claude/skills/kit", 0o550),
    ];
    world.write(".claude/skills/kit/cache/file", "mine");
    for (path, mode) in modes {
        world.chmod(path, mode);
    }
    world.commit("../kit", &[agent("reviewer", "tools: Read", "SECOND")]);
    world.run_unprivileged("update").exits(0);

    world.read(INSTALLED_REVIEWER).has("SECOND");
    assert_eq!(modes.map(|(path, _)| (path, world.mode(path))), modes);
    assert!(!world.exists(".claude/skills/.skillpm-stage"));
}
