//! An override of one file of a package.

use crate::support::*;

const PROMPT: &str = "skills/review/code-reviewer.md";
const INSTALLED: &str = ".claude/skills/kit/skills/review/code-reviewer.md";
const OVERRIDE: &str = "override kit:code-reviewer.md docs/reviewer.md";

/// A package with no agent, whose skills keep their reviewers in files.
fn prompt_kit() -> Files {
    let body =
        "Give a subagent ROOT=${CLAUDE_PLUGIN_ROOT}/skills/review/code-reviewer.md and wait.";
    vec![
        plugin("kit", "1.0.0"),
        skill("review", "", body),
        file(PROMPT, "THEIRS\n"),
        file(&format!(".other-client/{PROMPT}"), "THEIRS\n"),
        file("skills/review/personas/security.md", "SECURITY\n"),
        file("skills/review/glossary.md", "WORDS\n"),
        skill("plan", "", "Plan."),
        file("skills/plan/personas/security.md", "PLAN\n"),
    ]
}

fn overridden() -> World {
    let world = World::with(&prompt_kit());
    world.write("docs/reviewer.md", "OURS\n").ok(OVERRIDE);
    world
}

/// Writes `rule` as the manifest's override of the prompt.
fn write_rule(world: &World, rule: &str) {
    let table = format!("\n[overrides]\n\"kit:{PROMPT}\" = {rule}\n");
    world.append("skillpm.toml", &table);
}

/// Runs the skill `review` with a model that reads the file which it names. Returns what was read.
fn read_in_a_run(world: &World, flags: &str) -> String {
    let model = Model::new(|request| {
        if request.turn() > 0 {
            return say("done");
        }
        let message = request.last_message();
        let (_, rest) = message.split_once("ROOT=").unwrap();
        call(read_file(rest.split_once(" and wait").unwrap().0))
    });
    world.using(&model).ok(&format!("run review {flags}"));
    model.result()
}

#[test]
fn the_end_of_a_path_is_saved_as_the_whole_path() {
    let world = overridden();
    let entry = format!("\"kit:{PROMPT}\" = \"docs/reviewer.md\"");
    world.read("skillpm.toml").has(&entry);
    world.ok("override").stdout_has(PROMPT);
}

#[test]
fn every_host_gets_the_file() {
    let world = World::with_source(&prompt_kit());
    world.write("skillpm.toml", "project.hosts = ['claude', 'codex']\n");
    world.ok("install ../kit");
    world.write("docs/reviewer.md", "OURS\n").ok(OVERRIDE);
    assert_eq!(world.read(INSTALLED), "OURS\n");
    assert_eq!(
        world.read(".agents/skills/review/code-reviewer.md"),
        "OURS\n"
    );
}

#[test]
fn a_run_reads_the_file_and_its_audit_says_so() {
    let world = overridden();
    read_in_a_run(&world, "").has("OURS").lacks("THEIRS");
    world
        .ok("audit")
        .stdout_has(&format!("file kit:{PROMPT} is docs/reviewer.md"));
}

#[test]
fn a_run_from_a_commit_reads_that_commits_file() {
    let world = overridden();
    world.commit(".", &[]);
    world.write("docs/reviewer.md", "REWRITTEN\n");
    read_in_a_run(&world, "--config-from HEAD").has("OURS");
}

#[test]
fn the_lock_and_the_hook_are_left_alone() {
    let world = World::with(&prompt_kit());
    let lock = world.read("skillpm.lock");
    world.ok(OVERRIDE);
    assert_eq!(world.read("skillpm.lock"), lock);
    assert!(!world.exists(".claude/skills/skillpm-link"));
}

#[test]
fn removing_it_puts_all_back() {
    let world = World::with(&prompt_kit());
    world.write("docs/reviewer.md", "OURS\n");
    let before = world.tree(".");
    world.ok(OVERRIDE);
    world.ok("override kit:code-reviewer.md --remove");
    assert_eq!(world.tree("."), before);
}

#[test]
fn a_missing_file_is_created_from_the_original() {
    let world = World::with(&prompt_kit());
    world.ok(&format!("{OVERRIDE} --dry-run"));
    assert!(!world.exists("docs"));
    world.ok(OVERRIDE).stderr_has("Creating docs/reviewer.md");
    assert_eq!(world.read("docs/reviewer.md"), "THEIRS\n");
}

