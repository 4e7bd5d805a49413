//! `[project] vendor`.

use super::with_project_keys;
use crate::support::*;

/// Returns the files that a commit of everything would hold.
fn committed(world: &World) -> String {
    world.commit(".", &[]);
    world.git(".", "ls-files")
}

#[test]
fn a_commit_holds_the_projects_own_files_and_none_that_is_installed() {
    let world = with_project_keys("vendor = false\nhosts = [\"claude\", \"opencode\"]");
    world
        .own_skill("mine", "", "x")
        .own_agent("custom", "", "x");
    world.ok("override reviewer custom");

    let files = committed(&world);
    let mut in_host_dirs: Vec<_> = files.lines().filter(|path| path.starts_with('.')).collect();
    in_host_dirs.retain(|path| *path != ".gitignore");
    assert_eq!(
        in_host_dirs,
        [".claude/agents/custom.md", ".claude/skills/mine/SKILL.md"]
    );
}

#[test]
fn a_fresh_clone_passes_the_check_with_a_note_and_is_clean_after_an_install() {
    let clone = with_project_keys("vendor = false").cloned("clone", "");
    clone
        .ok("check --strict")
        .stderr_has("nothing is installed in this checkout");

    clone.ok("install --locked");
    assert!(clone.exists(INSTALLED_FLOW));
    assert_eq!(clone.git(".", "status --porcelain"), "");
    clone.ok("check --strict").stderr_lacks("note");
}

#[test]
fn a_fresh_clone_fails_the_check_for_what_should_have_been_committed() {
    let world = with_project_keys("vendor = false");
    world
        .own_agent("custom", "", "x")
        .ok("override reviewer custom");
    let clone = world
        .delete("CLAUDE.md")
        .delete(".gitignore")
        .cloned("clone", "");
    clone.delete(".claude/skills");
    clone
        .fails("check")
        .stderr_has("`.gitignore` is missing")
        .stderr_has("`CLAUDE.md` is missing");
}

#[test]
fn one_absent_package_among_others_fails_the_check() {
    let world = with_project_keys("vendor = false");
    world.ok("install pr-review");
    world.delete(".claude/skills/kit");
    world
        .fails("check")
        .stderr_has("`.claude/skills/kit` is missing");
}

#[test]
fn a_project_that_vendors_fails_the_check_with_nothing_installed() {
    let world = with_project_keys("vendor = true");
    world
        .delete(".claude")
        .fails("check")
        .stderr_has("is missing");
}

#[test]
fn switching_off_gives_a_command_that_untracks_the_files_and_keeps_them() {
    let world = with_project_keys("vendor = true");
    world
        .write(".claude/skills/kit/mine.txt", "x")
        .commit(".", &[]);
    world.replace("skillpm.toml", "true", "false");

    let command = "rm -rq --cached -- .claude/skills/kit";
    world
        .ok("install")
        .stderr_has(&format!("`git {command}`"))
        .stderr_has("a clone will lack them: `.claude/skills/kit/mine.txt`\n");
    world.fails("check --strict").stderr_has("git still tracks");

    world.git(".", command);
    world.ok("install").stderr_lacks("warning");
    assert!(world.exists(INSTALLED_FLOW) && world.exists(".claude/skills/kit/mine.txt"));
    committed(&world).lacks(".claude");
}

#[test]
fn switching_on_commits_the_whole_package_despite_the_users_rules() {
    let world = with_project_keys("vendor = false");
    world.append(".gitignore", "*.log\n");
    world.replace("skillpm.toml", "false", "true");

    world.ok("install").stderr_has("belong in git");
    assert_eq!(world.read(".gitignore"), "*.log\n");
    committed(&world).has(".claude/skills/kit/skills/flow/notes.log");
    world.ok("check --strict");
}

#[test]
fn the_users_rules_keep_their_bytes() {
    for own in ["target\n", "\u{feff}target\r\n# note\r\n"] {
        let world = with_project_keys("vendor = true");
        world.write(".gitignore", own);
        world.replace("skillpm.toml", "true", "false").ok("install");
        world.read(".gitignore").has(own).has("/.claude/skills/kit");
        committed(&world).lacks(".claude");

        world.ok("remove kit");
        assert_eq!(world.read(".gitignore"), own);
    }
}

#[test]
fn a_rule_of_the_users_inside_the_block_moves_out_of_it() {
    let world = with_project_keys("vendor = false");
    world.replace(".gitignore", "# skillpm:end", "/.env\n# skillpm:end");
    world.ok("install");
    world.read(".gitignore").has("# skillpm:end\n/.env\n");
}

#[test]
fn a_merge_conflict_inside_the_block_is_settled() {
    let world = with_project_keys("vendor = false");
    let clean = world.read(".gitignore");
    let conflict = "<<<<<<< HEAD\n/.claude/skills/a\n=======\n/.claude/skills/b\n>>>>>>> b\n";
    world.replace(".gitignore", "/.claude/skills/kit\n", conflict);
    world.ok("install");
    assert_eq!(world.read(".gitignore"), clean);
}

#[test]
fn a_block_with_no_end_is_refused() {
    let world = with_project_keys("vendor = false");
    world.replace(".gitignore", "# skillpm:end", "target");
    world.refuses("install").stderr_has("has no end");
}

#[test]
fn an_own_agent_at_the_path_of_a_former_generated_one_comes_into_git() {
    let world = with_project_keys("vendor = false");
    world
        .own_agent("custom", "", "x")
        .ok("override reviewer custom");
    world.read(".gitignore").has("/.claude/agents/reviewer.md");
    world.ok("override reviewer --remove");
    world.ok("eject reviewer");
    committed(&world).has(".claude/agents/reviewer.md");
}

#[test]
fn a_hand_edit_can_still_be_saved() {
    let world = with_project_keys("vendor = false");
    world.append(INSTALLED_FLOW, "\nOURS\n");
    world.ok(&format!("patch {INSTALLED_FLOW}"));

    let clone = world.cloned("clone", "");
    clone.ok("install");
    clone.read(INSTALLED_FLOW).has("OURS");
}
