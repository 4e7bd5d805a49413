//! `new`, and the linter that `check` and `publish` run on a package.

use walkdir::WalkDir;

use crate::support::*;

/// A world beside the package that `new` makes, in `../helper`.
fn with_new_package() -> World {
    let world = World::new();
    world.ok("new ../helper");
    world
}

/// The same world, with that package in its registry.
fn with_published_package() -> World {
    let world = with_new_package();
    world
        .at("../helper")
        .ok("publish --registry ../registry")
        .stderr_has("Published helper v0.1.0");
    world.ok("registry add acme ../registry");
    world
}

#[test]
fn a_new_package_passes_the_linter() {
    with_new_package()
        .at("../helper")
        .ok("check")
        .never_says("warning");
}

#[test]
fn a_new_package_replaces_no_folder() {
    with_new_package()
        .fails("new ../helper")
        .stderr_has("already exists");
}

#[test]
fn a_published_package_is_found_by_its_description() {
    with_published_package()
        .ok("search question")
        .stdout_has("helper")
        .never_says("pr-review");
}

#[test]
fn a_new_package_runs_with_its_users_override() {
    let model = Model::calling(&[delegate("helper-worker")]);
    let world = with_published_package().using(&model);
    world.ok("install helper");
    world
        .own_agent("mine", "", "IDENTITY=mine")
        .ok("override helper-worker mine");
    world.ok("run");
    assert_eq!(model.subagents(), ["mine"]);
}

/// Returns what `publish` would report for each version of each built-in package.
fn builtin_reports() -> Vec<Value> {
    let world = World::new();
    let versions = WalkDir::new(concat!(env!("CARGO_MANIFEST_DIR"), "/builtin"))
        .min_depth(2)
        .max_depth(2)
        .sort_by_file_name();

    let mut reports = Vec::new();
    for version in versions {
        let directory = version.unwrap().into_path();
        let command = format!(
            "publish '{}' --registry ../none --dry-run --json",
            directory.display()
        );
        reports.push(world.ok(&command).json());
    }
    reports
}

#[test]
fn the_built_in_packages_pass_the_linter() {
    for report in builtin_reports() {
        assert_eq!(report["diagnostics"], json!([]));
    }
}

#[test]
fn the_built_in_packages_keep_their_digests() {
    let mut digests = String::new();
    for report in builtin_reports() {
        digests += &["name", "version", "digest"]
            .map(|field| string(&report[field]))
            .join(" ");
        digests += "\n";
    }
    // Locks hold these, so a line may be added and never changed.
    snapbox::assert_data_eq!(
        digests,
        snapbox::file!["../../fixtures/builtin-digests.txt"]
    );
}

/// An author's folder with several faults, and an empty slot, which is none.
fn with_faulty_package() -> World {
    let manifest = "\
entry = \"flw\"
[slots.open]
[flows.flow.steps]
1 = { next = \"3\" }
3 = { next = \"1\" }";
    let body = steps(3) + "subagent_type: \"ghost\" and open";
    let author = World::new();
    author.write_all(
        ".",
        &[package("kit", "1.0.0", manifest), skill("flow", "", &body)],
    );
    author
}

#[test]
fn the_linter_finds_every_fault_at_once() {
    with_faulty_package()
        .fails("check")
        .stderr_has("did you mean `flow`?")
        .stderr_has("step 2 of the flow `kit:flow` is unreachable")
        .stderr_has("loop with no limit")
        .stderr_has("`ghost`")
        .never_says("agent `open`");
}

#[test]
fn the_linter_finds_a_step_that_the_skill_lacks() {
    with_faulty_package()
        .append("skillpm.toml", "9 = {}\n")
        .fails("check")
        .stderr_has("unknown step `9`");
}

#[test]
fn a_faulty_package_is_not_published() {
    let author = with_faulty_package();
    author.fails("publish --registry ../registry");
    assert!(!author.exists("../registry"));
}

#[test]
fn a_skill_that_breaks_the_agent_skills_specification_is_a_warning() {
    let description = "d".repeat(1500);
    with_new_package()
        .at("../helper")
        .write(
            "skills/Bad_Name/SKILL.md",
            format!("---\nname: other\ndescription: {description}\n---\nWork.\n"),
        )
        .ok("check")
        .stderr_has("`other` is not its folder's name, `Bad_Name`")
        .stderr_has("has 1500 characters, and may have 1024");
}

#[test]
fn a_new_packages_version_is_the_one_in_its_plugin_json() {
    let author = with_new_package().at("../helper");
    author.replace(".claude-plugin/plugin.json", "0.1.0", "0.2.0");
    author
        .ok("publish --registry ../registry")
        .stderr_has("Published helper v0.2.0");
}

#[test]
fn two_versions_that_differ_are_a_warning() {
    with_new_package()
        .at("../helper")
        .replace("skillpm.toml", "entry", "version = \"0.2.0\"\nentry")
        .ok("check")
        .stderr_has("0.2.0 in `skillpm.toml`, and 0.1.0 in `plugin.json`");
}

#[test]
fn inside_a_package_list_and_graph_see_it() {
    let author = with_new_package().at("../helper/skills/helper");
    assert_eq!(author.installed(), ["helper 0.1.0"]);
    author.ok("graph").stdout_has("helper-worker");
}

#[test]
fn inside_a_package_a_run_uses_its_files_as_they_are() {
    let model = Model::calling(&[delegate("helper:helper-worker")]);
    let author = with_new_package().at("../helper").using(&model);
    author.append("agents/helper-worker.md", "IDENTITY=draft\n");
    author.ok("run");
    assert_eq!(model.subagents(), ["draft"]);
    assert!(!author.exists(".claude/skills/helper"));
    author.ok("check");
}

#[test]
fn inside_a_package_only_a_run_of_it_needs_its_hooks_approved() {
    let model = Model::calling(&[]);
    let author = with_new_package().at("../helper").using(&model);
    author.write_all(".", &[hook("Stop", "true")]);
    author.ok("run -p hello");
    author.fails("run helper").stderr_has("not approved");
    author.ok("trust helper --yes");
    author.ok("run helper");
}

#[test]
fn check_shows_why_a_locked_release_is_yanked_until_that_is_undone() {
    let world = with_published_package();
    world.ok("install helper");
    world.ok("yank helper@0.1.0 --registry acme --reason 'it deletes files'");
    world
        .ok("check")
        .stderr_has("warning: `helper` v0.1.0 is yanked: it deletes files");

    world.ok("yank helper@0.1.0 --registry acme --undo");
    world.ok("check").never_says("yanked");
    world.read("../registry/index/helper.json").lacks("deletes");
}
