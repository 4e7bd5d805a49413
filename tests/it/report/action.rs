//! The GitHub Action, whose one step is run here as the runner would run it.

use std::collections::BTreeMap;

use sha2::{Digest, Sha256};

use super::in_job;
use crate::support::*;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// A program that prints its arguments, one on each line.
const PRINT_ARGUMENTS: &str = "#!/bin/sh\nprintf '%s\\n' \"$@\"\n";

/// Runs the step of `action.yml` with `inputs`, and the defaults of the other inputs. A name that
/// starts with `github.` gives that value of the runner's context.
pub fn run_action(world: &World, inputs: &[(&str, &str)]) -> Output {
    let action: Value = serde_saphyr::from_str(include_str!("../../../action.yml")).unwrap();
    let step = only(&action["runs"]["steps"]);
    let inputs = BTreeMap::from_iter(inputs.iter().copied());

    world.write("../temp/output", "");
    let mut world = in_job(world)
        .env("GITHUB_ACTION_PATH", ROOT)
        .env("GITHUB_OUTPUT", world.path("../temp/output").display())
        .env("RUNNER_TEMP", world.path("../temp").display());
    for (variable, expression) in step["env"].as_object().unwrap() {
        let name = string(expression).strip_prefix("${{ ").unwrap();
        let name = name.strip_suffix(" }}").unwrap();
        let name = name.strip_prefix("inputs.").unwrap_or(name);
        let default = action["inputs"][name]["default"].as_str().unwrap_or("");
        world = world.env(variable, inputs.get(name).unwrap_or(&default));
    }

    let script = string(&step["run"]);
    script.lacks("${{");
    Output::of(world.program("bash", "-ec").arg(script).spawn().unwrap())
}

/// Returns the output `name` of the step that ran last.
pub fn step_output(world: &World, name: &str) -> Option<String> {
    let outputs = world.read("../temp/output");
    let mut lines = outputs.lines();
    lines.find_map(|line| Some(line.strip_prefix(name)?.strip_prefix('=')?.to_owned()))
}

/// Returns a pull request's job, in which `../bin/print` prints its arguments.
fn pull_request() -> World {
    let world = World::new().env("GITHUB_BASE_REF", "main");
    world.write("../bin/print", PRINT_ARGUMENTS);
    world.chmod("../bin/print", 0o755);
    world.first_on_path("../bin")
}

#[test]
fn a_review_takes_its_base_and_its_configuration_from_the_base_branch() {
    run_action(&pull_request(), &[("binary", "print")])
        .exits(0)
        .stdout_has(
            "run\npr-review-flow\n--base=refs/remotes/origin/main\n--config-from=refs/remotes/origin/main\n\
            --only=pr-review\n--fail-on=findings\n--max-budget-usd=2\n--report=github\n",
        );
}

#[test]
fn an_input_is_one_argument_and_is_never_evaluated() {
    let world = pull_request();
    let text = "a b; $(touch ran) `touch ran` '\" *";
    let lines = format!("--tools\r\n\n{text}\n");
    let inputs = [("binary", "print"), ("model", text), ("args", &lines)];

    run_action(&world, &inputs)
        .exits(0)
        .stdout_has(&format!("\n--model={text}\n"))
        .stdout_has(&format!("\n--tools\n{text}\n"));
    assert!(!world.exists("ran"));
}

#[test]
fn an_input_that_cannot_be_used_is_named_and_not_repeated() {
    for name in ["command", "target", "binary", "working-directory"] {
        let world = pull_request();
        run_action(&world, &[("binary", "print"), (name, "--x\n::stranger::")])
            .exits(2)
            .stdout_has(&format!("::error title=skillpm::the input '{name}'"))
            .never_says("stranger");
        assert_eq!(step_output(&world, "exit-code").unwrap(), "2");
    }
}

#[test]
fn a_review_of_no_pull_request_needs_a_base() {
    run_action(&World::new(), &[("binary", BINARY)])
        .exits(2)
        .stdout_has("give the input 'base'");
}

#[test]
fn a_failed_check_fails_the_step_and_leaves_its_reports_outside_the_checkout() {
    let world = World::new();
    world.write("app/skillpm.toml", "oops");
    let before = world.tree(".");
    let inputs = [
        ("binary", BINARY),
        ("command", "check"),
        ("working-directory", "app"),
    ];

    run_action(&world, &inputs)
        .exits(1)
        .stdout_has("file=app/skillpm.toml,line=1::");
    assert_eq!(world.tree("."), before);
    assert_eq!(step_output(&world, "exit-code").unwrap(), "1");
    for name in ["sarif", "markdown"] {
        let report = std::fs::read_to_string(step_output(&world, name).unwrap());
        report.unwrap().has("invalid-file");
    }
}

