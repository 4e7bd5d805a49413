//! Checking the steps of a flow that Claude Code runs, with the approvals, rules and sandbox of `run`.

use std::path::Path;
use std::sync::Arc;

use super::check::StepChecker;
use crate::base::diagnostic::Result;
use crate::formats::definition::Definition;
use crate::formats::manifest::flow::StepDeclaration;
use crate::link::Linked;
use crate::model::Redactor;
use crate::project::Project;
use crate::project::client::ClientSettings;
use crate::project::trust::{self, OwnFiles, Withheld};
use crate::runtime::config;
use crate::runtime::events::EventSink;
use crate::runtime::options::RunOptions;
use crate::runtime::packages::PackageFiles;
use crate::runtime::permission::PermissionRules;
use crate::runtime::skill::{InlineShell, SkillRenderer};
use crate::runtime::workspace::{WorkDir, Workspace, WorkspaceSetup};
use crate::sys::fs;

/// One run of a compiled flow, as far as its checks need it. It has no model and no agent.
pub(crate) struct CompiledRun {
    skill: Arc<Definition>,
    workspace: Workspace,
    renderer: SkillRenderer,
    rules: PermissionRules,
}

impl CompiledRun {
    /// Opens the run of `skill` whose own directory is `directory`. Nothing is written there yet.
    pub(crate) async fn open(
        project: &Project,
        linked: Arc<Linked>,
        skill: Arc<Definition>,
        directory: &Path,
    ) -> Result<Self> {
        let client = ClientSettings::read(project)?;
        let mut steps = linked
            .flow_of(&skill)
            .into_iter()
            .flat_map(|flow| flow.steps.values());
        let runs_commands = steps.any(|step| step.verify.is_some());
        let mut withheld = Withheld::default();
        if runs_commands {
            withheld = trust::require_approval(project, &linked, &client, OwnFiles::Optional)?;
        }

        let (events, _) = EventSink::new(Redactor::new(&project.settings));
        let workspace = Workspace::new(WorkspaceSetup {
            directory: WorkDir::of(project),
            configuration: project,
            session_dir: directory,
            sandboxing: None,
            additional_directories: config::additional_directories(&client, &withheld),
            variables: config::settings_variables(&client, &withheld),
            events,
        });
        let files = Arc::new(PackageFiles::new(
            &project.settings,
            &fs::file_name(directory),
            workspace.root().to_owned(),
            workspace.package_data().to_owned(),
        ));
        if runs_commands {
            for programs in files.program_dirs(&linked, &withheld).await? {
                workspace.environment().add_programs(programs);
            }
        }

        Ok(Self {
            skill,
            workspace,
            rules: config::permission_rules(project, &client, &RunOptions::default())?,
            renderer: SkillRenderer::new(
                project.clone(),
                linked,
                files,
                withheld,
                InlineShell::Off,
            ),
        })
    }

    /// Returns the directory in which its steps leave files for one another.
    pub(crate) fn hand_over(&self) -> &Path {
        &self.workspace.paths().hand_over
    }

    /// Returns `step` with its `verify` ready to run. Fails if the user has not approved that.
    pub(crate) async fn approved(&self, step: &StepDeclaration) -> Result<StepDeclaration> {
        let mut step = step.clone();
        if let Some(command) = &mut step.verify {
            *command = self.renderer.verify_command(&self.skill, command).await?;
        }
        Ok(step)
    }

    /// Checks `step`, and returns what to tell its agents if it does not pass.
    pub(crate) async fn objection_to(&self, step: &StepDeclaration) -> Result<Option<String>> {
        let step = self.approved(step).await?;
        if step.verify.is_some() {
            self.workspace.check_sandbox().await?;
        }

        let checker = StepChecker {
            workspace: &self.workspace,
            renderer: &self.renderer,
            rules: &self.rules,
            results_dir: self.hand_over(),
        };
        Ok(checker.check(&step).await.err())
    }
}
