//! How many subagents may work at once, and which are working.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};

use tokio::sync::{Semaphore, SemaphorePermit};

/// How deep subagents may nest. The main agent is at depth 0.
pub(super) const MAX_DEPTH: usize = 3;

/// The ids of the subagents that are working.
type BusyIds = Arc<Mutex<BTreeSet<String>>>;

/// The subagents of one session.
pub(crate) struct SubagentPool {
    /// Each depth has its own, so that callers who wait cannot hold all that their callees need.
    permits: [Semaphore; MAX_DEPTH + 1],
    busy: BusyIds,
}

impl SubagentPool {
    /// Returns a pool that lets `max_parallel` subagents work at each depth.
    pub(crate) fn new(max_parallel: usize) -> Self {
        Self {
            permits: std::array::from_fn(|_| Semaphore::new(max_parallel)),
            busy: BusyIds::default(),
        }
    }

    /// Waits until one more subagent may work at `depth`.
    pub(super) async fn permit(&self, depth: usize) -> SemaphorePermit<'_> {
        let permit = self.permits[depth].acquire().await;
        permit.expect("the semaphore is never closed")
    }

    /// Marks the subagent `agent_id` as working, or returns `None` if it already is.
    pub(crate) fn claim(&self, agent_id: &str) -> Option<BusyMark> {
        let mut busy = self.busy.lock().expect("no holder panics");
        if !busy.insert(agent_id.to_owned()) {
            return None;
        }
        Some(BusyMark {
            busy: self.busy.clone(),
            agent_id: agent_id.to_owned(),
        })
    }
}

/// Keeps a subagent from being continued by a second call, until this is dropped.
pub(crate) struct BusyMark {
    busy: BusyIds,
    agent_id: String,
}

impl Drop for BusyMark {
    fn drop(&mut self) {
        let mut busy = self.busy.lock().expect("no holder panics");
        busy.remove(&self.agent_id);
    }
}

#[cfg(test)]
mod tests {
    use futures_util::FutureExt;

    use super::*;

    #[test]
    fn a_full_depth_does_not_hold_up_the_one_below() {
        let pool = SubagentPool::new(1);
        let _held = pool.permit(1).now_or_never().unwrap();
        assert!(pool.permit(1).now_or_never().is_none());
        assert!(pool.permit(2).now_or_never().is_some());
    }

    #[test]
    fn a_subagent_is_claimed_by_one_call_at_a_time() {
        let pool = SubagentPool::new(1);
        let first = pool.claim("a");
        assert!(pool.claim("a").is_none());
        drop(first);
        assert!(pool.claim("a").is_some());
    }
}
