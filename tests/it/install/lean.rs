//! An install leaves out what only the author needs, and keeps all that the package uses.

use crate::support::*;

const AUTHORS: [&str; 9] = [
    "README.md",
    "CHANGELOG.md",
    "docs/plan.md",
    "tests/fixtures/sample/SKILL.md",
    "evals/cases.json",
    ".github/workflows/ci.yml",
    ".cursor-plugin/plugin.json",
    ".agents/skills/flow/SKILL.md",
    "skills/flow/evals/evals.json",
];
const OTHERS: [&str; 4] = [
    "LICENSE",
    "core/engine.py",
    "assets/logo.svg",
    "skills/flow/docs/notes.md",
];

fn repository() -> Files {
    let paths = AUTHORS.iter().chain(&OTHERS).chain(&["CLAUDE.md"]);
    kit_with(&Files::from_iter(paths.map(|path| file(path, "x\n"))))
}

fn is_installed(world: &World, path: &str) -> bool {
    world.exists(&format!(".claude/skills/kit/{path}"))
}

fn make_whole(world: &World) {
    world.replace("skillpm.toml", " }", ", whole = true }");
    world.ok("install");
}

#[test]
fn the_authors_files_are_left_out_and_all_others_stay() {
    let world = World::with(&repository());
    for path in AUTHORS {
        assert!(!is_installed(&world, path), "{path}");
    }
    for path in OTHERS {
        assert!(is_installed(&world, path), "{path}");
    }
    world.ok("check");
}

#[test]
fn whole_keeps_all_but_the_instruction_files_under_the_same_lock() {
    let world = World::with(&repository());
    let lock = world.read("skillpm.lock");
    make_whole(&world);
    for path in AUTHORS {
        assert!(is_installed(&world, path), "{path}");
    }
    assert!(!is_installed(&world, "CLAUDE.md"));
    assert_eq!(world.read("skillpm.lock"), lock);
}

#[test]
fn installing_again_keeps_whole() {
    let world = World::with(&repository());
    make_whole(&world);
    world.ok(&format!("install {}", world.url("../kit")));
    world.read("skillpm.toml").has("whole = true");
}

#[test]
fn info_says_what_was_left_out() {
    let world = World::with(&repository());
    world
        .ok("info kit")
        .stdout_has("left out  10 files, of .agents/");
    let info = world.ok("info kit --json").json();
    assert!(strings(&info["left_out"]).contains(&"docs/plan.md"));
}

#[test]
fn a_readme_stays_where_there_is_no_licence_file() {
    let world = World::with(&kit_with(&[file("README.md", "MIT")]));
    assert!(is_installed(&world, "README.md"));
}

#[test]
fn whatever_a_skill_or_a_program_names_is_kept() {
    let cases = [
        (
            "skills/s/a.md",
            "Read ${CLAUDE_PLUGIN_ROOT}/docs/one.md.",
            "docs/one.md",
        ),
        (
            "skills/s/a.md",
            "See [it](../../docs/two.md#top).",
            "docs/two.md",
        ),
        ("skills/s/a.md", "docs/three.mdを読む", "docs/three.md"),
        (
            "skills/s/a.md",
            "In $CLAUDE_PLUGIN_ROOT/docs/many/*.md",
            "docs/many/a.md",
        ),
        (
            "skills/s/a.md",
            "~/.claude/skills/kit/docs/four.md",
            "docs/four.md",
        ),
        (
            "skills/s/a.md",
            "[it](../../docs/My%20Guide.md)",
            "docs/My Guide.md",
        ),
        (
            "skills/s/a.md",
            "Run the cases in evals/",
            "skills/s/evals/a.json",
        ),
        (
            "skills/s/a.md",
            "[it](../../docs/first.md)",
            "docs/first.md",
        ),
        ("docs/first.md", "Then [that](second.md).", "docs/second.md"),
        (
            "skills/s/a.js",
            "require('../../test/helper')",
            "test/helper.js",
        ),
        (
            "skills/s/a.py",
            "Path(__file__).parents[2] / 'doc'",
            "doc/a.md",
        ),
        ("hooks/a.py", "from core.engine import go", "core/engine.py"),
        (
            "core/engine.py",
            "import tests.data",
            "tests/data/__init__.py",
        ),
        (
            "hooks/a.sh",
            "cat \"$CLAUDE_PLUGIN_ROOT/AGENTS.md\"",
            "AGENTS.md",
        ),
    ];
    let world = World::new();
    for (source, text, target) in cases {
        world
            .append(&format!("../kit/{source}"), &format!("{text}\r\n"))
            .append(&format!("../kit/{target}"), "");
    }
    let files = kit_with(&[skill("s", "", "x"), file("docs/unused.md", "x")]);
    world.ok(&format!("install {}", world.commit("../kit", &files)));

    for (_, text, target) in cases {
        assert!(is_installed(&world, target), "{text}");
    }
    assert!(!is_installed(&world, "docs/unused.md"));
}

