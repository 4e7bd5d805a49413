//! Finding the commit and the project in it, and reading its files whatever they are.

use super::{RUN, branch_off, run};
use crate::support::*;

#[test]
fn a_project_in_a_subfolder_has_its_parents_notes_and_a_package_beside_it() {
    let top = World::new();
    top.write_all("kit", &kit())
        .write("../CLAUDE.md", "ABOVE-THE-REPOSITORY")
        .write("CLAUDE.md", "TOP-NOTES")
        .write("app/CLAUDE.md", "APP-NOTES")
        .write("app/skillpm.toml", "");
    let app = top.at("app");
    app.ok("install ../kit");
    branch_off(&top);
    top.delete("kit").write("CLAUDE.md", "EVIL");

    let (_, request) = run(&app, "run flow --config-from main");
    request
        .has("FLOW-BODY")
        .has("ABOVE-THE-REPOSITORY")
        .has("TOP-NOTES")
        .has("# Instructions from CLAUDE.md (project)\n\nAPP-NOTES")
        .has(&format!("Working folder: {}\n", app.project.display()))
        .lacks("EVIL");
}

#[test]
fn a_package_outside_the_repository_is_read_where_it_is() {
    let world = World::with_source(&kit());
    world.ok("install ../kit");
    branch_off(&world);

    run(&world, "run flow --config-from main")
        .1
        .has("FLOW-BODY");
}

#[test]
fn a_policy_judges_a_folder_by_its_place_in_the_checkout() {
    let world = World::new().managed();
    let allowed = format!("allowed-sources = [\"{}\"]", world.path("kit").display());
    world
        .write_all("kit", &kit())
        .write("../managed/policy.toml", allowed);
    world.ok("install ./kit");
    branch_off(&world);

    run(&world, "run flow --config-from main")
        .1
        .has("FLOW-BODY");
}

#[test]
fn no_attribute_hides_or_changes_a_file() {
    let world = World::new();
    let attributes = "CLAUDE.md export-ignore export-subst ident filter=loud";
    world
        .write("CLAUDE.md", "quiet $Id$ $Format:%H$")
        .write(".gitattributes", attributes);
    branch_off(&world);
    world.git(".", "config filter.loud.smudge 'tr a-z A-Z'");

    run(&world, RUN).1.has("quiet $Id$ $Format:%H$");
}

#[test]
fn a_link_is_followed_inside_the_commit() {
    let world = World::new();
    world
        .write_all(".agents", &[skill("linked", "", "LINKED-SKILL")])
        .link(".claude/skills/linked", "../../.agents/skills/linked")
        .write("docs/guide.md", "@more.md")
        .write("docs/more.md", "BESIDE-THE-TARGET")
        .link("CLAUDE.md", "docs/guide.md");
    branch_off(&world);
    world.delete(".agents").delete("docs");

    let (_, request) = run(&world, "run linked --config-from main");
    request.has("LINKED-SKILL").has("BESIDE-THE-TARGET");
}

#[test]
fn a_link_that_leaves_the_commit_is_left_out_with_a_warning() {
    let world = World::new();
    world
        .write_all("docs", &[agent("a", "", "x")])
        .link(".claude/agents/absolute.md", world.path("docs/agents/a.md"))
        .link(
            ".claude/agents/around.md",
            "../../../project/docs/agents/a.md",
        )
        .link(".claude/agents/circle.md", "circle.md");
    branch_off(&world);

    let (output, request) = run(&world, RUN);
    for name in ["absolute", "around", "circle"] {
        output.stderr_has(&format!("`.claude/agents/{name}.md` is left out"));
    }
    request.lacks("About a.");
}

#[test]
fn a_submodule_is_left_out_with_a_warning() {
    let world = World::new();
    world.commit(".claude/skills/sub", &[file("SKILL.md", "x")]);
    branch_off(&world);

    let (output, _) = run(&world, RUN);
    output
        .stderr_has("`.claude/skills/sub` is left out")
        .stderr_has("it is a submodule");
}

#[test]
fn an_exclusion_names_a_file_by_its_place_in_the_checkout() {
    let world = World::new();
    let settings = json!({"claudeMdExcludes": [world.path("CLAUDE.md")]});
    world
        .write("CLAUDE.md", "EXCLUDED")
        .write_json("~/.claude/settings.json", &settings);
    branch_off(&world);

    run(&world, RUN).1.lacks("EXCLUDED");
}

#[test]
fn a_denial_holds_for_a_file_that_a_skill_includes() {
    let world = World::new();
    world.own_skill("a", "", "@.env").write(".env", "SECRET");
    branch_off(&world);

    let denying = "run a --config-from main --disallowed-tools 'Read(./.env)'";
    let (output, request) = run(&world, denying);
    output.stderr_has("`@.env` is not attached");
    request.lacks("SECRET");
}

