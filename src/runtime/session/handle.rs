//! What a caller holds of a session.

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::FutureExt;
use futures_util::stream::{self, BoxStream, StreamExt};
use serde::Serialize;

use super::assemble::assemble;
use super::setup::SessionSetup;
use super::turn_runner::TurnRunner;
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::formats::definition::Kind;
use crate::link::Linked;
use crate::model::{Model, Redacted, Usage};
use crate::project::Project;
use crate::runtime::agent::SessionParts;
use crate::runtime::budget::Cost;
use crate::runtime::events::{Event, EventReceiver, Outcome};
use crate::runtime::options::{Input, RunOptions};
use crate::runtime::stop::Stop;
use crate::runtime::workspace::ProcessExit;
use crate::sys::lock::Lock;

/// How a shell line of the caller's own ended.
pub(crate) struct EndedCommand {
    pub(crate) has_succeeded: bool,
    pub(crate) output: String,
}

/// A conversation with a linked project. It needs a Tokio runtime with I/O and time enabled.
pub struct Session {
    turns: TurnRunner,
    events: EventReceiver,
    _lock: Lock,
}

/// What a session starts with, under the names that Claude Code gives it.
#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct SessionInfo {
    session_id: String,
    cwd: PathBuf,
    model: String,
    #[serde(rename = "permissionMode")]
    permission_mode: String,
    tools: Vec<String>,
    agents: Vec<String>,
    skills: Vec<String>,
    slash_commands: Vec<String>,
}

/// Where a session was left.
pub(crate) struct Recap {
    pub(crate) prompt: String,
    pub(crate) answer: String,
}

impl Session {
    /// Checks approvals and the model, and connects MCP servers. Nothing is sent to a model yet.
    pub async fn start(project: &Project, linked: Linked, options: RunOptions) -> Result<Self> {
        Self::start_with(
            project,
            Arc::new(linked),
            options,
            SessionSetup::of(project),
        )
        .await
    }

    /// Starts a session that takes only its configuration from `project`, and the rest from
    /// `setup`.
    pub(crate) async fn start_with(
        project: &Project,
        linked: Arc<Linked>,
        options: RunOptions,
        setup: SessionSetup,
    ) -> Result<Self> {
        let assembled = assemble(project, linked, options, setup).await?;
        Ok(Self {
            turns: TurnRunner::new(assembled.inherited, assembled.options, assembled.resumed)?,
            events: assembled.events,
            _lock: assembled.lock,
        })
    }

    /// The id by which it can be resumed.
    pub fn id(&self) -> &str {
        self.parts().session.id()
    }

    /// Runs one turn. The stream ends with [`Event::Finished`].
    ///
    /// Dropping it earlier ends the turn's requests and child processes. The session can still go
    /// on.
    pub fn send(&mut self, input: Input) -> BoxStream<'_, Event> {
        if self.turns.is_open() {
            self.interrupted();
        }

        // Polling the stream drives the turn. The turn yields nothing itself, and its outcome goes
        // through the channel, so that it comes after all the other events.
        let sink = self.parts().events.clone();
        let turn = self
            .turns
            .run(input)
            .map(move |outcome| sink.emit(Event::Finished(outcome)));
        let turn = turn.into_stream().filter_map(|()| std::future::ready(None));
        let received = stream::poll_fn(|context| self.events.poll_recv(context));
        let events = stream::select(received.map(Redacted::into_inner), turn).boxed();

