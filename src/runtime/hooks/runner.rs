//! Finding the hooks that an event is for, and running them one after another.

use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;

use super::event::{HookContext, HookEvent};
use super::matcher::Matcher;
use super::payload;
use super::response::{HookLabel, HookResponse};
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::text::one_line;
use crate::formats::package::Package;
use crate::formats::package::extension::Hook;
use crate::link::Linked;
use crate::model::Redacted;
use crate::project::trust::Withheld;
use crate::runtime::events::EventSink;
use crate::runtime::packages::PackageFiles;
use crate::runtime::permission::{JudgedCall, PermissionRule};
use crate::runtime::workspace::{ProcessGroup, ProcessOutput, Workspace};

/// As long as Claude Code waits. A slow guard that is cut off sooner lets the call through.
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(600);

const MAX_FAILURE_CHARS: usize = 300;

/// The hooks of a session, in the order of their packages' names.
pub(crate) struct HookRunner {
    hooks: Vec<PackageHook>,
    workspace: Arc<Workspace>,
    files: Arc<PackageFiles>,
    events: EventSink,
}

impl HookRunner {
    /// Returns a runner that has no hooks yet.
    pub(crate) fn new(
        workspace: Arc<Workspace>,
        files: Arc<PackageFiles>,
        events: EventSink,
    ) -> Self {
        Self {
            hooks: Vec::new(),
            workspace,
            files,
            events,
        }
    }

    /// Adds the command hooks of the packages in `linked`, less those that are `withheld`. The user
    /// is warned of each that can never run.
    pub(crate) fn add_packages(&mut self, linked: &Linked, withheld: &Withheld) {
        for package in linked.members().map(|member| &member.package) {
            for hook in &package.extensions.hooks {
                if hook.kind == "command" && !withheld.has_hook(Some(&package.name), hook) {
                    self.add(package, hook);
                }
            }
        }
    }

    fn add(&mut self, package: &Arc<Package>, hook: &Hook) {
        match PackageHook::new(package, hook) {
            Ok(compiled) => self.hooks.push(compiled),
            Err(error) => {
                let message = format!(
                    "a {} hook of `{}` will never run: {}",
                    hook.event,
                    package.name,
                    error.first().message()
                );
                let warning = Diagnostic::warning(Code::InvalidDefinition, message)
                    .hint("correct it in the package's `hooks/hooks.json`");
                self.events.notify_once([warning]);
            }
        }
    }

    /// Runs each hook that `event` is for, and returns what they ask for together.
    pub(crate) async fn fire(
        &self,
        mut event: HookEvent<'_>,
        context: HookContext<'_>,
    ) -> HookResponse {
        let mut response = HookResponse::default();
        for hook in &self.hooks {
            if !hook.is_for(&mut event, &self.workspace) {
                continue;
            }
            let input = event.to_input(&context, self.workspace.redactor());
            let ended = self.run(hook, &input).await;
            self.read_answer(hook, &event, ended, &mut response);
            self.pass_on_updates(&mut response, &mut event);
        }
        response
    }

    async fn run(&self, hook: &PackageHook, input: &Redacted<Value>) -> Result<ProcessOutput> {
        let variables = self.files.variables(Some(&hook.package)).await?;
        let declared = &hook.declared;
        let mut command;
        if let Some(arguments) = &declared.args {
            command = self
                .workspace
                .command(&variables.expand_known(&declared.command));
            for argument in arguments {
                command.arg(variables.expand_known(argument));
            }
        } else {
            // The shell expands the variables, so that a path is never read as code.
            command = self.workspace.command("bash");
            command.args(["-c", "--", &declared.command]);
        }
        command.envs(variables.iter());

        ProcessGroup::spawn(command)?
            .finish(
                &input.to_string(),
                timeout_of(declared),
                self.workspace.redactor(),
            )
            .await
    }

    /// Adds to `response` what `hook` answered, and tells the user if it failed.
    fn read_answer(
        &self,
        hook: &PackageHook,
        event: &HookEvent,
        ended: Result<ProcessOutput>,
        response: &mut HookResponse,
    ) {
        let label = HookLabel {
            event: event.name(),
            package: hook.package.name.as_str(),
        };
        let mut notices = Vec::new();
        let answered = match ended {
            // A hook that Claude Code does not wait for has no say in what happens.
            Ok(_) if hook.declared.detached => Ok(()),
            Ok(process) => response.add(label, &process, &mut notices),
            Err(error) => Err(error.to_string()),
        };

        if let Err(failure) = answered {
            let message = format!("{label} failed: {}", one_line(&failure, MAX_FAILURE_CHARS));
            if hook.fails_closed() && label.event.can_fail_closed() {
                response.block_if_open(format!("{message} (its `onFailure` is `block`)"));
            }
            notices.push(Diagnostic::warning(Code::HookFailed, message));
        }
        self.events.notify_once(notices);
    }

    /// Lets the next hook see what those before it have made of a call and its response.
    fn pass_on_updates(&self, response: &mut HookResponse, event: &mut HookEvent) {
        if let Some(call) = event.tool_use()
            && let Some(input) = &mut response.updated_input
        {
            payload::make_path_absolute(call.tool_name, input, self.workspace.paths());
            call.tool_input = input.clone();
        }
        if let HookEvent::PostToolUse { tool_response, .. } = event
            && let Some(output) = &response.updated_output
        {
            *tool_response = output.clone();
        }
    }
}

/// One hook of one package, with its matcher and its `if` compiled.
struct PackageHook {
    package: Arc<Package>,
    declared: Hook,
    matcher: Matcher,
    condition: Option<PermissionRule>,
}

impl PackageHook {
    fn new(package: &Arc<Package>, hook: &Hook) -> Result<Self> {
        let condition = hook.condition.as_deref().map(PermissionRule::parse);
        Ok(Self {
            package: package.clone(),
            declared: hook.clone(),
            matcher: Matcher::new(&hook.matcher)?,
            condition: condition.transpose()?,
        })
    }

    fn is_for(&self, event: &mut HookEvent, workspace: &Workspace) -> bool {
        if self.declared.event.parse() != Ok(event.name()) {
            return false;
        }
        if event
            .subject()
            .is_some_and(|subject| !self.matcher.matches(subject))
        {
            return false;
        }

        match (&self.condition, event.tool_use()) {
            (None, _) => true,
            (Some(_), None) => false,
            (Some(rule), Some(call)) => {
                let paths = workspace.paths();
                JudgedCall::new(call.tool_name, call.action, &call.tool_input, paths)
                    .is_caught_by(rule)
            }
        }
    }

    fn fails_closed(&self) -> bool {
        self.declared.on_failure.as_deref() == Some("block") && !self.declared.detached
    }
}

fn timeout_of(hook: &Hook) -> Duration {
    hook.timeout
        .and_then(|seconds| Duration::try_from_secs_f64(seconds).ok())
        .unwrap_or(DEFAULT_TIMEOUT)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_hook_with_no_timeout_gets_claude_codes_ten_minutes() {
        assert_eq!(timeout_of(&Hook::default()).as_secs(), 10 * 60);
    }

    #[test]
    fn a_timeout_is_in_seconds() {
        let hook = Hook {
            timeout: Some(1.5),
            ..Hook::default()
        };
        assert_eq!(timeout_of(&hook).as_millis(), 1500);
    }
}
