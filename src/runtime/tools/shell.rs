//! `Bash`.

use std::time::Duration;

use serde::Deserialize;

use crate::base::diagnostic::Result;
use crate::runtime::workspace::Workspace;

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(120);
const MAX_TIMEOUT: Duration = Duration::from_secs(600);

/// The input of `Bash`.
#[derive(Deserialize)]
pub(crate) struct BashInput {
    pub(crate) command: String,
    #[serde(rename = "timeout")]
    timeout_millis: Option<u64>,
}

impl BashInput {
    /// Runs the command, and returns its output.
    pub(crate) async fn run(&self, workspace: &Workspace) -> Result<String> {
        let timeout = self
            .timeout_millis
            .map_or(DEFAULT_TIMEOUT, Duration::from_millis);
        workspace
            .run_shell(&self.command, timeout.min(MAX_TIMEOUT))
            .await
    }
}
