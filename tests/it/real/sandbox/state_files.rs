//! A plugin's state in `.claude` can be written, and nothing else there.

use super::{RUN, names, repository, sandboxed};
use crate::support::*;

#[test]
#[ignore = "needs bwrap"]
fn a_state_file_is_made_where_there_is_no_folder_yet() {
    let world = repository();
    sandboxed(
        &world,
        ["mkdir -p .claude; echo on > .claude/loop.local.md"],
    );
    assert_eq!(world.read(".claude/loop.local.md"), "on\n");
    assert_eq!(names(&world), ".claude .git a");
}

#[test]
#[ignore = "needs bwrap"]
fn state_files_are_changed_and_removed() {
    let world = repository();
    world.write(".claude/a.local.md", "one");
    world.write(".claude/b.local.md", "one");
    world.write("change.sh", "cd .claude; sed -i s/one/two/ a.*; rm b.*");
    sandboxed(&world, ["sh change.sh"]);
    assert_eq!(world.read(".claude/a.local.md"), "two");
    assert!(!world.exists(".claude/b.local.md"));
}

#[test]
#[ignore = "needs bwrap"]
fn what_a_client_loads_from_there_stays_as_it_is() {
    let world = repository();
    world.write(".claude/rules/a.md", "RULE");
    world.write(".claude/shared.local.md", "{}");
    world.link(".claude/settings.json", "shared.local.md");
    let before = world.tree(".claude");

    let script = "cd .claude; mkdir agents; ln -s ~/secret link.local.md; mv rules moved; \
                  for f in settings.json settings.local.json CLAUDE.md Claude.local.md rules/a.md \
                  rules/b.local.md agents/a.local.md; do echo x > $f; done; rm settings.json";
    let [result] = sandboxed(&world, [script]);
    result.has("the sandbox dropped `.claude/");
    assert_eq!(world.tree(".claude"), before);
}

#[test]
fn a_new_state_file_needs_no_more_approval_than_any_other() {
    let protected = [
        write_file(".claude/CLAUDE.local.md", "x"),
        write_file(".claude/rules/a.local.md", "x"),
        write_file(".claude/settings.local.json", "{}"),
        write_file("~/.claude/a.local.md", "x"),
    ];
    let state = write_file(".claude/hookify.no-rm.local.md", "RULE");
    let model = Model::calling(&[&protected[..], &[state]].concat());
    let world = World::new().using(&model);
    world.run("run -p go --allowed-tools Write");
    assert_eq!(model.denied(), protected);
    assert_eq!(world.read(".claude/hookify.no-rm.local.md"), "RULE");
}

#[test]
#[ignore = "needs bwrap"]
fn a_checkout_says_which_protected_files_it_left_behind() {
    let world = repository();
    world.commit(".", &[file(".claude/settings.json", "{}")]);
    world.git(".", "checkout -qb side");
    let side = [file(".claude/settings.json", "{ }"), file("a", "two")];
    world.commit(".", &side);
    world.git(".", "checkout -q main");

    let model = Model::calling(&[bash("git checkout side")]);
    let said = "so `.claude/settings.json` will show as changed";
    world.using(&model).ok(RUN).stderr_has(said);
    model.result().has(said);
    assert_eq!(
        world.shell("git branch --show-current; cat a .claude/settings.json"),
        "side\ntwo{}"
    );
}

#[test]
#[ignore = "needs bwrap"]
fn a_commit_of_the_users_change_to_a_protected_file_gets_no_warning() {
    let world = repository();
    world.write(".claude/settings.json", "{}");
    let [result] = sandboxed(&world, ["git add -A; git commit -qm work; echo DONE"]);
    assert_eq!(result, "DONE\n");
}

/// Returns what a command is told when it writes in the data of a package that has `more` files.
fn writing_package_data(more: &[File]) -> String {
    let body = "!`d=${CLAUDE_PLUGIN_DATA}; touch $d/note && echo WRITTEN || echo REFUSED`";
    let model = Model::saying("done");
    World::with(&kit_with(&[&[skill("keep", "", body)], more].concat()))
        .using(&model)
        .ok("run keep --allowed-tools Bash --sandbox required");
    model.last().last_message()
}

#[test]
#[ignore = "needs bwrap"]
fn a_packages_data_can_be_written() {
    writing_package_data(&[]).has("WRITTEN");
}

#[test]
#[ignore = "needs bwrap"]
fn data_that_a_hook_could_run_cannot_be_written() {
    writing_package_data(&[hook("Stop", "true")]).has("REFUSED");
}
