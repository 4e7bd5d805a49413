//! Starting a session. All that can be refused is checked before anything is written.

use std::sync::Arc;

use super::configuration::{Configuration, Purpose};
use super::pricing;
use super::setup::SessionSetup;
use crate::base::diagnostic::Result;
use crate::link::Linked;
use crate::model::{Model, Redactor};
use crate::project::Project;
use crate::project::client::ClientSettings;
use crate::project::trust::{self, Withheld};
use crate::runtime::agent::Inherited;
use crate::runtime::budget::Ledger;
use crate::runtime::config;
use crate::runtime::delegation::Delegation;
use crate::runtime::events::{EventReceiver, EventSink};
use crate::runtime::options::RunOptions;
use crate::runtime::transcript::{ResumedOptions, StoredTranscript};
use crate::sys::lock::Lock;

/// A session that has no agent yet.
pub(crate) struct Assembled {
    /// What its main agent inherits.
    pub(crate) inherited: Inherited,
    /// The options that were given, with those that hold from an earlier run.
    pub(crate) options: RunOptions,
    /// The main agent's transcript, if the session is resumed.
    pub(crate) resumed: Option<StoredTranscript>,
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
    let mut client = ClientSettings::read(project)?;
    let mut withheld = Withheld::default();
    if !options.trust {
        withheld = trust::require_approval(project, &linked, &client, options.own_files())?;
    }
    config::leave_out_unwanted(&mut client, &mut withheld, &options);

    let mut earlier_model = None;
    let session = match &options.resume {
        Some(prefix) => {
            let session = setup.transcripts.find(prefix)?;
            let earlier = session.resumed_options()?;
            earlier.require_same_configuration(project.commit(), &options.only)?;
            earlier_model = earlier.model.as_ref().map(Model::to_string);
            keep_limits(&mut options, earlier);
            session
        }
        None => setup.transcripts.session(setup.ids.session()),
    };
    let rules = config::permission_rules(project, &client, &options)?;
    let model_name = options.model.as_deref().or(earlier_model.as_deref());
    let model = Model::for_run(model_name, &project.settings)?;
    if options.max_budget.is_some() {
        pricing::check_model(&model, &project.settings)?;
        pricing::check_earlier_turns(&session, &project.settings)?;
    }

    let lock = session.claim()?;
    let mut resumed = None;
    let mut spent = Ledger::default();
    if options.resume.is_some() {
        resumed = Some(StoredTranscript::read(&session.main_transcript())?);
        spent = session.ledger_with(resumed.as_ref());
    }

    let (sink, events) = EventSink::new(Redactor::new(&project.settings));
    let configuration = Configuration {
        project,
        linked,
        client,
        withheld,
        rules: &rules,
        options: &options,
        spent,
        purpose: Purpose::Run,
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
        resumed,
        events,
        lock,
    })
}

/// The command that goes on with a session must not drop the limits of the one that began it.
fn keep_limits(options: &mut RunOptions, earlier: ResumedOptions) {
    if options.tools.is_none() {
        options.tools = earlier.tools;
    }
    if options.base.is_none() {
        options.base = earlier.base;
    }
    options.max_budget = options.max_budget.or(earlier.max_budget_usd);
    let denied = &mut options.disallowed_tools;
    denied.retain(|rule| !earlier.disallowed_tools.contains(rule));
    denied.extend(earlier.disallowed_tools);
}
