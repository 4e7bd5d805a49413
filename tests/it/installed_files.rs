//! What is installed is what the lock names, in bytes and modes, and a clone of it is too.

use crate::support::*;

fn with(extra: &[(String, String)]) -> World {
    World::with(&[&kit(), extra].concat())
}

#[test]
fn an_update_that_changes_only_line_endings_is_written() {
    let world = with(&[file("run.sh", "echo hi\r\n")]);
    world.commit("../kit", &[file("run.sh", "echo hi\n")]);
    world.ok("update");
    assert_eq!(world.read(".claude/skills/kit/run.sh"), "echo hi\n");
}

#[test]
fn a_script_saved_with_other_line_endings_fails_check_and_is_restored() {
    let world = with(&[file("run", "#!/bin/sh\n")]);
    world
        .write(".claude/skills/kit/run", "#!/bin/sh\r\n")
        .fails("check")
        .lacks("by hand");
    world.ok("install");
    assert_eq!(world.read(".claude/skills/kit/run"), "#!/bin/sh\n");
}

#[cfg(unix)]
#[test]
fn an_update_that_changes_only_the_executable_bit_is_written() {
    let world = with(&[file("run", "x")]);
    for mode in [0o755, 0o644] {
        world.chmod("../kit/run", mode).commit("../kit", &[]);
        world.ok("update");
        assert_eq!(world.mode(".claude/skills/kit/run") & 0o100, mode & 0o100);
    }
}

#[cfg(unix)]
#[test]
fn an_executable_bit_set_by_hand_is_named_and_only_force_clears_it() {
    let world = with(&[file("run", "x")]);
    world
        .chmod(".claude/skills/kit/run", 0o755)
        .ok("install")
        .has("made executable by hand");
    world.ok("install --force");
    assert_eq!(world.mode(".claude/skills/kit/run"), 0o644);
}

#[test]
fn a_clone_has_the_same_bytes_whatever_git_would_convert() {
    let world = with(&[
        file("run.bat", "a\r\n"),
        file("run.sh", "a\n"),
        file("docs/.gitattributes", "* ident\n"),
    ]);
    world.write(".gitattributes", "* text=auto\n");
    let clone = world.cloned("clone", "-c core.autocrlf=true");
    assert_eq!(clone.tree(".claude"), world.tree(".claude"));
}

#[test]
fn no_ignore_rule_drops_a_part_of_a_package_from_a_commit() {
    let world = World::new();
    world.write_all("../kit", &kit()).write_all(
        "../kit",
        &[
            file("lib/deep/a [1].py", "x"),
            file("trace.log", "x"),
            file("skills/flow/data/seed.csv", "x"),
            file("template/.gitignore", "build/\n"),
        ],
    );
    world.commit("../kit", &[]);
    let url = world.commit("../kit", &[file("skills/flow/.gitignore", "data/\n")]);
    world
        .write(".gitignore", "lib/\n*.json\n")
        .write("~/.config/git/ignore", "*.log\n");
    world.git("../kit", "add -f trace.log");
    world.commit("../kit", &[]);
    world.ok(&format!("install {url}"));

    let clone = world.cloned("clone", "");
    assert_eq!(clone.tree(".claude"), world.tree(".claude"));
    for path in [
        "lib/deep/a [1].py",
        "trace.log",
        "skills/flow/data/seed.csv",
        "template/.gitignore",
    ] {
        assert!(
            clone.exists(&format!(".claude/skills/kit/{path}")),
            "{path}"
        );
    }
    clone.ok("check").lacks("warning");
}

#[test]
fn a_package_that_is_ignored_whole_stays_out_of_git() {
    for rule in [".claude", ".claude/skills/kit/", ".claude/skills/kit/**"] {
        let world = World::new();
        world
            .write(".gitignore", rule)
            .ok(&format!("install {}", world.commit("../kit", &kit())));
        world.git(".", "status --porcelain -uall").lacks(".claude");
    }
}

#[test]
fn check_misses_a_package_unless_git_ignores_it() {
    let world = World::with(&kit());
    world.ok("install pr-review");
    world.delete(".claude/skills/kit");
    world.fails("check").has("`.claude/skills/kit` is missing");
    world
        .write(".gitignore", ".claude/skills/kit/\n")
        .ok("check");
}
