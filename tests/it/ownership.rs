//! skillpm replaces or deletes only what it wrote, and nobody has changed since.

#[cfg(unix)]
use std::os::unix::fs::symlink;

use crate::support::*;

const REVIEWER: &str = ".claude/skills/kit/agents/reviewer.md";

#[test]
fn removing_restores_the_project_and_settings_are_never_touched() {
    let world = World::new();
    world.write(
        ".claude/settings.json",
        "{\"future\": 1,\n \"permissions\": {\"deny\": [\"Bash\"]}, \"hooks\": {},}",
    );
    world
        .write("CLAUDE.md", "\u{feff}# Ours\r\nno final newline")
        .own_agent("mine", "", "x");
    world.write_all("pkg", &[kit(), vec![hook("Stop", "true")]].concat());
    let before = world.tree(".");
    world.ok("install ./pkg --yes");
    world.ok("override reviewer mine");
    world.read("CLAUDE.md").has("-> mine\r\n");
    world.ok("override reviewer --remove");
    world.ok("remove kit");
    world.delete("skillpm.toml");
    world.delete("skillpm.lock");
    assert_eq!(world.tree("."), before);
}

#[test]
fn installing_again_changes_no_byte_even_in_a_renamed_checkout() {
    let world = World::with(&[kit(), vec![hook("Stop", "true")]].concat());
    let (before, url) = (world.tree("."), world.commit("../kit", &[]));
    for _ in 0..2 {
        world.ok(&format!("install {url}"));
    }
    std::fs::rename(&world.project, world.path("../renamed")).unwrap();
    let renamed = World {
        project: world.path("../renamed"),
        ..world.clone()
    };
    renamed
        .ok(&format!("install {url}"))
        .has("nothing to change");
    assert_eq!(renamed.tree("."), before);
}

#[cfg(unix)]
#[test]
fn what_skillpm_did_not_write_is_replaced_only_by_force_and_then_kept() {
    let world = World::new();
    world
        .write_all("../kit", &kit())
        .own_skill("kit", "", "HAND-MADE");
    world
        .refuses("install ../kit")
        .has("`.claude/skills/kit` is in the way")
        .has("--as NAME");
    std::fs::rename(world.path(".claude/skills/kit"), world.path("../elsewhere")).unwrap();
    symlink(world.path("../elsewhere"), world.path(".claude/skills/kit")).unwrap();
    world.refuses("install ../kit").has("is in the way");
    world.ok("install ../kit --force");
    world.read("../elsewhere/SKILL.md").has("HAND-MADE");
}

#[test]
fn edits_and_extra_files_outlive_update_and_remove() {
    let world = World::with(&kit());
    world
        .append(REVIEWER, "MY-EDIT\n")
        .write(".claude/skills/kit/notes.md", "MY-NOTES");
    world.fails("check").has("was edited by hand");
    world.commit("../kit", &[skill("flow", "", "SECOND")]);
    world.ok("update").has("was edited by hand");
    world.read(REVIEWER).has("MY-EDIT");
    world.commit("../kit", &[agent("reviewer", "tools: Read", "THIRD")]);
    world.refuses("update").has("skillpm eject");
    world.refuses("remove kit").has("was edited by hand");

    world
        .ok("remove kit --force")
        .has("notes.md")
        .has("is kept in");
    assert_eq!(world.read(".claude/skills/kit/notes.md"), "MY-NOTES");
    assert!(
        world
            .tree("~/.local/state/skillpm/backups")
            .values()
            .any(|text| text.contains("MY-EDIT"))
    );
}

#[cfg(unix)]
#[test]
fn odd_characters_in_the_projects_path_do_no_harm_and_a_failed_write_is_a_failure() {
    let world = World::new().beside("a\\b $(x) 日本語 [1]");
    world.ok("install pr-review");
    world.ok("override pr-reviewer mine");
    world.ok("check");
    let blocked = world.beside("blocked");
    blocked
        .write(".claude", "a file")
        .fails("install pr-review");
    assert!(!blocked.exists("skillpm.lock"));
}

