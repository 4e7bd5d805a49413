//! What a finished trial left. It is kept, so that a changed grader needs no new trial.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::flow::Finding;

/// All that a grader may look at. Paths are from the workspace's root, with `/`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Evidence {
    /// The main agent's last reply.
    pub(crate) last_message: String,
    /// The messages as `stream-json` has them, one to a line.
    pub(crate) trace: String,
    /// Every call in order, with those that failed and those of subagents.
    pub(crate) calls: Vec<ToolCall>,
    /// The files that were not there when the trial began.
    pub(crate) created: BTreeSet<String>,
    /// The text of files at the end. It has each that a grader names, if that exists.
    pub(crate) files: BTreeMap<String, String>,
    /// How each grader's command ended, by the command's text.
    pub(crate) commands: BTreeMap<String, CommandResult>,
    /// The outcome of the flow, if one ran and had one.
    pub(crate) outcome: Option<String>,
    pub(crate) findings: Vec<Finding>,
}

/// One call of a tool, as the model made it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct ToolCall {
    pub(crate) tool: String,
    pub(crate) input: Value,
    /// Whether it succeeded, or at least set an agent to work.
    pub(crate) took_effect: bool,
}

/// How a grader's command ended.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct CommandResult {
    pub(crate) succeeded: bool,
    pub(crate) output: String,
}

/// Returns the name in a call of a skill or an agent, with no slash or package before it.
pub(crate) fn bare_name(name: &str) -> &str {
    name.trim().rsplit(['/', ':']).next().unwrap_or_default()
}
