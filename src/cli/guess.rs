//! Commands of other tools that are not ours, and what to type instead.
//!
//! A word that means just what one of our commands does is an alias of that command.

use clap::error::{ContextKind, ContextValue, ErrorKind};

/// Returns `error`, or a better one if it is about a word that another tool has.
pub(super) fn with_advice(error: clap::Error) -> clap::Error {
    if let Some(ContextValue::String(word)) = error.get(ContextKind::InvalidSubcommand)
        && error.kind() == ErrorKind::InvalidSubcommand
        && let Some(tip) = advice(word)
    {
        let message = format!("unrecognized subcommand '{word}'\n\n  tip: {tip}\n");
        return clap::Error::raw(ErrorKind::InvalidSubcommand, message);
    }
    error
}

fn advice(word: &str) -> Option<&'static str> {
    match word {
        "ci" => Some("`skillpm install --locked` installs just what the lock holds"),
        "plugin" | "plugins" | "skill" | "skills" => Some(
            "leave that word out, as in `skillpm install NAME@MARKETPLACE` or `skillpm marketplace add OWNER/REPO`",
        ),
        // At the top these are commands, so they were typed after another.
        "update" | "upgrade" => Some("`skillpm update` moves packages to newer versions"),
        "link" => Some("`skillpm install ./FOLDER` installs a package from a folder"),
        "create" => Some("`skillpm new NAME` starts a package"),
        "exec" | "start" => Some("`skillpm run NAME` runs a skill, command or agent"),
        "chat" => Some("`skillpm run -i` opens a conversation"),
        "unpublish" | "deprecate" => Some("`skillpm yank NAME@VERSION` withdraws a version"),
        "clean" => Some("see `skillpm cache --help`"),
        _ => None,
    }
}