#[test]
fn committed_files_survive_a_teammates_install_and_update() {
    let world = World::with(&kit());
    world
        .own_agent("mine", "", "line one\nline two")
        .ok("override reviewer mine");
    for (name, options) in [("plain", ""), ("windows", "-c core.autocrlf=true")] {
        let clone = world.cloned(name, options);
        clone.ok("check");
        clone.ok("install --locked").has("nothing to change");
        world.commit("../kit", &[skill("flow", "", name)]);
        clone.ok("update");
        clone
            .read(".claude/skills/kit/skills/flow/SKILL.md")
            .has(name);
        clone.read(REVIEWER).has("line two");
        clone.ok("check");
    }
}

#[test]
fn a_file_that_does_not_parse_is_left_alone_and_its_line_is_shown() {
    let world = World::with(&kit()).using(&Model::calling(&[]));
    world
        .own_agent("mine", "", "x")
        .ok("override reviewer mine");
    for (path, text, command, line) in [
        (
            ".claude/settings.json",
            "{\n\"permissions\": {\"deny\": [\"Bash\",]}}",
            "run flow",
            "settings.json:2",
        ),
        (
            "CLAUDE.md",
            "ours\n<!-- skillpm:begin -->\nhalf a block\n",
            "install",
            "CLAUDE.md:2",
        ),
        (
            "skillpm.lock",
            "version = 1\n[[package]\n",
            "install",
            "skillpm.lock:2",
        ),
        (
            "skillpm.toml",
            "[dependencies]\nkit = { git = \n",
            "install pr-review",
            "skillpm.toml:2",
        ),
    ] {
        world.write(path, text).refuses(command).has(line);
    }
}

#[cfg(unix)]
#[test]
fn the_users_own_links_are_written_through() {
    let world = World::new();
    world
        .write("AGENTS.md", "shared\n")
        .write("../dotfiles/claude/keep", "");
    symlink("AGENTS.md", world.path("CLAUDE.md")).unwrap();
    symlink(world.path("../dotfiles/claude"), world.path(".claude")).unwrap();
    world.ok("install pr-review");
    world.ok("override pr-reviewer mine");
    assert!(
        world.path("CLAUDE.md").is_symlink()
            && world.path(".claude").is_symlink()
            && world.exists("../dotfiles/claude/agents/mine.md")
    );
    world.read("AGENTS.md").has("-> mine").has("shared");
    world.ok("check");
}

#[test]
#[cfg(unix)]
fn an_edit_made_while_a_command_is_at_work_is_kept() {
    let world = World::with(&kit());
    world.commit("../kit", &[file("notes.md", "more")]);
    // Git runs this in the middle of the fetch.
    let edit = format!(
        "echo MINE >> {}; exec",
        world
            .path(".claude/skills/kit/agents/reviewer.md")
            .display()
    );
    let script = world.path("../edit.sh");
    world.write("../edit.sh", format!("{edit} \"$@\"\n"));
    world.git(
        ".",
        &format!(
            "config --global uploadpack.packObjectsHook 'sh {}'",
            script.display()
        ),
    );
    world
        .fails("update")
        .has("changed while the command was at work");
    world
        .read(".claude/skills/kit/agents/reviewer.md")
        .has("MINE");
}

#[test]
fn a_file_in_place_of_an_installed_folder_is_in_the_way() {
    let world = World::with(&kit());
    world.delete(".claude/skills/kit/agents");
    world
        .write(".claude/skills/kit/agents", "mine")
        .refuses("install")
        .has("is in the way");
    world.ok("install --force");
    world.ok("check");
}

#[test]
fn a_source_that_overlaps_its_destination_is_refused_even_by_force() {
    for source in [".claude/skills/kit", ".claude/skills/kit/source"] {
        let world = World::new();
        world.write_all(
            source,
            &[package("kit", "1.0.0", ""), agent("reviewer", "", "MINE")],
        );
        world
            .refuses(&format!("install ./{source} --force"))
            .has("holds a package's source");
    }
    let world = World::new();
    let url = world.commit(".claude/skills/kit", &[agent("reviewer", "", "MINE")]);
    world
        .refuses(&format!("install {url}"))
        .has("holds a package's source");
}

