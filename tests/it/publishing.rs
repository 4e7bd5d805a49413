//! Making a package, publishing it, and fetching it from a registry that may misbehave.

use std::io::Read;
use std::sync::{Arc, Mutex};

use crate::support::http::{self, Incoming, Response};
use crate::support::model::to;
use crate::support::world::Output;
use crate::support::*;

#[test]
fn a_new_package_is_published_installed_overridden_and_run() {
    let model = Model::calling(&[("Agent", to("helper-worker"))]);
    let world = World::new().using(&model);
    world.ok("new ../helper");
    let author = World {
        project: world.path("../helper"),
        ..world.clone()
    };
    author.ok("check").lacks("warning");
    author
        .ok("publish --registry ../registry")
        .has("Published helper v0.1.0");
    world.fails("new ../helper").has("already exists");

    world.ok("registry add acme ../registry");
    world.ok("search question").has("helper").lacks("pr-review");
    world.ok("install helper");
    world
        .own_agent("mine", "", "IDENTITY=mine")
        .ok("override helper-worker mine");
    world.ok("run");
    assert_eq!(model.subagents(), ["mine"]);
}

#[test]
fn the_built_in_packages_pass_the_linter_and_keep_their_digests() {
    let world = World::new();
    let mut digests = String::new();
    for version in walkdir::WalkDir::new(concat!(env!("CARGO_MANIFEST_DIR"), "/builtin"))
        .min_depth(2)
        .max_depth(2)
        .sort_by_file_name()
        .into_iter()
        .flatten()
    {
        let packed = world
            .ok(&format!(
                "publish '{}' --registry ../none --dry-run --json",
                version.path().display()
            ))
            .json();
        assert_eq!(packed["diagnostics"], json!([]));
        digests += &format!(
            "{} {} {}\n",
            packed["name"], packed["version"], packed["digest"]
        )
        .replace('"', "");
    }
    // Locks hold these, so a line may be added and never changed.
    snapbox::assert_data_eq!(digests, snapbox::file!["../fixtures/builtin-digests.txt"]);
}

#[test]
fn an_archive_is_reproducible_holds_no_secret_and_is_never_replaced() {
    let world = World::new();
    let files = [
        package("kit", "1.0.0", ""),
        skill("a", "", "x"),
        file(".env", "S"),
        file("sub/.env.local", "S"),
        file(".gitignore", "*.log"),
        file("debug.log", "S"),
    ];
    world.publish(&files);
    let first = world.tree("../registry");
    assert_eq!(
        world
            .ok("publish ../draft --registry ../registry --json")
            .json()["files"],
        json!([".gitignore", "skillpm.toml", "skills/a/SKILL.md"])
    );
    world.delete("../registry");
    world.publish(&files);
    world
        .append("../draft/skills/a/SKILL.md", "changed")
        .fails("publish ../draft --registry ../registry")
        .has("never replaced");
    assert_eq!(world.tree("../registry"), first);
}

#[test]
fn the_linter_finds_what_would_break_a_package() {
    let world = World::new();
    let manifest = package(
        "kit",
        "1.0.0",
        "entry = \"flw\"\n[slots.open]\n[flows.flow.steps]\n1 = { next = \"3\" }\n3 = { next = \"1\" }",
    );
    world.write_all(
        ".",
        &[
            manifest,
            skill(
                "flow",
                "",
                &format!("{}subagent_type: \"ghost\" and open", steps(3)),
            ),
        ],
    );
    let output = world.fails("check");
    output
        .has("did you mean `flow`?")
        .has("step 2 of the flow `kit:flow` is unreachable")
        .has("loop without a bound")
        .has("`ghost`")
        .lacks("agent `open`");
    world.fails("publish --registry ../registry");
    assert!(!world.exists("../registry"));
    world
        .append("skillpm.toml", "9 = {}\n")
        .fails("check")
        .has("unknown step `9`");
}

#[test]
fn eight_publishers_at_once_lose_no_version() {
    let world = World::new();
    eight_publishers(&world, "../registry");
    assert_eq!(
        world
            .read("../registry/index/kit.json")
            .matches("\"digest\"")
            .count(),
        8
    );
    world.read("../registry/catalogue.json").has("1.7.0");
}