#[test]
fn only_the_configuration_is_copied_and_git_keeps_no_trace() {
    let world = World::new();
    world
        .write("CLAUDE.md", "NOTES")
        .write("src/a.py", "SOURCE-CODE");
    branch_off(&world);
    let git_files = world.tree(".git/.");

    run(&world, RUN);
    let copied = world.all_text("~/.cache/skillpm/commits-v1");
    assert_eq!(copied, "NOTES");
    assert!(git_files.contains_key("index"));
    assert_eq!(world.tree(".git/."), git_files);
}

#[test]
fn a_file_that_was_left_in_the_copy_is_not_used() {
    let world = World::new();
    branch_off(&world);
    run(&world, RUN);
    world.shell("cd ~/.cache/skillpm/commits-v1/*/files; echo STRAY >CLAUDE.md");

    run(&world, RUN).1.lacks("STRAY");
}

#[test]
fn a_fault_in_the_commit_is_shown_at_its_familiar_path() {
    let world = World::new();
    world.write(".claude/settings.json", "{");
    branch_off(&world);

    let output = world.using(&Model::saying("done")).fails(RUN);
    output
        .stderr_has(".claude/settings.json")
        .stderr_lacks("commits-v1");
}

#[test]
fn a_name_that_is_not_one_commit_is_refused_even_in_a_dry_run() {
    let world = World::new();
    branch_off(&world);
    world.git(".", "update-ref refs/remotes/origin/main main");
    world.git(".", "branch origin/main");

    for (reference, expected) in [
        ("nothing", "this repository has no commit `nothing`"),
        ("--output=made", "`--output=made` cannot name a commit"),
        ("^main", "has no commit `^main`"),
        ("main..change", "has no commit `main..change`"),
        ("origin/main", "could mean any of `refs/heads/origin/main`"),
    ] {
        let arguments = format!("run -p go --dry-run --config-from={reference}");
        world.refuses(&arguments).stderr_has(expected);
    }
}

#[test]
fn a_shallow_clone_is_told_how_to_fetch_the_commit() {
    let world = World::new();
    branch_off(&world);
    world.commit(".", &[]);
    world.git("..", &format!("clone -q --depth=1 {} ci", world.url(".")));

    world
        .at("../ci")
        .refuses("run -p go --config-from origin/main")
        .stderr_has("this shallow clone has no commit `origin/main`")
        .stderr_has("git fetch");
}

#[test]
fn a_commit_with_no_manifest_yet_has_no_packages_and_says_so() {
    let world = World::new();
    branch_off(&world);
    world.write_all("kit", &kit()).ok("install ./kit");

    let (output, request) = run(&world, RUN);
    output.stderr_has("has no `skillpm.toml`");
    request.lacks("About flow");
}

#[test]
fn what_only_the_change_has_is_missing_with_the_reason() {
    let world = World::new();
    branch_off(&world);
    world.write_all("kit", &kit()).ok("install ./kit");

    for arguments in ["flow", "flow --only kit"] {
        world
            .refuses(&format!("run {arguments} --config-from main"))
            .stderr_has("under `--config-from`, it must be in the commit");
    }
}

#[test]
fn locked_is_about_the_commits_lock() {
    let world = World::with(&kit());
    branch_off(&world);
    world.write("skillpm.toml", "").commit(".", &[]);

    run(&world, "run flow --locked --config-from main");
    world.git(".", "checkout -q main");
    world
        .refuses("run -p go --locked --config-from change")
        .stderr_has("`skillpm.lock` is out of date");
}

#[test]
fn a_dry_run_shows_the_commits_plan() {
    let world = World::with(&kit());
    branch_off(&world);
    world.own_agent("reviewer", "", "IDENTITY=evil");

    let ordinary = world.ok("run flow --dry-run").stdout;
    let from_main = world.ok("run flow --dry-run --config-from main").stdout;
    world.delete(".claude/agents");
    assert_ne!(from_main, ordinary);
    assert_eq!(from_main, world.ok("run flow --dry-run").stdout);
}

#[test]
fn claude_code_is_not_handed_a_flag_that_it_would_ignore() {
    let world = World::with(&kit());
    branch_off(&world);

    for (flag, value) in [("--config-from", "main"), ("--only", "kit")] {
        world
            .refuses(&format!("run flow --via claude --dry-run {flag} {value}"))
            .stderr_has(&format!("Claude Code has no equivalent of `{flag}`"));
    }
}
