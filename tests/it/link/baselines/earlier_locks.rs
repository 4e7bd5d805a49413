//! Release 0.1 ignored a package's rules, so what it locked goes on as it did.

use super::{baseline, with_kit};
use crate::link::started;
use crate::support::*;

/// Rules that would need a language, a base, an approval and an agent that does not exist.
const RULES: &str = "[overrides]
reviewer = [
  { when = { language = 'python' }, use = 'strict' },
  { when = { changed = '*.sql' }, use = 'strict' },
  { use = 'ghost' },
]
[patches.flow]
allowed-tools = 'Bash'";

/// A clone with no installed files, whose lock is as release 0.1 wrote it.
fn locked_by_0_1() -> World {
    let world = with_kit();
    let url = baseline(&world, "acme", RULES, &[]);
    world.ok(&format!("install {url}"));

    let mut lock: toml::Table = world.read("skillpm.lock").parse().unwrap();
    lock.remove("revision");
    for package in lock["package"].as_array_mut().unwrap() {
        let entry = package.as_table_mut().unwrap();
        entry.remove("capabilities");
        entry.remove("baseline");
    }
    let clone = world.beside("clone").as_user("teammate");
    clone
        .write("skillpm.toml", world.read("skillpm.toml"))
        .write("skillpm.lock", lock.to_string())
        .commit(".", &[file("main.py", "print()")]);
    clone
}

#[test]
fn the_lock_passes_and_the_run_is_as_before_with_a_warning() {
    let world = locked_by_0_1();
    for command in ["install --locked", "check", "run flow --locked --dry-run"] {
        world.ok(command).stderr_has("skillpm update acme");
    }
    assert_eq!(started(&world, "reviewer"), ["plugin"]);
    world.ask_hook("kit:reviewer").stdout_is("");
}

#[test]
fn the_rules_stay_ignored_when_the_lock_is_written_again() {
    let world = locked_by_0_1();
    world.ok("install pr-review");
    world.read("skillpm.lock").has("baseline = false");
    world.ok("install --locked");
    assert_eq!(world.winner("kit:reviewer"), "reviewer");
}

#[test]
fn an_update_applies_them_with_a_yes_for_what_they_grant() {
    let world = locked_by_0_1();
    world
        .refuses("update acme")
        .stderr_has("allowed-tools Bash");
    world.ok("update acme --yes");
    world.read(INSTALLED_REVIEWER).has("IDENTITY=acme");
}