#[test]
fn a_source_that_has_an_install_record_outlives_its_removal() {
    let world = World::new();
    world.write_all("source", &kit()).ok("install ./source");
    for file in ["skillpm.toml", "skillpm.lock"] {
        world.write(
            file,
            world.read(file).replace("source\"", ".claude/skills/kit\""),
        );
    }
    world.ok("remove kit");
    world.ok("install pr-review");
    world.read(REVIEWER).has("IDENTITY=plugin");
}

#[test]
fn a_file_of_the_users_is_not_adopted_for_being_equal_to_the_packages() {
    let world = World::new();
    let url = world.commit("../kit", &kit());
    world.write(REVIEWER, world.read("../kit/agents/reviewer.md"));
    world
        .refuses(&format!("install {url}"))
        .has("reviewer.md` is in the way");
}

#[test]
fn ejecting_one_edited_copy_never_replaces_the_other() {
    let world = World::with(&kit());
    world.ok("override reviewer mine");
    world
        .append(".claude/agents/reviewer.md", "FIRST\n")
        .append(REVIEWER, "SECOND\n");
    world.refuses("eject reviewer");
    world
        .refuses(&format!("eject {REVIEWER}"))
        .has("edited by hand too");

    world.ok("eject .claude/agents/reviewer.md --force");
    world.read(".claude/agents/reviewer.md").has("FIRST");
    assert!(
        world
            .tree("~/.local/state/skillpm/backups")
            .values()
            .any(|text| text.contains("SECOND"))
    );
}

#[test]
fn eject_keeps_a_privilege_that_the_user_added() {
    let world = World::with(&kit());
    world.write(
        REVIEWER,
        world
            .read(REVIEWER)
            .replace("tools:", "permissionMode: plan\ntools:"),
    );
    world.ok("eject reviewer");
    world
        .read(".claude/agents/reviewer.md")
        .has("permissionMode: plan");
}

#[cfg(unix)]
#[test]
fn eject_copies_a_skills_files_with_their_modes() {
    let world = World::with(&kit());
    let secret = ".claude/skills/kit/skills/flow/token";
    world
        .write(secret, "x")
        .chmod(secret, 0o600)
        .ok("eject flow");
    assert_eq!(world.mode(".claude/skills/flow/token"), 0o600);
}

#[cfg(unix)]
#[test]
fn a_link_to_another_scopes_files_is_the_users() {
    let world = World::new();
    let url = world.commit("../kit", &kit());
    world.ok(&format!("install -g {url}"));
    world
        .write_all("~/.claude", &[agent("mine", "", "MINE")])
        .ok("override -g reviewer mine");
    world.link(".claude/skills/kit", world.path("~/.claude/skills/kit"));
    world.link(
        ".claude/agents/reviewer.md",
        world.path("~/.claude/agents/reviewer.md"),
    );
    let before = world.tree("~/.claude");

    world.ok("install pr-review");
    assert!(world.path(".claude/skills/kit").is_symlink());
    assert!(world.path(".claude/agents/reviewer.md").is_symlink());
    world
        .refuses(&format!("install {url}"))
        .has("is in the way");
    world.ok(&format!("install {url} --force"));
    assert_eq!(world.tree("~/.claude"), before);
}

#[cfg(unix)]
#[test]
fn a_project_never_installs_in_the_user_scopes_folder() {
    let world = World::new();
    world.ok("install -g test-runner");
    world.link(".claude/skills", world.path("~/.claude/skills"));
    world
        .refuses("install pr-review")
        .has("a folder of your user scope");
    assert!(world.exists("~/.claude/skills/test-runner/agents"));
}

#[cfg(unix)]
#[test]
fn two_projects_that_share_a_folder_each_remove_only_their_own() {
    let one = World::new();
    let two = one.beside("two");
    one.write("../shared/keep", "").link(".claude", "../shared");
    two.link(".claude", "../shared");
    one.ok("install pr-review");
    one.ok("override pr-reviewer mine");

    two.ok("install test-runner");
    two.ok("remove test-runner");
    one.ok("check");
    one.ok("override pr-reviewer --remove");
    assert!(!one.exists("../shared/agents/pr-reviewer.md"));
    assert!(!one.exists("../shared/skills/test-runner"));
}