#[test]
fn the_projects_docs_and_the_authors_tools_keep_nothing() {
    let world = World::with(&kit_with(&[
        skill(
            "s",
            "",
            "Save it in docs/plans/, run ./scripts/ or $SKILL_DIR/scripts/ and update CHANGELOG.md.",
        ),
        file("scripts/release.sh", "tar c \"$ROOT/tests\""),
        file("CHANGELOG.md", "x"),
        file("docs/plans/old.md", "x"),
        file("tests/a.sh", "x"),
    ]));
    for path in ["CHANGELOG.md", "docs", "tests"] {
        assert!(!is_installed(&world, path), "{path}");
    }
}

#[test]
fn a_skill_at_the_root_loses_its_authors_files_in_every_host() {
    let world = World::new();
    world.write("skillpm.toml", "project.hosts = ['claude', 'codex']\n");
    let files = [
        file("SKILL.md", definition("solo", "", "Follow docs/guide.md.")),
        file("docs/guide.md", "x"),
        file("docs/roadmap.md", "x"),
        file(".github/ci.yml", "x"),
    ];
    world.ok(&format!("install {}", world.commit("../solo", &files)));

    for directory in [".claude/skills/solo/skills/solo", ".agents/skills/solo"] {
        assert_eq!(world.paths(&format!("{directory}/docs")), ["guide.md"]);
        assert!(!world.exists(&format!("{directory}/.github")));
    }
}

#[test]
fn a_file_that_the_project_overrides_is_kept() {
    let world = World::with(&repository());
    world
        .write("ours.md", "OURS\n")
        .ok("override kit:docs/plan.md ours.md");
    world.read(".claude/skills/kit/docs/plan.md").has("OURS");
}

#[test]
fn a_change_to_a_file_that_is_left_out_changes_the_digest() {
    let world = World::with(&repository());
    let digest = regex::Regex::new("digest = .*").unwrap();
    let before = world.read("skillpm.lock");
    world.commit("../kit", &[file("docs/plan.md", "new")]);
    world.ok("update");
    let after = world.read("skillpm.lock");
    assert!(!after.contains(digest.find(&before).unwrap().as_str()));
}

#[cfg(unix)]
#[test]
fn a_run_gives_a_hook_the_files_that_are_installed() {
    let mut files = repository();
    let list = "cd \"$CLAUDE_PLUGIN_ROOT\"; find . -type f >\"$CLAUDE_PROJECT_DIR/seen\"";
    files.push(hook("SessionStart", list));
    let world = World::with(&files);
    world.using(&Model::saying("done")).ok("run -p go");

    let seen = world.read("seen");
    for path in AUTHORS.iter().chain(&OTHERS).chain(&["CLAUDE.md"]) {
        let is_seen = seen.lines().any(|line| line == format!("./{path}"));
        assert_eq!(is_seen, is_installed(&world, path), "{path}");
    }
}

#[test]
fn the_whole_files_of_an_earlier_release_pass_check_with_a_note() {
    let world = World::with(&repository());
    make_whole(&world);
    let path = ".claude/skills/kit/.skillpm.json";
    let mut record = world.read_json(path);
    record.as_object_mut().unwrap().remove("revision");
    world
        .write_json(path, &record)
        .replace("skillpm.toml", ", whole = true", "");

    world
        .ok("check")
        .stderr_has("as an earlier skillpm wrote them");
    world.ok("install").never_says("by hand");
    assert!(!is_installed(&world, "docs"));
}
