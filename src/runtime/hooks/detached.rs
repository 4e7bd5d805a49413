//! Hooks that work on while the run does. They can block nothing, and what they print reaches the
//! model with a later request.

use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard};

use tokio::task::JoinSet;

use super::handler::EXIT_TIMEOUT;

/// The id of the agent whose event a hook ran for, or `None` for the main agent.
type AgentKey = Option<String>;

/// The detached hooks of a session. Dropping this ends them.
#[derive(Default)]
pub(super) struct DetachedHooks(Mutex<BTreeMap<AgentKey, JoinSet<Vec<String>>>>);

impl DetachedHooks {
    /// Lets `hook` go on by itself. It ends with the texts that it has for the agent `agent_id`.
    pub(super) fn spawn(
        &self,
        agent_id: Option<&str>,
        hook: impl Future<Output = Vec<String>> + Send + 'static,
    ) {
        let key = agent_id.map(str::to_owned);
        self.tasks().entry(key).or_default().spawn(hook);
    }

    /// Returns the texts of those that have ended since this was last called for `agent_id`.
    pub(super) fn take_context(&self, agent_id: Option<&str>) -> Vec<String> {
        let mut texts = Vec::new();
        if let Some(tasks) = self.tasks().get_mut(&agent_id.map(str::to_owned)) {
            while let Some(ended) = tasks.try_join_next() {
                texts.extend(ended.unwrap_or_default());
            }
        }
        texts
    }

    /// Gives those that are still at work a moment to finish, and then ends them.
    pub(super) async fn end(&self) {
        let by_agent = std::mem::take(&mut *self.tasks());
        let all_ended = async {
            for mut tasks in by_agent.into_values() {
                while tasks.join_next().await.is_some() {}
            }
        };
        let _ = tokio::time::timeout(EXIT_TIMEOUT, all_ended).await;
    }

    fn tasks(&self) -> MutexGuard<'_, BTreeMap<AgentKey, JoinSet<Vec<String>>>> {
        self.0.lock().expect("no holder panics")
    }
}
