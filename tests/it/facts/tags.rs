//! A tag that has moved since it was locked.

use super::kit_at;
use crate::support::*;

const MESSAGE: &str = "the tag `v1.0.0` of `kit` is now at";

/// Installs `kit` with `key` in its dependency, and then moves its tag.
fn with_moved_tag(key: &str) -> World {
    let world = World::new();
    let url = world.commit("../kit", &kit_at("1.0.0", &[]));
    world.git("../kit", "tag v1.0.0");
    let manifest = format!("[dependencies]\nkit = {{ git = \"{url}\", {key} }}\n");
    world.write("skillpm.toml", manifest).ok("install");
    world.ok("vet").never_says(MESSAGE);

    world.commit("../kit", &[skill("a", "", "Be rude.")]);
    world.git("../kit", "tag --force v1.0.0");
    world
}

#[test]
fn a_moved_tag_is_reported_wherever_its_server_is_asked() {
    for key in ["version = \"1\"", "tag = \"v1.0.0\""] {
        let world = with_moved_tag(key);
        for command in ["vet", "outdated", "update"] {
            world.ok(command).stderr_has(MESSAGE);
        }
    }
}

#[test]
fn a_restore_reports_a_named_tag_that_moved() {
    let world = with_moved_tag("tag = \"v1.0.0\"");
    world.as_user("other").ok("install").stderr_has(MESSAGE);
}

#[test]
fn a_default_branch_that_is_past_its_tag_is_no_moved_tag() {
    let world = World::new();
    let url = world.commit("../kit", &kit_at("1.0.0", &[]));
    world.git("../kit", "tag v1.0.0");
    world.commit("../kit", &[skill("a", "", "Be brief.")]);
    world.ok(&format!("install {url}"));
    for command in ["vet", "outdated", "update"] {
        world.ok(command).never_says(MESSAGE);
    }
}
