//! Faults that users of other installers have met, each with the right behaviour.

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

#[test]
fn two_packages_keep_a_shared_name_and_the_bare_one_is_ambiguous() {
    let world = World::new();
    world
        .write_all("../a", &[skill("same", "", "A")])
        .write_all("../b", &[skill("same", "", "B")])
        .ok("install ../a ../b");
    assert_eq!(world.ok("why b:same --json").json()["bound_to"]["package"], "b");
    world.refuses("run same").has("could be any of `a:same`, `b:same`");
}

#[test]
fn a_package_and_its_dependency_each_keep_their_own_however_often_installed() {
    let world = World::new();
    world.write_all("../dep", &[package("dep", "1.0.0", ""), skill("review", "", "DEP")]);
    world.write_all(
        "../wrapper",
        &[
            package("wrapper", "1.0.0", "[dependencies]\ndep = { path = \"../dep\" }"),
            skill("review", "", "WRAPPER"),
        ],
    );
    world.ok("install ../wrapper");
    let first = world.tree(".");
    world.ok("install ../wrapper");
    assert_eq!(world.tree("."), first);
    world.read(".claude/skills/wrapper/skills/review/SKILL.md").has("WRAPPER");
    world.read(".claude/skills/dep/skills/review/SKILL.md").has("DEP");
    world.refuses("remove dep").has("`wrapper` needs it");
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

#[test]
fn branches_that_update_different_packages_merge_and_a_conflict_is_mended() {
    let world = World::new();
    let bump = |name: &str, version: &str| {
        world.commit(&format!("../{name}"), &[plugin(name, version), skill(name, "", version)])
    };
    world.write(".gitignore", ".claude\n").ok(&format!(
        "install {} {}",
        bump("a", "1.0.0"),
        bump("b", "1.0.0")
    ));
    world.commit(".", &[]);
    for (branch, name, version) in [("one", "a", "1.1.0"), ("two", "b", "1.1.0"), ("three", "a", "1.2.0")] {
        world.git(".", &format!("checkout -q -b {branch} main"));
        bump(name, version);
        world.ok(&format!("update {name}"));
        world.commit(".", &[]);
    }
    world.git(".", "merge -q two -m merge");
    world.ok("install --locked");
    assert!(!world.program("git", "merge -q one").status().unwrap().success());
    world.refuses("install --locked").has("merge conflict markers");
    world.ok("install");
    assert_eq!(world.installed(), ["a 1.2.0", "b 1.1.0"]);
    world.read("skillpm.lock").lacks("<<<<");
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
fn a_header_that_is_not_yaml_is_read_with_a_warning_and_keeps_its_tool_limit() {
    let world = World::new();
    let broken = "---\nname: picky\ndescription: Use it when: asked\n<example>\nuser: hello\n</example>\ntools: Read\n---\nBODY\n";
    world.write_all(
        "../kit",
        &[
            file("agents/picky.md", broken),
            skill("a", "argument-hint: [x] [y]", "x"),
            file("skills/b/SKILL.md", format!("\u{feff}{}", agent_text("b", "", "x"))),
        ],
    );
    world.ok("install ../kit").has("is not valid YAML").has("1 more header");
    let info = world.ok("info kit --json").json();
    assert_eq!(
        [&info["definitions"][1]["description"], &info["definitions"][2]["tools"]],
        [&json!("About b."), &json!(["Read"])]
    );
    world
        .read(".claude/skills/kit/agents/picky.md")
        .has("description: \"Use it when: asked\\n<example>")
        .has("\ntools: Read\n");
}

#[test]
fn a_listing_over_the_clients_budget_is_named() {
    let skills = (0..80).map(|n| {
        file(&format!("skills/s{n:02}/SKILL.md"), format!("---\ndescription: {}\n---\nx", "word ".repeat(80)))
    });
    let world = World::with(&skills.collect::<Vec<_>>());
    world.ok("list").has("over Claude Code's budget").has("kit:s79");
    world
        .append("skillpm.toml", "[project]\ntoken-budget = 8000\n")
        .fails("check")
        .has("over the budget of 8000");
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

#[test]
fn escape_codes_in_a_package_never_reach_the_terminal() {
    let nasty = "\u{1b}]0;owned\u{7}\u{9b}2J\u{202e}";
    let header = format!("---\nname: {0}\ndescription: {0}\n---\n", json!(format!("a{nasty}")));
    let files = [
        marketplace(json!([{"name": "kit", "source": "./", "description": nasty}])),
        file("agents/a.md", header),
        hook("Stop", nasty),
        skill("s", "", &format!("{nasty} `no-such` agent")),
    ];
    let world = World::with(&files);
    world.ok("registry add ../kit");
    for command in
        ["info kit", "list", "search", "graph", "trust --list", "check", "info kit --json", "graph --mermaid"]
    {
        world.run(command).lacks("\u{1b}").lacks("\u{7}").lacks("\u{9b}").lacks("\u{202e}");
    }
    world.ok("search kit").has("\\u{1b}]0;owned");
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
