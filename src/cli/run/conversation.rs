//! A conversation at the terminal. Ctrl-C ends a turn, and Ctrl-D the conversation.

use rustyline::error::ReadlineError;

use super::human::spent;
use super::signal::{StopRequest, stop_requested};
use super::slash::{Command, Line, SlashNames};
use super::turn::Screen;
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Error, Result};
use crate::base::text::one_line;
use crate::cli::terminal::{self, Terminal};
use crate::ops::run::Gate;
use crate::runtime::{Input, Session};
use crate::sys::settings::Settings;

/// Why the user has left a session.
#[derive(PartialEq)]
pub(super) enum Leaving {
    Exit,
    /// They want a new one.
    Clear,
}

/// Holds a conversation until the user leaves. `next` is its first turn, if it has been given one.
pub(super) async fn hold(
    session: &mut Session,
    screen: &mut Screen,
    mut next: Option<Input>,
    settings: &Settings,
) -> Result<Leaving> {
    let terminal = screen.terminal();
    let names = SlashNames::of(session.linked());
    let mut editor = terminal::editor().map_err(cannot_read)?;
    editor.set_helper(Some(names.clone()));
    let history = settings.state_dir.join("history");
    drop(editor.load_history(&history));
    show_recap(session, terminal)?;
    let advice = "type a prompt, `/NAME` for a skill, or `/help`; Ctrl-D leaves";
    terminal.status("Ready", advice);

    loop {
        if let Some(input) = next.take() {
            screen.turn(session, input, &Gate::default()).await?;
        }
        if screen.is_terminated() {
            return Ok(Leaving::Exit);
        }

        // Reading blocks, so the editor goes to another thread and comes back with the line.
        let reading = tokio::task::spawn_blocking(move || (editor.readline("> "), editor));
        let read;
        (read, editor) = tokio::select! {
            done = reading => done.map_err(cannot_read)?,
            _ = stop_requested() => return Ok(Leaving::Exit),
        };
        let line = match read {
            Ok(line) => line,
            Err(ReadlineError::Interrupted) => continue,
            Err(ReadlineError::Eof) => return Ok(Leaving::Exit),
            Err(error) => return Err(cannot_read(error)),
        };
        if editor
            .add_history_entry(session.redact(&line).into_inner())
            .is_ok()
        {
            drop(editor.append_history(&history));
        }

        match names.read(line.trim()) {
            Line::Prompt("") => {}
            Line::Prompt(text) => next = Some(Input::Prompt(text.to_owned())),
            Line::Command(Command::Model, name) => choose_model(session, name, terminal),
            Line::Command(_, rest) if !rest.is_empty() => {
                let message = "that command takes nothing after its name";
                terminal.diagnostics([&Diagnostic::error(Code::InvalidArgument, message)]);
            }
            Line::Command(Command::Exit, _) => return Ok(Leaving::Exit),
            Line::Command(Command::Clear, _) => return Ok(Leaving::Clear),
            Line::Command(Command::Continue, _) => next = Some(Input::Continue),
            Line::Command(Command::Help, _) => {
                terminal.table(["TYPE", "WHAT IT DOES"], names.help())?
            }
            Line::Command(Command::Cost, _) => {
                let (usage, cost) = session.spent();
                terminal.print(&format!("This session: {}", spent(usage, cost)))?;
            }
            Line::Command(Command::Compact, _) => {
                if compact(session, terminal).await == Some(StopRequest::Process) {
                    return Ok(Leaving::Exit);
                }
            }
        }
    }
}

fn cannot_read(cause: impl std::error::Error) -> Error {
    Error::caused(Code::Io, "cannot read from the terminal", &cause)
}

/// Shows where a resumed session was left.
fn show_recap(session: &Session, terminal: Terminal) -> Result<()> {
    if let Some(recap) = session.recap()? {
        terminal.status("Resumed", &format!("session {:.8}", session.id()));
        terminal.detail(&format!("you: {}", one_line(&recap.prompt, 200)));
        if !recap.answer.is_empty() {
            terminal.detail(&format!("last answer: {}", one_line(&recap.answer, 400)));
        }
    }
    Ok(())
}

/// Changes the model if `name` is not empty, and says which it is.
fn choose_model(session: &mut Session, name: &str, terminal: Terminal) {
    if !name.is_empty()
        && let Err(error) = session.set_model(name)
    {
        terminal.error(&error);
    }
    terminal.status("Model", &session.model().to_string());
}

/// Summarises the history. Returns the signal that cut that short, if one did.
async fn compact(session: &mut Session, terminal: Terminal) -> Option<StopRequest> {
    terminal.status("Summarising", "the history");
    let compacted = tokio::select! {
        biased;
        request = stop_requested() => return Some(request),
        compacted = session.compact() => compacted,
    };

    terminal.diagnostics(&session.take_notices());
    match compacted {
        Ok(true) => terminal.status("Compacted", "a summary has replaced the history"),
        Ok(false) => terminal.status("Unchanged", "no summary was made"),
        Err(error) => terminal.error(&error),
    }
    None
}
