//! Input past a limit is refused by name, under a cap on memory, and nothing gets out of its folder.

use std::io::Read;

use crate::support::http::{self, Response};
use crate::support::world::{BINARY, Output};
use crate::support::*;

/// Runs a command that may hold at most 1 GiB of data.
#[track_caller]
fn capped(world: &World, arguments: &str) -> Output {
    Output::of(
        world
            .program(
                "sh",
                &format!("-c 'ulimit -d 1048576; exec \"$0\" \"$@\"' '{BINARY}' {arguments}"),
            )
            .spawn()
            .unwrap(),
    )
}

#[track_caller]
fn refused(world: &World, arguments: &str, message: &str) {
    capped(world, arguments).exits(1).has(message);
    assert!(!world.exists(".claude") && !world.exists("skillpm.lock"));
}

/// Writes `../x.tar.gz`, with names that are not checked. A file that is `size` long is all zeros.
fn archive(world: &World, entries: impl IntoIterator<Item = (String, u64)>) {
    let gzip = flate2::write::GzEncoder::new(
        std::fs::File::create(world.path("../x.tar.gz")).unwrap(),
        flate2::Compression::fast(),
    );
    let mut builder = tar::Builder::new(gzip);
    for (name, size) in entries {
        let mut header = tar::Header::new_gnu();
        header.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
        header.set_size(size);
        header.set_mode(0o644);
        header.set_cksum();
        builder
            .append(&header, std::io::repeat(0).take(size.min(64 << 20)))
            .unwrap();
    }
    builder.into_inner().unwrap().finish().unwrap();
}

#[test]
fn an_archive_past_a_limit_or_with_a_bad_path_is_refused() {
    let world = World::new();
    let one = |name: &str, size| vec![(name.to_owned(), size)];
    for (entries, message) in [
        (one("huge", 1 << 32), "limit of 64 MiB for one file"),
        (
            (0..5).map(|n| (format!("f{n}"), 60 << 20)).collect(),
            "limit of 256 MiB unpacked",
        ),
        (
            (0..20_001).map(|n| (format!("f{n}"), 0)).collect(),
            "limit of 20,000 files",
        ),
        (one(&("a/".repeat(33) + "f"), 0), "depth limit of 32"),
        (
            one("SKILL.md", 3 << 20),
            "limit of 2 MiB for one definition",
        ),
        (
            one("a/../../escaped", 1),
            "`a/../../escaped` leaves its folder",
        ),
        (one("/tmp/escaped", 1), "leaves its folder"),
        (one("a\\..\\escaped", 1), "backslash"),
        (one("../Icon\r", 1), "leaves its folder"),
        (one("C:\\escaped", 1), "leaves its folder"),
        ([one("SKILL.md", 1), one("skill.md", 1)].concat(), "clash"),
        (
            [one("caf\u{e9}", 1), one("cafe\u{301}", 1)].concat(),
            "clash",
        ),
    ] {
        archive(&world, entries);
        refused(&world, "install ../x.tar.gz", message);
    }
}

#[test]
fn a_header_that_is_huge_is_refused_and_one_that_would_explode_is_read_as_text() {
    let world = World::new();
    world.write_all(
        "../kit",
        &[skill("a", &format!("x: {}", "y".repeat(70_000)), "x")],
    );
    refused(&world, "install ../kit", "limit of 64 KiB");
    let bomb: String = (1..30)
        .map(|n| format!("k{n}: &k{n} [{}]\n", format!("*k{}, ", n - 1).repeat(9)))
        .collect();
    world.write_all(
        "../kit",
        &[
            skill("a", &format!("k0: &k0 x\n{bomb}"), "x"),
            skill("b", &format!("x: {}", "[".repeat(30_000)), "x"),
        ],
    );
    world.write(
        "../kit/.claude-plugin/plugin.json",
        format!("{{\"x\": {}", "[".repeat(100_000)),
    );
    refused(&world, "install ../kit", "recursion limit");
    world.delete("../kit/.claude-plugin");
    capped(&world, "install ../kit")
        .exits(0)
        .has("is not valid YAML");
}

