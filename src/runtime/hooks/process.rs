//! The process of one hook: its command, its environment and its input.

use std::sync::Arc;

use serde_json::Value;
use tokio::process::Command;

use super::event::HookEventName;
use super::handler::Handler;
use super::keys;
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

impl HookProcess {
    /// Runs the hook to its end, or to its time limit.
    pub(super) async fn run(self) -> Result<ProcessOutput> {
        self.handler.check_scripts(self.workspace.root())?;
        let mut command = self.command(&self.variables().await?);
        if self.handler.declared.event.parse() == Ok(HookEventName::SessionStart) {
            let script = self.workspace.environment().add_script()?;
            command.env("CLAUDE_ENV_FILE", script);
        }

        ProcessGroup::spawn(command)?
            .leaving_jobs()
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
