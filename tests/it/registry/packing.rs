//! What `publish` takes from an author's folder: all that git would, and nothing that git ignores.

use crate::support::*;

/// An author's repository, with `files` beside those of a package.
fn author(files: &[&str]) -> World {
    let world = World::new();
    world.write_all(".", &release("kit", "1.0.0"));
    for path in files {
        world.write(path, "x");
    }
    world
}

/// The files that would be published from `folder`, less the package's own two.
fn packed(world: &World, folder: &str) -> Vec<String> {
    let report = world
        .ok(&format!(
            "publish {folder} --registry ../registry --dry-run --json"
        ))
        .json();
    let mut files: Vec<String> = serde_json::from_value(report["files"].clone()).unwrap();
    files.retain(|path| !["skillpm.toml", "skills/a/SKILL.md"].contains(&path.as_str()));
    files
}

#[test]
fn the_files_are_those_that_git_would_add() {
    let world = author(&[
        "creds.json",
        "deep/creds.json",
        ".envrc",
        "notes.txt",
        "deep/notes.txt",
        "wanted.bak",
        "other.bak",
        "scratch/tracked",
        "scratch/untracked",
        "private/wanted.bak",
    ]);
    world
        .write(
            "~/.config/git/ignore",
            b"# caf\xe9\r\n.envrc\r\n*.bak\r\nscratch/\r\n",
        )
        .write(".git/info/exclude", "creds.json\n/notes.txt\nprivate\n")
        .write(".gitignore", "!wanted.bak\n");
    world.git(".", "add -f scratch/tracked");

    let files = packed(&world, ".");
    assert_eq!(
        files,
        [
            ".gitignore",
            "deep/notes.txt",
            "scratch/tracked",
            "wanted.bak"
        ]
    );
    world.git(".", "add -A");
    assert_eq!(world.git(".", "ls-files :!skill*"), files.join("\n"));
}

#[test]
fn the_global_ignore_file_is_wherever_git_finds_it() {
    let world = author(&["by-config", "by-xdg"]);
    world
        .write("~/xdg/git/ignore", "by-xdg\n")
        .write("~/ignored", "by-config\n");
    let world = world.env("XDG_CONFIG_HOME", world.path("~/xdg").display());
    assert_eq!(packed(&world, "."), ["by-config"]);
    world.write("~/.gitconfig", "[core]\nexcludesFile = ~/ignored\n");
    assert_eq!(packed(&world, "."), ["by-xdg"]);
}

#[test]
fn the_global_ignore_file_counts_outside_a_repository() {
    let world = author(&[".envrc", "kept"]);
    world
        .write("~/.config/git/ignore", ".envrc\n")
        .delete(".git");
    assert_eq!(packed(&world, "."), ["kept"]);
}

#[test]
fn a_worktree_has_its_repositorys_excludes() {
    let world = author(&[]);
    world.commit(".", &[]);
    world.git(".", "worktree add -q ../tree");
    world
        .write(".git/info/exclude", "creds.json\n")
        .write("../tree/creds.json", "x")
        .write("../tree/kept", "x");
    assert_eq!(packed(&world, "../tree"), ["kept"]);
}

#[test]
fn a_nested_repository_has_excludes_of_its_own() {
    let world = author(&["vendor/creds.json", "vendor/kept"]);
    world.git("vendor", "init -q");
    world.write("vendor/.git/info/exclude", "creds.json\n");
    assert_eq!(packed(&world, "."), ["vendor/kept"]);
}

#[test]
fn a_package_in_an_ignored_folder_is_published_less_its_own_ignored_files() {
    let world = World::new();
    let files = [
        package("kit", "1.0.0", ""),
        skill("a", "", "x"),
        file("creds.json", ""),
        file("kept", ""),
    ];
    world
        .write_all("dist/kit", &files)
        .write(".git/info/exclude", "dist/\ncreds.json\n");
    assert_eq!(packed(&world, "dist/kit"), ["kept"]);
}

#[test]
fn a_package_of_which_git_ignores_every_file_is_told_so() {
    let world = author(&[]);
    world
        .write(".git/info/exclude", "*\n")
        .refuses("publish --registry ../registry")
        .stderr_has("git ignores every file");
}

#[cfg(unix)]
#[test]
fn an_ignored_file_is_not_published_through_a_link() {
    let world = author(&["creds.json", "shared/creds.json", "shared/kept"]);
    world.write(".git/info/exclude", "/creds.json\n/shared/creds.json\n");
    world.link("file", "creds.json").link("folder", "shared");
    assert_eq!(packed(&world, "."), ["folder/kept", "shared/kept"]);
}

#[test]
fn a_rule_holds_in_any_letter_case_where_git_is_set_to_ignore_case() {
    let world = author(&["A.KEY"]);
    world
        .write(".gitignore", "*.key\n")
        .git(".", "config core.ignoreCase true");
    assert_eq!(packed(&world, "."), [".gitignore"]);
}
