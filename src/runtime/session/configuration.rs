//! Building the parts of a session from its project and its options.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::setup::SessionSetup;
use crate::base::diagnostic::Result;
use crate::link::Linked;
use crate::project::Project;
use crate::project::client::ClientSettings;
use crate::project::trust::Withheld;
use crate::runtime::agent::{SessionParts, SubagentPool};
use crate::runtime::approval::{Approver, User};
use crate::runtime::budget::{Budget, BudgetLimits, Ledger};
use crate::runtime::change::ChangeFinder;
use crate::runtime::events::{EventSink, FlowLog};
use crate::runtime::hooks::{HookRunner, HookSources};
use crate::runtime::instructions::Instructions;
use crate::runtime::options::RunOptions;
use crate::runtime::packages::PackageFiles;
use crate::runtime::permission::PermissionRules;
use crate::runtime::skill::{InlineShell, SkillRenderer};
use crate::runtime::tools::{McpConnector, Toolbox};
use crate::runtime::transcript::SessionDir;
use crate::runtime::workspace::{Workspace, WorkspaceSetup};
use crate::runtime::{config, unsupported};

/// How many subagents work at once at each depth, unless `max-parallel` is set.
const DEFAULT_MAX_PARALLEL: usize = 8;

/// What the parts are built for.
#[derive(Clone, Copy)]
pub(super) enum Purpose {
    Run,
    /// To hear their warnings. They start no server, and run no command of a skill.
    Rehearsal,
}

/// All that a session takes from its project and its options.
pub(super) struct Configuration<'a> {
    pub(super) project: &'a Project,
    pub(super) linked: Arc<Linked>,
    pub(super) client: ClientSettings,
    pub(super) withheld: Withheld,
    pub(super) rules: &'a PermissionRules,
    pub(super) options: &'a RunOptions,
    /// What the session's earlier runs have spent.
    pub(super) spent: Ledger,
    pub(super) purpose: Purpose,
}

impl Configuration<'_> {
    /// Builds the parts. What the user should know of them goes to `events`.
    pub(super) async fn into_parts(
        self,
        setup: SessionSetup,
        session: SessionDir,
        events: EventSink,
    ) -> Result<SessionParts> {
        let settings = &self.project.settings;
        let workspace = Arc::new(Workspace::new(WorkspaceSetup {
            directory: setup.workspace,
            configuration: self.project,
            session_dir: session.path(),
            sandboxing: self.options.sandbox,
            additional_directories: config::additional_directories(&self.client, &self.withheld),
            variables: self.variables(&session),
            events: events.clone(),
        }));
        workspace.check_sandbox().await?;
        let files = Arc::new(PackageFiles::new(
            workspace.settings(),
            session.id(),
            workspace.root().to_owned(),
            workspace.package_data().to_owned(),
        ));

        for directory in files.program_dirs(&self.linked, &self.withheld).await? {
            workspace.environment().add_programs(directory);
        }

        for member in self.linked.members() {
            events.notify_once(unsupported::of_package(&member.package));
        }
        events.notify_once(self.withheld.warnings(self.project));
        let hooks = HookRunner::new(
            &self.hook_sources(),
            workspace.clone(),
            files.clone(),
            events.clone(),
            setup.clock.clone(),
        );
        events.notify_once(config::unenforced_settings(&self.client, &self.linked));

        let instructions = Instructions::read(
            self.project,
            &self.linked,
            &self.client,
            self.rules,
            workspace.clone(),
            events.clone(),
        );

        let connector = McpConnector {
            project: self.project,
            client: &self.client,
            workspace: &workspace,
            files: &files,
            events: &events,
        };
        let servers = match self.purpose {
            Purpose::Run => connector.connect(&self.linked, &self.withheld).await,
            Purpose::Rehearsal => connector.rehearse(&self.linked, &self.withheld).await,
        };

        events.notify_once(self.project.files.take_warnings());

        let approver = Arc::new(Approver::new(workspace.clone(), self.user(&events)));
        let inline_shell = self.inline_shell(&workspace, &approver);
        let max_parallel = settings
            .config
            .max_parallel
            .map_or(DEFAULT_MAX_PARALLEL, usize::from);
        Ok(SessionParts {
            budget: Budget::new(budget_limits(self.options), self.spent.priced(settings)),
            tools: Toolbox::new(self.options, servers),
            renderer: SkillRenderer::new(
                self.project.clone(),
                self.linked.clone(),
                files,
                self.withheld,
                inline_shell,
            ),
            change: ChangeFinder::new(workspace.clone(), self.options.base.clone(), events.clone()),
            subagents: SubagentPool::new(max_parallel),
            is_conversation: self.options.is_conversation,
            is_gate: self.options.is_gate,
            result_schema: self.options.result_schema.clone(),
            flow_log: FlowLog::default(),
            linked: self.linked,
            instructions,
            models: setup.models,
            ids: setup.ids,
            clock: setup.clock,
            session,
            workspace,
            hooks,
            approver,
            events,
        })
    }

    /// Returns what the session adds to the environment of its commands, hooks and servers.
    fn variables(&self, session: &SessionDir) -> BTreeMap<String, String> {
        let mut variables = config::settings_variables(&self.client, &self.withheld);
        // By this a script marks its state for the hooks of its own session.
        variables.insert("CLAUDE_CODE_SESSION_ID".to_owned(), session.id().to_owned());
        variables
    }

    fn hook_sources(&self) -> HookSources<'_> {
        HookSources {
            project: self.project,
            linked: &self.linked,
            client: &self.client,
            withheld: &self.withheld,
        }
    }

    fn user(&self, events: &EventSink) -> User {
        if self.options.interactive {
            User::present(events.clone())
        } else {
            User::absent()
        }
    }

    fn inline_shell(&self, workspace: &Arc<Workspace>, approver: &Arc<Approver>) -> InlineShell {
        if !config::allows_inline_shell(&self.client) {
            return InlineShell::Off;
        }
        let approver = approver.clone();
        match self.purpose {
            Purpose::Run => InlineShell::On {
                workspace: workspace.clone(),
                approver,
            },
            Purpose::Rehearsal => InlineShell::Rehearsed { approver },
        }
    }
}

fn budget_limits(options: &RunOptions) -> BudgetLimits {
    BudgetLimits {
        requests: options.max_turns,
        tokens: options.max_tokens,
        cost: options.max_budget,
    }
}
