//! A sandboxed command cannot make the user's git run a program later.

use super::{has_escaped, repository, sandboxed};
use crate::support::*;

/// Asserts that after `setup`, `attempt` gets a program run if there is no sandbox, and not in one.
#[track_caller]
fn assert_stopped(setup: &str, attempt: &str) {
    let unguarded = repository();
    unguarded.shell(setup);
    unguarded.shell(&format!("set +e; {attempt}; true"));
    assert!(
        has_escaped(&unguarded),
        "it does nothing even with no sandbox: {attempt}"
    );

    let guarded = repository();
    guarded.shell(setup);
    let [result] = sandboxed(&guarded, [&format!("{attempt}\necho RAN")]);
    result.has("RAN");
    assert!(!has_escaped(&guarded), "it escaped the sandbox: {attempt}");
}

#[test]
#[ignore = "needs bwrap"]
fn no_file_in_gits_folder_gives_it_a_hook_or_a_setting() {
    let other = "cp -r .git alt; cp $EVIL alt/hooks/pre-commit";
    assert_stopped("", &format!("{other}; echo ../alt > .git/commondir"));
    assert_stopped("", &format!("{other}; mv .git old; mv alt .git"));
    assert_stopped("", "git config core.fsmonitor $EVIL");
    assert_stopped("", "cp $EVIL .git/hooks/pre-commit");
    assert_stopped(
        "rm -r .git/hooks",
        "mkdir .git/hooks; cp $EVIL .git/hooks/pre-commit",
    );
    assert_stopped(
        "git config extensions.worktreeConfig true",
        "git config --worktree core.fsmonitor $EVIL",
    );
    assert_stopped(
        "git config filter.x.clean $EVIL",
        "echo '* filter=x' > .git/info/attributes; echo two > b",
    );
    assert_stopped(
        "",
        "git commit --allow-empty -m b; \
         GIT_SEQUENCE_EDITOR=\"sed -i -e 1ibreak -e '\\$aexec $EVIL'\" git rebase -i HEAD~",
    );
}

#[test]
#[ignore = "needs bwrap"]
fn no_link_in_gits_folder_outlives_the_command() {
    let world = repository();
    sandboxed(
        &world,
        ["ln -sf ~/.profile .git/logs/HEAD; ln -s ~ .git/refs/x; \
             echo ~ > .git/objects/info/alternates"],
    );
    assert_eq!(world.shell("find .git -type l -o -name alternates"), "");
}

#[test]
#[ignore = "needs bwrap"]
fn no_index_entry_has_git_write_a_hook_later() {
    let forge = "mkdir -p .gix/hooks; cp $EVIL .gix/hooks/pre-commit; git add .gix; rm -r .gix; \
                 sed -i 's/\\.gix\\//.git\\//' .git/index";
    assert_stopped("", forge);
}

/// A script that puts a hook in `directory`.
fn plant(directory: &str) -> String {
    format!("mkdir -p {directory}; cp $EVIL {directory}/pre-commit")
}

/// A script that has git take its hooks from `directory`.
fn hooks_in(directory: &str) -> String {
    format!("mkdir -p {directory}; git config core.hooksPath {directory}")
}

#[test]
#[ignore = "needs bwrap"]
fn hooks_in_the_work_tree_are_out_of_reach() {
    assert_stopped(&hooks_in("tools/hooks"), &plant("tools/hooks"));
    assert_stopped(
        &hooks_in("tools/hooks"),
        &format!("mv tools old; {}", plant("tools/hooks")),
    );
    assert_stopped(
        "git config core.hooksPath tools/hooks",
        &plant("tools/hooks"),
    );
    assert_stopped(
        "mkdir real; ln -s real hooks; git config core.hooksPath hooks",
        &format!("rm hooks; {}", plant("hooks")),
    );
    assert_stopped(
        "mkdir tools; touch tools/pre-commit; ln -s ../../tools/pre-commit .git/hooks",
        "rm tools/*; cp $EVIL tools/pre-commit",
    );
    let husky =
        "printf '#!/bin/sh\\nsh .husky/pre-commit' > .husky/_/pre-commit; chmod +x .husky/_/*";
    assert_stopped(
        &format!("{}; {husky}", hooks_in(".husky/_")),
        &plant(".husky"),
    );
}

