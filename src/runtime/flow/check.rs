//! A step's `produces` and `verify`.

use std::path::Path;
use std::time::Duration;

use serde_json::Value;

use crate::base::code::Code;
use crate::base::diagnostic::{Result, bail};
use crate::base::path::RelPath;
use crate::formats::manifest::flow::StepDeclaration;
use crate::runtime::permission::{CallToJudge, PermissionRules, ToolAction};
use crate::runtime::skill::SkillRenderer;
use crate::runtime::tools::ToolKind;
use crate::runtime::truncate::truncate_middle;
use crate::runtime::workspace::Workspace;

const VERIFY_TIMEOUT: Duration = Duration::from_secs(1800);

/// How much of a failed check's output its step is shown.
const MAX_CHECK_BYTES: usize = 4 << 10;

/// Checks the steps of one run of a flow.
pub(super) struct StepChecker<'a> {
    pub(super) workspace: &'a Workspace,
    pub(super) renderer: &'a SkillRenderer,
    pub(super) rules: &'a PermissionRules,
    /// The flow's hand-over directory.
    pub(super) results_dir: &'a Path,
}

impl StepChecker<'_> {
    /// Checks `step`, whose `verify` is approved and ready to run. The error is what to tell its
    /// agents.
    pub(super) async fn check(&self, step: &StepDeclaration) -> Result<(), String> {
        for file in &step.produces.0 {
            if !self.exists(file) {
                return Err(format!("it must produce `{file}`, which does not exist"));
            }
        }

        if let Some(command) = &step.verify
            && let Err(error) = self.verify(command).await
        {
            let output = self.workspace.redactor().redact_text(error.to_string());
            let output = truncate_middle(&output, MAX_CHECK_BYTES);
            return Err(format!("its check `{command}` failed. {output}"));
        }
        Ok(())
    }

    /// Returns whether `file` is in the workspace or among the flow's results.
    fn exists(&self, file: &str) -> bool {
        let Ok(path) = RelPath::new(file) else {
            return false;
        };
        path.under(self.workspace.root()).exists() || path.under(self.results_dir).exists()
    }

    async fn verify(&self, command: &str) -> Result<()> {
        let workspace = self.workspace;
        // The user approved this command with its package, so only a denial stops it.
        let action = ToolAction::Shell(command.to_owned());
        let call = CallToJudge::new(
            ToolKind::Bash.name(),
            &action,
            &Value::Null,
            workspace.paths(),
        );
        if let Some(rule) = self.rules.denial(&call) {
            bail!(Code::PermissionDenied, "The rule `{rule}` denies it.");
        }

        let root = workspace.root().to_owned();
        let line = self.renderer.verify_line(command)?;
        let output = workspace.run_shell_in(&line, root, VERIFY_TIMEOUT).await?;
        output.into_result()?;
        Ok(())
    }
}
