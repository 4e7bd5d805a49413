//! What a flow means: its steps, the ways in which each can end, and where each ending leads.
//!
//! Whatever runs a flow reads its rules and defaults here. Nothing here starts an agent, and there
//! is no I/O.
//!
//! A [`FlowPlan`] is the steps. [`FlowProgress`] is a plan with the visits that have ended, and
//! says which step is due. That step is offered its [`Choices`], and [`route()`] says what follows
//! from the one that it took. Both read the step's [`StepRules`], as a compiled flow does.

mod choices;
mod declaration;
mod exit;
mod finding;
mod plan;
mod progress;
mod reachability;
mod route;
mod schema;
mod table;
#[cfg(test)]
mod tests;

pub(crate) use self::choices::{Choices, FAILED, match_outcome};
pub(crate) use self::exit::{Destination, Exits};
pub(crate) use self::finding::{Finding, FindingSeverity, findings_as_text};
pub(crate) use self::plan::{FlowPlan, PlannedStep};
pub(crate) use self::progress::{FlowProgress, StepEnd};
pub(crate) use self::reachability::reachability_errors;
pub(crate) use self::route::{Ending, Route, is_checked_after, route};
pub(crate) use self::schema::{closed_object, ending_schema, findings_schema};
pub(crate) use self::table::{HAS_FINDINGS, StepRules};

/// Tells the agent of a step that the step's text means it by the name `{called}`.
pub(crate) const AGENT_PROMPT: &str = include_str!("prompts/step-agent.md");
/// Tells the agent of a step how to give its findings.
pub(crate) const FINDINGS_PROMPT: &str = include_str!("prompts/step-findings.md");
