//! The process of one hook: its command, its environment and its input.

use std::sync::Arc;

use futures_util::future::{BoxFuture, FutureExt};
use serde_json::Value;
use tokio::process::Command;
use tokio::sync::oneshot;

use super::event::HookEventName;
use super::handler::Handler;
use super::keys;
use super::output::after_async_line;
use crate::base::diagnostic::Result;
use crate::formats::definition::{Home, Kind};
use crate::formats::package::extension::quote_directories;
use crate::model::Redacted;
use crate::runtime::packages::{PackageFiles, PluginVariables};
use crate::runtime::workspace::{ProcessGroup, ProcessOutput, Workspace};

/// One run of a hook. It owns all that it needs, since it may outlive its event.
pub(super) struct HookProcess {
    pub(super) handler: Arc<Handler>,
    pub(super) input: Redacted<Value>,
    pub(super) workspace: Arc<Workspace>,
    pub(super) files: Arc<PackageFiles>,
}

/// A hook that the run need not wait for any longer.
pub(super) enum Started {
    Ended(Result<ProcessOutput>),
    /// It has `async`, or has said so on its first line. This is the rest of its run.
    Detached(BoxFuture<'static, Result<ProcessOutput>>),
}

impl HookProcess {
    /// Runs the hook, for as long as it is to be waited for.
    pub(super) async fn start(self) -> Started {
        let is_detached = self.handler.declared.is_detached();
        let (sender, first_output) = oneshot::channel();
        let mut running = self.run(sender).boxed();
        if is_detached {
            return Started::Detached(running);
        }

        tokio::select! {
            biased;
            Ok(text) = first_output => {
                if after_async_line(&text).is_some() {
                    return Started::Detached(running);
                }
                Started::Ended(running.await)
            }
            ended = &mut running => Started::Ended(ended),
        }
    }

    /// Runs the hook to its end, or to its time limit.
    async fn run(self, first_output: oneshot::Sender<Redacted>) -> Result<ProcessOutput> {
        self.handler.check_scripts(self.workspace.root())?;
        let mut command = self.command(&self.variables().await?);
        if self.handler.declared.event.parse() == Ok(HookEventName::SessionStart) {
            let script = self.workspace.environment().add_script()?;
            command.env("CLAUDE_ENV_FILE", script);
        }

        ProcessGroup::spawn(command)?
            .leaving_jobs()
            .reporting_first_output(first_output)
            .finish(
                &self.input.to_string(),
                self.handler.timeout(),
                self.workspace.redactor(),
            )
            .await
    }

    async fn variables(&self) -> Result<PluginVariables> {
        let owner = &self.handler.owner;
        let mut variables = self.files.variables(owner.package.as_ref()).await?;

        // For a skill that is in no plugin, Claude Code gives the skill's own folder.
        if let Some(definition) = &owner.definition
            && definition.kind == Kind::Skill
            && let Home::File(path) = &definition.home
            && let Some(directory) = path.parent()
        {
            variables.set("CLAUDE_PLUGIN_ROOT", directory.display());
        }
        Ok(variables)
    }

    fn command(&self, variables: &PluginVariables) -> Command {
        let declared = &self.handler.declared;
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
            command.args(["-c", "--", &quote_directories(&declared.command)]);
        }
        command.envs(variables.iter());
        if let Some(package) = &self.handler.owner.package {
            command.envs(keys::shared_with(package, self.workspace.settings()));
        }
        command
    }
}