        stream::unfold(Some(events), async |events| {
            let mut events = events?;
            let event = events.next().await?;
            let is_last = matches!(event, Event::Finished(_));
            Some((event, if is_last { None } else { Some(events) }))
        })
        .boxed()
    }

    /// Runs the `SessionEnd` hooks, and returns what they have to tell the user. A session that is
    /// only dropped runs none.
    pub async fn end(self) -> Vec<Diagnostic> {
        self.end_for("other").await
    }

    /// Ends the session. `reason` is Claude Code's word for why.
    pub(crate) async fn end_for(mut self, reason: &'static str) -> Vec<Diagnostic> {
        self.turns.end(reason).await;
        self.take_notices()
    }

    /// Records that the user has dropped the last turn, and returns what there was of it.
    pub(crate) fn interrupted(&mut self) -> Outcome {
        let why = Diagnostic::error(Code::Interrupted, "the run was interrupted");
        self.dropped(Stop::Interrupted, why)
    }

    /// Records why the last turn was dropped, and returns what there was of it.
    pub(crate) fn dropped(&mut self, stop: Stop, why: Diagnostic) -> Outcome {
        // The dropped turn's events are void, but its notices go to the next.
        for notice in self.take_notices() {
            self.parts().events.notify(notice);
        }
        self.turns.close_dropped(stop, why)
    }

    /// Empties the events that no stream has taken, and returns the notices among them. The sandbox
    /// may have something to say of a command that was cut short.
    pub(crate) fn take_notices(&mut self) -> Vec<Diagnostic> {
        let mut notices = Vec::new();
        while let Ok(event) = self.events.try_recv() {
            if let Event::Notice(notice) = event.into_inner() {
                notices.push(notice);
            }
        }
        notices
    }

    /// Runs the caller's own shell `line` at the workspace's root, in the sandbox if there is one.
    pub(crate) async fn run_command(&self, line: &str, timeout: Duration) -> Result<EndedCommand> {
        let workspace = &self.parts().workspace;
        let root = workspace.root().to_owned();
        let output = workspace.run_shell_in(line, root, timeout).await?;
        Ok(EndedCommand {
            has_succeeded: output.exit == ProcessExit::Code(0),
            output: output.report(),
        })
    }

    /// Returns what the instruction files, such as `CLAUDE.md`, add to its system prompt.
    pub(crate) fn instructions(&self) -> Vec<String> {
        let rules = &self.turns.inherited().rules;
        self.parts().instructions.sections(rules)
    }

    /// Returns the main agent's model.
    pub(crate) fn model(&self) -> &Model {
        self.turns.model()
    }

    /// Runs the later turns with the model called `name`.
    pub(crate) fn set_model(&mut self, name: &str) -> Result<()> {
        self.turns.set_model(name)
    }

    /// Replaces the history with a summary. Returns whether it did.
    pub(crate) async fn compact(&mut self) -> Result<bool> {
        self.turns.compact().await
    }

    /// Returns what it has spent, in earlier runs too.
    pub(crate) fn spent(&self) -> (Usage, Cost) {
        let parts = self.parts();
        let ledger = parts.session.ledger().priced(parts.workspace.settings());
        (ledger.usage(), ledger.cost())
    }

    /// Returns its last exchange, if it has had one.
    pub(crate) fn recap(&self) -> Result<Option<Recap>> {
        let Some(answer) = self.turns.last_text() else {
            return Ok(None);
        };
        let prompt = self.parts().session.last_prompt()?;
        Ok(prompt.map(|prompt| Recap { prompt, answer }))
    }

    /// Returns the options for a new session with the model and the limits of this one.
    pub(crate) fn options_for_next(&self) -> RunOptions {
        self.turns.options_for_next()
    }

    /// Returns `text` without the user's keys.
    pub(crate) fn redact(&self, text: &str) -> Redacted {
        self.parts().workspace.redactor().redact_text(text)
    }

    /// Returns the linked project that it runs.
    pub(crate) fn linked(&self) -> &Linked {
        &self.parts().linked
    }

    /// Returns what it starts with.
    pub(crate) fn info(&self) -> SessionInfo {
        let inherited = self.turns.inherited();
        let tools = self.parts().tools.offered(&inherited.rules);
        SessionInfo {
            session_id: self.id().to_owned(),
            cwd: self.parts().workspace.root().to_owned(),
            model: inherited.model.id.clone(),
            permission_mode: inherited.rules.mode.to_string(),
            tools: tools.into_iter().map(|spec| spec.name).collect(),
            agents: self.names_of(Kind::Agent),
            skills: self.names_of(Kind::Skill),
            slash_commands: self.names_of(Kind::Command),
        }
    }

    fn names_of(&self, kind: Kind) -> Vec<String> {
        self.linked()
            .definitions()
            .filter(|definition| definition.kind == kind)
            .map(|definition| definition.qualified())
            .collect()
    }

    fn parts(&self) -> &SessionParts {
        &self.turns.inherited().parts
    }
}

impl fmt::Debug for Session {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Session")
            .field("id", &self.id())
            .finish_non_exhaustive()
    }
}
