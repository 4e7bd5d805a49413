//! Getting a package's exact files from git, folders and archives.

#[cfg(unix)]
use std::os::unix::fs::PermissionsExt;

use crate::support::http::gzip;
use crate::support::*;

const REVIEWER: &str = ".claude/skills/kit/agents/reviewer.md";

#[test]
fn a_failed_refresh_leaves_the_install_working() {
    let world = World::with(&kit());
    world.delete("../kit");
    world.refuses("update").has("cannot fetch");
    world.ok("check");
    world.ok("run flow --dry-run");
}

#[cfg(unix)]
#[test]
fn the_executable_bit_survives_every_route_and_is_in_the_digest() {
    let world = World::with(&[kit(), vec![file("hooks/run.sh", "true")]].concat());
    let digest = || {
        world
            .read("skillpm.lock")
            .lines()
            .find(|line| line.starts_with("digest"))
            .unwrap()
            .to_owned()
    };
    let plain = digest();
    std::fs::set_permissions(
        world.path("../kit/hooks/run.sh"),
        std::fs::Permissions::from_mode(0o755),
    )
    .unwrap();
    let url = world.commit("../kit", &[]);
    world.ok("update");
    assert_ne!(digest(), plain);
    world.git("../kit", "archive -o ../kit.tar.gz HEAD");
    world.ok("publish ../kit --registry ../registry");
    world.ok("registry add -g acme ../registry");
    for (index, spec) in [&url, "../kit.tar.gz", "../kit", "kit@acme"]
        .into_iter()
        .enumerate()
    {
        let project = world.beside(&format!("p{index}"));
        project.ok(&format!("install {spec}"));
        project.delete(".claude");
        project.ok("install --offline");
        assert_ne!(
            project
                .path(".claude/skills/kit/hooks/run.sh")
                .metadata()
                .unwrap()
                .permissions()
                .mode()
                & 0o100,
            0,
            "{spec}"
        );
    }
}

#[test]
fn the_lock_is_the_same_on_any_machine_and_hashes_only_upstreams_files() {
    let files = [
        agent("reviewer", "", "no manifest\nhere"),
        file(".gitattributes", "* text eol=crlf\n"),
    ];
    let world = World::with(&files);
    let other = world.beside("other").as_user("windows");
    other
        .write("~/.gitconfig", "[core]\nautocrlf = true\n")
        .write("~/.codex/config.toml", "")
        .write("~/.gemini/settings.json", "{}");
    other.ok(&format!(
        "install {}",
        url::Url::from_file_path(world.path("../kit")).unwrap()
    ));
    assert_eq!(other.tree("."), world.tree("."));
    world.read(REVIEWER).lacks("\r");
    let stored = world
        .tree("~/.cache/skillpm/store-v1")
        .into_values()
        .collect::<String>();
    assert!(
        world.exists(".claude/skills/kit/.claude-plugin/plugin.json")
            && !stored.contains("plugin.json")
    );
}

#[test]
fn a_submodule_is_named_and_never_installed_empty() {
    let world = World::new();
    let inner = world.commit("../inner", &kit());
    world.commit(
        "../market",
        &[marketplace(json!([{"name": "b", "source": "./plugins/b"}]))],
    );
    world.git(
        "../market",
        &format!("-c protocol.file.allow=always submodule add -q {inner} plugins/b"),
    );
    world
        .refuses(&format!(
            "install {} --plugin b",
            world.commit("../market", &[])
        ))
        .has("submodule");
}

#[test]
fn a_folder_and_its_publication_keep_the_authors_line_endings() {
    let world = World::new();
    let files = [
        file("run.bat", "@echo off\r\ngoto end\r\n:end\r\n"),
        file("form.pdf", "%PDF-1.4\r\n1 0 obj\n"),
    ];
    world.publish(&[&kit()[..], &files].concat());
    world.ok("registry add -g acme ../registry");
    for (name, spec) in [("from-folder", "../draft"), ("from-registry", "kit@acme")] {
        let project = world.beside(name);
        project.ok(&format!("install {spec}"));
        for (path, text) in &files {
            assert_eq!(
                &project.read(&format!(".claude/skills/kit/{path}")),
                text,
                "{spec}"
            );
        }
    }
}

