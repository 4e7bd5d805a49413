//! What happens around a subagent's work: its permit, its start hooks, its end and its report.

use super::instance::Agent;
use crate::runtime::events::Event;
use crate::runtime::hooks::HookEvent;
use crate::runtime::stop::{Halt, Stop};
use crate::runtime::transcript::TranscriptEntry;

/// Has `agent` do `work` as a subagent: waits for a permit, announces it, and records how it ended.
pub(crate) async fn work_as_subagent(
    agent: &Agent,
    work: impl Future<Output = Result<String, Halt>>,
) -> Result<String, Halt> {
    // A step with no definition is its caller's own work, which needs no second permit.
    let mut _permit = None;
    if agent.transcript().start().definition.is_some() {
        _permit = Some(agent.parts().subagents.permit(agent.speaker().depth).await);
    }
    agent.announce();

    let ended = match fire_subagent_start(agent).await {
        Ok(()) => work.await,
        Err(halt) => Err(halt),
    };
    agent.commands().stop_all();
    let (stop, result) = match &ended {
        Ok(text) => (Stop::EndTurn, text.clone()),
        Err(halt) => (halt.stop, halt.partial.clone()),
    };
    agent.transcript().append(TranscriptEntry::End {
        stop,
        result: result.clone(),
    })?;
    agent.parts().events.emit(Event::AgentFinished {
        speaker: agent.speaker().clone(),
        stop,
        result,
    });
    ended
}

/// Runs the `SubagentStart` hooks, unless `agent` is no subagent or is resumed with nothing to do.
async fn fire_subagent_start(agent: &Agent) -> Result<(), Halt> {
    let Some(own) = &agent.transcript().start().definition else {
        return Ok(());
    };
    let is_finished = agent.transcript().state().finish.is_some();
    if is_finished || agent.transcript().state().is_answered() {
        return Ok(());
    }

    let event = HookEvent::SubagentStart {
        agent: own.qualified(),
    };
    let response = agent.fire(event).await.or_halt()?;
    Ok(agent.hear_hooks(&response.context)?)
}

/// Returns the one report of agents that worked side by side, from each one's name and report.
pub(crate) fn joint_report(reports: &[(&str, &str)]) -> String {
    if let [(_, only)] = reports {
        return (*only).to_owned();
    }
    let mut sections = Vec::new();
    for (name, report) in reports {
        sections.push(format!("### {name}\n\n{report}"));
    }
    sections.join("\n\n")
}
