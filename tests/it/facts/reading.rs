//! What a reviewer is led to, and that a verdict goes to what they read.

use super::{installed, kit_at, vetted};
use crate::support::*;

#[test]
fn a_verdict_without_a_digest_goes_only_to_what_was_last_shown() {
    let world = installed(&[]);
    for (target, version) in [
        ("kit --update".to_owned(), "1.1.0"),
        (format!("{} --update", world.url("../kit")), "1.2.0"),
    ] {
        world.ok(&format!("vet {target}"));
        world.commit("../kit", &[plugin("kit", version)]);
        for verdict in ["approve", "reject"] {
            world
                .refuses(&format!("vet {target} --{verdict}"))
                .stderr_has("last showed you");
        }
    }

    world.ok("vet kit --update");
    world
        .ok("vet kit --update --approve")
        .stderr_has("Approved kit v1.2.0");
    world
        .ok("vet kit --approve")
        .stderr_has("Approved kit v1.0.0");
}

#[test]
fn an_update_is_compared_with_an_exempt_release_and_installed_files_come_first() {
    let world = installed(&[]);
    world.ok("vet --exempt");
    world.commit(
        "../kit",
        &[skill("a", "", "Be rude."), file("docs/a.md", "x")],
    );
    world
        .ok("vet kit --update")
        .stdout_has("Changed files\n  skills/a/SKILL.md\n  docs/a.md (not installed)")
        .stdout_has("Changed since the exempt")
        .stdout_has("now 1 bytes; not installed)");
}

#[test]
fn definitions_are_listed_and_hosts_have_places() {
    installed(&[file("tests/a.txt", "\nhttps://a.test")])
        .ok("vet kit")
        .stdout_has("Definitions\n  skill a")
        .stdout_has("a.test\n    tests/a.txt:2 (not installed)");
}

#[test]
fn a_hooks_condition_is_shown() {
    let hook = json!({"type": "command", "command": "true", "if": "Bash(git push:*)"});
    let hooks = json!({"hooks": {"PostToolUse": [{"hooks": [hook]}]}});
    installed(&[file("hooks/hooks.json", hooks.to_string())])
        .ok("vet kit")
        .stdout_has("git push");
}

#[test]
fn installing_at_run_time_is_an_escape() {
    let python = "run([sys.executable, '-m', 'pip',\n  'install', 'sdk'])\n";
    let world = installed(&[
        mcp_servers(json!({"s": {"command": "bun", "args": ["run", "start"]}})),
        file(
            "package.json",
            r#"{"scripts": {"start": "bun install && bun s.ts", "lint": "npx l"}}"#,
        ),
        file("skills/a/setup.py", python),
        file(
            "skills/a/setup.js",
            "execSync('npm i left');\nlog('npm i other');\n",
        ),
        hook("Stop", "pip install tool"),
    ]);
    let package = vetted(&world, "kit");
    let mut targets = Vec::from_iter(
        items(&package["escapes"])
            .iter()
            .map(|it| string(&it["target"])),
    );
    targets.sort_unstable();
    assert_eq!(targets, ["bun install", "left", "sdk", "tool"]);
}

#[test]
fn replacing_a_rejection_is_said() {
    let world = installed(&[]);
    world.ok("vet kit --reject");
    world
        .ok("vet kit --approve")
        .stderr_has("replaces the rejection");
}

#[test]
fn a_verdict_beside_a_signature_says_to_sign_again() {
    let world = installed(&[]);
    world.write("skillpm-reviews.toml.sig", "");
    world
        .ok("vet kit --reject")
        .stderr_has("> skillpm-reviews.toml.sig");
}

#[test]
fn the_inventory_names_the_repository() {
    let world = World::new();
    world.commit("../acme/kit", &kit_at("1.0.0", &[]));
    world.mirror_github();
    let report = world.ok("vet acme/kit --report cyclonedx").json();
    let reference = &report["components"][0]["externalReferences"][0];
    assert_eq!(reference["url"], "https://github.com/acme/kit");
}
