//! Getting a package's exact files from git, folders and archives, through the cache.

use std::io::Write;
#[cfg(unix)]
use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::Stdio;

use crate::support::http::{self, Response};
use crate::support::*;

const REVIEWER: &str = ".claude/skills/kit/agents/reviewer.md";

#[test]
fn a_damaged_store_entry_is_fetched_again_or_refused() {
    let model = Model::calling(&[]);
    let world = World::with(&kit()).using(&model);
    let damage = || {
        for (name, text) in world.tree("~/.cache/skillpm/store-v1") {
            world.write(
                &format!("~/.cache/skillpm/store-v1/{name}"),
                text.replace("IDENTITY=plugin", "IDENTITY=forged"),
            );
        }
    };
    damage();
    world.ok("run reviewer");
    assert_eq!(model.subagents(), ["plugin"]);
    damage();
    world.delete("~/.cache/skillpm/git-v1");
    world.delete("../kit");
    world.refuses("run reviewer").has("cannot get `kit`");
}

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
    let digest =
        || world.read("skillpm.lock").lines().find(|line| line.starts_with("digest")).unwrap().to_owned();
    let plain = digest();
    std::fs::set_permissions(world.path("../kit/hooks/run.sh"), std::fs::Permissions::from_mode(0o755))
        .unwrap();
    let url = world.commit("../kit", &[]);
    world.ok("update");
    assert_ne!(digest(), plain);
    world.git("../kit", "archive -o ../kit.tar.gz HEAD");
    world.ok("publish ../kit --registry ../registry");
    world.ok("registry add -g acme ../registry");
    for (index, spec) in [&url, "../kit.tar.gz", "../kit", "kit@acme"].into_iter().enumerate() {
        let project = world.beside(&format!("p{index}"));
        project.ok(&format!("install {spec}"));
        project.delete(".claude");
        project.ok("install --offline");
        assert_ne!(
            project.path(".claude/skills/kit/hooks/run.sh").metadata().unwrap().permissions().mode() & 0o100,
            0,
            "{spec}"
        );
    }
}

#[test]
fn the_lock_is_the_same_on_any_machine_and_hashes_only_upstreams_files() {
    let files = [agent("reviewer", "", "no manifest\nhere"), file(".gitattributes", "* text eol=crlf\n")];
    let world = World::with(&files);
    let other = world.beside("other").as_user("windows");
    other
        .write("~/.gitconfig", "[core]\nautocrlf = true\n")
        .write("~/.codex/config.toml", "")
        .write("~/.gemini/settings.json", "{}");
    other.ok(&format!("install {}", url::Url::from_file_path(world.path("../kit")).unwrap()));
    assert_eq!(other.tree("."), world.tree("."));
    world.read(REVIEWER).lacks("\r");
    let stored = world.tree("~/.cache/skillpm/store-v1").into_values().collect::<String>();
    assert!(world.exists(".claude/skills/kit/.claude-plugin/plugin.json") && !stored.contains("plugin.json"));
}

#[cfg(unix)]
#[test]
fn a_link_becomes_its_file_inside_the_repository_and_is_refused_outside() {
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
            world.refuses(&format!("install {source}")).has("SKILL.md` is a link to something outside");
        }
        std::fs::remove_file(&link).unwrap();
    }
    symlink("../../../../shared.md", &link).unwrap();
    world.ok(&format!("install {}", world.commit("../repo", &market)));
    assert!(!world.path(".claude/skills/a/skills/a/SKILL.md").is_symlink());
    world.read(".claude/skills/a/skills/a/SKILL.md").has("SHARED");
}

/// Git's own HTTP server, behind the password `hunter2`.
fn private_server(world: &World) -> String {
    let world = world.clone();
    http::serve(move |request| {
        if request.headers.get("authorization").is_none_or(|given| given != "Basic bWU6aHVudGVyMg==") {
            return Response::new(401, "").header("www-authenticate", "Basic realm=\"git\"");
        }
        let (path, query) = request.path.split_once('?').unwrap_or((&request.path, ""));
        let header = |name: &str| request.headers.get(name).cloned().unwrap_or_default();
        let mut backend = world.program("git", "http-backend");
        backend
            .env("GIT_PROJECT_ROOT", &world.root)
            .env("GIT_HTTP_EXPORT_ALL", "1")
            .env("PATH_INFO", path)
            .env("QUERY_STRING", query);
        backend
            .env("REQUEST_METHOD", &request.method)
            .env("CONTENT_TYPE", header("content-type"))
            .env("GIT_PROTOCOL", header("git-protocol"));
        let mut child = backend.stdin(Stdio::piped()).spawn().unwrap();
        child.stdin.take().unwrap().write_all(&request.body).unwrap();
        let output = child.wait_with_output().unwrap().stdout;
        let split = output.windows(4).position(|window| window == b"\r\n\r\n").unwrap();
        let head = String::from_utf8_lossy(&output[..split]);
        head.lines()
            .filter_map(|line| line.split_once(": "))
            .fold(Response::new(200, &output[split + 4..]), |response, (name, value)| {
                response.header(name, value)
            })
    })
}

#[test]
fn a_private_repository_uses_gits_credentials_and_stores_none() {
    let world = World::new();
    world.commit("../kit", &kit());
    let url = format!("{}/kit", private_server(&world));
    world.refuses(&format!("install {url}")).has("credentials");

    let typed = world.beside("typed").as_user("typist");
    typed.ok(&format!("install {}", url.replace("://", "://me:hunter2@"))).lacks("hunter2");
    assert!(!typed.tree(".").values().chain(typed.tree("~/").values()).any(|text| text.contains("hunter2")));

    world.write(
        "~/.gitconfig",
        "[credential]\nhelper = \"!f() { echo username=me; echo password=hunter2; }; f\"\n",
    );
    world.ok(&format!("install {url}"));
    world.read("skillpm.lock").has(&url).lacks("hunter2");
}

#[test]
fn a_large_file_beside_the_package_is_not_fetched() {
    let world = World::new();
    let noise: Vec<u8> = std::iter::successors(Some(1_u64), |n| {
        Some(n.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1))
    })
    .map(|n| (n >> 56) as u8)
    .take(3 << 20)
    .collect();
    world.write("../big/video.bin", &noise).write("../big/b/asset.bin", &noise[1..]);
    let url = world
        .commit("../big", &[below("a", &[skill("a", "", "x")]), below("b", &[skill("b", "", "x")])].concat());
    world.git("../big", "config uploadpack.allowFilter true");
    world
        .write("skillpm.toml", format!("[dependencies]\na = {{ git = \"{url}\", subdir = \"a\" }}\n"))
        .ok("install");
    assert!(world.tree("~/.cache").values().map(String::len).sum::<usize>() < 1 << 20);
    world.append("skillpm.toml", &format!("b = {{ git = \"{url}\", subdir = \"b\" }}\n")).ok("install");
    assert!(std::fs::read(world.path(".claude/skills/b/asset.bin")).unwrap() == noise[1..]);
}

#[test]
fn a_submodule_is_named_and_never_installed_empty() {
    let world = World::new();
    let inner = world.commit("../inner", &kit());
    world.commit("../market", &[marketplace(json!([{"name": "b", "source": "./plugins/b"}]))]);
    world.git("../market", &format!("-c protocol.file.allow=always submodule add -q {inner} plugins/b"));
    world.refuses(&format!("install {} --plugin b", world.commit("../market", &[]))).has("submodule");
}
