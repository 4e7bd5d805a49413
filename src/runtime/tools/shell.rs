//! `Bash`.

use std::time::Duration;

use serde::Deserialize;

use crate::base::code::Code;
use crate::base::diagnostic::{Result, bail};
use crate::runtime::shared::Shared;

#[derive(Deserialize)]
pub(in crate::runtime) struct Bash {
    pub(super) command: String,
    /// Milliseconds.
    timeout: Option<u64>,
}

impl Bash {
    pub(super) async fn run(&self, shared: &Shared) -> Result<String> {
        run(
            shared,
            &self.command,
            Duration::from_millis(self.timeout.unwrap_or(120_000).min(600_000)),
        )
        .await
    }
}

/// The output of `line`, which is the error's text if it fails.
pub(in crate::runtime) async fn run(
    shared: &Shared,
    line: &str,
    timeout: Duration,
) -> Result<String> {
    let finished = shared.sandbox.run(line, timeout).await?;
    let output = finished.stdout + &finished.stderr;
    match finished.code {
        Some(0) => Ok(output),
        _ if finished.timed_out => {
            bail!(
                Code::Todo,
                "Timed out after {:.1} s.\n{output}",
                timeout.as_secs_f32()
            )
        }
        Some(code) => bail!(Code::Todo, "Exit code {code}.\n{output}"),
        None => bail!(Code::Todo, "Killed by a signal.\n{output}"),
    }
}
