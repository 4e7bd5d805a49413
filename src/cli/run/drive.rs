//! Running a prepared session to its end.

use std::time::Duration;

use super::conversation::{self, Leaving};
use super::deadline::Deadline;
use super::signal::stop_requested;
use super::turn::Screen;
use crate::base::diagnostic::Result;
use crate::cli::shell::Shell;
use crate::ops::run::{JudgedOutcome, OutputFormat, PreparedSession, SessionTurns};
use crate::runtime::Session;

/// How long the end of a run waits for a search or a question that is still on a thread of its own.
const SHUTDOWN_GRACE: Duration = Duration::from_millis(200);

/// Starts the session, and shows its turns in `format`. Unless it was a conversation, returns how it
/// ended.
pub(in crate::cli) fn drive(
    shell: &Shell,
    prepared: PreparedSession,
    format: OutputFormat,
    deadline: Deadline,
) -> Result<Option<JudgedOutcome>> {
    on_own_runtime(take_turns(shell, prepared, format, deadline))
}

/// Does `work`, unless a signal stops it first. Its processes end with it.
pub(in crate::cli) fn until_stopped<T>(work: impl Future<Output = Result<T>>) -> Result<Option<T>> {
    on_own_runtime(async {
        tokio::select! {
            biased;
            _ = stop_requested() => Ok(None),
            done = work => done.map(Some),
        }
    })
}

fn on_own_runtime<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    // This is not the installer's runtime. That one lasts as long as the process, and this one must
    // be shut down, to drop the run's tasks and so end their processes.
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()?;
    let result = runtime.block_on(Box::pin(work));
    runtime.shutdown_timeout(SHUTDOWN_GRACE);
    result
}

async fn take_turns(
    shell: &Shell,
    prepared: PreparedSession,
    format: OutputFormat,
    deadline: Deadline,
) -> Result<Option<JudgedOutcome>> {
    let mut session = tokio::select! {
        biased;
        () = deadline.passed() => return Err(deadline.start_up_error()),
        started = Session::start(&prepared.project, prepared.linked, prepared.options) => started?,
    };
    let is_conversation = matches!(prepared.turns, SessionTurns::Conversation(_));
    let mut screen = Screen::new(shell.terminal, format, is_conversation, deadline, &session)?;

    match prepared.turns {
        SessionTurns::One(input) => {
            let ended = screen.turn(&mut session, input, &prepared.gate).await?;
            screen.end(session.end()).await;
            Ok(Some(ended))
        }
        SessionTurns::Conversation(mut first) => {
            loop {
                let leaving =
                    conversation::hold(&mut session, &mut screen, first.take(), &shell.settings)
                        .await?;
                if leaving == Leaving::Exit {
                    break;
                }

                let linked = session.linked().clone();
                let options = session.options_for_next();
                screen.end(session.end_for("clear")).await;
                session = Session::start(&prepared.project, linked, options).await?;
                screen.turn_to(&session);
                shell.terminal.status("Cleared", "this is a new session");
            }
            screen.end(session.end_for("prompt_input_exit")).await;
            Ok(None)
        }
    }
}
