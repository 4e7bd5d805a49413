//! What is installed is what the lock names, in bytes and modes, and a clone of it is too.

use crate::support::*;

/// A world with `kit` installed, and `extra` in it.
fn with(extra: &[File]) -> World {
    World::with(&kit_with(extra))
}

#[test]
fn an_update_that_changes_only_line_endings_is_written() {
    let world = with(&[file("run.sh", "echo hi\r\n")]);
    world.commit("../kit", &[file("run.sh", "echo hi\n")]);
    world.ok("update");
    assert_eq!(world.read(".claude/skills/kit/run.sh"), "echo hi\n");
}

#[test]
fn a_script_saved_with_other_line_endings_is_stale_not_edited() {
    let world = with(&[file("run", "#!/bin/sh\n")]);
    world
        .write(".claude/skills/kit/run", "#!/bin/sh\r\n")
        .fails("check")
        .never_says("by hand");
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
fn an_executable_bit_set_by_hand_is_kept_with_a_warning() {
    let world = with(&[file("run", "x")]);
    world
        .chmod(".claude/skills/kit/run", 0o755)
        .ok("install")
        .stderr_has("made executable by hand");
    assert_eq!(world.mode(".claude/skills/kit/run"), 0o755);
}

#[cfg(unix)]
#[test]
fn force_clears_an_executable_bit_set_by_hand() {
    let world = with(&[file("run", "x")]);
    world.chmod(".claude/skills/kit/run", 0o755).ok("install");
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
    let world = World::with_source(&kit());
    world.write_all(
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
    clone.ok("check").never_says("warning");
}

#[test]
fn git_is_asked_about_more_files_than_a_pipe_holds() {
    let world = World::new();
    let mut files = kit();
    for number in 0..1000 {
        files.push(file(&format!("data/{number:0>100}.csv"), "x"));
    }
    let url = world.commit("../kit", &files);
    world
        .write(".gitignore", "*.csv\n")
        .ok(&format!("install {url}"));

    let to_commit = world.git(".", "status --porcelain -uall");
    assert_eq!(to_commit.matches(".csv").count(), 1000);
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
fn a_missing_package_fails_check_unless_git_ignores_it() {
    let world = World::with(&kit());
    world.ok("install pr-review");
    world.delete(".claude/skills/kit");
    world
        .fails("check")
        .stderr_has("`.claude/skills/kit` is missing");
    world
        .write(".gitignore", ".claude/skills/kit/\n")
        .ok("check");
}

/// A world with an override, whose installed and generated files git ignores.
fn with_ignored_files() -> World {
    let world = World::with(&kit());
    world
        .write(
            ".gitignore",
            ".claude/skills/\n.claude/agents/reviewer.md\n",
        )
        .ok("override reviewer mine");
    world
}

#[test]
fn check_passes_in_a_clone_that_lacks_the_ignored_files() {
    let report = with_ignored_files()
        .cloned("clone", "")
        .ok("check --json")
        .json();
    assert_eq!(report["ok"], true);
}

#[test]
fn check_sees_that_ignored_files_are_stale() {
    with_ignored_files()
        .append(".claude/agents/mine.md", "more\n")
        .fails("check")
        .stderr_has("`.claude/skills/kit` is out of date");
}

#[test]
fn committed_files_survive_a_teammates_update() {
    let world = World::with(&kit());
    world
        .own_agent("mine", "", "line one\nline two")
        .ok("override reviewer mine");
    for (name, options) in [("plain", ""), ("windows", "-c core.autocrlf=true")] {
        let clone = world.cloned(name, options);
        clone.ok("check");
        clone.ok("install --locked").stderr_has("nothing to change");
        world.commit("../kit", &[skill("flow", "", name)]);
        clone.ok("update");
        clone.read(INSTALLED_FLOW).has(name);
        clone.read(INSTALLED_REVIEWER).has("line two");
        clone.ok("check");
    }
}

#[test]
fn installing_again_changes_no_byte_even_in_a_renamed_checkout() {
    let world = World::with(&kit_with(&[hook("Stop", "true")]));
    let before = world.tree(".");
    let url = world.commit("../kit", &[]);
    for _ in 0..2 {
        world.ok(&format!("install {url}"));
    }

    let renamed = world.at("../renamed");
    std::fs::rename(&world.project, &renamed.project).unwrap();
    renamed
        .ok(&format!("install {url}"))
        .stderr_has("nothing to change");
    assert_eq!(renamed.tree("."), before);
}

#[cfg(unix)]
#[test]
fn odd_characters_in_the_projects_path_do_no_harm() {
    let world = World::new().beside("a\\b $(x) 日本語 [1]");
    world.ok("install pr-review");
    world.ok("override pr-reviewer mine");
    world.ok("check");
}

#[test]
fn a_failed_write_leaves_no_lock() {
    let world = World::new();
    world.write(".claude", "a file").fails("install pr-review");
    assert!(!world.exists("skillpm.lock"));
}
