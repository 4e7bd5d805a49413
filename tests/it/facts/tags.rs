//! A tag that has moved since it was locked.

use super::kit_at;
use crate::support::*;

#[test]
fn a_moved_tag_is_reported_wherever_its_server_is_asked() {
    for reference in ["", "#v1.0.0"] {
        let world = World::new();
        let url = world.commit("../kit", &kit_at("1.0.0", &[]));
        world.git("../kit", "tag v1.0.0");
        world.ok(&format!("install {url}{reference}"));
        world.ok("vet").never_says("is now at");

        world.commit("../kit", &[skill("a", "", "Be rude.")]);
        world.git("../kit", "tag --force v1.0.0");
        let message = "the tag `v1.0.0` of `kit` is now at";
        world.as_user("other").ok("install").stderr_has(message);
        for command in ["vet", "outdated", "update"] {
            world.ok(command).stderr_has(message);
        }
    }
}