#[test]
fn an_agent_gives_its_body() {
    let world = World::with(&prompt_kit());
    world
        .own_agent("strict", "tools: Read", "STRICT")
        .ok("override kit:code-reviewer.md strict");
    assert_eq!(world.read(INSTALLED).trim(), "STRICT");

    world.ok("override kit:plan/SKILL.md strict");
    let skill = world.read(".claude/skills/kit/skills/plan/SKILL.md");
    skill.has("name: plan").has("STRICT").lacks("tools");
}

#[test]
fn a_missing_agent_is_created_from_the_original() {
    let world = World::with(&prompt_kit());
    world.ok("override kit:code-reviewer.md our-reviewer");
    world.read(".claude/agents/our-reviewer.md").has("THEIRS");
    assert_eq!(world.read(INSTALLED), "THEIRS\n");
}

#[test]
fn a_path_that_is_not_one_file_lists_the_candidates() {
    let world = World::with(&prompt_kit());
    world
        .refuses("override kit:security.md x.md")
        .stderr_has("skills/plan/personas/security.md")
        .stderr_has("skills/review/personas/security.md");
    for typed in ["code-reveiwer.md", "reviewer.md", "old/code-reviewer.md"] {
        world
            .refuses(&format!("override kit:{typed} x.md"))
            .stderr_has("has no file")
            .stderr_has(PROMPT);
    }
}

#[test]
fn the_projects_language_chooses_the_file() {
    let world = World::with(&prompt_kit());
    world.commit(".", &[file("main.py", "print(1)\n")]);
    world.write("go.md", "GO\n").write("py.md", "PYTHON\n");
    world.ok("override kit:code-reviewer.md go.md --when language=go");
    assert_eq!(world.read(INSTALLED), "THEIRS\n");

    world.ok("override kit:code-reviewer.md py.md --when language=python");
    assert_eq!(world.read(INSTALLED), "PYTHON\n");
    world.read("skillpm.lock").has("python");
}

#[test]
fn a_condition_on_the_branch_is_refused() {
    let world = World::with(&prompt_kit());
    world
        .refuses(&format!("{OVERRIDE} --when changed=db/**"))
        .stderr_has("cannot depend on the branch");

    write_rule(&world, "[{ when = { changed = 'db/**' }, use = 'a.md' }]");
    world.refuses("install").stderr_has("skillpm.toml:");
    world.ok("override kit:code-reviewer.md --remove");
}

#[test]
fn an_edit_fails_check_until_it_is_installed() {
    let world = overridden();
    world.ok("check");
    world.write("docs/reviewer.md", "EDITED\n").fails("check");
    world.ok("install");
    assert_eq!(world.read(INSTALLED), "EDITED\n");
    world.ok("check");
}

#[test]
fn a_deleted_file_stops_a_run_and_can_be_made_again() {
    let world = overridden();
    world
        .delete("docs/reviewer.md")
        .refuses("run review --dry-run")
        .stderr_has("`docs/reviewer.md` does not exist");
    world.ok(OVERRIDE);
}

#[test]
fn however_it_is_saved_the_same_bytes_are_installed() {
    let world = overridden();
    let saved: [&[u8]; 3] = [
        b"OURS\r\n",
        b"\xEF\xBB\xBFOURS\n",
        b"\xFF\xFEO\0U\0R\0S\0\r\0\n\0",
    ];
    for bytes in saved {
        world.write("docs/reviewer.md", bytes).ok("check");
    }
    world
        .write("docs/reviewer.md", b"caf\xE9\n")
        .refuses("install")
        .stderr_has("not UTF-8");
}

#[test]
fn only_a_file_of_the_projects_own_will_do() {
    let world = World::with(&prompt_kit());
    world.write("../outside.md", "SECRET\n");
    for (with, message) in [
        ("../outside.md", "leads out of"),
        (INSTALLED, "files that skillpm installs"),
        (".claude/skills", "is not a file"),
    ] {
        let command = format!("override kit:code-reviewer.md {with}");
        world.refuses(&command).stderr_has(message);
    }

    write_rule(&world, "'../outside.md'");
    world.refuses("install").stderr_has("leaves its folder");
}

