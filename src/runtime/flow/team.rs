//! The agents that do one visit to a step, and the ids under which they are recorded.

use crate::base::diagnostic::Result;
use crate::flow::PlannedStep;
use crate::link::BindingOutcome;
use crate::runtime::agent::{Agent, Callee};
use crate::runtime::stop::Halt;
use crate::runtime::transcript::{FlowState, StoredTranscript, TranscriptEntry};

/// One agent's place in a visit.
pub(super) struct Seat<'a> {
    /// The name that the step declares, if it declares one.
    pub(super) called: Option<&'a str>,
    /// `None` for an agent like the main one: the step names none, or a slot that nothing fills.
    pub(super) callee: Option<Callee>,
    pub(super) agent_id: String,
}

/// Returns the seats of a visit to `step`: one for each name that it declares, and then one for
/// each agent beside those. An agent that was interrupted in this visit has its id again.
pub(super) fn seats<'a>(
    caller: &Agent,
    flow: &FlowState,
    step: &'a PlannedStep,
) -> Result<Vec<Seat<'a>>, Halt> {
    let parts = caller.parts();
    let linked = &parts.linked;
    let package = flow.start.skill.package.as_ref();
    let names = linked.resolve_step(&step.declared, package.and_then(|name| linked.member(name)));

    let mut declared = Vec::new();
    for (called, resolution) in &names {
        if matches!(resolution.outcome, BindingOutcome::Main) {
            declared.push((Some(*called), None));
        } else {
            declared.push((Some(*called), Some(Callee::of(linked, called, resolution)?)));
        }
    }
    if declared.is_empty() {
        declared.push((None, None));
    }

    let mut recorded = flow.working.iter();
    let mut seats = Vec::new();
    for (called, callee) in declared {
        let agent_id = recorded
            .next()
            .cloned()
            .unwrap_or_else(|| parts.ids.agent());
        seats.push(Seat {
            called,
            callee,
            agent_id,
        });
    }
    // The `also` arms may have changed since, so these are found by definition and not by position.
    for (called, resolution) in &names {
        for callee in Callee::all_beside(linked, called, resolution)? {
            let earlier = id_of(caller, &callee, recorded.as_slice())?;
            seats.push(Seat {
                called: Some(*called),
                callee: Some(callee),
                agent_id: earlier.unwrap_or_else(|| parts.ids.agent()),
            });
        }
    }

    let agent_ids: Vec<_> = seats.iter().map(|seat| seat.agent_id.clone()).collect();
    if agent_ids != flow.working {
        let step = step.id.clone();
        caller
            .transcript()
            .append(TranscriptEntry::StepStart { step, agent_ids })?;
    }
    Ok(seats)
}

/// Returns the one of `agent_ids` whose agent was made from `callee`.
fn id_of(caller: &Agent, callee: &Callee, agent_ids: &[String]) -> Result<Option<String>> {
    for agent_id in agent_ids {
        let path = caller.parts().session.subagent_transcript(agent_id);
        if !StoredTranscript::has_begun(&path)? {
            continue;
        }
        let stored = StoredTranscript::read(&path)?;
        let used = stored.start().and_then(|start| start.definition.as_ref());
        if used.is_some_and(|used| used.path == callee.used.path) {
            return Ok(Some(agent_id.clone()));
        }
    }
    Ok(None)
}