pub fn eight_publishers(world: &World, registry: &str) {
    let start = |n: usize| {
        world
            .write_all(
                &format!("../v{n}"),
                &[package("kit", &format!("1.{n}.0"), ""), skill("a", "", "x")],
            )
            .spawn(&format!("publish ../v{n} --registry {registry}"))
    };
    for child in (0..8).map(start).collect::<Vec<_>>() {
        Output::of(child).exits(0);
    }
}

/// A project whose registry is served by `answer`, and the requests that it gets.
fn served(
    answer: impl Fn(&Incoming, usize, Response) -> Response + Send + Sync + 'static,
) -> (World, Arc<Mutex<Vec<Incoming>>>) {
    let (world, log) = (World::new(), Arc::<Mutex<Vec<Incoming>>>::default());
    world.publish(&[package("kit", "1.0.0", ""), skill("a", "", "RIGHT")]);
    world.publish(&[package("unrelated", "1.0.0", ""), skill("a", "", "x")]);
    let (root, seen) = (world.path("../registry"), log.clone());
    let url = http::serve(move |request| {
        let earlier = seen
            .lock()
            .unwrap()
            .iter()
            .filter(|old| old.path == request.path)
            .count();
        seen.lock().unwrap().push(request.clone());
        answer(&request, earlier, Response::file(&root, &request))
    });
    world
        .write("skillpm.toml", format!("[registries]\nacme = \"{url}\"\n"))
        .write(
            "~/.config/skillpm/config.toml",
            format!("[tokens]\n\"{url}\" = \"TOKEN\"\n"),
        );
    (world, log)
}

#[test]
fn a_passing_fault_is_retried_and_a_lasting_one_changes_nothing() {
    type Fault = fn() -> Response;
    let faults: [(Fault, &str); 4] = [
        (|| Response::new(429, "").header("retry-after", 0), "429"),
        (|| Response::new(500, "").header("retry-after", 0), "500"),
        (
            || Response::new(200, "half").header("content-length", 999),
            "connection failed",
        ),
        (|| Response::new(404, ""), "was not found"),
    ];
    for (fault, message) in faults {
        let (world, _) = served(move |request, _, file| {
            if request.path.ends_with(".gz") {
                fault()
            } else {
                file
            }
        });
        world.refuses("install kit@acme").has(message);
    }
    for (fault, _) in &faults[..3] {
        let fault = *fault;
        let (world, _) = served(move |_, earlier, file| if earlier == 0 { fault() } else { file });
        world.ok("install kit@acme");
        world
            .read(".claude/skills/kit/skills/a/SKILL.md")
            .has("RIGHT");
    }
}

#[test]
fn a_changed_archive_is_refused_even_when_its_index_agrees() {
    let (world, _) = served(|_, _, file| file);
    world.ok("install kit@acme");
    let index = world.read("../registry/index/kit.json");
    world.delete("../registry");
    world.publish(&[package("kit", "1.0.0", ""), skill("a", "", "WRONG")]);
    world
        .refuses("update")
        .has("has replaced the files of `kit` 1.0.0");
    world
        .write("../registry/index/kit.json", index)
        .as_user("stranger")
        .refuses("install")
        .has("expected digest");
}

#[test]
fn an_install_asks_only_for_what_it_needs_and_revalidates() {
    let (world, log) = served(|request, _, file| {
        if request.headers.contains_key("if-none-match") {
            Response::new(304, "")
        } else {
            file.header("etag", "\"1\"")
        }
    });
    world.ok("install kit");
    world.ok("update");
    let asked: Vec<_> = log
        .lock()
        .unwrap()
        .iter()
        .map(|it| (it.path.clone(), it.headers.contains_key("if-none-match")))
        .collect();
    assert_eq!(
        asked,
        [
            ("/index/kit.json".into(), false),
            ("/archives/kit/kit-1.0.0.tar.gz".into(), false),
            ("/index/kit.json".into(), true)
        ]
    );
}

#[test]
fn a_token_does_not_follow_a_redirect_to_another_origin() {
    let (mirror, mirror_log) = served(|_, _, file| file);
    let elsewhere = mirror
        .read("skillpm.toml")
        .split('"')
        .nth(1)
        .unwrap()
        .to_owned();
    let (world, log) = served(move |request, _, _| {
        Response::new(302, "").header("location", format!("{elsewhere}{}", request.path))
    });
    world.ok("install kit@acme");
    let tokens = |log: &Mutex<Vec<Incoming>>| {
        log.lock()
            .unwrap()
            .iter()
            .map(|it| it.headers.get("authorization").cloned())
            .collect::<Vec<_>>()
    };
    assert_eq!(
        (tokens(&log), tokens(&mirror_log)),
        (vec![Some("Bearer TOKEN".to_owned()); 2], vec![None; 2])
    );
}

