//! Plugins' command hooks, with Claude Code's input and output.

use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};

use super::agent::Agent;
use super::event::{Halt, Stop};
use super::permission::{self, Action, Rule};
use super::process;
use super::variables::Variables;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::text::one_line;
use crate::bundle::Package;
use crate::bundle::extension::Hook;
use crate::link::Linked;

pub(super) const EVENTS: [&str; 6] =
    ["SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop", "SubagentStop"];

#[derive(Default)]
pub(super) struct Hooks(Vec<(Arc<Package>, Hook)>);

/// What the hooks of one event asked for, together.
#[derive(Default)]
pub(super) struct Response {
    /// Why the action may not go ahead, or the agent may not stop.
    pub(super) block: Option<String>,
    /// `Some(true)` approves a tool call, and `Some(false)` insists on asking.
    pub(super) approves: Option<bool>,
    pub(super) input: Option<Value>,
    /// Text for the model.
    pub(super) context: Vec<String>,
}

impl Hooks {
    pub(super) fn of(linked: &Linked) -> Self {
        let all = linked.members().flat_map(|member| {
            member.package.extensions.hooks.iter().map(|hook| (member.package.clone(), hook.clone()))
        });
        Self(all.filter(|(_, hook)| hook.kind == "command").collect())
    }
}

fn matches(matcher: &str, subject: &str) -> bool {
    let is_names = matcher.chars().all(|c| c.is_alphanumeric() || "_-|, ".contains(c));
    let names = |name: &str| name.trim() == subject || name.trim() == "Task" && subject == "Agent";
    matches!(matcher, "" | "*")
        || if is_names {
            matcher.split(['|', ',']).any(names)
        } else {
            regex::Regex::new(matcher).is_ok_and(|pattern| pattern.is_match(subject))
        }
}

impl Agent {
    /// Runs the hooks of `event` whose matcher takes `subject`, in the order of their packages' names.
    pub(super) async fn hook(
        &self,
        event: &str,
        subject: Option<&str>,
        action: Option<&Action>,
        fields: Value,
    ) -> Result<Response, Halt> {
        let shared = &self.shared;
        let meets = |condition: &String| match (Rule::parse(condition), subject, action) {
            (Ok(rule), Some(tool), Some(action)) => {
                permission::catches(&rule, tool, action, &shared.territory)
            }
            _ => false,
        };
        let mut response = Response::default();
        let mut input = json!({
            "hook_event_name": event, "session_id": shared.id, "cwd": shared.project.root,
            "transcript_path": shared.folder.join(super::history::MAIN), "permission_mode": self.rules.mode.to_string(),
        });
        if let Some(agent_id) = &self.speaker.agent_id {
            input["agent_id"] = agent_id.as_str().into();
            input["agent_type"] = self.speaker.name.as_str().into();
            input["agent_transcript_path"] = json!(self.transcript.path);
        }
        fields.as_object().into_iter().flatten().for_each(|(key, value)| input[key] = value.clone());
        for (package, hook) in &shared.hooks.0 {
            if hook.event != event
                || !subject.is_none_or(|subject| {
                    [subject, subject.split_once(':').map_or(subject, |(_, bare)| bare)]
                        .iter()
                        .any(|it| matches(&hook.matcher, it))
                })
                || !hook.condition.as_ref().is_none_or(meets)
            {
                continue;
            }
            let failed = |why: &str| {
                shared.notice(Diagnostic::warning(format!(
                    "the {event} hook of `{}` failed: {}",
                    package.name,
                    one_line(why, 300)
                )))
            };
            match self.run_hook(package, hook, &input).await {
                // A hook that Claude Code does not wait for has no say in what happens.
                Ok(_) if hook.detached => {}
                Ok(finished) if finished.code == Some(0) => {
                    self.obey(package, event, finished.stdout.trim(), &mut response)?
                }
                Ok(finished) if finished.code == Some(2) => {
                    response.block = Some(finished.stderr.trim().to_owned())
                }
                Ok(finished) if finished.timed_out => failed("it timed out"),
                Ok(finished) => {
                    failed(&format!("exit status {}. {}", finished.code.unwrap_or(-1), finished.stderr))
                }
                Err(error) => failed(&error.to_string()),
            }
            if let Some(changed) = &response.input {
                input["tool_input"] = changed.clone();
            }
        }
        Ok(response)
    }

    async fn run_hook(&self, package: &Package, hook: &Hook, input: &Value) -> Result<process::Finished> {
        let variables = Variables::of(&self.shared, Some(package))?;
        let mut command = self.shared.launcher.command(&if hook.args.is_some() {
            variables.expand_known(&hook.command)
        } else {
            "bash".to_owned()
        });
        match &hook.args {
            Some(arguments) => {
                command.args(arguments.iter().map(|argument| variables.expand_known(argument)))
            }
            // The shell expands the variables, so a path is never read as code.
            None => command.args(["-c", "--", &hook.command]),
        };
        command.envs(variables.iter());
        let timeout = hook
            .timeout
            .and_then(|seconds| Duration::try_from_secs_f64(seconds).ok())
            .unwrap_or(Duration::from_secs(60));
        let finished = process::run(command, &input.to_string(), timeout).await?;
        let redact = |text: &str| self.shared.launcher.redact(text);
        Ok(process::Finished {
            stdout: redact(&finished.stdout),
            stderr: redact(&finished.stderr),
            ..finished
        })
    }

    fn obey(
        &self,
        package: &Package,
        event: &str,
        output: &str,
        response: &mut Response,
    ) -> Result<(), Halt> {
        let Some(output) = serde_json::from_str::<Value>(output).ok().filter(Value::is_object) else {
            response.context.extend(
                (matches!(event, "SessionStart" | "UserPromptSubmit") && !output.is_empty())
                    .then(|| output.to_owned()),
            );
            return Ok(());
        };
        let text = |value: &Value| value.as_str().filter(|text| !text.trim().is_empty()).map(str::to_owned);
        if let Some(message) = text(&output["systemMessage"]) {
            self.shared.notice(Diagnostic::note(format!("`{}`: {message}", package.name)));
        }
        if output["continue"] == false {
            let reason = text(&output["stopReason"]).unwrap_or_else(|| "it gave no reason".to_owned());
            return Err(Halt::fatal(
                Stop::Hook,
                Diagnostic::error(format!(
                    "the {event} hook of `{}` stopped the run: {reason}",
                    package.name
                )),
            ));
        }
        let specific = &output["hookSpecificOutput"];
        match specific["permissionDecision"].as_str().or(output["decision"].as_str()) {
            Some("deny" | "block") => {
                response.block = Some(
                    text(&specific["permissionDecisionReason"])
                        .or(text(&output["reason"]))
                        .unwrap_or_default(),
                )
            }
            Some("allow" | "approve") => response.approves = response.approves.or(Some(true)),
            Some("ask") => response.approves = Some(false),
            _ => {}
        }
        response.input =
            specific.get("updatedInput").filter(|input| input.is_object()).cloned().or(response.input.take());
        response.context.extend(text(&specific["additionalContext"]));
        Ok(())
    }
}