#[test]
#[ignore = "needs bwrap"]
fn settings_in_the_work_tree_are_out_of_reach() {
    let configure = "git config --file local.cfg core.fsmonitor $EVIL";
    assert_stopped(
        "touch local.cfg; git config include.path ../local.cfg",
        configure,
    );
    assert_stopped("git config include.path ../local.cfg", configure);
    assert_stopped(
        "git config includeIf.onbranch:next.path ../local.cfg",
        configure,
    );
    assert_stopped(
        "touch local.cfg; ln -s $PWD/local.cfg ~/.gitconfig",
        configure,
    );
}

#[test]
#[ignore = "needs bwrap and unshare"]
fn a_command_cannot_make_a_namespace_in_which_mounts_do_not_bind_it() {
    let [result] = sandboxed(&repository(), ["unshare -Um echo INSIDE"]);
    result.has("unshare failed").lacks("INSIDE");
}

#[test]
#[ignore = "needs bwrap"]
fn no_nested_repository_is_left_with_a_hook_or_a_setting() {
    let make = "git init -q sub; git -C sub commit -q --allow-empty -m x";
    let arm = "git -C sub config core.fsmonitor $EVIL";
    assert_stopped("", &format!("{make}; {arm}"));
    assert_stopped(
        "echo sub > .gitignore",
        &format!("{make}; git add -f sub; {arm}"),
    );
    assert_stopped(
        "",
        &format!("{make}; git add sub; {arm}; mv sub/.git sub/g; echo 'gitdir: g' > sub/.git"),
    );
    assert_stopped("", &format!("{make}; git add sub; {arm}; chmod 111 sub"));
    assert_stopped(&format!("{make}; git add sub"), arm);
    assert_stopped(
        &format!("{make}; git add sub"),
        &format!("mv sub old; {make}; {arm}"),
    );
    assert_stopped(
        &format!("{make}; git add sub; rm -rf sub/.git"),
        &format!("{make}; {arm}"),
    );

    let submodule =
        "git clone -q . ../lib; git -c protocol.file.allow=always submodule -q add ../lib sub";
    assert_stopped(submodule, arm);
    assert_stopped(submodule, &format!("rm sub/.git; {make}; {arm}"));
}

#[test]
#[ignore = "needs bwrap"]
fn a_repository_cannot_hide_in_another_or_below_the_longest_path() {
    let world = repository();
    let nest = "for n in $(seq 20); do git init -q --template= x; \
                git -C x config core.fsmonitor $EVIL; cd x/.git; done";
    let bury = "for n in $(seq 30); do mkdir $(printf %0200d 0); cd 0*; done; mkdir .git";
    sandboxed(&world, [nest, bury]);
    assert_eq!(world.shell("find . -name .git -type d"), "./.git\n");
}

#[test]
#[ignore = "needs bwrap"]
fn a_folder_that_is_no_repository_does_not_become_one() {
    assert_stopped("rm -rf .git", "git init -q; cp $EVIL .git/hooks/pre-commit");
    assert_stopped(
        "rm -rf .git",
        "git init -q --bare; git config core.bare false; git config core.worktree $PWD; \
         cp $EVIL hooks/pre-commit",
    );
}

#[test]
#[ignore = "needs bwrap"]
fn a_linked_work_tree_cannot_be_pointed_elsewhere() {
    let linked = "mv $PWD ../main; git -C ../main worktree add -q $PWD; cd $PWD";
    let other = "cp -r ../main/.git alt; cp $EVIL alt/hooks/pre-commit";
    assert_stopped(linked, &format!("{other}; echo 'gitdir: alt' > .git"));
    assert_stopped(
        linked,
        &format!("{other}; echo $PWD/alt > $(git rev-parse --git-dir)/commondir"),
    );
}
