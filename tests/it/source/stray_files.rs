//! A link or a name that a package cannot have costs that file and a warning, by every route.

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

/// Makes a link at `path` in the package.
fn link(world: &World, path: &str, target: &str) {
    world.link(&format!("../kit/{path}"), target);
}

/// Packs `../kit` as `../kit.tar.gz` with the real tar, which keeps links and odd files.
fn tar(world: &World) {
    world.shell("tar -czf ../kit.tar.gz -C .. --exclude=.git kit");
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
fn a_stray_link_is_left_out_with_its_reason() {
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
            let left_out = format!("`{path}` is left out");
            let mut lines = output.stderr_has(&left_out).stderr.lines();
            lines
                .find(|line| line.contains(&left_out))
                .unwrap()
                .has(reason);

            let installed = project.path(&format!("{INSTALLED}/{path}"));
            assert!(installed.symlink_metadata().is_err(), "{path} by {spec}");
        }
        project.ok("check");
    }
    world.all_text("~/").lacks("SECRET");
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
            .stderr_has("leads back to itself");
        assert_eq!(
            project.paths(&format!("{INSTALLED}/a")),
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
            .stderr_has("limit of 100,000");
    }
}

const INSTALLED_SKILL: &str = ".claude/skills/a/skills/a/SKILL.md";

/// Makes `../repo` a marketplace whose one skill is a link to `target`, and returns its URL.
fn marketplace_with_linked_skill(world: &World, target: &std::path::Path) -> String {
    world
        .write("../repo/shared.md", definition("a", "", "SHARED"))
        .write("../repo/plugins/a/skills/a/keep", "")
        .link("../repo/plugins/a/skills/a/SKILL.md", target);
    world.commit(
        "../repo",
        &[marketplace(json!([{"name": "a", "source": "./plugins/a"}]))],
    )
}

#[test]
fn a_link_out_of_a_plugin_but_inside_its_repository_becomes_its_file() {
    let world = World::new();
    let url = marketplace_with_linked_skill(&world, "../../../../shared.md".as_ref());
    world.ok(&format!("install {url}"));
    assert!(!world.path(INSTALLED_SKILL).is_symlink());
    world.read(INSTALLED_SKILL).has("SHARED");
}

#[test]
fn a_skill_that_is_a_link_out_of_its_repository_is_left_out() {
    let world = draft();
    for target in ["../../../../../secret".into(), world.path("../secret")] {
        let url = marketplace_with_linked_skill(&world, &target);
        for source in [&url, "../repo"] {
            world
                .ok(&format!("install {source}"))
                .stderr_has("SKILL.md` is left out")
                .stderr_has("outside");
            assert!(!world.exists(INSTALLED_SKILL));
            world.ok("remove a");
        }
        world.delete("../repo/plugins/a/skills/a/SKILL.md");
    }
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
        .stderr_has("marketplace.json` is left out");
    assert_eq!(world.installed(), ["kit 1.0.0"]);
}

#[test]
fn a_link_to_a_secret_in_the_folder_is_left_out() {
    let world = draft();
    link(world.write("../kit/.env", "SECRET"), "settings", ".env");
    world
        .ok("install ../kit")
        .stderr_has("`settings` is left out");
    world.all_text(".").lacks("SECRET");
}

#[test]
fn a_name_that_some_disk_cannot_hold_is_left_out_with_a_warning() {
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
            .stderr_has("`Icon\\r` is left out")
            .stderr_has("`skills/flow/Icon\\r`")
            .stderr_has("`back\\slash")
            .stderr_has("`two\\nlines`");
        project.all_text(".").lacks("UNHELD").has("FLOW-BODY");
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
            .stderr_has("`caf\u{fffd}.txt`")
            .stderr_has("not UTF-8");
    }
}

#[test]
fn a_pipe_is_left_out_with_a_warning() {
    let world = draft();
    world.shell("mkfifo ../kit/pipe");
    tar(&world);
    for spec in ["../kit", "../kit.tar.gz"] {
        world
            .ok(&format!("install {spec} --force"))
            .stderr_has("`pipe` is left out");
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
    world.ok("install ../kit.tar.gz").never_says("left out");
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
    let author = world.at("../kit");
    author.ok("check").stderr_has("`notes` is left out");
    author
        .ok("publish --registry ../registry --dry-run")
        .stderr_has("`notes` is left out");
    world.ok("info ../kit").stderr_has("`notes` is left out");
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
    let [from_git, from_archive, _] = routes(&world);
    for (project, spec) in [from_git, from_archive] {
        project.ok(&format!("install {spec}"));
        project
            .read("skillpm.lock")
            .has("sha256:befae5315ccc1df29d553a1017f7a34804d68dcf6328d0cb6c0ff14d7a4a6ec7");
    }
}
