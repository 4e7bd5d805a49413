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
    world.write("CLAUDE.md", "\u{feff}# Ours\r\nno final newline").own_agent("mine", "", "x");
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
    let renamed = World { project: world.path("../renamed"), ..world.clone() };
    renamed.ok(&format!("install {url}")).has("nothing to change");
    assert_eq!(renamed.tree("."), before);
}

#[cfg(unix)]
#[test]
fn what_skillpm_did_not_write_is_replaced_only_by_force_and_then_kept() {
    let world = World::new();
    world.write_all("../kit", &kit()).own_skill("kit", "", "HAND-MADE");
    world.refuses("install ../kit").has("`.claude/skills/kit` is in the way").has("--as NAME");
    std::fs::rename(world.path(".claude/skills/kit"), world.path("../elsewhere")).unwrap();
    symlink(world.path("../elsewhere"), world.path(".claude/skills/kit")).unwrap();
    world.refuses("install ../kit").has("is in the way");
    world.ok("install ../kit --force");
    world.read("../elsewhere/SKILL.md").has("HAND-MADE");
}

#[test]
fn edits_and_extra_files_outlive_update_and_remove() {
    let world = World::with(&kit());
    world.append(REVIEWER, "MY-EDIT\n").write(".claude/skills/kit/notes.md", "MY-NOTES");
    world.fails("check").has("was edited by hand");
    world.commit("../kit", &[skill("flow", "", "SECOND")]);
    world.ok("update").has("was edited by hand");
    world.read(REVIEWER).has("MY-EDIT");
    world.commit("../kit", &[agent("reviewer", "tools: Read", "THIRD")]);
    world.refuses("update").has("skillpm eject");
    world.refuses("remove kit").has("was edited by hand");

    world.ok("remove kit --force").has("notes.md").has("is kept in");
    assert_eq!(world.read(".claude/skills/kit/notes.md"), "MY-NOTES");
    assert!(world.tree("~/.local/state/skillpm/backups").values().any(|text| text.contains("MY-EDIT")));
}

#[cfg(unix)]
#[test]
fn odd_characters_in_the_projects_path_do_no_harm_and_a_failed_write_is_a_failure() {
    let world = World::new().beside("a\\b $(x) 日本語 [1]");
    world.ok("install pr-review");
    world.ok("override pr-reviewer mine");
    world.ok("check");
    let blocked = world.beside("blocked");
    blocked.write(".claude", "a file").fails("install pr-review");
    assert!(!blocked.exists("skillpm.lock"));
}

#[test]
fn committed_files_survive_a_teammates_install_and_update() {
    let world = World::with(&kit());
    world.own_agent("mine", "", "line one\nline two").ok("override reviewer mine");
    for (name, options) in [("plain", ""), ("windows", "-c core.autocrlf=true")] {
        let clone = world.cloned(name, options);
        clone.ok("check");
        clone.ok("install --locked").has("nothing to change");
        world.commit("../kit", &[skill("flow", "", name)]);
        clone.ok("update");
        clone.read(".claude/skills/kit/skills/flow/SKILL.md").has(name);
        clone.read(REVIEWER).has("line two");
        clone.ok("check");
    }
}

#[test]
fn a_file_that_does_not_parse_is_left_alone_and_its_line_is_shown() {
    let world = World::with(&kit()).using(&Model::calling(&[]));
    world.own_agent("mine", "", "x").ok("override reviewer mine");
    for (path, text, command, line) in [
        (
            ".claude/settings.json",
            "{\n\"permissions\": {\"deny\": [\"Bash\",]}}",
            "run flow",
            "settings.json:2",
        ),
        ("CLAUDE.md", "ours\n<!-- skillpm:begin -->\nhalf a block\n", "install", "CLAUDE.md:2"),
        ("skillpm.lock", "version = 1\n[[package]\n", "install", "skillpm.lock:2"),
        ("skillpm.toml", "[dependencies]\nkit = { git = \n", "install pr-review", "skillpm.toml:2"),
    ] {
        world.write(path, text).refuses(command).has(line);
    }
}

#[cfg(unix)]
#[test]
fn the_users_own_links_are_written_through() {
    let world = World::new();
    world.write("AGENTS.md", "shared\n").write("../dotfiles/claude/keep", "");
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
    let edit =
        format!("echo MINE >> {}; exec", world.path(".claude/skills/kit/agents/reviewer.md").display());
    let script = world.path("../edit.sh");
    world.write("../edit.sh", format!("{edit} \"$@\"\n"));
    world.git(".", &format!("config --global uploadpack.packObjectsHook 'sh {}'", script.display()));
    world.fails("update").has("changed while the command was at work");
    world.read(".claude/skills/kit/agents/reviewer.md").has("MINE");
}

#[test]
fn a_file_in_place_of_an_installed_folder_is_in_the_way() {
    let world = World::with(&kit());
    world.delete(".claude/skills/kit/agents");
    world.write(".claude/skills/kit/agents", "mine").refuses("install").has("is in the way");
    world.ok("install --force");
    world.ok("check");
}
