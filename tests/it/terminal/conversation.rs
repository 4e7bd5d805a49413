//! A conversation with the model: its turns, its commands, and the ways to stop.

use crate::support::terminal::{Key, Terminal};
use crate::support::*;

const PROMPT: &str = "> ";

/// A model that answers `ANSWER-1`, then `ANSWER-2`, and so on.
fn counting_model() -> Model {
    Model::new(|request| say(&format!("ANSWER-{}", request.turn() + 1)))
}

fn converse(world: &World, model: &Model) -> Terminal {
    Terminal::start(&world.using(model), "run --interactive")
}

/// Waits for the next prompt, and leaves with Ctrl-D. Returns the last screen.
#[track_caller]
fn leave(terminal: &mut Terminal) -> String {
    terminal.wait_for_prompt(PROMPT).press(Key::CtrlD).exits(0)
}

/// Starts a conversation, and presses Ctrl-C while the model is at work on `SLOW-TASK`.
fn interrupted_conversation(world: &World) -> (Terminal, Model) {
    let gate = Gate::default();
    let held = gate.clone();
    let model = Model::new(move |_| {
        held.hold();
        say("THE-ANSWER")
    });

    let mut terminal = converse(world, &model);
    terminal.answer(PROMPT, "SLOW-TASK");
    gate.meanwhile(|| {
        terminal
            .press(Key::CtrlC)
            .wait_for("`/continue` resumes it");
    });
    (terminal, model)
}

