//! One turn: its events go to the renderers, its questions to the user, and a signal ends it.

use std::time::Instant;

use futures_util::StreamExt;

use super::human::Human;
use super::machine;
use crate::base::diagnostic::Result;
use crate::cli::args::OutputFormat;
use crate::cli::terminal::Terminal;
use crate::runtime::{Event, Input, Question, Session, Stop};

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
        Ok(Self { terminal, is_terminated: false, format, human: Human::new(terminal, converses) })
    }

    pub(super) async fn turn(&mut self, session: &mut Session, input: Input) -> Result<Stop> {
        let (id, started) = (session.id().to_owned(), Instant::now());
        let mut signal = std::pin::pin!(signal());
        let mut events = session.send(input);
        let finished = loop {
            let event = tokio::select! {
                biased;
                is_terminated = &mut signal => {
                    self.is_terminated = is_terminated;
                    break None;
                }
                event = events.next() => event,
            };
            match event {
                Some(Event::Finished(outcome)) => break Some(outcome),
                Some(Event::Question(question)) => match self.ask(&question)? {
                    Some(answer) => question.answer(answer),
                    None => break None,
                },
                Some(event) => self.show(&event, &id)?,
                None => break None,
            }
        };
        drop(events);
        let outcome = finished.unwrap_or_else(|| session.interrupted());
        self.human.end_line()?;
        if self.format == OutputFormat::Text {
            self.human.finish(&outcome, &id)?;
        } else {
            self.terminal.json_line(&machine::result(&outcome, &id, started.elapsed()))?;
            outcome.error.iter().for_each(|error| self.terminal.error(error));
        }
        Ok(outcome.stop)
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
    fn ask(&mut self, question: &Question) -> Result<Option<String>> {
        self.human.end_line()?;
        let (first, rest) = question.text.split_once('\n').unwrap_or((&question.text, ""));
        let key = |index: usize, label: &str| {
            if question.is_permission { label[..1].to_owned() } else { (index + 1).to_string() }
        };
        let options = || {
            question
                .options
                .iter()
                .enumerate()
                .map(|(index, (label, about))| (key(index, label), label, about))
        };
        let menu = options().map(|(key, label, about)| {
            format!("[{key}] {label}{}{about}", if about.is_empty() { "" } else { ": " })
        });
        let lines: Vec<_> = rest.lines().map(|line| format!("  {line}")).chain(menu).collect();
        let title = if question.is_permission {
            format!("{} {first}", question.asker)
        } else {
            format!("{} asks: {first}", question.asker)
        };
        self.terminal.attention(&title, &lines.join("\n"));
        let chosen = |typed: String| {
            options()
                .find(|(key, label, _)| [key, label].iter().any(|it| it.eq_ignore_ascii_case(&typed)))
                .map_or(typed.clone(), |(_, label, _)| label.clone())
        };
        Ok(self
            .terminal
            .ask(if question.is_permission { "Choose, or say what to do instead: " } else { "Answer: " })
            .map(chosen))
    }
}

/// Waits for Ctrl-C, and returns false; or for an order to end, and returns true.
fn signal() -> impl Future<Output = bool> {
    #[cfg(unix)]
    let ending = {
        use tokio::signal::unix::{SignalKind, signal};
        let mut signals: Vec<_> =
            [SignalKind::terminate(), SignalKind::hangup()].into_iter().flat_map(signal).collect();
        std::future::poll_fn(move |context| {
            if signals.iter_mut().any(|signal| signal.poll_recv(context).is_ready()) {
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
