//! Input past a limit is refused by name, under a cap on memory, and nothing gets out of its
//! folder.

use std::io::Read;

use crate::support::http::{self, Response, gzip};
use crate::support::*;

const MIB: u64 = 1 << 20;

/// Runs skillpm so that it may hold at most 1 GiB of data.
fn run_capped(world: &World, arguments: &str) -> Output {
    let script = "ulimit -d 1048576; exec \"$0\" \"$@\"";
    world.run_program("sh", &format!("-c '{script}' '{BINARY}' {arguments}"))
}

#[track_caller]
fn assert_refused(world: &World, arguments: &str, message: &str) {
    run_capped(world, arguments).exits(1).stderr_has(message);
    assert!(!world.exists(".claude"));
    assert!(!world.exists("skillpm.lock"));
}

/// The header of a file in an archive. Its name is not checked.
fn tar_header(name: &str, size: u64) -> Vec<u8> {
    let mut header = tar::Header::new_gnu();
    header.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
    header.set_size(size);
    header.set_mode(0o644);
    header.set_cksum();
    header.as_bytes().to_vec()
}

/// An archive of files that have one byte each.
fn small_files(names: &[&str]) -> Vec<u8> {
    let mut tar = Vec::new();
    for name in names {
        tar.extend(tar_header(name, 1));
        tar.extend([0; 512]);
    }
    gzip(&tar)
}

/// An archive of files of zeros, each `size` long. It repeats one gzip member, to be quick to make.
fn large_files(names: &[&str], size: u64) -> Vec<u8> {
    let zeros = gzip(&vec![0; MIB as usize]).repeat((size / MIB) as usize);
    let mut archive = Vec::new();
    for name in names {
        archive.extend(gzip(&tar_header(name, size)));
        archive.extend(&zeros);
    }
    archive
}

#[track_caller]
fn assert_archive_refused(mut archive: Vec<u8>, message: &str) {
    let end_of_archive = gzip(&[0; 1024]);
    archive.extend(end_of_archive);
    assert_refused(
        World::new().write("../x.tar.gz", archive),
        "install ../x.tar.gz",
        message,
    );
}

#[test]
fn a_file_past_its_limit_is_refused() {
    assert_archive_refused(
        large_files(&["huge"], 4096 * MIB),
        "limit of 64 MiB for one file",
    );
}

#[test]
fn a_package_past_its_limit_is_refused() {
    assert_archive_refused(
        large_files(&["a", "b", "c", "d", "e"], 60 * MIB),
        "limit of 256 MiB unpacked",
    );
}

#[test]
fn a_definition_past_its_limit_is_refused() {
    assert_archive_refused(
        large_files(&["SKILL.md"], 3 * MIB),
        "limit of 2 MiB for one definition",
    );
}

#[test]
fn too_many_files_are_refused() {
    let headers: Vec<_> = (0..20_001)
        .map(|number| tar_header(&format!("f{number}"), 0))
        .collect();
    assert_archive_refused(gzip(&headers.concat()), "limit of 20,000 files");
}

#[test]
fn a_path_that_is_too_deep_is_refused() {
    let path = "a/".repeat(33) + "f";
    assert_archive_refused(small_files(&[&path]), "depth limit of 32");
}

#[test]
fn a_path_that_leaves_the_package_is_refused() {
    for (path, message) in [
        ("a/../../escaped", "`a/../../escaped` leaves its folder"),
        ("/tmp/escaped", "leaves its folder"),
        ("a\\..\\escaped", "backslash"),
        ("../Icon\r", "leaves its folder"),
        ("C:\\escaped", "leaves its folder"),
    ] {
        assert_archive_refused(small_files(&[path]), message);
    }
}

#[test]
fn names_that_some_disk_takes_for_one_are_refused() {
    for names in [["SKILL.md", "skill.md"], ["caf\u{e9}", "cafe\u{301}"]] {
        assert_archive_refused(small_files(&names), "clash");
    }
}

#[test]
fn frontmatter_past_its_limit_is_refused() {
    let world = World::with_source(&[skill("a", &format!("x: {}", "y".repeat(70_000)), "x")]);
    assert_refused(&world, "install ../kit", "limit of 64 KiB");
}

#[test]
fn json_that_nests_too_deep_is_refused() {
    let nested = file(
        ".claude-plugin/plugin.json",
        format!("{{\"x\": {}", "[".repeat(100_000)),
    );
    let world = World::with_source(&[nested, skill("a", "", "x")]);
    assert_refused(&world, "install ../kit", "recursion limit");
}