#[test]
fn a_turn_shows_the_answer_then_its_cost() {
    let model = counting_model();
    let world = World::new();
    let mut terminal = converse(&world, &model);
    terminal.answer(PROMPT, "hello").wait_for_prompt(PROMPT);

    snapbox::assert_data_eq!(
        terminal.screen(),
        snapbox::str![[r#"
       Ready type a prompt, `/NAME` for a skill, or `/help`; Ctrl-D leaves
> hello
ANSWER-1
    Finished 1 turn, 100 tokens in, 10 out, $0.0003; session [..]
>
"#]]
    );
    model.last().last_message().has("hello");
}

#[test]
fn a_second_turn_is_sent_with_the_first() {
    let model = counting_model();
    let world = World::new();
    let mut terminal = converse(&world, &model);
    terminal.answer(PROMPT, "FIRST").answer(PROMPT, "SECOND");

    leave(&mut terminal).has("ANSWER-2");
    model.last().has("FIRST").has("ANSWER-1");
    assert_eq!(model.last().last_message(), "SECOND");
}

#[test]
fn ctrl_d_leaves_without_a_request() {
    let model = counting_model();
    leave(&mut converse(&World::new(), &model));
    assert_eq!(model.requests().len(), 0);
}

#[test]
fn the_exit_command_leaves() {
    let model = counting_model();
    converse(&World::new(), &model)
        .answer(PROMPT, "/exit")
        .exits(0);
    assert_eq!(model.requests().len(), 0);
}

#[test]
fn an_empty_line_sends_nothing() {
    let model = counting_model();
    leave(converse(&World::new(), &model).answer(PROMPT, "  "));
    assert_eq!(model.requests().len(), 0);
}

#[test]
fn ctrl_c_at_the_prompt_drops_only_the_line() {
    let model = counting_model();
    let world = World::new();
    let mut terminal = converse(&world, &model);
    terminal
        .wait_for_prompt(PROMPT)
        .type_text("DROPPED")
        .press(Key::CtrlC);

    leave(terminal.answer(PROMPT, "KEPT"));
    model.last().has("KEPT").lacks("DROPPED");
}

#[test]
fn ctrl_c_in_a_turn_ends_only_that_turn() {
    let world = World::new();
    let (mut terminal, model) = interrupted_conversation(&world);

    leave(terminal.answer(PROMPT, "NEXT-TASK")).has_once("THE-ANSWER");
    model.last().last_message().has("NEXT-TASK");
}

#[test]
fn the_continue_command_takes_up_an_interrupted_turn() {
    let world = World::new();
    let (mut terminal, model) = interrupted_conversation(&world);

    leave(terminal.answer(PROMPT, "/continue")).has("THE-ANSWER");
    model.last().has("SLOW-TASK").lacks("/continue");
}

#[test]
fn a_slash_starts_a_skill() {
    let model = counting_model();
    leave(converse(&World::with(&kit()), &model).answer(PROMPT, "/flow now"));
    model.last().has("FLOW-BODY").has("ARGUMENTS: now");
}

#[test]
fn the_help_command_lists_the_skills() {
    let model = counting_model();
    let screen = leave(converse(&World::with(&kit()), &model).answer(PROMPT, "/help"));
    screen.has("/kit:flow  About flow.");
}

#[test]
fn the_up_key_recalls_a_line_of_an_earlier_conversation() {
    let model = counting_model();
    let world = World::new();
    leave(converse(&world, &model).answer(PROMPT, "SAID-BEFORE"));

    let mut terminal = converse(&world, &model);
    terminal
        .wait_for_prompt(PROMPT)
        .press(Key::Up)
        .wait_for("> SAID-BEFORE");
}

#[test]
fn a_conversation_needs_a_terminal() {
    let world = World::new().using(&counting_model());
    world
        .refuses("run --interactive")
        .stderr_has("a conversation needs a terminal");
}

#[test]
fn a_flag_that_would_not_hold_in_a_conversation_is_refused() {
    let world = World::with(&kit());
    for (flags, refusal) in [
        ("--timeout 600", "is not for a conversation"),
        ("--via claude --max-budget-usd 2", "Claude Code ignores"),
    ] {
        let screen = Terminal::start(&world, &format!("run -i {flags}")).exits(1);
        assert!(screen.contains(refusal), "{screen}");
    }
}

#[test]
fn tab_completes_a_skill() {
    let model = counting_model();
    let world = World::with(&kit());
    let mut terminal = converse(&world, &model);
    terminal
        .wait_for_prompt(PROMPT)
        .type_text("/fl")
        .press(Key::Tab);
    terminal.wait_for("> /flow").press(Key::Enter);

    leave(&mut terminal);
    model.last().has("FLOW-BODY");
}

#[test]
fn the_clear_command_forgets_the_history() {
    let model = counting_model();
    let world = World::new();
    let mut terminal = converse(&world, &model);
    terminal.answer(PROMPT, "FIRST").answer(PROMPT, "/clear");

    leave(terminal.answer(PROMPT, "SECOND"));
    model.last().has("SECOND").lacks("FIRST");
}

#[test]
fn the_cost_command_adds_up_the_turns() {
    let model = counting_model();
    let world = World::new();
    let mut terminal = converse(&world, &model);
    terminal.answer(PROMPT, "one").answer(PROMPT, "two");
    leave(terminal.answer(PROMPT, "/cost")).has("This session: 200 tokens in, 20 out, $");
}

#[test]
fn the_model_command_changes_the_model_of_later_turns() {
    let model = counting_model();
    let world = World::new();
    let mut terminal = converse(&world, &model);
    terminal
        .answer(PROMPT, "FIRST")
        .answer(PROMPT, "/model claude-other");

    leave(terminal.answer(PROMPT, "SECOND"));
    model.last().has("FIRST");
    assert_eq!(model.last().model(), "claude-other");
}

#[test]
fn the_compact_command_replaces_the_history() {
    let model = counting_model();
    let world = World::new();
    let mut terminal = converse(&world, &model);
    terminal
        .answer(PROMPT, "FIRST")
        .answer(PROMPT, "SECOND")
        .answer(PROMPT, "/compact");

    leave(terminal.answer(PROMPT, "THIRD")).has("Compacted");
    model.last().has("The summary:").has("THIRD").lacks("FIRST");
}

#[test]
fn a_skill_and_a_command_of_one_name_can_both_be_reached() {
    let model = counting_model();
    let world = World::with(&kit_with(&[
        skill("cost", "", "COST-BODY"),
        skill("exit", "", "EXIT-BODY"),
    ]));
    let mut terminal = converse(&world, &model);
    terminal
        .answer(PROMPT, "/cost")
        .answer(PROMPT, "//exit")
        .answer(PROMPT, "//cost");

    terminal
        .answer(PROMPT, "/exit")
        .exits(0)
        .has_once("This session:");
    model.last().has("COST-BODY").has("EXIT-BODY");
}

#[test]
fn the_output_of_a_tool_is_shown_briefly() {
    let model = Model::calling(&[read_file("notes.txt")]);
    let world = World::new();
    world.write("notes.txt", "TOP\nMIDDLE\nBOTTOM\n");
    let screen = leave(converse(&world, &model).answer(PROMPT, "read"));
    screen.has("TOP (and 2 more lines)").lacks("BOTTOM");
}

#[test]
fn a_resumed_conversation_opens_with_its_last_exchange() {
    let model = counting_model();
    let world = World::new();
    leave(converse(&world, &model).answer(PROMPT, "SAID-BEFORE"));

    let mut terminal = Terminal::start(&world.using(&model), "run -ic");
    leave(&mut terminal)
        .has("you: SAID-BEFORE")
        .has("last answer: ANSWER-1");
}
