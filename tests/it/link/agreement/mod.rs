//! In random projects, `why`, `run` and the installed files agree on every winner.

mod generator;
mod oracle;

use proptest::prelude::*;

use self::generator::{PROMPTS, QUALIFIED, projects};
use self::oracle::{assert_all_agree_on, assert_all_agree_on_file};
use crate::support::*;

proptest! {
    #![proptest_config(seeded(12))]

    #[test]
    fn every_view_has_the_same_winner(project in projects()) {
        let world = project.install();
        for name in QUALIFIED {
            assert_all_agree_on(&world, name);
        }
        for file in PROMPTS {
            assert_all_agree_on_file(&world, file);
        }
    }

    #[test]
    fn linking_again_changes_nothing(project in projects()) {
        let world = project.install();
        let files = world.tree(".");
        world.ok("install").stderr_has("nothing to change");
        prop_assert_eq!(world.tree("."), files);
    }
}