#[test]
#[cfg(unix)]
fn a_file_behind_a_link_is_refused() {
    let world = World::with(&prompt_kit());
    world.write("../outside/a.md", "SECRET\n");
    world.link("docs", "../outside");
    world.refuses("override kit:code-reviewer.md docs/a.md");

    write_rule(&world, "'docs/a.md'");
    world.refuses("install").stderr_has("`docs` is a link");
}

#[test]
fn why_and_graph_name_the_file() {
    let world = overridden();
    let why = world.ok("why kit:code-reviewer.md --json").json();
    assert_eq!(why["bound_to"]["path"], "docs/reviewer.md");
    assert_eq!(only(&why["shadowed"])["path"], INSTALLED);
    assert_eq!(
        world.ok("why kit:glossary.md --json").json()["rule"],
        "package"
    );

    world.ok("why review").stdout_has("docs/reviewer.md");
    world.ok("why plan").stdout_lacks("docs/reviewer.md");
    world
        .ok("graph")
        .stdout_has(&format!("file kit:{PROMPT} -> docs/reviewer.md"));
}

#[test]
fn a_saved_edit_is_in_why_and_in_the_copy_that_an_override_starts_from() {
    let world = World::with(&prompt_kit());
    world
        .append(INSTALLED, "MORE\n")
        .ok(&format!("patch {INSTALLED}"));
    world.ok("why kit:code-reviewer.md").stdout_has("edited");

    world.ok(OVERRIDE);
    assert_eq!(world.read("docs/reviewer.md"), "THEIRS\nMORE\n");
}

#[test]
fn info_lists_the_prompts_of_skills_that_delegate() {
    let info = overridden().ok("info kit --json").json();
    let expected = json!([
        {"skill": "review", "path": PROMPT, "overridden_by": "docs/reviewer.md"},
        {"skill": "review", "path": "skills/review/personas/security.md", "overridden_by": null},
    ]);
    assert_eq!(info["prompt_files"], expected);
}

#[test]
fn an_update_says_that_the_original_has_changed() {
    let world = overridden();
    let remark = "overridden by docs/reviewer.md, which does not get this change";
    world.commit("../kit", &[file("skills/review/glossary.md", "MORE\n")]);
    world.ok("outdated").stdout_lacks("code-reviewer.md");

    world.commit("../kit", &[file(PROMPT, "BETTER\n")]);
    world
        .ok("outdated --diff")
        .stdout_has(remark)
        .stdout_has("-THEIRS\n+BETTER");
    world.ok("update").stderr_has(remark);
    assert_eq!(world.read(INSTALLED), "OURS\n");
}

#[test]
fn an_override_of_a_file_that_is_gone_is_reported() {
    let world = overridden();
    world.replace("skillpm.toml", "review/code-", "old/code-");
    world.ok("install");
    for command in ["check", "run review --dry-run"] {
        world
            .ok(command)
            .stderr_has("has no file")
            .stderr_has(PROMPT);
    }
}

#[test]
fn an_override_in_a_disabled_skill_is_reported() {
    overridden()
        .ok("disable review")
        .stderr_has("the skill `review` is replaced or disabled");
}

#[test]
fn a_skill_at_its_packages_root_has_its_files_replaced() {
    let world = World::with(&[
        file("SKILL.md", definition("solo", "", "Read notes.md.")),
        file("notes.md", "THEIRS\n"),
    ]);
    let package = &world.installed()[0];
    world.write("ours.md", "OURS\n");
    world.ok(&format!("override {package}:notes.md ours.md"));
    let installed = format!(".claude/skills/{package}/skills/solo/notes.md");
    assert_eq!(world.read(&installed), "OURS\n");
}

#[test]
fn a_users_package_is_overridden_in_the_user_scope() {
    let world = World::with_source(&prompt_kit());
    world.ok("install -g ../kit");
    world.refuses(OVERRIDE).stderr_has("pass `-g`");

    let ours = "~/.config/skillpm/reviewer.md";
    world.write(ours, "OURS\n");
    let command = format!(
        "override -g kit:code-reviewer.md {}",
        world.path(ours).display()
    );
    world
        .refuses(&format!("{command} --when language=go"))
        .stderr_has("serve every project");
    world.ok(&command);
    assert_eq!(world.read(&format!("~/{INSTALLED}")), "OURS\n");
    read_in_a_run(&world, "").has("OURS");
}
