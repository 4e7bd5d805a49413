//! A link or a name that a package cannot have costs that file and a warning, by every route.

use std::os::unix::fs::symlink;

use crate::support::*;

const INSTALLED: &str = ".claude/skills/kit";

/// A world with the files of `kit` in `../kit`, and a secret beside them.
fn draft() -> World {
    let world = World::new();
    world
        .write("../secret", "SECRET")
        .write("../outside/secret", "SECRET")
        .write_all("../kit", &kit());
    world
}

fn link(world: &World, path: &str, target: &str) {
    let path = world.path(&format!("../kit/{path}"));
    std::fs::create_dir_all(path.parent().unwrap()).unwrap();
    symlink(target, path).unwrap();
}

fn tar(world: &World) {
    let status = world
        .program("tar", "-czf ../kit.tar.gz -C .. --exclude=.git kit")
        .status()
        .unwrap();
    assert!(status.success());
}

/// `../kit` as a repository, an archive and a folder, each with a project to install it in.
fn routes(world: &World) -> [(World, String); 3] {
    let url = world.commit("../kit", &[]);
    tar(world);
    [
        (world.beside("from-git"), url),
        (world.beside("from-archive"), "../kit.tar.gz".to_owned()),
        (world.beside("from-folder"), "../kit".to_owned()),
    ]
}

#[test]
fn a_stray_link_is_left_out_and_named() {
    let world = draft();
    let absolute = world.path("../secret").display().to_string();
    let strays = [
        ("absolute", absolute.as_str(), "outside its repository"),
        ("climbing", "../secret", "outside its repository"),
        ("folder", "../outside", "outside its repository"),
        ("chained", "climbing", "outside its repository"),
        ("through", "folder/secret", "outside its repository"),
        ("dangling", "gone", "does not exist"),
        ("itself", "itself", "leads back to itself"),
        ("docs/up", "..", "leads back to itself"),
        ("docs/here", ".", "leads back to itself"),
    ];
    for (path, target, _) in strays {
        link(&world, path, target);
    }

    for (project, spec) in routes(&world) {
        let output = project.ok(&format!("install {spec}"));
        for (path, _, reason) in strays {
            let warning = output
                .err
                .lines()
                .find(|line| line.contains(&format!("`{path}` is left out")));
            warning
                .unwrap_or_else(|| panic!("{path} by {spec}: {}", output.err))
                .to_owned()
                .has(reason);
            assert!(
                project
                    .path(&format!("{INSTALLED}/{path}"))
                    .symlink_metadata()
                    .is_err(),
                "{path}"
            );
        }
        project.ok("check");
    }
    world
        .tree("~/")
        .into_values()
        .collect::<String>()
        .lacks("SECRET");
}

#[test]
fn folders_that_link_to_each_other_are_followed_once() {
    let world = draft();
    world.write("../kit/a/one", "1").write("../kit/b/two", "2");
    link(&world, "a/to-b", "../b");
    link(&world, "b/to-a", "../a");
    for (project, spec) in routes(&world) {
        project
            .ok(&format!("install {spec}"))
            .has("leads back to itself");
        assert_eq!(
            Vec::from_iter(project.tree(&format!("{INSTALLED}/a")).into_keys()),
            ["one", "to-b", "to-b/two"]
        );
    }
}

#[test]
fn links_that_multiply_are_refused() {
    let world = draft();
    world.write("../kit/d0/._metadata", "");
    for depth in 1..=16 {
        for name in ["a", "b", "c", "d"] {
            link(
                &world,
                &format!("d{depth}/{name}"),
                &format!("../d{}", depth - 1),
            );
        }
    }
    for (project, spec) in routes(&world) {
        project
            .refuses(&format!("install {spec}"))
            .has("limit of 100,000");
    }
}

#[test]
fn a_link_becomes_its_file_inside_the_repository_and_is_left_out_outside() {
    let world = World::new();
    world
        .write("../secret", "SECRET")
        .write("../repo/shared.md", agent_text("a", "", "SHARED"))
        .write("../repo/plugins/a/skills/a/keep", "");
    let link = world.path("../repo/plugins/a/skills/a/SKILL.md");
    let market = [marketplace(json!([{"name": "a", "source": "./plugins/a"}]))];
    for target in ["../../../../../secret".into(), world.path("../secret")] {
        symlink(target, &link).unwrap();
        for source in [&world.commit("../repo", &market), "../repo"] {
            world
                .ok(&format!("install {source}"))
                .has("SKILL.md` is left out")
                .has("outside");
            assert!(!world.exists(".claude/skills/a/skills/a/SKILL.md"));
            world.ok("remove a");
        }
        std::fs::remove_file(&link).unwrap();
    }
    symlink("../../../../shared.md", &link).unwrap();
    world.ok(&format!("install {}", world.commit("../repo", &market)));
    assert!(
        !world
            .path(".claude/skills/a/skills/a/SKILL.md")
            .is_symlink()
    );
    world
        .read(".claude/skills/a/skills/a/SKILL.md")
        .has("SHARED");
}

