//! One turn: its events go to the renderers, its questions to the user, and a signal or the deadline
//! ends it.

use std::collections::VecDeque;
use std::convert::Infallible;
use std::time::Instant;

use futures_util::StreamExt;
use futures_util::stream::BoxStream;

use super::deadline::Deadline;
use super::human::HumanRenderer;
use super::machine::OutputLine;
use super::question;
use super::signal::{StopRequest, stop_requested};
use super::verdict;
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::cli::terminal::Terminal;
use crate::ops::run::{Gate, JudgedOutcome, OutputFormat};
use crate::runtime::{Event, Input, Outcome, Session, Stop};

/// Shows the turns of one session in the format that was asked for.
pub(super) struct Screen {
    terminal: Terminal,
    format: OutputFormat,
    human: HumanRenderer,
    session_id: String,
    deadline: Deadline,
    has_timed_out: bool,
    is_terminated: bool,
}

impl Screen {
    /// Returns the screen for `session`, and prints what the format has before the first turn.
    pub(super) fn new(
        terminal: Terminal,
        format: OutputFormat,
        is_conversation: bool,
        deadline: Deadline,
        session: &Session,
    ) -> Result<Self> {
        if format == OutputFormat::StreamJson {
            terminal.json_line(&OutputLine::init(session.info()))?;
        }
        Ok(Self {
            terminal,
            format,
            human: HumanRenderer::new(terminal, is_conversation),
            session_id: session.id().to_owned(),
            deadline,
            has_timed_out: false,
            is_terminated: false,
        })
    }

    /// Shows the turns of `session` from here on.
    pub(super) fn turn_to(&mut self, session: &Session) {
        self.session_id = session.id().to_owned();
    }

    /// Returns the terminal that it writes to.
    pub(super) fn terminal(&self) -> Terminal {
        self.terminal
    }

    /// Returns whether a signal has told the process to end, and not just the turn.
    pub(super) fn is_terminated(&self) -> bool {
        self.is_terminated
    }

    /// Runs and shows one turn, with what `gate` makes of it.
    pub(super) async fn turn(
        &mut self,
        session: &mut Session,
        input: Input,
        gate: &Gate,
    ) -> Result<JudgedOutcome> {
        let started = Instant::now();
        let mut events = session.send(input);
        let finished = tokio::select! {
            biased;
            request = stop_requested() => {
                self.is_terminated = request == StopRequest::Process;
                None
            }
            () = self.deadline.passed() => {
                self.has_timed_out = true;
                None
            }
            finished = self.follow(&mut events) => finished?,
        };
        drop(events);

        // Background agents end only when the runtime next gets to them.
        tokio::task::yield_now().await;
        for notice in session.take_notices() {
            self.show(&Event::Notice(notice))?;
        }
        let outcome = match finished {
            Some(outcome) => outcome,
            None if self.has_timed_out => session.dropped(Stop::Timeout, self.deadline.error()),
            None => session.interrupted(),
        };
        let judged = gate.judge(outcome);
        let outcome = &judged.outcome;

        self.human.end_line()?;
        if self.format == OutputFormat::Text {
            self.human.finish(outcome, &self.session_id)?;
            verdict::show(self.terminal, &judged)?;
        } else {
            let line = OutputLine::result(outcome, Some(&self.session_id), started.elapsed());
            self.terminal.json_line(&line)?;
            if let Some(error) = &outcome.error {
                self.terminal.error(error);
            }
        }
        Ok(judged)
    }

    /// Waits for the `ending` of the session, and shows its notices. A signal or the deadline cuts it short.
    ///
    /// They go to stderr in every format, since the result is the last line of the output.
    pub(super) async fn end(&self, ending: impl Future<Output = Vec<Diagnostic>>) {
        // A turn that timed out has said so.
        if self.has_timed_out {
            return;
        }
        let notices = tokio::select! {
            notices = ending => notices,
            _ = stop_requested() => return,
            () = self.deadline.passed() => {
                let message = "the timeout ended the hooks that run at the end of a session";
                vec![Diagnostic::warning(Code::TimedOut, message)]
            }
        };
        self.terminal.diagnostics(&notices);
    }

    /// Shows a turn's events, and returns its outcome, or `None` if the user ended it at a
    /// question.
    async fn follow(&mut self, events: &mut BoxStream<'_, Event>) -> Result<Option<Outcome>> {
        let mut held = VecDeque::new();
        loop {
            let event = match held.pop_front() {
                Some(event) => Some(event),
                None => events.next().await,
            };
            match event {
                Some(Event::Question(question)) => {
                    self.human.end_line()?;
                    // Other agents work on meanwhile, and what they say waits for the answer.
                    let answer = tokio::select! {
                        answer = question::ask(self.terminal, &question) => answer,
                        never = hold_back(events, &mut held) => match never {},
                    };
                    match answer {
                        Some(answer) => question.answer(answer),
                        None => return Ok(None),
                    }
                }
                Some(Event::Finished(outcome)) => return Ok(Some(outcome)),
                Some(event) => self.show(&event)?,
                None => return Ok(None),
            }
        }
    }

    fn show(&mut self, event: &Event) -> Result<()> {
        if self.format == OutputFormat::StreamJson
            && let Some(line) = OutputLine::of_event(event, &self.session_id)
        {
            self.terminal.json_line(&line)?;
        }
        // A notice goes to stderr in every format.
        if self.format == OutputFormat::Text || matches!(event, Event::Notice(_)) {
            self.human.show(event)?;
        }
        Ok(())
    }
}

/// Keeps the turn going, and adds its events to `held`, until this future is dropped.
async fn hold_back(events: &mut BoxStream<'_, Event>, held: &mut VecDeque<Event>) -> Infallible {
    while let Some(event) = events.next().await {
        held.push_back(event);
    }
    std::future::pending().await
}
