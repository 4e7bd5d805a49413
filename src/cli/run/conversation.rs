//! A conversation at the terminal. Ctrl-C ends a turn, and Ctrl-D the conversation.

use rustyline::error::ReadlineError;

use super::turn::{Screen, signal};
use crate::base::code::Code;
use crate::base::diagnostic::{Error, Result};
use crate::base::name::Scope;
use crate::base::text::one_line;
use crate::cli::terminal;
use crate::formats::definition::Kind;
use crate::runtime::{Input, Session};
use crate::sys::settings::Settings;

pub(super) async fn hold(
    session: &mut Session,
    screen: &mut Screen,
    mut next: Option<Input>,
    settings: &Settings,
) -> Result<()> {
    let broken =
        |error: ReadlineError| Error::caused(Code::Todo, "cannot read from the terminal", &error);
    let (mut editor, history) = (
        terminal::editor().map_err(broken)?,
        settings.state_dir.join("history"),
    );
    drop(editor.load_history(&history));
    screen.terminal.status(
        "Ready",
        "type a prompt, `/NAME` for a skill, or `/help`; Ctrl-D leaves",
    );
    loop {
        if let Some(input) = next.take() {
            screen.turn(session, input).await?;
        }
        if screen.is_terminated {
            return Ok(());
        }
        let reading = tokio::task::spawn_blocking(move || (editor.readline("> "), editor));
        let read;
        (read, editor) = tokio::select! {
        done = reading => done.map_err(|error| Error::caused(Code::Todo, "cannot read from the terminal", &error))?,
        _ = signal() => return Ok(()),
        };
        let line = match read {
            Err(ReadlineError::Interrupted) => continue,
            Err(ReadlineError::Eof) => return Ok(()),
            line => line.map_err(broken)?,
        };
        drop(
            editor
                .add_history_entry(session.redact(&line))
                .and_then(|_| editor.append_history(&history)),
        );
        match line.trim() {
            "" => {}
            "/exit" | "/quit" => return Ok(()),
            "/continue" => next = Some(Input::Continue),
            "/help" => help(session, screen)?,
            text => next = Some(Input::Prompt(text.to_owned())),
        }
    }
}

fn help(session: &Session, screen: &Screen) -> Result<()> {
    let skills = session.linked().definitions().filter(|it| {
        it.kind != Kind::Agent && it.scope != Scope::Builtin && !it.skill().is_hidden_from_user
    });
    let skills = skills.map(|skill| {
        [
            format!("/{}", skill.qualified()),
            one_line(&skill.description(), 70),
        ]
    });
    let own = [
        ["/continue", "Goes on with what was interrupted"],
        ["/exit", "Leaves; `skillpm run -ic` comes back"],
    ];
    screen.terminal.table(
        ["TYPE", "WHAT IT DOES"],
        skills.chain(own.map(|row| row.map(str::to_owned))),
    )
}