#[test]
fn a_marketplace_file_is_not_read_through_a_link_that_leaves_its_folder() {
    let world = draft();
    world.write_all(
        "../outside",
        &[marketplace(
            json!([{"name": "from-outside", "source": "./"}]),
        )],
    );
    link(
        &world,
        ".claude-plugin/marketplace.json",
        "../../outside/.claude-plugin/marketplace.json",
    );
    world
        .ok("install ../kit")
        .has("marketplace.json` is left out");
    assert_eq!(world.installed(), ["kit 1.0.0"]);
}

#[test]
fn a_link_to_a_secret_in_the_folder_is_left_out() {
    let world = draft();
    link(world.write("../kit/.env", "SECRET"), "settings", ".env");
    world.ok("install ../kit").has("`settings` is left out");
    world
        .tree(".")
        .into_values()
        .collect::<String>()
        .lacks("SECRET");
}

#[test]
fn a_name_that_cannot_be_held_is_left_out_and_named() {
    let world = draft();
    for name in [
        "Icon\r",
        "skills/flow/Icon\r",
        "back\\slash/inside",
        "two\nlines",
    ] {
        world.write(&format!("../kit/{name}"), "UNHELD");
    }
    for (project, spec) in routes(&world) {
        let output = project.ok(&format!("install {spec}"));
        output
            .has("`Icon\\r` is left out")
            .has("`skills/flow/Icon\\r`")
            .has("`back\\slash")
            .has("`two\\nlines`");
        project
            .tree(".")
            .into_values()
            .collect::<String>()
            .lacks("UNHELD")
            .has("FLOW-BODY");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_name_that_is_not_utf_8_is_named() {
    let world = draft();
    let name = <std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(b"caf\xe9.txt");
    std::fs::write(world.path("../kit").join(name), "x").unwrap();
    for (project, spec) in routes(&world) {
        project
            .ok(&format!("install {spec}"))
            .has("`caf\u{fffd}.txt`")
            .has("not UTF-8");
    }
}

#[test]
fn a_pipe_is_left_out_and_named() {
    let world = draft();
    assert!(
        world
            .program("mkfifo", "../kit/pipe")
            .status()
            .unwrap()
            .success()
    );
    tar(&world);
    for spec in ["../kit", "../kit.tar.gz"] {
        world
            .ok(&format!("install {spec} --force"))
            .has("`pipe` is left out");
    }
}

#[test]
fn a_hard_link_in_a_wrapped_archive_becomes_its_file() {
    let world = draft();
    std::fs::hard_link(
        world.path("../kit/agents/reviewer.md"),
        world.path("../kit/skills/flow/copy"),
    )
    .unwrap();
    tar(&world);
    world.ok("install ../kit.tar.gz").lacks("left out");
    for path in ["agents/reviewer.md", "skills/flow/copy"] {
        world
            .read(&format!("{INSTALLED}/{path}"))
            .has("IDENTITY=plugin");
    }
}

#[test]
fn an_author_hears_of_what_is_left_out() {
    let world = draft();
    link(&world, "notes", "../secret");
    let author = World {
        project: world.path("../kit"),
        ..world.clone()
    };
    author.ok("check").has("`notes` is left out");
    author
        .ok("publish --registry ../registry --dry-run")
        .has("`notes` is left out");
    world.ok("info ../kit").has("`notes` is left out");
}

#[test]
fn a_package_with_links_keeps_the_digest_that_locks_hold() {
    let world = draft();
    world
        .write("../kit/shared/a.txt", "a\r\n")
        .write("../kit/shared/._a.txt", "x");
    for (path, target) in [
        ("file", "shared/a.txt"),
        ("skills/flow/folder", "../../shared/"),
        ("chain", "./skills/flow/folder/../shared/a.txt"),
        ("dangling", "gone"),
    ] {
        link(&world, path, target);
    }
    for (project, spec) in &routes(&world)[..2] {
        project.ok(&format!("install {spec}"));
        project
            .read("skillpm.lock")
            .has("sha256:befae5315ccc1df29d553a1017f7a34804d68dcf6328d0cb6c0ff14d7a4a6ec7");
    }
}
