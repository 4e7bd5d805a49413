//! One run of Claude Code, read from its `stream-json` events.

use std::process::{Command, Stdio};
use std::time::Duration;

use serde_json::Value;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};

use crate::base::code::Code;
use crate::base::diagnostic::{Error, Result};
use crate::base::money::Usd;
use crate::base::text::one_line;
use crate::model::Redactor;
use crate::ops::eval::failure::TrialFailure;
use crate::ops::eval::spending::Spending;
use crate::runtime::ProcessGroup;

/// What the client printed.
#[derive(Default)]
pub(super) struct ClientRun {
    /// Its events, with no key in them.
    pub(super) events: Vec<Value>,
    pub(super) has_timed_out: bool,
    stderr: String,
}

impl ClientRun {
    /// Runs `command` with `prompt` on its stdin, for `timeout` at most. Fails unless it ended by
    /// the agent's own doing.
    pub(super) async fn of(
        command: Command,
        prompt: &str,
        timeout: Duration,
        redactor: &Redactor,
        spending: &Spending,
    ) -> Result<Self, TrialFailure> {
        // A client that ran out of time has not said what it spent.
        if spending.left() == Some(Usd::ZERO) || spending.has_lost_count() {
            return Err(TrialFailure::Budget);
        }
        let mut run = Self::default();
        match tokio::time::timeout(timeout, run.read(command, prompt, redactor)).await {
            Ok(read) => read?,
            Err(_) => run.has_timed_out = true,
        }

        let dollars = run.result()["total_cost_usd"].as_f64();
        spending.add(
            dollars
                .and_then(|dollars| Usd::try_from(dollars).ok())
                .into(),
        );
        run.check_infrastructure_failure()?;
        Ok(run)
    }

    /// Returns the event that ends it, which is null if there is none.
    pub(super) fn result(&self) -> &Value {
        let found = self.events.iter().rfind(|event| event["type"] == "result");
        found.unwrap_or(&Value::Null)
    }

    async fn read(
        &mut self,
        mut command: Command,
        prompt: &str,
        redactor: &Redactor,
    ) -> Result<()> {
        command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        let mut group = ProcessGroup::spawn(command.into()).map_err(|error| {
            Error::caused(Code::MissingProgram, "cannot run `claude`", &error)
                .or_hint("install Claude Code, and put it on PATH")
        })?;
        let (mut stdin, stdout, mut stderr) = group.take_pipes().expect("all three are piped");
        // If the client has gone already, its stderr says why.
        drop(stdin.write_all(prompt.as_bytes()).await);
        drop(stdin);

        let events = &mut self.events;
        let read_events = async {
            let mut lines = BufReader::new(stdout).lines();
            while let Ok(Some(line)) = lines.next_line().await {
                let line = redactor.redact_text(line).into_inner();
                events.extend(serde_json::from_str::<Value>(&line));
                // The client would go on trying for minutes.
                if events.last().is_some_and(is_refusal) {
                    break;
                }
            }
        };
        let mut complaint = Vec::new();
        let read_complaint = async {
            drop(stderr.read_to_end(&mut complaint).await);
            std::future::pending::<()>().await;
        };
        tokio::select! {
            biased;
            () = read_complaint => {}
            () = read_events => {}
        }
        self.stderr = redactor
            .redact_text(String::from_utf8_lossy(&complaint))
            .into_inner();
        Ok(())
    }

    fn check_infrastructure_failure(&self) -> Result<(), TrialFailure> {
        let result = self.result();
        if self.events.iter().any(is_refusal) {
            let error = Error::new(Code::ModelFailed, "Claude Code's key or login was refused");
            return Err(error
                .or_hint("check the API key, or log in with `claude`")
                .into());
        }
        if result["subtype"] == "error_max_budget_usd" {
            return Err(TrialFailure::Budget);
        }
        if result.is_null() && !self.has_timed_out {
            let message = format!(
                "Claude Code gave no result: {}",
                one_line(&self.stderr, 500)
            );
            return Err(Error::new(Code::ClientSetup, message).into());
        }

        let is_delayed = self.has_timed_out
            && self
                .events
                .iter()
                .any(|event| event["subtype"] == "api_retry");
        let has_lost_request = self
            .events
            .iter()
            .any(|event| event["type"] == "assistant" && event["error"].is_string());
        let has_failed = result["is_error"] == true && result["subtype"] != "error_max_turns";
        if is_delayed || has_lost_request || has_failed {
            let cause = result["result"].as_str().unwrap_or("a request failed");
            let message = format!("in Claude Code: {}", one_line(cause, 500));
            return Err(TrialFailure::Api(Error::new(Code::ModelFailed, message)));
        }
        Ok(())
    }
}

fn is_refusal(event: &Value) -> bool {
    event["error"] == "authentication_failed"
}
