//! The ways in which skillpm reaches its users: the wheel, the npm packages, the crate and pre-commit.

use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::Command;

use regex::Regex;
use rustix::process::{Pid, Signal, kill_process};
use walkdir::WalkDir;

use crate::support::*;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");
const VERSION: &str = env!("CARGO_PKG_VERSION");
const ARCH: &str = std::env::consts::ARCH;

/// What is said when Claude Code will not find skillpm.
const OUT_OF_REACH: &str = "`skillpm` is on `PATH` only while `uvx` or `npx` runs it";

/// Packs `binary` into `../packages`, both for this machine and, as npm must pass it over, for Windows.
fn pack(world: &World, binary: &str) -> Output {
    let arguments = format!(
        "-B '{ROOT}/release/package.py' ../packages --level 0 \
        '{ARCH}-unknown-linux-gnu={binary}' x86_64-pc-windows-msvc=/bin/true"
    );
    world.run_program("python3", &arguments)
}

/// Serves the npm packages in `../packages` as a registry, and returns the arguments with which
/// `npx` runs skillpm from it.
fn npx_arguments(world: &World) -> String {
    let packages = world.path("../packages");
    let url = http::serve(move |request| http::Response::file(&packages, &request));

    for file in world.paths("../packages") {
        let Some(name) = file.strip_suffix(&format!("-{VERSION}.tgz")) else {
            continue;
        };
        let extract = format!("-xzOf ../packages/{file} --occurrence package/package.json");
        let mut manifest = world.run_program("tar", &extract).exits(0).json();
        manifest["dist"] = json!({"tarball": format!("{url}/{file}")});
        let listing = json!({"name": name, "dist-tags": {"latest": VERSION}, "versions": {VERSION: manifest}});
        world.write_json(&format!("../packages/{name}"), &listing);
    }
    format!("--yes --no-audit --no-update-notifier --ignore-scripts --registry {url} skillpm-cli")
}

/// Does the main job with `command`, which is given the arguments of skillpm.
fn main_job(world: &World, command: &str) -> Output {
    let script = format!("{ROOT}/release/try-binary.sh");
    world.run_program(script, command).exits(0)
}

/// Returns a world in which npm has installed the launcher, with the shell's `script` as its binary.
fn launching(script: &str) -> World {
    let world = World::new();
    let cpu = if ARCH == "x86_64" { "x64" } else { "arm64" };
    let binary = format!("node_modules/skillpm-cli-linux-{cpu}/skillpm");
    world.write(&binary, format!("#!/bin/sh\n{script}\n"));
    world.chmod(&binary, 0o755);
    world.write("launcher.js", include_str!("../../../release/launcher.js"));
    world
}

#[test]
#[ignore = "needs uv"]
fn the_main_job_runs_from_the_wheel() {
    let world = World::new();
    pack(&world, BINARY).exits(0);

    let wheels = world.path("../packages");
    let wheels = wheels.display();
    let uvx = format!("uvx --no-index --find-links {wheels} --from skillpm-cli skillpm");
    main_job(&world, &uvx).stderr_has(OUT_OF_REACH);
}

#[test]
#[ignore = "needs npm"]
fn the_main_job_runs_from_the_npm_packages() {
    let world = World::new();
    pack(&world, BINARY).exits(0);

    let npx = format!("npx {}", npx_arguments(&world));
    main_job(&world, &npx).stderr_has(OUT_OF_REACH);
}

#[test]
#[ignore = "needs Python"]
fn the_training_of_the_published_binary_runs_to_its_end() {
    let arguments = format!("-B '{ROOT}/benches/training.py' '{BINARY}'");
    World::new()
        .run_program("python3", &arguments)
        .exits(0)
        .stdout_has("Found by our reviewer");
}

#[test]
#[ignore = "needs Python and binutils"]
fn the_wheels_tag_names_the_newest_glibc_among_the_binarys_symbols() {
    let world = World::new();
    pack(&world, "/bin/cat").exits(0);

    let symbols = world.run_program("objdump", "-T /bin/cat").exits(0).stdout;
    let version = Regex::new(r"GLIBC_2\.(\d+)").unwrap();
    let minors = version.captures_iter(&symbols);
    let newest = minors.map(|found| found[1].parse::<u32>().unwrap()).max();
    let tag = format!("manylinux_2_{}_{ARCH}", newest.unwrap());
    assert!(world.exists(&format!(
        "../packages/skillpm_cli-{VERSION}-py3-none-{tag}.whl"
    )));
}

