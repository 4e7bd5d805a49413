//! `[project] folders`.

use super::with_project_keys;
use crate::support::*;

const LISTED: &str = r#"folders = ["backend", "packages/*"]"#;

#[track_caller]
fn target(world: &World, link: &str) -> String {
    world.path(link).read_link().unwrap().display().to_string()
}

#[test]
fn each_listed_folder_gets_one_relative_link() {
    let clone = with_project_keys(LISTED).cloned("clone", "");
    assert_eq!(
        target(&clone, "backend/.claude/skills"),
        "../../.claude/skills"
    );
    assert_eq!(
        target(&clone, "packages/b/.claude/skills"),
        "../../../.claude/skills"
    );
    assert!(!clone.exists("packages/.claude"));
    clone.ok("check --strict");
}

#[test]
fn a_folder_with_skills_of_its_own_gets_a_link_for_each_package() {
    let world = with_project_keys("");
    world.at("backend").own_skill("mine", "", "x");
    let before = world.tree("backend");

    world.replace(
        "skillpm.toml",
        "[project]",
        "[project]\nfolders = [\"backend\"]",
    );
    world.ok("install");
    assert_eq!(
        target(&world, "backend/.claude/skills/kit"),
        "../../../.claude/skills/kit"
    );

    world.ok("remove kit");
    assert_eq!(world.tree("backend"), before);
}

#[test]
fn a_teammate_who_takes_a_folder_off_the_list_removes_its_link() {
    let clone = with_project_keys(LISTED).cloned("clone", "");
    clone.replace("skillpm.toml", LISTED, "");
    clone
        .fails("check")
        .stderr_has("`backend/.claude/skills` is left over");

    clone.ok("install");
    assert_eq!(clone.paths("backend"), ["main.py"]);
    assert!(clone.exists(INSTALLED_FLOW) && !clone.exists(".claude/skillpm-links.txt"));
}

#[test]
fn a_new_folder_that_a_glob_matches_gets_its_link() {
    let world = with_project_keys(LISTED);
    world.write("packages/c/main.py", "").ok("install");
    assert!(world.exists(&format!("packages/c/{INSTALLED_FLOW}")));
}

#[test]
fn a_glob_passes_over_ignored_folders_and_other_projects() {
    let world = with_project_keys(LISTED);
    world
        .write(".gitignore", "dist\n")
        .write("packages/dist/main.py", "")
        .write("packages/other/skillpm.toml", "")
        .link("packages/linked", "../../kit")
        .ok("install");
    for folder in ["dist", "other", "linked"] {
        assert!(
            !world.exists(&format!("packages/{folder}/.claude")),
            "{folder}"
        );
    }
}

#[test]
fn what_the_user_has_there_is_never_replaced() {
    let world = with_project_keys("");
    world
        .write("../elsewhere/keep", "")
        .link("backend/.claude", "../../elsewhere")
        .link("packages/a/.claude/skills", "nowhere")
        .write("packages/b/.claude/skills/kit/SKILL.md", "mine");
    let before = world.tree("packages");

    world.replace("skillpm.toml", "[project]", &format!("[project]\n{LISTED}"));
    world
        .ok("install --force")
        .stderr_has("`backend/.claude/skills` is yours")
        .stderr_has("`packages/a/.claude/skills` is yours")
        .stderr_has("`packages/b/.claude/skills/kit` is yours");
    assert_eq!(world.tree("packages"), before);
    assert_eq!(world.paths("../elsewhere"), ["keep"]);
}

#[test]
fn the_same_link_made_by_the_user_stays_theirs() {
    let world = with_project_keys("");
    world.link("backend/.claude/skills", "../../.claude/skills");
    world.replace("skillpm.toml", "[project]", &format!("[project]\n{LISTED}"));
    world.ok("install").stderr_lacks("warning");

    world.replace("skillpm.toml", LISTED, "").ok("install");
    assert!(world.path("backend/.claude/skills").is_symlink());
}

#[test]
fn a_link_that_the_user_has_turned_elsewhere_is_not_removed() {
    let world = with_project_keys(LISTED);
    std::fs::remove_file(world.path("backend/.claude/skills")).unwrap();
    world
        .link("backend/.claude/skills", "../mine")
        .ok("remove kit");
    assert_eq!(target(&world, "backend/.claude/skills"), "../mine");
}

#[test]
fn a_checkout_that_lacks_a_folder_changes_no_committed_file() {
    let clone = with_project_keys(LISTED).cloned("clone", "");
    clone.delete("packages/a").ok("check --strict");
}

#[test]
fn links_stay_out_of_git_with_the_files_that_they_lead_to() {
    let clone = with_project_keys(&format!("{LISTED}\nvendor = false")).cloned("clone", "");
    clone.git(".", "ls-files").lacks(".claude");
    clone.ok("check --strict");

    clone.at("backend").ok("install --locked");
    assert!(clone.exists(&format!("backend/{INSTALLED_FLOW}")));
    assert_eq!(clone.git(".", "status --porcelain"), "");
}

#[test]
fn a_pattern_that_matches_nothing_is_named() {
    with_project_keys("folders = [\"bakend\"]")
        .ok("check")
        .stderr_has("`bakend` in `folders` matches no folder");
}

#[test]
fn a_pattern_that_is_no_folder_below_the_root_is_refused() {
    for pattern in ["../other", "/tmp", ".", "a/[", ".git/hooks"] {
        World::new()
            .write(
                "skillpm.toml",
                format!("[project]\nfolders = [\"{pattern}\"]"),
            )
            .fails("install")
            .stderr_has("skillpm.toml:2");
    }
}

#[test]
fn the_hook_finds_the_project_from_a_listed_folder() {
    let world = with_project_keys(LISTED);
    world
        .own_agent("mine", "", "x")
        .ok("override reviewer mine");
    let answer = world.at("packages/a").ask_hook("kit:reviewer").json();
    assert_eq!(
        answer["hookSpecificOutput"]["updatedInput"],
        delegate("mine").input
    );
}

#[test]
fn the_flag_c_starts_every_path_from_its_folder() {
    let world = World::with_source(&kit());
    world.at("..").ok("-C project install ../kit");
    assert!(world.exists(INSTALLED_FLOW));
    world
        .at("..")
        .ok("check -C project --report markdown=out.md");
    assert!(world.exists("out.md"));
}

#[test]
fn the_flag_c_names_a_folder_that_is_not_there() {
    let report = World::new().fails("-C nowhere list --json").json();
    string(&only(&report["diagnostics"])["message"]).has("`nowhere`");
}
