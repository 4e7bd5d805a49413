//! Where a command that only reads needs approval all the same. The conformance suite has the
//! ordinary cases.

use crate::support::*;

/// A repository whose second commit adds `.env`, and in which `a.txt` has changed since.
fn repository() -> World {
    let world = World::new();
    world.commit(".", &[file("a.txt", "OLD"), file("sub/b.txt", "OPEN")]);
    world.commit(".", &[file(".env", "SECRET")]);
    world.write("a.txt", "NEW").write("../outside", "SECRET");
    world
        .write("trap", "#!/bin/sh\ntouch \"$HOME/sprung\"")
        .chmod("trap", 0o755);
    world
}

/// Runs each of `lines` with `flags`.
fn run_lines(world: &World, lines: &[&str], flags: &str) -> Model {
    let model = Model::calling(&lines.iter().map(bash).collect::<Vec<_>>());
    world
        .using(&model)
        .ok(&format!("run -p go --sandbox off {flags}"));
    model
}

#[track_caller]
fn assert_all_denied(world: &World, lines: &[&str], flags: &str) {
    let model = run_lines(world, lines, flags);
    assert_eq!(model.denied(), lines.iter().map(bash).collect::<Vec<_>>());
    assert!(!world.exists("~/sprung"));
}

#[test]
fn a_command_that_would_come_upon_a_denied_file_is_denied_even_under_a_rule() {
    let lines = [
        "grep -r S .",
        "grep -rn S --include='.e*'",
        "diff -rN sub .",
        "git grep S",
        "git show",
        "git log -p --graph --oneline",
        "git log -S S",
        "git diff HEAD~1",
        "git -C sub show HEAD:.env",
    ];
    let denial = "--disallowed-tools 'Read(./.env)'";
    assert_all_denied(&repository(), &lines, denial);
    let allowed = format!("{denial} --allowed-tools 'Bash(grep:*),Bash(git:*)'");
    assert_all_denied(&repository(), &lines, &allowed);
}

#[test]
fn git_finds_no_way_round_a_denial_from_another_folder() {
    let lines = ["git -C sub show HEAD:../.env", "git -C sub log -p"];
    assert_all_denied(&repository(), &lines, "--disallowed-tools 'Read(/.env)'");
}

#[test]
fn a_rule_for_a_file_program_stays_in_the_project_whatever_the_options() {
    let lines = [
        "cat --show-all ../outside",
        "cat ~/*",
        "cat ~root/a",
        "cat --show-all ../o*",
    ];
    assert_all_denied(&repository(), &lines, "--allowed-tools 'Bash(cat:*)'");
}

#[test]
fn a_command_that_stays_clear_of_a_denied_file_needs_no_approval() {
    let lines = [
        "grep -r OPEN sub",
        "grep -r NEW . --exclude=.env",
        "grep -rn NEW --include=*.txt",
        "git grep OPEN -- sub",
        "git diff HEAD",
        "git diff HEAD~1 -- a.txt",
        "git show --stat",
        "git show HEAD~1",
        "git show HEAD:a.txt",
        "git log -p -- sub",
        "git log --oneline",
    ];
    let model = run_lines(&repository(), &lines, "--disallowed-tools 'Read(./.env)'");
    assert_eq!(model.denied(), []);
    model.last().has("+NEW").lacks("SECRET");
}

#[test]
fn git_needs_approval_where_the_repositorys_config_names_a_program() {
    for key in [
        "core.fsmonitor",
        "diff.external",
        "diff.x.textconv",
        "filter.x.clean",
    ] {
        let world = repository();
        world.write(".gitattributes", "* diff=x filter=x");
        world.git(".", &format!("config {key} ./trap"));
        assert_all_denied(&world, &["git diff"], "");

        run_lines(&world, &["git diff"], "--allowed-tools 'Bash(git diff:*)'");
        assert!(world.exists("~/sprung"), "{key} is no trap");
    }
}

#[test]
fn git_needs_approval_where_it_could_run_a_hook() {
    let world = repository();
    world.git(".", "config core.hooksPath hooks");
    world.link("hooks/post-index-change", "../trap");
    assert_all_denied(&world, &["git status"], "");
}

#[test]
fn git_needs_approval_where_a_submodules_config_names_a_program() {
    let world = repository();
    world.shell("git init -q module");
    world.commit("module", &[file("c.txt", "")]);
    world.git(".", "add module");
    world.git("module", "config core.fsmonitor ../trap");
    assert_all_denied(&world, &["git status"], "");
}

#[test]
fn no_rule_for_git_takes_it_into_a_bare_repository_in_the_project() {
    let world = repository();
    world.git(".", "init --bare bare");
    let lines = [
        "git -C bare log",
        "cd bare && git log",
        "cd bare/refs && git log",
    ];
    assert_all_denied(&world, &lines, "--allowed-tools 'Bash(git log:*)'");
}

#[test]
fn a_line_cannot_write_a_repository_and_then_run_git_in_it() {
    let lines = [
        "echo x > sub/HEAD && git -C sub status",
        "cd sub && touch HEAD && git status",
    ];
    let flags = "--permission-mode acceptEdits --allowed-tools 'Bash(git status:*)'";
    assert_all_denied(&repository(), &lines, flags);
}

#[test]
fn a_program_that_the_path_finds_in_the_project_is_not_the_one_that_only_reads() {
    let world = repository().first_on_path("bin");
    world.link("bin/ls", "../trap");
    assert_all_denied(&world, &["ls", "timeout 9 ls"], "");
}

#[test]
fn a_cd_in_an_earlier_call_opens_no_link_to_the_outside() {
    let world = repository();
    world.link("sub/a.txt", "../../outside");
    run_lines(&world, &["cd sub", "cat a.txt"], "")
        .last()
        .lacks("SECRET");
}

#[test]
fn no_command_only_reads_where_all_reading_is_denied() {
    assert_all_denied(
        &repository(),
        &["cat a.txt", "wc < a.txt"],
        "--disallowed-tools Read",
    );
}

#[test]
fn accepted_edits_reach_nothing_that_write_could_not() {
    let world = repository();
    world
        .link("sub/a.txt", "../../outside")
        .write("sub/opencode.json", "{}");
    let lines = [
        "cp a.txt sub",
        "cp sub/opencode.json .",
        "echo x > sub/a.txt",
        "echo x >& y",
        "rm -rf .",
        "rm -r sub",
        "cp -r sub copy",
        "sed -i 'w ../x' a.txt",
    ];
    let flags = "--permission-mode acceptEdits --disallowed-tools 'Edit(b.txt)'";
    assert_all_denied(&world, &lines, flags);
}
