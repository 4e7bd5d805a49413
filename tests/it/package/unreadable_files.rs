//! A definition that cannot be read costs that definition alone, and never lets another take its
//! name.

use crate::support::*;

/// 確認, saved as Shift-JIS.
const SHIFT_JIS: &[u8] = b"\x8a\x6d\x94\x46";

/// The agent `name`, limited to `Read`, saved as Latin-1.
fn latin1_agent(name: &str, frontmatter: &str) -> Vec<u8> {
    definition(name, &format!("tools: Read\n{frontmatter}"), "caf\u{e9}")
        .chars()
        .map(|c| c as u8)
        .collect()
}

#[test]
fn the_reason_why_a_file_cannot_be_read_is_given() {
    let world = World::with_source(&kit());
    world.ok("install ../kit");
    for (bytes, reason) in [
        (&b"caf\xe9"[..], "`agents/old.md` is not UTF-8"),
        (b"---\rtools: Read\r---\rx\r", "CR alone"),
    ] {
        world
            .write("../kit/agents/old.md", bytes)
            .ok("install")
            .stderr_has(reason);
    }
}

/// A world whose `../kit` has an unreadable command and an unreadable agent beside its usual files.
fn with_two_unreadable_files() -> World {
    let world = World::with_source(&kit());
    world
        .write("../kit/commands/old.md", SHIFT_JIS)
        .write("../kit/agents/aged.md", latin1_agent("aged", ""));
    world
}

#[test]
fn an_unreadable_file_of_a_package_costs_that_file_alone() {
    let world = with_two_unreadable_files();
    world
        .ok("install ../kit")
        .stderr
        .has_once("in `kit`, `commands/old.md` is not UTF-8");
    let listed = world.listed("kit");
    assert_eq!(listed["agents"], json!(["reviewer"]));
    assert_eq!(listed["commands"], json!([]));
}

#[test]
fn every_command_names_a_packages_unreadable_files() {
    let world = with_two_unreadable_files();
    world.ok("install ../kit");
    for command in [
        "install",
        "check",
        "list",
        "info kit",
        "why flow",
        "run flow --dry-run",
    ] {
        world
            .ok(command)
            .stderr_has("`commands/old.md` is not UTF-8")
            .stderr_has("`agents/aged.md` is not UTF-8");
    }
}

#[test]
fn an_agent_that_cannot_be_read_reaches_no_client() {
    let text = definition("aged", "tools: Read", "x");
    let unmarked_utf16 = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [
        latin1_agent("aged", ""),
        text.replace('\n', "\r").into(),
        unmarked_utf16,
    ] {
        let world = World::new();
        world.write(
            "skillpm.toml",
            "project.hosts = [\"claude\", \"codex\", \"opencode\", \"gemini\"]\n",
        );
        world
            .write_all("../kit", &kit())
            .write("../kit/agents/aged.md", bytes);
        world
            .ok("install ../kit")
            .stderr_has("the agent `aged` is left out");
        world.paths(".").join("\n").has("reviewer.md").lacks("aged");
    }
}

#[test]
fn an_unreadable_file_of_a_scopes_own_stops_no_command() {
    let huge_frontmatter =
        definition("old", &format!("x: {}", "y".repeat(70_000)), "x").into_bytes();
    for (path, bytes, cause) in [
        (
            ".claude/commands/old.md",
            SHIFT_JIS.to_vec(),
            "commands/old.md` is not UTF-8",
        ),
        (
            "~/.claude/agents/old.md",
            latin1_agent("old", ""),
            "agents/old.md` is not UTF-8",
        ),
        (
            ".claude/skills/old/SKILL.md",
            vec![b'x'; 3 << 20],
            "SKILL.md` is over the limit of 2 MiB",
        ),
        (
            ".claude/agents/old.md",
            huge_frontmatter,
            "old.md` is over the limit of 64 KiB",
        ),
    ] {
        let world = World::with(&kit()).using(&Model::saying("done"));
        world
            .write(path, bytes)
            .own_agent("mine", "", "x")
            .ok("override reviewer mine");
        for command in [
            "check",
            "list",
            "why reviewer",
            "run flow",
            "graph",
            "trust --list",
        ] {
            world.ok(command).stderr_has(cause);
        }
        for command in ["info kit", "update"] {
            world.ok(command);
        }
        world
            .ask_hook("kit:reviewer")
            .stdout_has("\"subagent_type\":\"mine\"");
        world.ok("remove kit");
    }
}