#[test]
fn a_proxy_is_honoured() {
    let world = World::new();
    world.publish(&[package("kit", "1.0.0", ""), skill("a", "", "x")]);
    let root = world.path("../registry");
    let proxy = http::serve(move |request| {
        Response::file(
            &root,
            &Incoming {
                path: request.path.replace("http://registry.invalid", ""),
                ..request
            },
        )
    });
    world.write(
        "skillpm.toml",
        "[registries]\nacme = \"http://registry.invalid\"\n",
    );
    world.env("http_proxy", proxy).ok("install kit@acme");
}

#[test]
fn a_registry_in_the_home_folder_is_published_to_by_its_name() {
    let world = World::new();
    world.write_all(
        "../one",
        &[package("kit", "1.0.0", ""), skill("a", "", "x")],
    );
    world.write_all(
        "../two",
        &[package("kit", "2.0.0", ""), skill("a", "", "SECOND")],
    );
    world.ok(&format!(
        "publish ../one --registry {}",
        world.path("~/shelf").display()
    ));
    world.ok("registry add team '~/shelf'");
    world.read("skillpm.toml").has("~/shelf");

    world.ok("publish ../two --registry team");
    assert!(!world.exists("~"));
    world.ok("install kit");
    world
        .read(".claude/skills/kit/skills/a/SKILL.md")
        .has("SECOND");
}

#[test]
fn fields_that_we_do_not_know_survive_publish_and_yank() {
    let world = World::new();
    let release = |name, version| {
        [
            package(name, version, "[dependencies]\ntest-runner = \"1\""),
            skill("a", "", "x"),
        ]
    };
    world.publish(&release("kit", "1.0.0"));
    world.publish(&release("other", "1.0.0"));
    let places = [
        ("config.json", ""),
        ("index/kit.json", ""),
        ("index/kit.json", "/releases/0"),
        ("index/kit.json", "/releases/0/dependencies/0"),
        ("catalogue.json", ""),
        ("catalogue.json", "/packages/0"),
        ("catalogue.json", "/packages/1"),
    ];
    let read =
        |path| serde_json::from_str::<Value>(&world.read(&format!("../registry/{path}"))).unwrap();
    let signature = json!({"keys": ["a", null], "serial": u64::MAX});
    for (path, pointer) in places {
        let mut document = read(path);
        document.pointer_mut(pointer).unwrap()["signature"] = signature.clone();
        world.write(&format!("../registry/{path}"), document.to_string());
    }

    world.publish(&release("kit", "1.1.0"));
    world.ok("yank kit@1.0.0 --registry ../registry");
    for (path, pointer) in places {
        assert_eq!(
            read(path).pointer(pointer).unwrap()["signature"],
            signature,
            "{path} {pointer}"
        );
    }
    world.ok("registry add acme ../registry");
    world
        .ok("search kit --json")
        .has("1.1.0")
        .lacks("signature");
}

fn gzip_encoded(mut file: Response) -> Response {
    let mut bytes = Vec::new();
    file.body.read_to_end(&mut bytes).unwrap();
    Response::new(file.status, http::gzip(&bytes)).header("content-encoding", "gzip")
}

#[test]
fn a_registry_may_send_every_file_gzip_encoded() {
    let (world, _) = served(|_, _, file| gzip_encoded(file));
    world.ok("install kit");
    world.ok("update --offline");
}

#[test]
fn an_archive_whose_own_compression_is_declared_as_its_encoding_installs() {
    let (world, _) = served(|request, _, file| {
        if request.path.ends_with(".gz") {
            file.header("content-encoding", "gzip")
        } else {
            file
        }
    });
    world.ok("install kit");
}

#[test]
fn a_registry_that_never_answers_is_waited_for_once() {
    let (world, log) = served(|_, _, _| http::never());
    world
        .env("SKILLPM_NETWORK_TIMEOUT", 2)
        .refuses("install kit@acme")
        .has("did not answer in time");
    assert_eq!(log.lock().unwrap().len(), 1);
}