#[test]
fn an_endless_download_or_model_stream_is_cut_off() {
    let url = http::serve(|_| Response {
        body: Box::new(std::io::repeat(b'x')),
        ..Response::new(200, "")
    });
    let world = World::new().env("OPENAI_BASE_URL", &url);
    refused(
        &world,
        &format!("install {url}/x.tar.gz"),
        "limit of 256 MiB",
    );
    refused(
        &world,
        "run -p go --model openai/x",
        "limit of 64 MiB for one reply",
    );
    refused(
        world.write("skillpm.toml", format!("[registries]\nacme = \"{url}\"")),
        "install x@acme",
        "limit of 32 MiB",
    );
}

#[test]
fn an_index_is_bounded_after_it_is_decoded() {
    let bomb = http::gzip(&[b' '; 1 << 20]).repeat(2048);
    let url =
        http::serve(move |_| Response::new(200, bomb.clone()).header("content-encoding", "gzip"));
    let world = World::new();
    world.write("skillpm.toml", format!("[registries]\nacme = \"{url}\""));
    refused(&world, "install x@acme", "limit of 32 MiB");
}

#[test]
fn hidden_characters_are_reported_on_install() {
    let world = World::new();
    world
        .write_all("../kit", &[skill("a", "", "Be kind.\u{E0041}")])
        .ok("install ../kit")
        .has("U+E0041")
        .has("SKILL.md:5:9");
}

#[test]
fn no_name_or_address_in_a_package_becomes_a_path_or_an_option_to_git() {
    let world = World::new();
    let canary = world.path("../canary").display().to_string();
    let entries = json!([
        {"name": "../up", "source": "./ok"},
        {"name": "climbs", "source": "../project"},
        {"name": "option", "source": {"source": "url", "url": format!("--upload-pack=touch {canary}")}},
        {"name": "helper", "source": {"source": "url", "url": format!("ext::sh -c touch% {canary}")}},
        {"name": "ref", "source": {"source": "url", "url": "https://example.com/x", "ref": format!("--upload-pack=touch {canary}")}},
    ]);
    world.write_all(
        "../market",
        &[
            marketplace(entries),
            file("ok/agents/a.md", agent_text("../../../../escaped", "", "x")),
        ],
    );
    for (name, message) in [
        ("../up", "cannot be a package name"),
        ("climbs", "leaves its folder"),
        ("option", "not a git URL"),
        ("helper", "not a git URL"),
        ("ref", "not a branch"),
    ] {
        refused(
            &world,
            &format!("install ../market --plugin {name}"),
            message,
        );
    }
    let needy = world.commit(
        "../needy",
        &[package(
            "needy",
            "1.0.0",
            "[dependencies]\nloot = { path = \"../home\" }",
        )],
    );
    refused(
        &world,
        &format!("install {needy}"),
        "outside its repository",
    );

    world
        .write(
            "skillpm.toml",
            "[project]\nhosts = [\"claude\", \"gemini\"]\n",
        )
        .ok("install ../market/ok");
    world.ok("override ../../../../escaped mine");
    let strays: Vec<_> = world
        .tree("..")
        .into_keys()
        .filter(|path| path.contains("escaped") || path.contains("canary"))
        .collect();
    assert!(
        strays
            .iter()
            .all(|path| path.starts_with("project/.claude/agents/")
                || path.starts_with("project/.gemini/agents/")),
        "{strays:?}"
    );
}

#[test]
fn a_forged_record_deletes_nothing_outside_its_folder() {
    let world = World::with(&kit());
    let path = ".claude/skills/kit/.skillpm.json";
    let mut record: Value = serde_json::from_str(&world.read(path)).unwrap();
    world.write(
        "precious",
        world.read(".claude/skills/kit/agents/reviewer.md"),
    );
    record["files"]["../../../precious"] = record["files"]["agents/reviewer.md"].clone();
    world
        .write(path, record.to_string())
        .refuses("remove kit")
        .has("is damaged");
    world.ok("remove kit --force");
    assert!(world.exists("precious"));
}
