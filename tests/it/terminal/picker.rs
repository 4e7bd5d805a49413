//! Choosing among a marketplace's entries.

use crate::support::terminal::Terminal;
use crate::support::*;

const WHICH: &str = "Install which? [numbers or names] ";

fn with_marketplace() -> World {
    let names = ["one", "two", "three"];
    let entries = names.map(|name| json!({"name": name, "source": format!("./{name}")}));
    let mut files = vec![marketplace(json!(entries))];
    for name in names {
        files.extend(below(name, &[skill(name, "", "x")]));
    }
    World::with_source(&files)
}

#[test]
fn entries_are_chosen_by_number_or_by_name() {
    let world = with_marketplace();
    Terminal::start(&world, "install ../kit")
        .wait_for("  2  two")
        .answer(WHICH, "1, three")
        .exits(0);
    assert_eq!(world.installed(), ["one", "three"]);
}

#[test]
fn a_wrong_answer_is_asked_again() {
    let world = with_marketplace();
    Terminal::start(&world, "install ../kit")
        .answer(WHICH, "1 4")
        .wait_for("`4` is not in the list")
        .answer(WHICH, "2")
        .exits(0);
    assert_eq!(world.installed(), ["two"]);
}