/// Returns a pull request's job, in which `cargo` says how it was run and builds `../bin/print`.
fn with_cargo() -> World {
    let world = pull_request();
    let cargo = r#"#!/bin/bash
        echo "in $PWD with ${ANTHROPIC_API_KEY:-no key}: $*"
        mkdir -p "${!#}/release" && cp "$(command -v print)" "${!#}/release/skillpm""#;
    world.write("../bin/cargo", cargo);
    world.chmod("../bin/cargo", 0o755);
    world
}

#[test]
fn with_no_binary_it_builds_its_own_source_without_the_key() {
    let world = with_cargo().env("ANTHROPIC_API_KEY", KEY);

    run_action(&world, &[("command", "check")])
        .exits(0)
        .stdout_has(&format!("in {ROOT} with no key: build --release --locked"))
        .stdout_has("\ncheck\n--report=github\n");
    assert_eq!(step_output(&world, "sarif"), None);
}

const TAG: &str = concat!("v", env!("CARGO_PKG_VERSION"));
const RELEASED_COMMIT: &str = "0123456789012345678901234567890123456789";
const ARCHIVE: &str = "skillpm-x86_64-unknown-linux-gnu.tar.gz";

/// Returns a job on Linux whose GitHub has the files of `../release` as the release of this version.
fn with_release() -> World {
    let world = with_cargo();
    world.write("../release/COMMIT", format!("{RELEASED_COMMIT}\n"));
    world.write("../release/skillpm", "#!/bin/sh\necho released\n");
    world.chmod("../release/skillpm", 0o755);
    world.shell(&format!("cd ../release && tar -czf {ARCHIVE} skillpm"));
    let digest = Sha256::digest(world.read_bytes(&format!("../release/{ARCHIVE}")));
    let checksums = format!("{}  {ARCHIVE}\n", hex::encode(digest));
    world.write("../release/SHA256SUMS", checksums);

    let release = world.path("../release");
    let prefix = format!("/org/skillpm/releases/download/{TAG}");
    let github = http::serve(move |mut request| {
        request.path = request.path.replace(&prefix, "");
        http::Response::file(&release, &request)
    });
    world
        .env("GITHUB_SERVER_URL", github)
        .env("RUNNER_OS", "Linux")
        .env("RUNNER_ARCH", "X64")
}

/// Runs the step `uses: org/skillpm@REFERENCE`.
fn run_at(world: &World, reference: &str) -> Output {
    let context = [
        ("github.action_repository", "org/skillpm"),
        ("github.action_ref", reference),
    ];
    run_action(world, &context)
}

#[test]
fn at_a_releases_tag_or_commit_it_runs_the_released_binary() {
    for reference in [TAG, RELEASED_COMMIT] {
        run_at(&with_release(), reference)
            .exits(0)
            .stdout_is("released\n");
    }
}

#[test]
fn it_builds_where_no_release_has_its_commit_and_its_platform() {
    let unreleased = with_release();
    unreleased.delete("../release");

    for (world, reference) in [
        (unreleased, TAG),
        (with_release(), "main"),
        (with_release().env("RUNNER_ARCH", "ARM64"), TAG),
        (with_release().env("RUNNER_ARCH", "X86"), TAG),
    ] {
        run_at(&world, reference)
            .exits(0)
            .stdout_has("build --release");
    }
}

#[test]
fn a_released_binary_that_cannot_be_verified_fails_the_step() {
    let changed = with_release();
    changed.write(&format!("../release/{ARCHIVE}"), "changed");
    let unlisted = with_release();
    unlisted.write("../release/SHA256SUMS", "");
    let unchecked = with_release();
    unchecked.delete("../release/SHA256SUMS");

    for world in [changed, unlisted, unchecked] {
        run_at(&world, TAG).exits(2).stdout_has("checksum");
    }
}

#[test]
fn a_download_that_is_refused_is_not_taken_for_a_missing_release() {
    let github = http::serve(|_| http::Response::new(403, ""));
    run_at(&with_release().env("GITHUB_SERVER_URL", github), TAG)
        .exits(2)
        .stdout_has("HTTP status: 403");
}
