//! Finding the hooks that an event is for, and running them one after another.

use std::path::PathBuf;
use std::sync::Arc;

use super::detached::DetachedHooks;
use super::event::{HookContext, HookEvent, HookEventName};
use super::handler::Handler;
use super::keys;
use super::output::{after_async_line, system_message};
use super::payload;
use super::process::{HookProcess, Started};
use super::response::{HookLabel, HookResponse};
use super::sources::HookSources;
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::text::one_line;
use crate::runtime::events::EventSink;
use crate::runtime::packages::PackageFiles;
use crate::runtime::transcript::ClientCopies;
use crate::runtime::workspace::{ProcessExit, ProcessOutput, Workspace};
use crate::sys::clock::Clock;

const MAX_FAILURE_CHARS: usize = 300;

/// The hooks of a session.
pub(crate) struct HookRunner {
    handlers: Vec<Arc<Handler>>,
    detached: DetachedHooks,
    transcripts: ClientCopies,
    workspace: Arc<Workspace>,
    files: Arc<PackageFiles>,
    events: EventSink,
}

impl HookRunner {
    /// Returns a runner of the hooks in `sources`. The user is warned of each that can never run.
    pub(crate) fn new(
        sources: &HookSources,
        workspace: Arc<Workspace>,
        files: Arc<PackageFiles>,
        events: EventSink,
        clock: Clock,
    ) -> Self {
        let gathered = sources.gather(workspace.root());
        events.notify_once(gathered.warnings);
        let mut packages: Vec<_> = gathered
            .handlers
            .iter()
            .filter_map(|handler| handler.owner.package.as_ref())
            .collect();
        packages.dedup_by_key(|package| &package.name);
        for package in packages {
            events.notify_once(keys::withheld_warning(package, workspace.settings()));
        }

        Self {
            handlers: gathered.handlers.into_iter().map(Arc::new).collect(),
            detached: DetachedHooks::default(),
            transcripts: ClientCopies::new(clock),
            workspace,
            files,
            events,
        }
    }

    /// Returns whether any hook may run for an event of this `name`.
    pub(crate) fn listens_to(&self, name: HookEventName) -> bool {
        self.handlers.iter().any(|handler| handler.listens_to(name))
    }

    /// Runs each hook that `event` is for, and returns what they ask for together.
    pub(crate) async fn fire(
        &self,
        mut event: HookEvent<'_>,
        mut context: HookContext<'_>,
    ) -> HookResponse {
        let mut response = HookResponse::default();
        let mut fired: Vec<&Handler> = Vec::new();
        for handler in &self.handlers {
            let is_for_event = handler.is_for(&mut event, &context, self.workspace.paths());
            if !is_for_event || fired.iter().any(|earlier| handler.repeats(earlier)) {
                continue;
            }
            if fired.is_empty() {
                self.point_to_client_copies(&mut context);
            }
            fired.push(handler);

            self.run(handler, &event, &context, &mut response).await;
            self.pass_on_updates(&mut response, &mut event);
        }
        response.truncate(self.workspace.redactor());
        response
    }

    /// Returns what the detached hooks of the agent `agent_id` have come to say since it last asked.
    pub(crate) fn take_late_context(&self, agent_id: Option<&str>) -> Vec<String> {
        let mut response = HookResponse {
            context: self.detached.take_context(agent_id),
            ..HookResponse::default()
        };
        response.truncate(self.workspace.redactor());
        response.context
    }

    /// Ends the detached hooks, after a moment in which they may finish.
    pub(crate) async fn end(&self) {
        self.detached.end().await;
    }

    fn point_to_client_copies(&self, context: &mut HookContext) {
        let mut paths: Vec<&mut PathBuf> = vec![&mut context.transcript_path];
        if let Some(subagent) = &mut context.subagent {
            paths.push(&mut subagent.agent_transcript_path);
        }
        for path in paths {
            match self.transcripts.update(path) {
                Ok(copy) => *path = copy,
                Err(error) => {
                    let message = format!("hooks cannot be given the transcript: {error}");
                    self.events
                        .notify_once([Diagnostic::warning(Code::HookFailed, message)]);
                }
            }
        }
    }

    /// Runs `handler`, and adds its answer to `response` unless it is detached.
    async fn run(
        &self,
        handler: &Arc<Handler>,
        event: &HookEvent<'_>,
        context: &HookContext<'_>,
        response: &mut HookResponse,
    ) {
        let process = HookProcess {
            handler: handler.clone(),
            input: event.to_input(context, self.workspace.redactor()),
            workspace: self.workspace.clone(),
            files: self.files.clone(),
        };
        let answer = Answer {
            handler: handler.clone(),
            events: self.events.clone(),
        };

        match process.start().await {
            // It ended before its first line was looked at.
            Started::Ended(Ok(output)) if after_async_line(&output.stdout).is_some() => {
                response.context.extend(answer.read_late(Ok(output)));
            }
            Started::Ended(ended) => answer.read_into(response, ended),
            Started::Detached(running) => {
                let agent_id = context.subagent.as_ref().map(|subagent| subagent.agent_id);
                let hook = async move { answer.read_late(running.await) };
                self.detached.spawn(agent_id, hook);
            }
        }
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

/// Reads what one run of a hook came to, and tells the user if it failed.
struct Answer {
    handler: Arc<Handler>,
    events: EventSink,
}

impl Answer {
    fn read_into(&self, response: &mut HookResponse, ended: Result<ProcessOutput>) {
        let label = self.handler.label();
        let mut notices = Vec::new();
        let answered = match &ended {
            Ok(process) => response.add(&label, process, &mut notices),
            Err(error) => Err(error.to_string()),
        };

        if let Err(failure) = answered {
            let message = failure_message(&label, &failure);
            if self.handler.fails_closed() {
                response.block(&format!("{message} (its `onFailure` is `block`)"));
            }
            notices.push(Diagnostic::warning(Code::HookFailed, message));
        }
        if ended.is_ok_and(|process| process.exit == ProcessExit::Code(0)) {
            self.handler.record_success();
        }
        self.events.notify_once(notices);
    }

    /// Returns the texts for the model of a hook that was not waited for.
    fn read_late(&self, mut ended: Result<ProcessOutput>) -> Vec<String> {
        let mut message = None;
        if let Ok(process) = &mut ended {
            if let Some(rest) = after_async_line(&process.stdout) {
                process.stdout = rest.to_owned();
            }
            message = system_message(&process.stdout);
        }

        let mut response = HookResponse::default();
        self.read_into(&mut response, ended);
        // Claude Code gives such a hook's message to the model too.
        message.into_iter().chain(response.context).collect()
    }
}

fn failure_message(label: &HookLabel, failure: &str) -> String {
    format!("{label} failed: {}", one_line(failure, MAX_FAILURE_CHARS))
}
