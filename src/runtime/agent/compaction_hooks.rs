//! The hooks that run before and after an agent's history is summarised.

use super::instance::Agent;
use crate::base::code::Code;
use crate::base::diagnostic::Diagnostic;
use crate::model::Message;
use crate::runtime::hooks::{HookEvent, SessionSource};
use crate::runtime::stop::Halt;

/// Why a history is summarised.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Trigger {
    /// The context is full.
    Auto,
    /// The user has asked.
    Manual,
}

impl Trigger {
    fn name(self) -> &'static str {
        match self {
            Self::Auto => "auto",
            Self::Manual => "manual",
        }
    }
}

/// Runs the `PreCompact` hooks. Returns what they ask of the summary, or `None` if one forbids it.
pub(super) async fn before_summary(
    agent: &Agent,
    trigger: Trigger,
) -> Result<Option<Vec<String>>, Halt> {
    let event = HookEvent::PreCompact {
        trigger: trigger.name(),
        custom_instructions: None,
    };
    let response = agent.fire(event).await.or_halt()?;
    let Some(reason) = response.block_reason() else {
        return Ok(Some(response.context));
    };

    let message = format!("a hook keeps the history from being summarised: {reason}");
    agent
        .parts()
        .events
        .notify_once([Diagnostic::warning(Code::HookFailed, message)]);
    Ok(None)
}

/// Runs the hooks that follow a summary. `SessionStart` is among them, so that the main agent gets
/// back what it was told at the start.
pub(super) async fn after_summary(agent: &Agent, trigger: Trigger) -> Result<(), Halt> {
    let summary = agent
        .transcript()
        .state()
        .messages
        .first()
        .map(Message::text);
    if agent.speaker().agent_id.is_none() {
        let source = SessionSource::Compact;
        let response = agent
            .fire(HookEvent::SessionStart { source })
            .await
            .or_halt()?;
        agent.hear_hooks(&response.context)?;
    }

    let event = HookEvent::PostCompact {
        trigger: trigger.name(),
        compact_summary: &summary.unwrap_or_default(),
    };
    agent.fire(event).await.or_halt()?;
    Ok(())
}
