//! Scaffold scripts and command graders: who must approve them, and where they run.

use super::*;

/// Returns a case that `script` sets up, and that `command` grades.
fn scripted(script: &str, command: &str) -> Files {
    let rest = format!(
        "context:\n  scaffold_script: setup.sh\n\
         skillpm:\n  graders:\n    - {{ name: check, type: command, run: \"{command}\" }}\n"
    );
    vec![case("a", &rest), file("evals/a/setup.sh", script)]
}

#[test]
fn a_packages_scripts_need_an_approval_that_installing_and_running_do_not() {
    let model = Model::saying("done");
    let world = World::new().using(&model);
    let url = world.commit(
        "../kit",
        &helper_kit(&scripted("touch made", "test -f made")),
    );
    world.ok(&format!("install {url}"));
    world.ok("run -p go");

    world
        .fails("eval kit")
        .stderr_has("touch made")
        .stderr_has("test -f made");
    assert_eq!(model.requests().len(), 1);
    world.ok("trust kit");
    assert_eq!(scores(&world.ok("eval kit --runs 1 --json")).0, Some(1.0));
}

#[test]
fn a_packages_case_cannot_allow_itself_bash() {
    let wants_bash = case("a", &format!("  allowed_tools: [Bash]\n{WANTS_RIGHT}"));
    let model = Model::saying("done");
    let world = World::with(&helper_kit(&[wants_bash])).using(&model);
    world.fails("eval kit").stderr_has("Bash in a case");
    world.ok("eval kit --runs 1 --trust");
}

#[test]
fn a_changed_command_runs_on_the_kept_workspace() {
    let model = Model::saying("done");
    let world = with_cases(&scripted("touch made", "test -f other")).using(&model);
    assert_eq!(scores(&world.ok("eval --runs 1 --json")).0, Some(0.0));
    world.replace("evals/a/case.yaml", "other", "made");
    assert_eq!(scores(&world.ok("eval --runs 1 --json")).0, Some(1.0));
    assert_eq!(model.requests().len(), 1);
}

#[test]
fn a_scaffold_that_fails_is_named_and_costs_nothing() {
    let model = Model::saying("done");
    with_cases(&scripted("echo NO-DISK; exit 4", "true"))
        .using(&model)
        .run("eval --json")
        .exits(1)
        .stdout_has("NO-DISK");
    assert_eq!(model.requests().len(), 0);
}

#[test]
#[ignore = "needs bubblewrap"]
fn scripts_run_in_the_sandbox_and_can_make_commits() {
    let model = Model::saying("done");
    let world = World::new().using(&model);
    let mark = world.path("../escaped");
    let escape = format!("touch {};", mark.display());
    let script = format!(
        "{escape} set -e; git init -q; git config user.name a; git config user.email a@example.com; \
         touch a; git add a; git commit -qm FIRST"
    );
    world.write_all(
        ".",
        &scripted(&script, &format!("{escape} git log | grep FIRST")),
    );
    assert_eq!(scores(&world.ok("eval --runs 1 --json")).0, Some(1.0));
    assert!(!mark.exists());
}
