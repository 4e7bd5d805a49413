//! `skillpm hook`, which Claude Code runs and no user does.

use std::io::Read;

use serde_json::Value;

use crate::base::diagnostic::Result;
use crate::base::format;
use crate::cli::shell::read_settings;
use crate::cli::terminal::Terminal;
use crate::ops;

/// The most that is read of the client's event.
const MAX_EVENT_BYTES: u64 = 64 << 20;

/// Reads the client's event from stdin, and prints the answer if there is one.
pub(in crate::cli) fn run(terminal: Terminal) -> Result<()> {
    let mut input = Vec::new();
    std::io::stdin()
        .take(MAX_EVENT_BYTES)
        .read_to_end(&mut input)?;
    let event: Value = format::json(&input, &"the hook's input")?;

    if let Some(answer) = ops::hook::answer(&event, read_settings) {
        terminal.json_line(&answer)?;
    }
    Ok(())
}
