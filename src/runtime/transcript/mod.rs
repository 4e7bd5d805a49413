//! The stored state of a session: one append-only file of entries for each agent.
//!
//! The transcript is the state. A running agent and a resumed one both get theirs by applying
//! entries, so the two cannot differ.

mod audit;
mod client_copy;
mod directory;
mod entry;
mod file;
mod images;
mod records;
mod state;
#[cfg(test)]
mod tests;

pub(crate) use self::audit::{AgentAudit, Audit, SessionSummary, StepAudit};
pub(crate) use self::client_copy::ClientCopies;
pub(crate) use self::directory::{SessionDir, SessionStore};
pub(crate) use self::entry::{TranscriptEntry, VERSION};
pub(crate) use self::file::{StoredTranscript, Transcript};
pub(crate) use self::records::{
    ActiveSkill, AgentStart, DefinitionUse, Finish, FlowStart, ResumedOptions, ToolLimits,
};
pub(crate) use self::state::{FlowState, SpawnedAgent};
