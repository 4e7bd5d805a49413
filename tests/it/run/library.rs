//! A run through the public Rust API.

use futures_util::StreamExt;
use skillpm::{Event, Input, Project, RunOptions, Session, Settings, Stop};

use crate::support::*;

fn open(world: &World) -> Project {
    let settings = Settings::new(&world.home, &world.env).unwrap();
    Project::open(&world.project, &settings).unwrap()
}

#[test]
fn a_sync_with_nothing_to_do_gives_no_diagnostic() {
    let world = World::with(&kit());
    assert_eq!(open(&world).sync().unwrap(), []);
}

#[tokio::test]
async fn a_subagents_question_is_an_event_that_takes_the_answer() {
    let questions =
        json!([{"question": "Which?", "options": [{"label": "red", "description": ""}]}]);
    let model = Model::new(move |request| match (&*request.who(), request.turn()) {
        ("main", 0) => call(delegate("curious")),
        (_, 0) => call(tool("AskUserQuestion", json!({"questions": questions}))),
        _ => say(&request.last_message()),
    });
    let world = World::with(&[agent("curious", "", "IDENTITY=curious")]).using(&model);
    let project = open(&world);
    project.sync().unwrap();
    let options = RunOptions::default().interactive(true);
    let mut session = Session::start(&project, project.link().unwrap(), options)
        .await
        .unwrap();

    let mut events = session.send(Input::Prompt("go".into()));
    let mut outcome = None;
    while let Some(event) = events.next().await {
        match event {
            Event::Question(question) => question.answer("crimson"),
            Event::Finished(finished) => outcome = Some(finished),
            _ => {}
        }
    }

    let outcome = outcome.expect("the run never finished");
    assert_eq!(outcome.stop, Stop::EndTurn);
    outcome.result.has("The user answered: crimson");
}
