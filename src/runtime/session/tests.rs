//! Sessions of several turns, and sessions that are not the project's own.

use std::sync::Arc;

use futures_util::StreamExt;
use serde_json::json;

use super::*;
use crate::link::Linked;
use crate::runtime::events::{Event, Outcome};
use crate::runtime::options::{Input, RunOptions};
use crate::runtime::testing::{Scratch, ScriptedModel, calling, kit, options, saying, usage};
use crate::runtime::transcript::{SessionStore, SessionSummary};
use crate::runtime::workspace::WorkDir;
use crate::sys::clock::Clock;
use crate::sys::ids::Ids;

async fn start(scratch: &Scratch, linked: Arc<Linked>, options: RunOptions) -> Session {
    let setup = SessionSetup::of(&scratch.project);
    Session::start_with(&scratch.project, linked, options, setup)
        .await
        .unwrap()
}

async fn turn(session: &mut Session, prompt: &str) -> Outcome {
    let mut events: Vec<_> = session
        .send(Input::Prompt(prompt.to_owned()))
        .collect()
        .await;
    let Some(Event::Finished(outcome)) = events.pop() else {
        panic!("the last event is not the outcome");
    };
    assert!(outcome.error.is_none(), "{outcome:?}");
    outcome
}

#[tokio::test]
async fn a_session_works_where_its_setup_says_with_the_projects_configuration() {
    let write = calling(&[("Write", json!({"file_path": "made", "content": "x"}))]);
    let model = ScriptedModel::replying([write, saying("done")]);
    let scratch = Scratch::with_server(&model.url);
    scratch.write("CLAUDE.md", "OF-THE-PROJECT");
    let trial = scratch.other_project("trial");
    std::fs::write(scratch.path("trial/CLAUDE.md"), "OF-THE-TRIAL").unwrap();

    let setup = SessionSetup {
        workspace: WorkDir::of(&trial),
        ..SessionSetup::of(&scratch.project)
    };
    let started = Session::start_with(&scratch.project, kit(&[]), options().allow("Write"), setup);
    turn(&mut started.await.unwrap(), "go").await;

    assert!(scratch.path("trial/made").exists());
    let system = model.requests()[0]["messages"][0].to_string();
    assert!(system.contains("OF-THE-PROJECT"), "{system}");
    assert!(!system.contains("OF-THE-TRIAL"), "{system}");
}

#[tokio::test]
async fn sessions_are_kept_where_their_setup_says_with_its_ids_and_time() {
    let model = ScriptedModel::new(|_, _| saying("done"));
    let scratch = Scratch::with_server(&model.url);
    let time = "2026-01-01T00:00:00Z".parse().unwrap();
    let setup = SessionSetup {
        transcripts: SessionStore::new(scratch.path("trials")),
        ids: Ids::sequential(),
        clock: Clock::stopped_at(time),
        ..SessionSetup::of(&scratch.project)
    };
    for _ in 0..2 {
        let started = Session::start_with(&scratch.project, kit(&[]), options(), setup.clone());
        turn(&mut started.await.unwrap(), "go").await;
    }

    assert_eq!(SessionStore::of(&scratch.project).list().len(), 0);
    let second = setup.transcripts.find("00000002-").unwrap();
    let summary = SessionSummary::read(&second, &scratch.project.settings);
    assert_eq!(summary.unwrap().unwrap().started, time);
}

#[tokio::test]
async fn the_outcome_of_a_resumed_session_counts_only_its_own_turn() {
    let model = ScriptedModel::new(|_, _| saying("done"));
    let scratch = Scratch::with_server(&model.url);
    let mut first = start(&scratch, kit(&[]), options()).await;
    turn(&mut first, "one").await;
    let resuming = options().resume(first.id());
    drop(first);

    let outcome = turn(&mut start(&scratch, kit(&[]), resuming).await, "two").await;
    assert_eq!(outcome.usage, usage(100, 10));
}

#[cfg(unix)]
#[tokio::test]
async fn what_a_hook_added_to_one_turn_does_not_reach_the_fork_of_a_later_one() {
    let use_fork = calling(&[("Skill", json!({"skill": "fork"}))]);
    let model = ScriptedModel::replying([saying("a"), use_fork, saying("b"), saying("done")]);
    let scratch = Scratch::with_server(&model.url);
    let hook = json!({"type": "command", "command": "echo FROM-THE-HOOK"});
    let hooks = json!({"hooks": {"SessionStart": [{"hooks": [hook]}]}});
    let linked = kit(&[
        ("hooks/hooks.json", &hooks.to_string()),
        (
            "skills/fork/SKILL.md",
            "---\ndescription: d\ncontext: fork\n---\nFORKED",
        ),
    ]);

    let mut session = start(&scratch, linked, options()).await;
    turn(&mut session, "/fork").await;
    turn(&mut session, "once more").await;

    let messages = model.last_messages();
    assert_eq!(messages[0], "FROM-THE-HOOK\n\nSkill `fork`\n\nFORKED");
    assert_eq!(messages[2], "Skill `fork`\n\nFORKED");
}
