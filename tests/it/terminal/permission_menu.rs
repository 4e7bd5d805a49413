//! The menu that asks whether a tool call may go ahead.

use crate::support::terminal::{Key, Terminal};
use crate::support::*;

const CHOOSE: &str = "Choose, or say what to do instead: ";
const RUN: &str = "run -p go --sandbox off";

/// A model that runs each command in a turn of its own.
fn model_running(commands: &'static [&str]) -> Model {
    Model::new(|request| match commands.get(request.turn()) {
        Some(command) => call(bash(command)),
        None => say("done"),
    })
}

#[test]
fn the_menu_shows_the_command_with_the_choices() {
    let model = model_running(&["touch made"]);
    let world = World::new().using(&model);
    let mut terminal = Terminal::start(&world, RUN);
    snapbox::assert_data_eq!(
        terminal.wait_for_prompt(CHOOSE).screen(),
        snapbox::str![[r#"
             main: Bash touch made
main wants to run
    touch made
  [y] yes: allow it once
  [a] always: allow `Bash(touch made)` for this session
  [n] no: deny it
Choose, or say what to do instead:
"#]]
    );
}

#[test]
fn yes_runs_the_call() {
    let model = model_running(&["touch made"]);
    let world = World::new().using(&model);
    let mut terminal = Terminal::start(&world, RUN);
    terminal.wait_for_prompt(CHOOSE);
    assert!(!world.exists("made"));

    terminal.type_text("y").press(Key::Enter).exits(0);
    assert!(world.exists("made"));
}

#[test]
fn yes_does_not_cover_the_same_call_again() {
    let model = model_running(&["mkdir made", "mkdir made"]);
    let world = World::new().using(&model);
    Terminal::start(&world, RUN)
        .answer(CHOOSE, "y")
        .answer(CHOOSE, "n")
        .exits(0);
    assert_eq!(model.denied(), [bash("mkdir made")]);
}

#[test]
fn no_denies_the_call() {
    for answer in ["n", "No", ""] {
        let model = model_running(&["touch made"]);
        let world = World::new().using(&model);
        Terminal::start(&world, RUN).answer(CHOOSE, answer).exits(0);
        model.result().has("the user said no");
        assert!(!world.exists("made"), "{answer}");
    }
}

#[test]
fn other_words_go_to_the_model_as_the_reason_for_a_no() {
    let model = model_running(&["touch made"]);
    let world = World::new().using(&model);
    Terminal::start(&world, RUN)
        .answer(CHOOSE, "use make instead")
        .exits(0);
    model.result().has("the user said no: use make instead");
    assert!(!world.exists("made"));
}

#[test]
fn always_covers_the_same_call_again() {
    let model = model_running(&["touch made", "touch made"]);
    let world = World::new().using(&model);
    Terminal::start(&world, RUN)
        .answer(CHOOSE, "a")
        .exits(0)
        .has_once("wants to run");
    assert_eq!(model.last().results().len(), 2);
    assert_eq!(model.denied(), []);
}

#[test]
fn always_does_not_cover_another_program() {
    let model = model_running(&["touch made", "rm made"]);
    let world = World::new().using(&model);
    Terminal::start(&world, RUN)
        .answer(CHOOSE, "a")
        .answer(CHOOSE, "n")
        .exits(0);
    assert_eq!(model.denied(), [bash("rm made")]);
    assert!(world.exists("made"));
}

#[test]
fn always_ends_with_the_session() {
    let model = model_running(&["touch made"]);
    let world = World::new().using(&model);
    Terminal::start(&world, RUN).answer(CHOOSE, "a").exits(0);
    Terminal::start(&world, RUN).answer(CHOOSE, "n").exits(0);
    assert_eq!(model.denied(), [bash("touch made")]);
}

#[test]
fn ctrl_c_at_the_menu_ends_the_run_without_the_call() {
    let model = model_running(&["touch made"]);
    let world = World::new().using(&model);
    let screen = Terminal::start(&world, RUN)
        .wait_for_prompt(CHOOSE)
        .press(Key::CtrlC)
        .exits(1);
    screen.has("interrupted");
    assert!(!world.exists("made"));
    assert_eq!(model.requests().len(), 1);
}
