//! One turn: its events go to the renderers, its questions to the user, and a signal ends it.

use std::collections::VecDeque;
use std::time::Instant;

use futures_util::StreamExt;
use futures_util::stream::BoxStream;

use super::human::Human;
use super::machine;
use crate::base::diagnostic::Result;
use crate::cli::args::OutputFormat;
use crate::cli::terminal::Terminal;
use crate::runtime::{Event, Input, Outcome, Question, Session, Stop};

pub(super) struct Screen {
    pub(super) terminal: Terminal,
    /// Whether the process was told to end, and not just the turn.
    pub(super) is_terminated: bool,
    format: OutputFormat,
    human: Human,
}

impl Screen {
    pub(super) fn new(
        terminal: Terminal,
        format: OutputFormat,
        converses: bool,
        session: &Session,
    ) -> Result<Self> {
        if format == OutputFormat::StreamJson {
            terminal.json_line(&session.describe())?;
        }
        Ok(Self {
            terminal,
            is_terminated: false,
            format,
            human: Human::new(terminal, converses),
        })
    }

    pub(super) async fn turn(&mut self, session: &mut Session, input: Input) -> Result<Stop> {
        let (id, started) = (session.id().to_owned(), Instant::now());
        let mut events = session.send(input);
        let finished = tokio::select! {
        biased;
        is_terminated = signal() => { self.is_terminated = is_terminated; None }
        finished = self.follow(&mut events, &id) => finished?,
        };
        drop(events);
        // Background agents end only when the runtime next gets to them.
        tokio::task::yield_now().await;
        for notice in session.take_notices() {
            self.show(&Event::Notice(notice), &id)?;
        }
        let outcome = finished.unwrap_or_else(|| session.interrupted());
        self.human.end_line()?;
        if self.format == OutputFormat::Text {
            self.human.finish(&outcome, &id)?;
        } else {
            self.terminal
                .json_line(&machine::result(&outcome, &id, started.elapsed()))?;
            outcome
                .error
                .iter()
                .for_each(|error| self.terminal.error(error));
        }
        Ok(outcome.stop)
    }

    /// Shows a turn's events. `None` if the user ended it at a question.
    async fn follow(
        &mut self,
        events: &mut BoxStream<'_, Event>,
        id: &str,
    ) -> Result<Option<Outcome>> {
        let mut held = VecDeque::new();
        loop {
            let event = if held.is_empty() {
                events.next().await
            } else {
                held.pop_front()
            };
            match event {
                Some(Event::Finished(outcome)) => return Ok(Some(outcome)),
                Some(Event::Question(question)) => {
                    // Other agents work on meanwhile, and what they say waits for the answer.
                    let meanwhile = async {
                        while let Some(event) = events.next().await {
                            held.push_back(event);
                        }
                        std::future::pending().await
                    };
                    let answer = tokio::select! { answer = self.ask(&question) => answer?, never = meanwhile => never };
                    let Some(answer) = answer else {
                        return Ok(None);
                    };
                    question.answer(answer);
                }
                Some(event) => self.show(&event, id)?,
                None => return Ok(None),
            }
        }
    }

    fn show(&mut self, event: &Event, session_id: &str) -> Result<()> {
        if let Some(line) =
            machine::event(event, session_id).filter(|_| self.format == OutputFormat::StreamJson)
        {
            self.terminal.json_line(&line)?;
        }
        if self.format == OutputFormat::Text || matches!(event, Event::Notice(_)) {
            self.human.show(event)
        } else {
            Ok(())
        }
    }

    /// `None` if the user would rather end the turn.
    async fn ask(&mut self, question: &Question) -> Result<Option<String>> {
        self.human.end_line()?;
        let (first, rest) = question
            .text
            .split_once('\n')
            .unwrap_or((&question.text, ""));
        let key = |index: usize, label: &str| {
            if question.is_permission {
                label[..1].to_owned()
            } else {
                (index + 1).to_string()
            }
        };
        let options = || {
            question
                .options
                .iter()
                .enumerate()
                .map(|(index, (label, about))| (key(index, label), label, about))
        };
        let menu = options().map(|(key, label, about)| {
            format!(
                "[{key}] {label}{}{about}",
                if about.is_empty() { "" } else { ": " }
            )
        });
        let lines: Vec<_> = rest
            .lines()
            .map(|line| format!("  {line}"))
            .chain(menu)
            .collect();
        let title = if question.is_permission {
            format!("{} {first}", question.asker)
        } else {
            format!("{} asks: {first}", question.asker)
        };
        self.terminal.attention(&title, &lines.join("\n"));
        let chosen = |typed: String| {
            options()
                .find(|(key, label, _)| {
                    [key, label]
                        .iter()
                        .any(|it| it.eq_ignore_ascii_case(&typed))
                })
                .map_or(typed.clone(), |(_, label, _)| label.clone())
        };
        let (terminal, prompt) = (
            self.terminal,
            if question.is_permission {
                "Choose, or say what to do instead: "
            } else {
                "Answer: "
            },
        );
        Ok(tokio::task::spawn_blocking(move || terminal.ask(prompt))
            .await
            .ok()
            .flatten()
            .map(chosen))
    }
}

/// Waits for Ctrl-C, and returns false; or for an order to end, and returns true.
pub(super) fn signal() -> impl Future<Output = bool> {
    #[cfg(unix)]
    let ending = {
        use tokio::signal::unix::{SignalKind, signal};
        let mut signals: Vec<_> = [SignalKind::terminate(), SignalKind::hangup()]
            .into_iter()
            .flat_map(signal)
            .collect();
        std::future::poll_fn(move |context| {
            if signals
                .iter_mut()
                .any(|signal| signal.poll_recv(context).is_ready())
            {
                std::task::Poll::Ready(())
            } else {
                std::task::Poll::Pending
            }
        })
    };
    #[cfg(not(unix))]
    let ending = std::future::pending::<()>();
    async {
        tokio::select! {
            Ok(()) = tokio::signal::ctrl_c() => false,
            () = ending => true,
        }
    }
}
