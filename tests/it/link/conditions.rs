//! Overrides with a condition. The project's language is pinned in the lock; its branch is read at
//! run time.

use super::started;
use crate::support::*;

/// A Python project with three conditional overrides, which has since gained more Rust than it has
/// Python.
fn with_three_conditions() -> World {
    let world = World::with(&kit());
    world.commit(
        ".",
        &[
            file("app.py", "x = 1\n".repeat(50)),
            file("vendor/big.go", "x\n".repeat(999)),
        ],
    );
    for (name, when) in [
        ("sql", "changed=*.sql"),
        ("ts", "changed-language=TypeScript"),
        ("py", "language=python"),
    ] {
        world
            .own_agent(name, "", &format!("IDENTITY={name}"))
            .ok(&format!("override reviewer {name} --when '{when}'"));
    }
    world.commit(".", &[file("main.rs", "x\n".repeat(999))]);
    world
}

/// The same project, on a branch that has committed a TypeScript file.
fn on_typescript_branch() -> World {
    let world = with_three_conditions();
    world.git(".", "checkout -q -b work");
    world.commit(".", &[file("web.ts", "x\n")]);
    world
}

#[test]
fn the_language_stays_as_the_lock_pinned_it() {
    let world = with_three_conditions();
    world.read("skillpm.lock").has("language = \"python\"");
    assert_eq!(started(&world, "reviewer"), ["py"]);
}

#[test]
fn an_update_pins_the_language_again() {
    let world = on_typescript_branch();
    world.ok("update");
    world.read(INSTALLED_REVIEWER).has("IDENTITY=plugin");
}

#[test]
fn a_commit_on_the_branch_chooses_the_agent() {
    assert_eq!(started(&on_typescript_branch(), "reviewer"), ["ts"]);
}

#[test]
fn an_uncommitted_file_chooses_the_agent_of_a_run_but_not_the_installed_one() {
    let world = on_typescript_branch();
    world.write("db/new.sql", "uncommitted");
    assert_eq!(started(&world, "reviewer"), ["sql"]);
    world.read(INSTALLED_REVIEWER).has("IDENTITY=py");
}

#[test]
fn a_shallow_clone_that_lacks_the_base_is_told_so() {
    let shallow = on_typescript_branch().cloned("shallow", "--depth 1 --no-local");
    shallow.git(".", "remote set-head origin --delete");
    shallow.refuses("why reviewer").stderr_has("shallow clone");
}

/// A world with a condition on `db/`, on a branch that changes it and that started from `trunk`.
fn branched_from(trunk: &str) -> World {
    let world = World::with(&kit());
    world
        .own_agent("mine", "", "x")
        .ok(r"override reviewer mine --when 'changed=db\**'");
    world.commit(".", &[]);
    world.git(".", &format!("branch -m {trunk}"));
    world.git(".", "checkout -qb feature");
    world.commit(".", &[file("db/a.sql", "x")]);
    world
}

#[test]
fn a_trunk_with_another_usual_name_is_the_base() {
    assert_eq!(branched_from("develop").winner("reviewer"), "mine");
}

#[test]
fn a_condition_on_the_branch_is_an_error_with_no_base() {
    branched_from("odd")
        .fails("why reviewer")
        .stderr_has("no default branch");
}

#[test]
fn a_language_that_appears_later_is_pinned_by_the_next_install() {
    let world = World::with(&kit());
    world
        .own_agent("mine", "", "x")
        .ok("override reviewer mine --when language=python");
    world.write("a.py", "x = 1\n").fails("install --locked");
    world.ok("install");
    world.read("skillpm.lock").has("python");
}

#[test]
fn the_pinned_language_does_not_depend_on_a_users_own_rules() {
    for (path, rule, is_tracked) in [
        ("~/.config/git/ignore", "*.ts", false),
        (".git/info/exclude", "*.ts", false),
        ("../.gitignore", "*.ts", false),
        ("~/.config/git/attributes", "*.ts linguist-vendored", true),
    ] {
        let world = World::with(&kit());
        world
            .write("a.py", "x")
            .write("b.ts", "longer")
            .write(path, rule);
        if is_tracked {
            world.commit(".", &[]);
        }
        world.ok("override reviewer mine --when language=python");
        world.read("skillpm.lock").has("language = \"typescript\"");
    }
}

#[test]
fn a_folders_name_matches_what_is_below_it() {
    for (glob, changed, winner) in [
        ("migrations", "migrations/1.sql", "sql"),
        ("migrations", "db/migrations/old/1.sql", "sql"),
        ("db/migrations", "db/migrations/1.sql", "sql"),
        ("migrations", "migrations-old/1.sql", "reviewer"),
        ("db/*", "db/migrations/1.sql", "reviewer"),
    ] {
        let world = World::with(&kit());
        world.own_agent("sql", "", "x");
        world.ok(&format!("override reviewer sql --when 'changed={glob}'"));
        world.commit(".", &[]);
        world.git(".", "checkout -q -b work");
        world.write(changed, "x");
        assert_eq!(world.winner("reviewer"), winner, "{glob} {changed}");
    }
}

#[test]
fn removing_an_override_lists_each_arm() {
    with_three_conditions()
        .ok("override reviewer --remove")
        .stderr_has("Removing the override reviewer -> sql when changed=*.sql")
        .stderr_has("Removing the override reviewer -> py when language=python");
}

#[test]
fn removing_with_a_target_takes_only_its_arms() {
    let world = with_three_conditions();
    world.ok("override reviewer sql --remove");
    world.ok("override").stdout_has("py").stdout_lacks("sql");
    world
        .refuses("override reviewer sql --remove")
        .stderr_has("no arm that uses `sql`");
}
