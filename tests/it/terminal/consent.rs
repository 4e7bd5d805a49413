//! The questions before a package may run programs.

use crate::support::terminal::{Key, Terminal};
use crate::support::*;

const GO_AHEAD: &str = "Go ahead? [y/N] ";
const APPROVE: &str = "Approve? [y/N] ";

/// A world whose `../kit` has a hook, which cannot be installed without a yes.
fn with_hook_on_offer() -> World {
    World::with_source(&[hook("SessionStart", "touch hooked")])
}

/// A world whose `../kit` grants a tool, which can be installed with or without a yes.
fn with_grant_on_offer() -> World {
    World::with_source(&[skill("flow", "allowed-tools: Bash", "x")])
}

/// A world with an installed hook that the user has not approved.
fn with_unapproved_hook() -> World {
    World::with(&[hook("SessionStart", "touch hooked")]).as_user("teammate")
}

#[test]
fn an_install_shows_the_hook_that_it_asks_about() {
    let world = with_hook_on_offer();
    let mut terminal = Terminal::start(&world, "install ../kit");
    snapbox::assert_data_eq!(
        terminal.wait_for_prompt(GO_AHEAD).screen(),
        snapbox::str![[r#"
      Adding kit (../kit)
             + hook SessionStart: touch hooked
`kit` would be allowed to do more:
  kit: hook SessionStart: touch hooked
Go ahead? [y/N]
"#]]
    );
}

#[test]
fn nothing_is_written_before_the_answer() {
    let world = with_hook_on_offer();
    let mut terminal = Terminal::start(&world, "install ../kit");
    terminal.wait_for_prompt(GO_AHEAD);
    assert_eq!(world.paths("."), NONE);
}

#[test]
fn a_yes_installs_the_package_as_approved() {
    for answer in ["y", "Yes"] {
        let world = with_hook_on_offer();
        Terminal::start(&world, "install ../kit")
            .answer(GO_AHEAD, answer)
            .exits(0);
        assert_eq!(world.installed(), ["kit"]);
        assert!(world.is_approved("kit"), "{answer}");
    }
}

#[test]
fn any_other_answer_changes_nothing() {
    for answer in ["n", "", "yesterday"] {
        let world = with_hook_on_offer();
        let screen = Terminal::start(&world, "install ../kit")
            .answer(GO_AHEAD, answer)
            .exits(1);
        screen.has("error: nothing was changed");
        assert_eq!(world.paths("."), NONE, "{answer}");
    }
}

#[test]
fn ctrl_c_or_ctrl_d_is_a_no() {
    for key in [Key::CtrlC, Key::CtrlD] {
        let world = with_hook_on_offer();
        let mut terminal = Terminal::start(&world, "install ../kit");
        terminal.wait_for_prompt(GO_AHEAD).press(key).exits(1);
        assert_eq!(world.paths("."), NONE);
    }
}

#[test]
fn the_yes_flag_answers_in_advance() {
    let world = with_hook_on_offer();
    Terminal::start(&world, "install ../kit --yes")
        .exits(0)
        .lacks("[y/N]");
    assert!(world.is_approved("kit"));
}

#[test]
fn a_yes_to_a_grant_approves_it() {
    let world = with_grant_on_offer();
    let screen = Terminal::start(&world, "install ../kit")
        .answer(APPROVE, "y")
        .exits(0);
    screen.has("kit: allowed-tools Bash");
    assert!(world.is_approved("kit"));
}

#[test]
fn a_no_to_a_grant_installs_the_package_unapproved() {
    let world = with_grant_on_offer();
    Terminal::start(&world, "install ../kit")
        .answer(APPROVE, "n")
        .exits(0);
    assert_eq!(world.installed(), ["kit"]);
    assert!(!world.is_approved("kit"));
}

#[test]
fn trust_approves_nothing_after_a_no() {
    let world = with_unapproved_hook();
    let screen = Terminal::start(&world, "trust")
        .answer(APPROVE, "n")
        .exits(1);
    screen
        .has("hook SessionStart: touch hooked")
        .has("nothing was approved");
    assert!(!world.is_approved("kit"));
}

#[test]
fn a_run_goes_ahead_with_a_hook_that_is_approved_at_its_prompt() {
    let model = Model::saying("done");
    let world = with_unapproved_hook().using(&model);
    Terminal::start(&world, "run -p go")
        .answer(APPROVE, "y")
        .exits(0);
    assert!(world.exists("hooked"));
    assert!(world.is_approved("kit"));
}

#[test]
fn a_run_does_not_start_after_a_no() {
    let model = Model::saying("done");
    let world = with_unapproved_hook().using(&model);
    Terminal::start(&world, "run -p go")
        .answer(APPROVE, "n")
        .exits(1);
    assert!(!world.exists("hooked"));
    assert_eq!(model.requests().len(), 0);
}