#[test]
#[ignore = "needs Python and binutils"]
fn a_binary_that_not_every_linux_can_load_is_not_packed() {
    let script = format!("{ROOT}/action/run.sh");
    for (binary, cause) in [(&*script, "not an ELF file"), ("/bin/bash", "libtinfo")] {
        pack(&World::new(), binary).exits(1).stderr_has(cause);
    }
}

#[test]
#[ignore = "needs Python and binutils"]
fn every_packed_file_has_its_checksum() {
    let world = World::new();
    pack(&world, "/bin/true").exits(0);

    let checked = world.shell("cd ../packages && sha256sum --check --strict SHA256SUMS");
    assert_eq!(checked.lines().count(), 7);
    assert_eq!(world.paths("../packages").len(), 8);
}

#[test]
#[ignore = "needs Node.js"]
fn the_launcher_passes_on_a_signal_and_the_exit_code() {
    for (signal, name) in [
        (Signal::INT, "INT"),
        (Signal::TERM, "TERM"),
        (Signal::HUP, "HUP"),
    ] {
        let script = format!("sleep 300 & trap 'kill $!; exit 7' {name}; : >ready; wait");
        let world = launching(&script);
        let launcher = world.program("node", "launcher.js").spawn().unwrap();
        wait_until(|| world.exists("ready"));

        kill_process(Pid::from_child(&launcher), signal).unwrap();
        Output::of(launcher).exits(7);
    }
}

#[test]
#[ignore = "needs Node.js"]
fn the_launcher_dies_of_the_signal_that_ended_the_binary() {
    let world = launching("kill -TERM $$");
    let status = world.program("node", "launcher.js").status().unwrap();
    assert_eq!(status.signal(), Some(Signal::TERM.as_raw()));
}

#[test]
#[ignore = "needs Node.js"]
fn the_launcher_names_the_package_that_is_missing() {
    launching("")
        .delete("node_modules")
        .run_program("node", "launcher.js")
        .exits(1)
        .stderr_has("error: the package `skillpm-cli-linux-");
}

#[test]
#[ignore = "needs pre-commit"]
fn pre_commit_stops_a_commit_that_fails_the_check() {
    let world = World::with_builtin("pr-review").first_on_path("../bin");
    world.link("../bin/skillpm", BINARY);
    let hooks = include_str!("../../../.pre-commit-hooks.yaml");
    let url = world.commit("../skillpm", &[file(".pre-commit-hooks.yaml", hooks)]);
    let commit = world.git("../skillpm", "rev-parse HEAD");
    let config =
        json!({"repos": [{"repo": url, "rev": commit, "hooks": [{"id": "skillpm-check"}]}]});
    world.write_json(".pre-commit-config.yaml", &config);
    world.run_program("pre-commit", "install").exits(0);
    world.commit(".", &[]);

    world.git(".", "rm -q .claude/skills/pr-review/agents/pr-reviewer.md");
    world
        .run_program("git", "commit -m delete")
        .exits(1)
        .stderr_has("hook id: skillpm-check")
        .stderr_has("`.claude/skills/pr-review` is out of date");
}

#[test]
#[ignore = "needs cargo's own home"]
fn the_crate_holds_every_file_that_the_build_reads() {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["package", "--list", "--allow-dirty", "--offline"]);
    let listing = cargo.current_dir(ROOT).output().unwrap();
    assert!(listing.status.success(), "{listing:?}");
    let listing = String::from_utf8(listing.stdout).unwrap();

    let root = Path::new(ROOT).canonicalize().unwrap();
    let include = Regex::new(r#"include_(?:str|bytes)!\(\s*"([^"]+)""#).unwrap();
    let mut needed = vec![root.join("build.rs")];
    for entry in ["src", "builtin"]
        .iter()
        .flat_map(|top| WalkDir::new(root.join(top)))
    {
        let path = entry.unwrap().into_path();
        if path.starts_with(root.join("src")) && path.extension() == Some("rs".as_ref()) {
            for found in include.captures_iter(&std::fs::read_to_string(&path).unwrap()) {
                needed.push(path.with_file_name(&found[1]).canonicalize().unwrap());
            }
        }
        if path.is_file() {
            needed.push(path);
        }
    }

    assert!(needed.contains(&root.join("examples/embed.rs")));
    for path in needed {
        let is_listed = listing.lines().any(|line| root.join(line) == path);
        assert!(is_listed, "{}", path.display());
    }
}
