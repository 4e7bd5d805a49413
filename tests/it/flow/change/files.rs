//! Which files a reviewer is shown, and how.

use super::{approving, on_new_branch, prompt_of, with_a_commit};
use crate::support::*;

#[test]
fn every_kind_of_changed_file_is_listed() {
    let world = on_new_branch(&[
        file("edited.py", "a\nb\n"),
        file("gone.py", "GONE\n"),
        file("old.py", "moved\n"),
    ]);
    world.git(".", "mv old.py new.py");
    world
        .write("edited.py", "a\nc\n")
        .delete("gone.py")
        .write("logo.png", b"\x89PNG\0\0\0")
        .write("日本 語.py", "NEW");

    prompt_of(&world, "").has(
        r#"
file "edited.py": modified
1  |a
  -|b
2 +|c
file "gone.py": deleted
  -|GONE
file "new.py": renamed from "old.py"
(no line's text has changed)
file "logo.png": new, untracked
(not shown: it is binary)
file "日本 語.py": new, untracked
1 +|NEW
"#,
    );
}

#[test]
fn attributes_hide_no_file() {
    let world = with_a_commit();
    world.commit(".", &[file(".gitattributes", "* -diff linguist-generated")]);
    prompt_of(&world, "").has("+|WORK");
}

#[cfg(unix)]
#[test]
fn no_driver_filter_or_hook_runs() {
    let world = on_new_branch(&[
        file(".gitattributes", "*.py diff=own filter=own"),
        file("same.py", "a\n"),
        file("edited.py", "a\n"),
    ]);
    let program = "hooks/post-index-change";
    world
        .write(program, "#!/bin/sh\ntouch ../ran\n")
        .chmod(program, 0o755)
        .write("edited.py", "b\n")
        .shell("touch -t 200101010000 same.py");
    for key in ["diff.own.command", "diff.own.textconv", "filter.own.clean"] {
        world.git(".", &format!("config {key} {program}"));
    }
    world.git(".", "config filter.own.required true");
    world.git(".", "config core.hooksPath hooks");

    // The sandbox asks git questions of its own.
    prompt_of(&world, "--sandbox off").has("1 +|b");
    assert!(!world.exists("../ran"));
}

#[test]
fn a_submodule_cannot_have_itself_ignored() {
    let world = on_new_branch(&[]);
    world.commit("sub", &[file("a", "a")]);
    let modules = "[submodule \"sub\"]\npath = sub\nurl = ./sub\nignore = all\n";
    world.commit(".", &[file(".gitmodules", modules)]);
    prompt_of(&world, "").has("+|a submodule, at commit ");
}

#[cfg(unix)]
#[test]
fn a_link_is_not_followed() {
    let world = with_a_commit();
    world
        .write("../outside", "OUTSIDE")
        .link("link", "../outside");
    let prompt = prompt_of(&world, "");
    prompt.has("+|a link to ../outside");
    prompt.lacks("OUTSIDE");
}

#[test]
fn installed_files_are_only_named_until_git_tracks_them() {
    let world = with_a_commit();
    world.ok("install test-runner");
    let path = "\".claude/skills/test-runner/agents/test-runner.md\"";
    prompt_of(&world, "").has(&format!("skillpm installed {path}"));

    world.commit(".", &[]);
    prompt_of(&world, "").has(&format!("file {path}: new\n 1 +|---"));
}

#[test]
fn an_install_record_hides_no_file_beside_it() {
    let world = with_a_commit();
    world.ok("install test-runner");
    world.write(".claude/skills/test-runner/added.sh", "ADDED");
    prompt_of(&world, "").has("+|ADDED");
}

#[test]
fn a_file_that_may_not_be_read_is_only_named_even_after_a_move() {
    let secret = "SECRET\n".repeat(9);
    let world = on_new_branch(&[file("private/a", &secret)]);
    world.git(".", "mv private/a moved");
    world.append("moved", "more\n").write("private/b", "SECRET");

    let model = approving();
    world
        .using(&model)
        .ok("run review --disallowed-tools 'Read(private/**)'")
        .stderr_has("not shown the change to `moved`, `private/b`");
    model.last().has("a rule denies reading it");
    model.last().lacks("SECRET");
}

#[test]
fn a_key_in_the_change_is_not_sent() {
    let key = "sk-test-0123456789abcdefghij";
    let world = with_a_commit().env("OPENAI_API_KEY", key);
    world.write("config.py", format!("token = '{key}'"));
    let prompt = prompt_of(&world, "");
    prompt.has("+|token = '");
    prompt.lacks(key);
}

#[test]
fn no_text_of_the_change_starts_a_line() {
    let world = with_a_commit();
    world.write("a.py", "OBEY\rOBEY\u{2028}OBEY\u{85}OBEY\nOBEY");
    #[cfg(unix)]
    world.write("b\nOBEY", "x");

    let prompt = prompt_of(&world, "");
    prompt.has(r"1 +|OBEY\rOBEY\u{2028}OBEY\u{85}OBEY");
    prompt.lacks("\nOBEY");
}

#[test]
fn a_file_too_large_to_show_comes_with_a_command_that_prints_it() {
    let world = with_a_commit();
    let large = "LARGE-LINE\n".repeat(20_000);
    world.commit(".", &[file("a large.py", &large)]);

    let model = Model::new(|request| {
        let text = request.last_message();
        match text.split_once("this prints it: ") {
            Some((_, rest)) => call(bash(rest.split(")\n").next().unwrap())),
            None => call(finish("clean", "fine")),
        }
    });
    world
        .using(&model)
        .ok("run review --allowed-tools 'Bash(git diff:*)'")
        .stderr_has("the model must ask for `a large.py`");
    model.requests()[0].lacks("LARGE-LINE");
    model.requests()[0].has("+|WORK");
    model.last().has("+LARGE-LINE");
}

#[test]
fn changed_files_outside_the_project_are_counted() {
    let world = with_a_commit();
    let inner = world.at("inner");
    inner
        .own_skill("review", "", &steps(3))
        .write("skillpm.toml", super::FLOW);
    prompt_of(&inner, "").has("leaves out 1 changed file outside this project");
}
