//! What a user asks of `run`.

use std::collections::BTreeMap;
use std::time::Duration;

use crate::runtime::RunOptions;

/// One run, as it was asked for. The default starts the installed package's entry.
#[derive(Default)]
pub(crate) struct RunRequest {
    /// The skill, command or agent to start.
    pub(crate) target: Option<String>,
    /// The target's arguments, one word each.
    pub(crate) arguments: Vec<String>,
    /// What to say to the main agent or, with a target, after its arguments.
    pub(crate) prompt: Option<String>,
    /// Whether to hold a conversation, even where there is an entry to start.
    pub(crate) wants_conversation: bool,
    /// Whether to go on with the latest session.
    pub(crate) continues_latest: bool,
    /// The target of each name that is bound for this run alone.
    pub(crate) overrides: BTreeMap<String, String>,
    /// The commit to take the configuration from, in place of the checkout.
    pub(crate) config_from: Option<String>,
    /// Whether to fail if the lock would change.
    pub(crate) locked: bool,
    /// The outcomes and severities for which the answer is no.
    pub(crate) fail_on: Vec<String>,
    /// Whether a report is to be made of how the run ends.
    pub(crate) wants_report: bool,
    /// Whether only to say what would start.
    pub(crate) dry_run: bool,
    /// How long the whole run may take. Whoever drives the run keeps it to that.
    pub(crate) timeout: Option<Duration>,
    pub(crate) runner: Runner,
    pub(crate) format: OutputFormat,
    /// The limits and permissions of the session.
    pub(crate) options: RunOptions,
}

/// The program that runs the agents.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Runner {
    /// skillpm's own runtime.
    #[default]
    Skillpm,
    /// The user's Claude Code.
    Claude,
}

/// What a run prints on stdout. The names are Claude Code's too, and the doc comments are `--help`.
#[derive(
    Clone,
    Copy,
    Default,
    PartialEq,
    strum::Display,
    strum::EnumMessage,
    strum::EnumString,
    strum::IntoStaticStr,
    strum::VariantArray,
)]
#[strum(serialize_all = "kebab-case")]
pub(crate) enum OutputFormat {
    /// The result
    #[default]
    Text,
    /// One object, at the end
    Json,
    /// One object on each line, as things happen
    StreamJson,
}
