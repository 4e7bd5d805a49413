//! Building the parts of a session. All that can be refused is checked before anything is written.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::setup::SessionSetup;
use crate::base::diagnostic::Result;
use crate::link::Linked;
use crate::model::{Model, Redactor};
use crate::project::Project;
use crate::project::client::ClientSettings;
use crate::project::trust::{self, Withheld};
use crate::runtime::agent::{Inherited, SessionParts, SubagentPool};
use crate::runtime::approval::{Approver, User};
use crate::runtime::budget::{Budget, BudgetLimits, Ledger};
use crate::runtime::delegation::Delegation;
use crate::runtime::events::{EventReceiver, EventSink};
use crate::runtime::hooks::{HookRunner, HookSources};
use crate::runtime::instructions::Instructions;
use crate::runtime::options::RunOptions;
use crate::runtime::packages::PackageFiles;
use crate::runtime::permission::PermissionRules;
use crate::runtime::skill::{InlineShell, SkillRenderer};
use crate::runtime::tools::{McpConnector, Toolbox};
use crate::runtime::transcript::{ResumedOptions, SessionDir};
use crate::runtime::workspace::{Workspace, WorkspaceSetup};
use crate::runtime::{config, unsupported};
use crate::sys::lock::Lock;

/// How many subagents work at once at each depth, unless `max-parallel` is set.
const DEFAULT_MAX_PARALLEL: usize = 8;

/// A session that has no agent yet.
pub(crate) struct Assembled {
    /// What its main agent inherits.
    pub(crate) inherited: Inherited,
    /// The options that were given, with those that hold from an earlier run.
    pub(crate) options: RunOptions,
    pub(crate) events: EventReceiver,
    /// Keeps other runs out of the session.
    pub(crate) lock: Lock,
}

/// Checks approvals and the model, claims the session's directory, and connects MCP servers.
pub(crate) async fn assemble(
    project: &Project,
    linked: Arc<Linked>,
    mut options: RunOptions,
    setup: SessionSetup,
) -> Result<Assembled> {
    let client = ClientSettings::read(project)?;
    let mut withheld = Withheld::default();
    if !options.trust {
        withheld = trust::require_approval(project, &linked, &client)?;
    }

    let mut earlier_model = None;
    let session = match &options.resume {
        Some(prefix) => {
            let session = setup.transcripts.find(prefix)?;
            let earlier = session.resumed_options()?;
            earlier_model = earlier.model.as_ref().map(Model::to_string);
            keep_limits(&mut options, earlier);
            session
        }
        None => setup.transcripts.session(setup.ids.session()),
    };
    let rules = config::permission_rules(project, &client, &options)?;
    let model_name = options.model.as_deref().or(earlier_model.as_deref());
    let model = Model::for_run(model_name, &project.settings)?;

    let lock = session.claim()?;
    let (sink, events) = EventSink::new(Redactor::new(&project.settings));
    let configuration = Configuration {
        project,
        linked,
        client,
        withheld,
        rules: &rules,
        options: &options,
    };
    let parts = configuration.into_parts(setup, session, sink).await?;

    let inherited = Inherited {
        parts: Arc::new(parts),
        delegator: &Delegation,
        rules,
        fallback_model: model.clone(),
        model,
        effort: None,
        package: None,
        depth: 0,
        tool_use_id: None,
    };
    Ok(Assembled {
        inherited,
        options,
        events,
        lock,
    })
}

/// The command that goes on with a session must not drop the limits of the one that began it.
fn keep_limits(options: &mut RunOptions, earlier: ResumedOptions) {
    if options.tools.is_none() {
        options.tools = earlier.tools;
    }
    let denied = &mut options.disallowed_tools;
    denied.retain(|rule| !earlier.disallowed_tools.contains(rule));
    denied.extend(earlier.disallowed_tools);
}

/// All that a session takes from its project and its options.
struct Configuration<'a> {
    project: &'a Project,
    linked: Arc<Linked>,
    client: ClientSettings,
    withheld: Withheld,
    rules: &'a PermissionRules,
    options: &'a RunOptions,
}

impl Configuration<'_> {
    async fn into_parts(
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
            settings,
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
        events.notify_once(self.withheld.warnings());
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
            &self.client,
            self.rules,
            workspace.clone(),
            events.clone(),
        );

        let connector = McpConnector {
            client: &self.client,
            workspace: &workspace,
            files: &files,
            events: &events,
        };
        let servers = connector.connect(&self.linked, &self.withheld).await;

        let approver = Arc::new(Approver::new(workspace.clone(), self.user(&events)));
        let inline_shell = self.inline_shell(&workspace, &approver);
        let max_parallel = settings
            .config
            .max_parallel
            .map_or(DEFAULT_MAX_PARALLEL, usize::from);
        Ok(SessionParts {
            budget: self.budget(&session),
            tools: Toolbox::new(self.options, servers),
            renderer: SkillRenderer::new(self.linked.clone(), files, self.withheld, inline_shell),
            subagents: SubagentPool::new(max_parallel),
            is_conversation: self.options.is_conversation,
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
        InlineShell::On {
            workspace: workspace.clone(),
            approver: approver.clone(),
        }
    }

    fn budget(&self, session: &SessionDir) -> Budget {
        let limits = BudgetLimits {
            requests: self.options.max_turns,
            tokens: self.options.max_tokens,
        };
        match self.options.resume {
            Some(_) => Budget::new(limits, session.ledger()),
            None => Budget::new(limits, Ledger::default()),
        }
    }
}
