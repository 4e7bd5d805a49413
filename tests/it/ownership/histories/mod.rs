//! Random histories of a project, held against a record of what the user has made: words, links and
//! modes.

mod action;
mod history;

use proptest::prelude::*;

use self::action::actions;
use self::history::History;
use crate::support::seeded;

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn any_history_ends_as_a_fresh_install_with_nothing_lost(actions in actions()) {
        let mut history = History::new();
        for (step, (action, package)) in (1..).zip(&actions) {
            history.act(step, action, package);
            history.assert_nothing_lost();
        }

        history.force_install();
        history.assert_nothing_lost();
        history.assert_no_approval_returned();
        history.assert_same_as_fresh_install();
    }
}
