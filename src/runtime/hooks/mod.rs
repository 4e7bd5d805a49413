//! Plugins' command hooks, with Claude Code's input and output.

mod matcher;
pub(super) mod payload;
mod response;

use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};

use self::matcher::Matcher;
use self::response::Response;
use super::agent::Agent;
use super::event::Halt;
use super::permission::{self, Action, PathPolicy, Rule};
use super::process::{Finished, Group};
use super::variables::Variables;
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::formats::package::Package;
use crate::formats::package::extension::Hook;
use crate::link::Linked;
use crate::project::trust::Withheld;

pub(super) const EVENTS: [&str; 6] = [
    "SessionStart",
    "UserPromptSubmit",
    "PreToolUse",
    "PostToolUse",
    "Stop",
    "SubagentStop",
];

/// As long as Claude Code waits. A slow guard that is cut off sooner lets the call through.
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(600);

/// The hooks of a session, in the order of their packages' names.
#[derive(Default)]
pub(super) struct Hooks {
    runnable: Vec<PackageHook>,
    /// One for each hook that can never run.
    pub(super) warnings: Vec<Diagnostic>,
}

impl Hooks {
    pub(super) fn of(linked: &Linked, withheld: &Withheld) -> Self {
        let mut hooks = Self::default();
        for package in linked.members().map(|member| &member.package) {
            for hook in package
                .extensions
                .hooks
                .iter()
                .filter(|hook| hook.kind == "command")
            {
                if withheld.has_hook(Some(&package.name), hook) {
                    continue;
                }
                match PackageHook::new(package, hook) {
                    Ok(runnable) => hooks.runnable.push(runnable),
                    Err(error) => hooks.warnings.push(
                        Diagnostic::warning(
                            Code::Todo,
                            format!(
                                "a {} hook of `{}` will never run: {}",
                                hook.event,
                                package.name,
                                error.diagnostics()[0].message
                            ),
                        )
                        .hint("correct it in the package's `hooks/hooks.json`"),
                    ),
                }
            }
        }
        hooks
    }
}

/// One hook of one package, with its matcher and condition compiled.
struct PackageHook {
    package: Arc<Package>,
    hook: Hook,
    matcher: Matcher,
    condition: Option<Rule>,
}

impl PackageHook {
    fn new(package: &Arc<Package>, hook: &Hook) -> Result<Self> {
        Ok(Self {
            package: package.clone(),
            hook: hook.clone(),
            matcher: Matcher::new(&hook.matcher)?,
            condition: hook.condition.as_deref().map(Rule::parse).transpose()?,
        })
    }

    /// Whether it is to run for `subject`, which is a tool, an agent or the way in which a session began.
    fn applies(
        &self,
        subject: Option<&str>,
        action: Option<&Action>,
        input: &Value,
        path_policy: &PathPolicy,
    ) -> bool {
        if subject.is_some_and(|subject| !self.matcher.matches(subject)) {
            return false;
        }
        let Some(rule) = &self.condition else {
            return true;
        };
        let (Some(tool), Some(action)) = (subject, action) else {
            return false;
        };
        permission::catches(rule, tool, action, path_policy) || rule.catches_input(tool, input)
    }
}

fn timeout_of(hook: &Hook) -> Duration {
    hook.timeout
        .and_then(|seconds| Duration::try_from_secs_f64(seconds).ok())
        .unwrap_or(DEFAULT_TIMEOUT)
}

impl Agent {
    /// Runs the hooks of `event` whose matcher takes `subject`. One that stops the run is the error.
    pub(super) async fn hook(
        &self,
        event: &str,
        subject: Option<&str>,
        action: Option<&Action>,
        fields: Value,
    ) -> Result<Response, Halt> {
        let mut response = self.run_hooks(event, subject, action, fields).await;
        match response.halt.take() {
            Some(halt) => Err(halt),
            None => Ok(response),
        }
    }

    /// The same, for a caller that needs what the hooks said even if one of them stops the run.
    pub(super) async fn run_hooks(
        &self,
        event: &str,
        subject: Option<&str>,
        action: Option<&Action>,
        fields: Value,
    ) -> Response {
        let shared = &self.shared;
        let mut input = json!({
            "hook_event_name": event, "session_id": shared.id, "cwd": shared.project.root,
            "transcript_path": shared.folder.join(super::history::MAIN), "permission_mode": self.rules.mode.to_string(),
        });
        if let Some(agent_id) = &self.speaker.agent_id {
            input["agent_id"] = agent_id.as_str().into();
            input["agent_type"] = self.speaker.name.as_str().into();
            input["agent_transcript_path"] = json!(self.transcript.path);
        }
        for (key, value) in fields.as_object().into_iter().flatten() {
            input[key] = value.clone();
        }

        let mut response = Response::default();
        for it in &shared.hooks.runnable {
            if it.hook.event != event
                || !it.applies(subject, action, &input["tool_input"], &shared.path_policy)
            {
                continue;
            }
            let finished = self.run_hook(&it.package, &it.hook, &input).await;
            for notice in response.add(it.package.name.as_str(), &it.hook, finished) {
                shared.notice(notice);
            }

            // Each hook sees what those before it made of the call.
            if let Some(changed) = response.input.take() {
                let changed = payload::with_absolute_path(
                    subject.unwrap_or_default(),
                    changed,
                    &shared.path_policy,
                );
                input["tool_input"] = changed.clone();
                response.input = Some(changed);
            }
            if let Some(replaced) = &response.output {
                input["tool_response"] = replaced.clone();
            }
        }
        response
    }

    async fn run_hook(&self, package: &Package, hook: &Hook, input: &Value) -> Result<Finished> {
        let launcher = &self.shared.launcher;
        let variables = Variables::of(&self.shared, Some(package))?;
        let mut command = launcher.command(&if hook.args.is_some() {
            variables.expand_known(&hook.command)
        } else {
            "bash".to_owned()
        });
        match &hook.args {
            Some(arguments) => command.args(
                arguments
                    .iter()
                    .map(|argument| variables.expand_known(argument)),
            ),
            // The shell expands the variables, so a path is never read as code.
            None => command.args(["-c", "--", &hook.command]),
        };
        command.envs(variables.iter());

        Group::spawn(command)?
            .finish(&input.to_string(), timeout_of(hook), &launcher.redactor)
            .await
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_hook_with_no_timeout_gets_claude_codes_ten_minutes() {
        assert_eq!(timeout_of(&Hook::default()).as_secs(), 10 * 60);
        assert_eq!(
            timeout_of(&Hook {
                timeout: Some(1.5),
                ..Hook::default()
            })
            .as_millis(),
            1500
        );
    }
}
