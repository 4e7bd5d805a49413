//! `/name` in a skill's text is a likely reference to a skill.

use crate::support::*;

const GRILL: &str = "Run a `/grilling` session";

#[test]
fn a_skill_that_nothing_provides_gets_a_warning_and_check_passes() {
    for body in [
        GRILL,
        "Hold one long `/grilling` session",
        "Then invoke /grilling.",
        "Follow the **/grilling** skill",
        "次に`/grilling`を実行する",
    ] {
        let world = World::with(&[skill("flow", "", body)]);
        for command in ["install", "check"] {
            world
                .ok(command)
                .stderr_has("seems to call the skill `grilling`, which nothing provides");
        }
    }
}

#[test]
fn paths_and_urls_and_the_clients_own_commands_are_no_references() {
    let body = "Run /tmp, run `/api/users`, run /setup.sh, run https://example.com/x and run ./build.\n\
                Run `/clear`, then run /simplify. Monitor `/health`, and use `/users`.\n\
                You may have a `/worktree` command.\n\
                Do not use `/other-tool`. Run `/skill-name`, run `a`/b, and run /flow again.\n\
                ```\nrun /example\n```\n";
    let world = World::with(&[skill("flow", "", body)]);
    world.ok("check").stderr_lacks("seems to call");
    world.ok("graph flow").stdout_lacks("likely");
}

#[test]
fn graph_shows_the_edge_to_a_skill_however_it_is_worded() {
    World::with(&[
        skill("flow", "", "See also /grilling."),
        skill("grilling", "", "x"),
    ])
    .ok("graph flow")
    .stdout_has("└── skill grilling (likely; ");
}

#[test]
fn a_fault_in_a_skill_that_is_only_mentioned_does_not_stop_a_run() {
    let broken = skill("grilling", "", "subagent_type: ghost");
    World::with(&[skill("flow", "", GRILL), broken])
        .using(&Model::saying("done"))
        .ok("run flow");
}
