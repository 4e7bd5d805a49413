//! A conversation at the terminal. Ctrl-C ends a turn, and Ctrl-D the conversation.

use rustyline::error::ReadlineError;

use super::signal::stop_requested;
use super::turn::Screen;
use crate::base::code::Code;
use crate::base::diagnostic::{Error, Result};
use crate::base::name::Scope;
use crate::base::text::one_line;
use crate::cli::terminal::{self, Terminal};
use crate::formats::definition::Kind;
use crate::link::Linked;
use crate::ops::run::Gate;
use crate::runtime::{Input, Session};
use crate::sys::settings::Settings;

/// The conversation's own commands, with what `/help` says of each.
const COMMANDS: [[&str; 2]; 2] = [
    ["/continue", "Goes on with what was interrupted"],
    ["/exit", "Leaves; `skillpm run -ic` comes back"],
];

/// Holds a conversation until the user leaves. `next` is its first turn, if it has been given one.
pub(super) async fn hold(
    session: &mut Session,
    screen: &mut Screen,
    mut next: Option<Input>,
    settings: &Settings,
) -> Result<()> {
    let mut editor = terminal::editor().map_err(cannot_read)?;
    let history = settings.state_dir.join("history");
    drop(editor.load_history(&history));
    let advice = "type a prompt, `/NAME` for a skill, or `/help`; Ctrl-D leaves";
    screen.terminal().status("Ready", advice);

    loop {
        if let Some(input) = next.take() {
            screen.turn(session, input, &Gate::default()).await?;
        }
        if screen.is_terminated() {
            return Ok(());
        }

        // Reading blocks, so the editor goes to another thread and comes back with the line.
        let reading = tokio::task::spawn_blocking(move || (editor.readline("> "), editor));
        let read;
        (read, editor) = tokio::select! {
            done = reading => done.map_err(cannot_read)?,
            _ = stop_requested() => return Ok(()),
        };
        let line = match read {
            Ok(line) => line,
            Err(ReadlineError::Interrupted) => continue,
            Err(ReadlineError::Eof) => return Ok(()),
            Err(error) => return Err(cannot_read(error)),
        };
        if editor
            .add_history_entry(session.redact(&line).into_inner())
            .is_ok()
        {
            drop(editor.append_history(&history));
        }

        match line.trim() {
            "" => {}
            "/exit" | "/quit" => return Ok(()),
            "/continue" => next = Some(Input::Continue),
            "/help" => show_help(session.linked(), screen.terminal())?,
            text => next = Some(Input::Prompt(text.to_owned())),
        }
    }
}

fn cannot_read(cause: impl std::error::Error) -> Error {
    Error::caused(Code::Io, "cannot read from the terminal", &cause)
}

fn show_help(linked: &Linked, terminal: Terminal) -> Result<()> {
    let mut rows = Vec::new();
    for definition in linked.definitions() {
        let is_skill = definition.kind != Kind::Agent && definition.scope != Scope::Builtin;
        if is_skill && !definition.skill().is_hidden_from_user {
            let command = format!("/{}", definition.qualified());
            rows.push([command, one_line(&definition.description(), 70)]);
        }
    }
    rows.extend(COMMANDS.map(|row| row.map(str::to_owned)));
    terminal.table(["TYPE", "WHAT IT DOES"], rows)
}
