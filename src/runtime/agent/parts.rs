//! The parts that the agents of one session have in common.

use std::sync::Arc;

use super::pool::SubagentPool;
use crate::link::Linked;
use crate::model::Models;
use crate::runtime::approval::Approver;
use crate::runtime::budget::Budget;
use crate::runtime::change::ChangeFinder;
use crate::runtime::events::{EventSink, FlowLog};
use crate::runtime::hooks::HookRunner;
use crate::runtime::instructions::Instructions;
use crate::runtime::result_schema::ResultSchema;
use crate::runtime::skill::SkillRenderer;
use crate::runtime::tools::Toolbox;
use crate::runtime::transcript::SessionDir;
use crate::runtime::workspace::Workspace;
use crate::sys::clock::Clock;
use crate::sys::ids::Ids;

/// One of each part, for agents to call.
///
/// It has no methods and no state of its own, and none of the parts knows of it.
pub(crate) struct SessionParts {
    pub(crate) linked: Arc<Linked>,
    pub(crate) instructions: Instructions,
    pub(crate) session: SessionDir,
    pub(crate) workspace: Arc<Workspace>,
    pub(crate) change: ChangeFinder,
    pub(crate) models: Arc<Models>,
    pub(crate) budget: Budget,
    pub(crate) tools: Toolbox,
    pub(crate) hooks: HookRunner,
    pub(crate) approver: Arc<Approver>,
    pub(crate) renderer: SkillRenderer,
    pub(crate) subagents: SubagentPool,
    /// Whether the user will speak again once a turn has ended.
    pub(crate) is_conversation: bool,
    /// Whether the run's verdict decides its exit code.
    pub(crate) is_gate: bool,
    /// What the main agent's result must fit.
    pub(crate) result_schema: Option<ResultSchema>,
    pub(crate) events: EventSink,
    pub(crate) flow_log: FlowLog,
    pub(crate) ids: Ids,
    pub(crate) clock: Clock,
}