#[test]
fn a_crlf_checkout_of_a_project_with_a_folder_package_is_in_sync() {
    let world = World::new();
    let flow = "[flows.long.steps.1]\nverify = \"\"\"\ntrue\ntrue\n\"\"\"";
    let files = [
        package("kit", "1.0.0", flow),
        skill(
            "long",
            "allowed-tools:\n  - Read",
            &format!("```!\ndate\npwd\n```\n{}", steps(2)),
        ),
        agent("reviewer", "tools: Read", "one\ntwo"),
    ];
    world.write(
        "skillpm.toml",
        "[project]\nhosts = [\"claude\", \"opencode\"]\n",
    );
    world
        .write_all("tools/kit", &files)
        .ok("install ./tools/kit --yes");

    let windows = world.cloned("windows", "-c core.autocrlf=true");
    windows.read("tools/kit/agents/reviewer.md").has("\r\n");
    windows.ok("check");
    windows.ok("install --locked");
    assert_eq!(windows.git(".", "diff --stat"), "");
}

fn lfs_pointer() -> (String, String) {
    let text = format!(
        "version https://git-lfs.github.com/spec/v1\noid sha256:{:064}\nsize 12345\n",
        1
    );
    file("skills/flow/form.docx", text)
}

#[test]
fn an_lfs_pointer_is_named_by_every_route() {
    let world = World::new();
    let url = world.commit("../kit", &[kit(), vec![lfs_pointer()]].concat());
    world.git("../kit", "archive -o ../kit.tar.gz HEAD");
    world
        .ok("publish ../kit --registry ../registry")
        .has("LFS")
        .has("form.docx");
    world.ok("registry add -g acme ../registry");

    for (index, spec) in [&url, "../kit.tar.gz", "../kit", "kit@acme"]
        .into_iter()
        .enumerate()
    {
        let project = world.beside(&format!("p{index}"));
        let output = project.ok(&format!("install {spec}"));
        assert_eq!(
            output
                .has("LFS")
                .err
                .matches("`skills/flow/form.docx`")
                .count(),
            1,
            "{spec}"
        );
        project.ok("info kit").has("form.docx");
        project.delete(".claude");
        project.ok("install --locked --offline").has("form.docx");
    }
}

#[test]
fn an_update_that_replaces_an_lfs_pointer_does_not_warn_of_it() {
    let world = World::with(&[kit(), vec![lfs_pointer()]].concat());
    world.commit("../kit", &[file("skills/flow/form.docx", "the form")]);
    world.ok("update").lacks("LFS");
}

#[test]
fn an_archive_of_several_members_or_with_padding_is_read_whole() {
    let world = World::new();
    world.commit("../kit", &kit());
    world.git("../kit", "archive -o ../kit.tar HEAD");
    let tar = std::fs::read(world.path("../kit.tar")).unwrap();
    let install = |name: &str, bytes: Vec<u8>| {
        let project = world.write("../kit.tar.gz", bytes).beside(name);
        project.ok("install ../kit.tar.gz");
        project.tree(".")
    };

    let plain = install("plain", gzip(&tar));
    assert_eq!(
        install("members", tar.chunks(700).flat_map(gzip).collect()),
        plain
    );
    assert_eq!(
        install("at-entries", tar.chunks(512).flat_map(gzip).collect()),
        plain
    );
    assert_eq!(
        install("padded", [gzip(&tar), vec![0; 512]].concat()),
        plain
    );
}

#[test]
fn the_pinned_language_does_not_depend_on_a_users_own_rules() {
    for (path, rule, is_tracked) in [
        ("~/.config/git/ignore", "*.ts", false),
        (".git/info/exclude", "*.ts", false),
        ("../.gitignore", "*.ts", false),
        ("~/.config/git/attributes", "*.ts linguist-vendored", true),
    ] {
        let world = World::with(&kit());
        world
            .write("a.py", "x")
            .write("b.ts", "longer")
            .write(path, rule);
        if is_tracked {
            world.commit(".", &[]);
        }
        world.ok("override reviewer mine --when language=python");
        world.read("skillpm.lock").has("language = \"typescript\"");
    }
}
