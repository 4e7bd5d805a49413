//! The reports of `check`.

use super::{in_job, sarif_place, sarif_run};
use crate::support::*;

/// A manifest whose second line does not parse.
const BROKEN_MANIFEST: &str = "[dependencies]\noops\n";

#[test]
fn a_failed_check_annotates_the_line_at_fault() {
    let world = in_job(&World::new());
    world.write("skillpm.toml", BROKEN_MANIFEST);
    let output = world.fails("check --report github");

    assert_eq!(output.stdout.lines().count(), 1, "{output}");
    output.stdout_has("::error title=skillpm invalid-file,file=skillpm.toml,line=2::");
    world
        .read("../summary.md")
        .has("## skillpm check says no, with 1 problem")
        .has("At `skillpm.toml:2` · Code `invalid-file`")
        .has("    2 | oops");
}

#[test]
fn a_check_that_passes_has_no_results() {
    let world = World::with(&kit());
    world
        .ok("check --report sarif=out/check.sarif --report markdown")
        .stdout_has("## skillpm check finished\n");

    let run = sarif_run(&world, "out/check.sarif");
    assert_eq!(run["results"], json!([]));
    assert_eq!(run["invocations"][0]["executionSuccessful"], true);
}

#[test]
fn a_path_is_from_the_root_of_the_repository() {
    let world = World::new();
    world.write("my app/skillpm.toml", BROKEN_MANIFEST);
    world.at("my app").fails("check --report sarif=c.sarif");

    let run = sarif_run(&world, "my app/c.sarif");
    assert_eq!(sarif_place(&run["results"][0]), "my%20app/skillpm.toml:2");
}

#[test]
fn a_fault_in_a_package_below_the_root_is_placed_in_its_file() {
    let world = World::new();
    let hidden = skill("s", "", "a\u{202e}b");
    world.write_all("plugins/kit", &[plugin("kit", "1.0.0"), hidden]);
    let output = world.at("plugins/kit").run("check --report github");
    output.stdout_has("file=plugins/kit/skills/s/SKILL.md,");
}

#[test]
fn a_check_that_cannot_start_says_so_in_its_report() {
    let world = World::new();
    world.write("~/.config/skillpm/config.toml", "oops");
    world.fails("check --report sarif=check.sarif");

    let run = sarif_run(&world, "check.sarif");
    assert_eq!(run["invocations"][0]["executionSuccessful"], false);
    string(&only(&run["results"])["message"]["text"]).has("config.toml");
}
