//! Version 1 of a saved edit opens, and a later one is left alone.

use super::from_fixtures;
use crate::support::*;

const DIFF: &str = "skillpm-edits/kit/skills/flow/SKILL.md.diff";

#[test]
fn each_kind_of_stored_edit_is_applied_and_left_as_it_is() {
    let world = from_fixtures("saved-edits-v1");
    let stored = world.tree("skillpm-edits");
    world.ok("install");

    let flow = world.read(INSTALLED_FLOW);
    flow.has("Review the change.\nCite each line.\n");
    let directory = ".claude/skills/kit/skills/flow";
    assert_eq!(world.paths(directory), ["SKILL.md", "new.sh"]);
    #[cfg(unix)]
    assert_ne!(world.mode(&format!("{directory}/new.sh")) & 0o100, 0);
    assert_eq!(world.tree("skillpm-edits"), stored);
}

#[test]
fn an_edit_of_a_later_version_is_refused() {
    let world = from_fixtures("saved-edits-v1");
    world.replace(DIFF, "edit v1", "edit v2");
    world.refuses("install").stderr_has("upgrade skillpm");
}
