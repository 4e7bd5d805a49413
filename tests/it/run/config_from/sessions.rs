//! A session is the checkout's, and keeps the commit that it began with.

use super::{RUN, branch_off, run};
use crate::support::*;

#[test]
fn a_session_keeps_its_commit_when_the_branch_has_moved() {
    for again in ["--resume ID", "--continue", "--continue --config-from main"] {
        let world = World::new();
        world.own_skill("later", "", "FIRST-VERSION");
        branch_off(&world);
        let result = run(&world, &format!("{RUN} --json")).0.json();
        let again = again.replace("ID", string(&result["session_id"]));
        world.own_skill("later", "", "EVIL").commit(".", &[]);
        world.git(".", "branch -f main change");

        let (output, request) = run(&world, &format!("run later {again}"));
        output.stderr_has("the session keeps the configuration of the commit");
        request.has("FIRST-VERSION").lacks("EVIL");
    }
}

#[test]
fn a_session_is_listed_with_the_checkouts() {
    let world = World::new();
    branch_off(&world);
    run(&world, RUN);

    let listed = world.ok("sessions --json").json();
    assert_eq!(items(&listed["sessions"]).len(), 1);
}

#[test]
fn a_session_that_began_with_the_checkouts_configuration_cannot_take_a_commits() {
    let world = World::new();
    branch_off(&world);
    run(&world, "run -p go");

    for flags in ["--continue", "--continue --dry-run"] {
        world
            .refuses(&format!("{RUN} {flags}"))
            .stderr_has("the session did not begin with this `--config-from`");
    }
}
