//! Asking the user, one question at a time.

use tokio::sync::{Mutex, MutexGuard, oneshot};

use crate::runtime::events::{Answer, Event, EventSink, Question};

/// A question before it is asked.
pub(crate) struct UserQuery<'a> {
    /// The name of the agent that asks.
    pub(crate) asker: &'a str,
    pub(crate) text: String,
    pub(crate) answers: Vec<Answer>,
    /// Whether it is about approving a tool call.
    pub(crate) is_permission: bool,
}

/// The person who answers a session's questions, if there is one.
pub(crate) struct User {
    /// Where questions go. `None` if nobody would answer them.
    events: Option<EventSink>,
    /// Held by the agent whose questions are open.
    question_lock: Mutex<()>,
}

impl User {
    /// Returns a user who answers each question that is sent to `events`.
    pub(crate) fn present(events: EventSink) -> Self {
        Self {
            events: Some(events),
            question_lock: Mutex::default(),
        }
    }

    /// Returns the user of a run that nobody attends.
    pub(crate) fn absent() -> Self {
        Self {
            events: None,
            question_lock: Mutex::default(),
        }
    }

    /// Returns whether anybody is there to answer.
    pub(crate) fn is_present(&self) -> bool {
        self.events.is_some()
    }

    /// Waits until no other agent is asking anything, and keeps the others waiting in their turn.
    pub(crate) async fn begin_dialog(&self) -> Dialog<'_> {
        Dialog {
            events: self.events.as_ref(),
            _lock: self.question_lock.lock().await,
        }
    }
}

/// One agent's turn to ask questions.
pub(crate) struct Dialog<'a> {
    events: Option<&'a EventSink>,
    _lock: MutexGuard<'a, ()>,
}

impl Dialog<'_> {
    /// Returns the user's answer, or `None` if there is no user or they gave none.
    pub(crate) async fn ask(&self, query: UserQuery<'_>) -> Option<String> {
        let (reply, answer) = oneshot::channel();
        self.events?.emit(Event::Question(Question {
            asker: query.asker.to_owned(),
            text: query.text,
            answers: query.answers,
            is_permission: query.is_permission,
            reply,
        }));
        answer.await.ok()
    }
}
