//! The events at which hooks run, and the JSON that a hook is given on its input.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde_json::{Value, json};

use crate::model::{Redacted, Redactor};
use crate::runtime::permission::ToolAction;

/// Something that hooks can act on. Its fields have the names that Claude Code gives them.
#[derive(Serialize, strum::EnumDiscriminants)]
#[serde(untagged)]
#[strum_discriminants(name(HookEventName))]
#[strum_discriminants(doc = "The name of a [`HookEvent`], as `hooks.json` spells it.")]
#[strum_discriminants(derive(Serialize, strum::Display, strum::EnumString))]
pub(crate) enum HookEvent<'a> {
    /// The first turn of a run is about to begin, or the history has just been summarised.
    SessionStart { source: SessionSource },
    /// The run is over.
    SessionEnd { reason: &'static str },
    /// The user has asked for something, and it has not been sent yet.
    UserPromptSubmit { prompt: &'a str },
    /// The user has named a skill, and its text has not been rendered yet.
    UserPromptExpansion {
        expansion_type: &'static str,
        command_name: &'a str,
        command_args: &'a str,
        command_source: &'static str,
        prompt: &'a str,
    },
    /// A tool is about to be approved and run.
    PreToolUse(ToolUse<'a>),
    /// The user is about to be asked whether a tool may run.
    PermissionRequest(ToolUse<'a>),
    /// A tool has run, and has not failed.
    PostToolUse {
        #[serde(flatten)]
        call: ToolUse<'a>,
        duration_ms: u128,
        tool_response: Value,
    },
    /// A tool has run, and has failed.
    PostToolUseFailure {
        #[serde(flatten)]
        call: ToolUse<'a>,
        duration_ms: u128,
        error: &'a str,
        is_interrupt: bool,
    },
    /// The history is about to be summarised.
    PreCompact {
        trigger: &'static str,
        custom_instructions: Option<&'a str>,
    },
    /// The history has been replaced by a summary.
    PostCompact {
        trigger: &'static str,
        compact_summary: &'a str,
    },
    /// A subagent is about to begin.
    SubagentStart {
        /// The qualified name of its definition.
        #[serde(skip)]
        agent: String,
    },
    /// The main agent is about to end its turn.
    Stop(AgentStop),
    /// A subagent is about to report.
    SubagentStop {
        /// The qualified name of its definition.
        #[serde(skip)]
        agent: String,
        #[serde(flatten)]
        stop: AgentStop,
    },
}

/// The way in which a run began.
#[derive(Clone, Copy, Serialize, strum::IntoStaticStr)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub(crate) enum SessionSource {
    Startup,
    Resume,
    Compact,
}

/// A tool call as a hook sees it.
#[derive(Serialize)]
pub(crate) struct ToolUse<'a> {
    pub(crate) tool_name: &'a str,
    pub(crate) tool_input: Value,
    pub(crate) tool_use_id: &'a str,
    /// What the call would do, against which a hook's `if` is held.
    #[serde(skip)]
    pub(crate) action: &'a ToolAction,
}

/// An agent that is about to stop, as a hook sees it.
#[derive(Serialize)]
pub(crate) struct AgentStop {
    /// Whether a hook has already sent it back to work.
    pub(crate) stop_hook_active: bool,
    pub(crate) last_assistant_message: String,
}

/// Where an event happens. Every hook is told this.
#[derive(Serialize)]
pub(crate) struct HookContext<'a> {
    pub(crate) session_id: &'a str,
    pub(crate) cwd: &'a Path,
    /// The main agent's transcript.
    pub(crate) transcript_path: PathBuf,
    pub(crate) permission_mode: &'static str,
    /// The qualified name of the agent's definition, if it has one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) agent_type: Option<String>,
    #[serde(flatten)]
    pub(crate) subagent: Option<SubagentContext<'a>>,
    /// The paths of the agent's definition and of the skills that it has taken up.
    #[serde(skip)]
    pub(crate) definitions: BTreeSet<String>,
}

/// The subagent in which an event happens.
#[derive(Serialize)]
pub(crate) struct SubagentContext<'a> {
    pub(crate) agent_id: &'a str,
    pub(crate) agent_transcript_path: PathBuf,
}

/// All that a hook reads on its input.
#[derive(Serialize)]
struct HookInput<'a> {
    hook_event_name: HookEventName,
    #[serde(flatten)]
    context: &'a HookContext<'a>,
    #[serde(flatten)]
    event: &'a HookEvent<'a>,
}

impl<'a> HookEvent<'a> {
    /// Returns its name.
    pub(crate) fn name(&self) -> HookEventName {
        self.into()
    }

    /// Returns the JSON that a hook is given for it.
    pub(super) fn to_input(&self, context: &HookContext, redactor: &Redactor) -> Redacted<Value> {
        let input = HookInput {
            hook_event_name: self.name(),
            context,
            event: self,
        };
        redactor.redact(json!(input))
    }

    /// Returns what a hook's `matcher` is held against, or `None` if every matcher takes the event.
    pub(super) fn subject(&self) -> Option<&str> {
        match self {
            Self::SessionStart { source } => Some(source.into()),
            Self::SessionEnd { reason } => Some(reason),
            Self::UserPromptExpansion { command_name, .. } => Some(command_name),
            Self::PreToolUse(call)
            | Self::PermissionRequest(call)
            | Self::PostToolUse { call, .. }
            | Self::PostToolUseFailure { call, .. } => Some(call.tool_name),
            Self::PreCompact { trigger, .. } | Self::PostCompact { trigger, .. } => Some(trigger),
            Self::SubagentStart { agent } | Self::SubagentStop { agent, .. } => Some(agent),
            Self::UserPromptSubmit { .. } | Self::Stop(_) => None,
        }
    }

    /// Returns the tool call that it is about, if any.
    pub(super) fn tool_use(&mut self) -> Option<&mut ToolUse<'a>> {
        match self {
            Self::PreToolUse(call)
            | Self::PermissionRequest(call)
            | Self::PostToolUse { call, .. }
            | Self::PostToolUseFailure { call, .. } => Some(call),
            Self::SessionStart { .. }
            | Self::SessionEnd { .. }
            | Self::UserPromptSubmit { .. }
            | Self::UserPromptExpansion { .. }
            | Self::PreCompact { .. }
            | Self::PostCompact { .. }
            | Self::SubagentStart { .. }
            | Self::Stop(_)
            | Self::SubagentStop { .. } => None,
        }
    }
}

impl HookEventName {
    /// Returns whether a hook's output that is not JSON is passed on to the model.
    pub(super) fn takes_plain_text(self) -> bool {
        match self {
            Self::SessionStart
            | Self::UserPromptSubmit
            | Self::UserPromptExpansion
            | Self::PreCompact => true,
            Self::SessionEnd
            | Self::PreToolUse
            | Self::PermissionRequest
            | Self::PostToolUse
            | Self::PostToolUseFailure
            | Self::PostCompact
            | Self::SubagentStart
            | Self::Stop
            | Self::SubagentStop => false,
        }
    }

    /// Returns whether `"onFailure": "block"` has something to block.
    pub(super) fn can_fail_closed(self) -> bool {
        match self {
            Self::UserPromptSubmit
            | Self::UserPromptExpansion
            | Self::PreToolUse
            | Self::PermissionRequest
            | Self::PostToolUse
            | Self::PostToolUseFailure => true,
            Self::SessionStart
            | Self::SessionEnd
            | Self::PreCompact
            | Self::PostCompact
            | Self::SubagentStart
            | Self::Stop
            | Self::SubagentStop => false,
        }
    }
}