#[cfg(unix)]
#[test]
fn a_link_that_the_repository_tracks_takes_no_write_out_of_it() {
    for (link, target) in [
        (".claude", "../outside"),
        (".claude/skills", "../../outside"),
        (".claude/agents", "../../outside"),
        (".claude/skills", "../.git/hooks"),
        ("skillpm.lock", "../outside/lock"),
    ] {
        let world = World::new();
        world.write(
            "skillpm.toml",
            "[dependencies]\npr-review = \"1\"\n[overrides]\npr-reviewer = \"Plan\"\n",
        );
        world
            .write("../outside/keep", "")
            .link(link, target)
            .commit(".", &[]);
        world
            .refuses("install --force")
            .has("a link that the repository tracks");
        assert_eq!(world.tree("../outside").len(), 1, "{link}");
    }
}

#[cfg(unix)]
#[test]
fn the_override_map_avoids_a_tracked_link_out_of_the_repository() {
    let world = World::with(&kit());
    world
        .write("../notes.txt", "mine")
        .link("CLAUDE.md", "../notes.txt")
        .commit(".", &[]);
    world.ok("override reviewer mine");
    assert_eq!(world.read("../notes.txt"), "mine");
    world
        .read(".claude/rules/skillpm.md")
        .has("reviewer -> mine");
}

#[cfg(unix)]
#[test]
fn a_link_in_place_of_the_stage_moves_nothing() {
    let world = World::new();
    world.write("../outside/precious", "mine").link(
        ".claude/skills/.skillpm-stage/old",
        world.path("../outside"),
    );
    world.ok("install pr-review");
    assert_eq!(world.read("../outside/precious"), "mine");
}

#[cfg(unix)]
#[test]
fn an_update_keeps_the_modes_that_the_user_set() {
    let world = World::with(&kit());
    let modes = [
        (".claude/skills/kit/cache/file", 0o400),
        (".claude/skills/kit/cache", 0o555),
        (REVIEWER, 0o600),
        (".claude/skills/kit/skills", 0o700),
        (".claude/skills/kit", 0o550),
    ];
    world.write(modes[0].0, "mine");
    for (path, mode) in modes {
        world.chmod(path, mode);
    }
    world.commit("../kit", &[agent("reviewer", "tools: Read", "SECOND")]);
    world.run_unprivileged("update").exits(0);

    world.read(REVIEWER).has("SECOND");
    assert_eq!(modes.map(|(path, _)| (path, world.mode(path))), modes);
    assert!(!world.exists(".claude/skills/.skillpm-stage"));
}

#[cfg(unix)]
#[test]
fn files_that_skillpm_does_not_read_may_change_while_it_is_at_work() {
    let world = World::with(&kit());
    world
        .own_skill("mine", "", "x")
        .commit("../kit", &[file("notes.md", "more")]);
    let logs = [
        ".claude/skills/mine/server.log",
        ".claude/skills/kit/hook.log",
    ];
    // Git runs this in the middle of the fetch.
    let appends: String = logs
        .iter()
        .map(|log| format!("echo LINE >> {}\n", world.path(log).display()))
        .collect();
    world.write("../log.sh", appends + "exec \"$@\"\n");
    world.git(
        ".",
        &format!(
            "config --global uploadpack.packObjectsHook 'sh {}'",
            world.path("../log.sh").display()
        ),
    );
    world.ok("update");
    for log in logs {
        world.read(log).has("LINE");
    }
}

#[cfg(unix)]
#[test]
fn the_users_link_to_a_tracked_link_takes_no_write_out_either() {
    let world = World::new();
    world
        .write("../outside/keep", "")
        .link("docs", "../outside")
        .commit(".", &[]);
    world
        .link(".claude", "docs")
        .refuses("install pr-review")
        .has("`docs` is a link that the repository tracks");
}
