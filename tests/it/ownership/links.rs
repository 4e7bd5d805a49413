//! The user's own links are followed. A link that came with a repository takes no write out of it.

use crate::support::*;

#[test]
fn force_replaces_a_link_but_not_what_it_leads_to() {
    let world = World::with_source(&kit());
    world
        .write("../elsewhere/SKILL.md", definition("kit", "", "HAND-MADE"))
        .link(".claude/skills/kit", world.path("../elsewhere"));
    world.refuses("install ../kit").stderr_has("is in the way");

    world.ok("install ../kit --force");
    world.read("../elsewhere/SKILL.md").has("HAND-MADE");
}

#[test]
fn the_users_own_links_are_written_through() {
    let world = World::new();
    world
        .write("AGENTS.md", "shared\n")
        .link("CLAUDE.md", "AGENTS.md");
    world
        .write("../dotfiles/claude/keep", "")
        .link(".claude", world.path("../dotfiles/claude"));

    world.ok("install pr-review");
    world.ok("override pr-reviewer mine");

    assert!(world.path("CLAUDE.md").is_symlink());
    assert!(world.path(".claude").is_symlink());
    assert!(world.exists("../dotfiles/claude/agents/mine.md"));
    world.read("AGENTS.md").has("-> mine").has("shared");
    world.ok("check");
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
        .stderr_has("is in the way");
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
        .stderr_has("a folder of your user scope");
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
            .stderr_has("a link that the repository tracks");
        assert_eq!(world.paths("../outside"), ["keep"], "{link}");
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
        .stderr_has("`docs` is a link that the repository tracks");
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