#[test]
fn frontmatter_that_would_explode_as_yaml_is_read_as_text() {
    let mut aliases = "k0: &k0 x\n".to_owned();
    for level in 1..30 {
        let previous = format!("*k{}, ", level - 1).repeat(9);
        aliases += &format!("k{level}: &k{level} [{previous}]\n");
    }
    let nested = format!("x: {}", "[".repeat(30_000));

    let world = World::with_source(&[skill("a", &aliases, "x"), skill("b", &nested, "x")]);
    run_capped(&world, "install ../kit")
        .exits(0)
        .stderr_has("is not valid YAML");
}

/// A body that never ends. In a debug build it is many times quicker than `std::io::repeat`.
struct Endless;

impl Read for Endless {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        static CHUNK: [u8; 8192] = [b'x'; 8192];
        CHUNK.as_slice().read(buffer)
    }
}

/// Starts a server whose every answer is endless, and returns its URL.
fn endless_server() -> String {
    http::serve(|_| Response {
        body: Box::new(Endless),
        ..Response::new(200, "")
    })
}

fn with_registry(url: &str) -> World {
    let world = World::new();
    world.write("skillpm.toml", format!("[registries]\nacme = \"{url}\""));
    world
}

#[test]
fn an_endless_download_is_cut_off() {
    let url = endless_server();
    assert_refused(
        &World::new(),
        &format!("install {url}/x.tar.gz"),
        "limit of 256 MiB",
    );
}

#[test]
fn an_endless_reply_of_a_model_is_cut_off() {
    let world = World::new().env("OPENAI_BASE_URL", endless_server());
    assert_refused(
        &world,
        "run -p go --model openai/x",
        "limit of 64 MiB for one reply",
    );
}

#[test]
fn an_endless_index_is_cut_off() {
    assert_refused(
        &with_registry(&endless_server()),
        "install x@acme",
        "limit of 32 MiB",
    );
}

#[test]
fn an_index_is_bounded_after_it_is_decoded() {
    let two_gib = gzip(&[b' '; 1 << 20]).repeat(2048);
    let url = http::serve(move |_| {
        Response::new(200, two_gib.clone()).header("content-encoding", "gzip")
    });
    assert_refused(&with_registry(&url), "install x@acme", "limit of 32 MiB");
}

#[test]
fn no_name_or_address_in_a_marketplace_becomes_a_path_or_an_option_to_git() {
    let world = World::new();
    let canary = world.path("../canary").display().to_string();
    let option = format!("--upload-pack=touch {canary}");
    let helper = format!("ext::sh -c touch% {canary}");
    let entries = marketplace(json!([
        {"name": "../up", "source": "./ok"},
        {"name": "climbs", "source": "../project"},
        {"name": "option", "source": {"source": "url", "url": option}},
        {"name": "helper", "source": {"source": "url", "url": helper}},
        {"name": "ref", "source": {"source": "url", "url": "https://example.com/x", "ref": option}},
    ]));
    world.write_all(
        "../market",
        &[entries, file("ok/agents/a.md", definition("a", "", "x"))],
    );

    for (name, message) in [
        ("../up", "cannot be a package name"),
        ("climbs", "leaves its folder"),
        ("option", "not a git URL"),
        ("helper", "not a git URL"),
        ("ref", "not a branch"),
    ] {
        assert_refused(
            &world,
            &format!("install ../market --plugin {name}"),
            message,
        );
    }
    world.paths("..").join("\n").lacks("canary");
}

#[test]
fn a_dependency_cannot_be_a_folder_outside_its_packages_repository() {
    let world = World::new();
    let url = world.commit(
        "../needy",
        &[package(
            "needy",
            "1.0.0",
            "[dependencies]\nloot = { path = \"../home\" }",
        )],
    );
    assert_refused(&world, &format!("install {url}"), "outside its repository");
}

#[test]
fn an_agents_name_takes_no_file_out_of_the_hosts_folders() {
    let world = World::with_source(&[file(
        "agents/a.md",
        definition("../../../../escaped", "", "x"),
    )]);
    world.write(
        "skillpm.toml",
        "[project]\nhosts = [\"claude\", \"gemini\"]\n",
    );
    world.ok("install ../kit");
    world.ok("override ../../../../escaped mine");

    let mut strays = world.paths("..");
    strays.retain(|path| path.contains("escaped"));
    for directory in ["project/.claude/agents/", "project/.gemini/agents/"] {
        strays.retain(|path| !path.starts_with(directory));
    }
    assert_eq!(strays, NONE);
}