#[cfg(unix)]
#[test]
fn a_file_of_the_projects_own_that_cannot_be_opened_is_named() {
    let world = World::with(&kit());
    world
        .own_agent("mine", "", "x")
        .write(".claude/skills/knot/notes.txt", "x");
    world
        .link(".claude/agents/knot.md", "knot.md")
        .link(".claude/skills/knot/SKILL.md", "SKILL.md");
    world
        .ok("check")
        .stderr_has("`.claude/agents/knot.md` cannot be read")
        .stderr_has("knot/SKILL.md` cannot be read");
}

#[test]
fn a_name_that_an_unreadable_file_of_the_project_takes_never_falls_back_to_the_packages() {
    let slot = package("kit", "1.0.0", "[slots.reviewer]\ndiscover = \"flow\"");
    for (name, frontmatter, rules) in [
        ("reviewer", "", ""),
        ("mine", "", "[overrides]\nreviewer = \"mine\"\n"),
        ("mine", "skills: ref-flow", ""),
    ] {
        let world = World::with(&kit_with(std::slice::from_ref(&slot)));
        world
            .write(".claude/agents/saved.md", latin1_agent(name, frontmatter))
            .append("skillpm.toml", rules);
        let cause = "`.claude/agents/saved.md` is not UTF-8";

        world.ok("install").stderr_has(cause);
        world.read(INSTALLED_REVIEWER).lacks("IDENTITY=plugin");
        world.fails("check").stderr_has(
            "error: `kit` calls the agent `reviewer`, but its definition cannot be read",
        );
        world.refuses("run flow").stderr_has(cause);
        world
            .ask_hook("kit:reviewer")
            .stdout_has("\"deny\"")
            .stdout_has(cause);
    }
}

/// `kit`, whose `reviewer` cannot be read, beside a package and a user who each have a `reviewer`
/// too.
fn with_unreadable_reviewer() -> World {
    let world = World::new();
    world
        .write_all("../kit", &kit())
        .write("../kit/agents/reviewer.md", latin1_agent("reviewer", ""));
    world.write_all("../other", &[agent("reviewer", "", "IDENTITY=other")]);
    world
        .write_all("~/.claude", &[agent("reviewer", "", "IDENTITY=user")])
        .ok("install ../kit ../other");
    world
}

#[test]
fn a_name_that_an_unreadable_file_of_a_package_has_never_falls_back_to_another() {
    let world = with_unreadable_reviewer();
    let cause = "cannot be read: in `kit`, `agents/reviewer.md` is not UTF-8";
    world.fails("check").stderr_has(cause);
    world.refuses("run flow").stderr_has(cause);
    world.refuses("run kit:reviewer").stderr_has(cause);
    assert_eq!(world.winner("kit:reviewer"), "nothing");
    world
        .ask_hook("kit:reviewer")
        .stdout_has("\"deny\"")
        .stdout_has(cause);
}

#[test]
fn an_override_takes_the_place_of_a_packages_unreadable_file() {
    let world = with_unreadable_reviewer();
    world
        .own_agent("mine", "", "IDENTITY=mine")
        .ok("override kit:reviewer mine");
    world
        .read(INSTALLED_REVIEWER)
        .has("name: reviewer")
        .has("IDENTITY=mine");
    world.ok("check");
}

#[test]
fn disabling_an_unreadable_definition_ends_its_warning() {
    let world = World::new();
    world
        .write_all("../kit", &kit())
        .write("../kit/commands/old.md", SHIFT_JIS)
        .ok("install ../kit");
    world.ok("disable kit:old");
    world.ok("check").never_says("warning");
}

#[test]
fn the_hook_lets_a_call_to_another_plugin_pass_an_unreadable_namesake() {
    let world = World::with(&kit());
    world.write(".claude/agents/aged.md", latin1_agent("aged", ""));
    world.ask_hook("stranger:aged").stdout_is("");
}
