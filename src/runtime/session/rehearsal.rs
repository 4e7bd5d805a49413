//! A dry run: the start of a session, up to where it would run a program or call a model.
//!
//! It builds the same parts as a run does, so it gives the same warnings in the same words.

use std::sync::Arc;

use super::configuration::{Configuration, Purpose};
use super::pricing;
use super::setup::SessionSetup;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::flow::FlowPlan;
use crate::formats::definition::{Definition, Kind};
use crate::link::Linked;
use crate::model::{Model, Redactor};
use crate::project::Project;
use crate::project::client::ClientSettings;
use crate::project::trust::{self, Withheld};
use crate::runtime::agent::SessionParts;
use crate::runtime::budget::Ledger;
use crate::runtime::events::{Event, EventSink};
use crate::runtime::flow::unmet_need;
use crate::runtime::options::RunOptions;
use crate::runtime::permission::{PermissionRule, PermissionRules};
use crate::runtime::skill::SkillUse;
use crate::runtime::target::Target;
use crate::runtime::transcript::SessionStore;
use crate::runtime::{config, unsupported};

/// Returns what a run of `target` would warn of. What would refuse it is a warning here too.
pub(crate) async fn rehearse(
    project: &Project,
    linked: Arc<Linked>,
    target: Option<&Target>,
    options: &RunOptions,
) -> Vec<Diagnostic> {
    let (sink, mut events) = EventSink::new(Redactor::new(&project.settings));
    if let Err(refusal) = check_prices(project, &linked, target, options) {
        sink.notify_once(refusal.into_warnings());
    }
    if let Err(refusal) = start(project, linked, target, options, &sink).await {
        sink.notify_once(refusal.into_warnings());
    }

    let mut notices = Vec::new();
    while let Ok(event) = events.try_recv() {
        if let Event::Notice(notice) = event.into_inner() {
            notices.push(notice);
        }
    }
    notices
}

fn check_prices(
    project: &Project,
    linked: &Linked,
    target: Option<&Target>,
    options: &RunOptions,
) -> Result<()> {
    let settings = &project.settings;
    // That there is no model is for the caller to say.
    if options.max_budget.is_some()
        && let Ok(model) = Model::for_run(options.model.as_deref(), settings)
    {
        pricing::check_model(&model, settings)?;
        if let Some(target) = target {
            pricing::check_target(target, linked, &model, settings)?;
        }
    }
    Ok(())
}

async fn start(
    project: &Project,
    linked: Arc<Linked>,
    target: Option<&Target>,
    options: &RunOptions,
    events: &EventSink,
) -> Result<()> {
    let mut client = ClientSettings::read(project)?;
    let mut withheld = Withheld::default();
    if !options.trust {
        match trust::require_approval(project, &linked, &client, options.own_files()) {
            Ok(unapproved) => withheld = unapproved,
            // The rest is what would follow once the user has approved.
            Err(refusal) => events.notify_once(refusal.into_warnings()),
        }
    }
    config::leave_out_unwanted(&mut client, &mut withheld, options);
    if let Some(prefix) = &options.resume {
        SessionStore::of(project).find(prefix)?;
    }
    let rules = config::permission_rules(project, &client, options)?;

    let scratch = tempfile::tempdir()?;
    let setup = SessionSetup {
        transcripts: SessionStore::new(scratch.path().to_owned()),
        ..SessionSetup::of(project)
    };
    let session = setup.transcripts.session(setup.ids.session());
    let configuration = Configuration {
        project,
        linked,
        client,
        withheld,
        rules: &rules,
        options,
        spent: Ledger::default(),
        purpose: Purpose::Rehearsal,
    };
    let parts = configuration
        .into_parts(setup, session, events.clone())
        .await?;

    let Some(target) = target else {
        return Ok(());
    };
    for reached in parts.linked.reach(&target.definition) {
        events.notify_once(unsupported::of_definition(&reached, &parts.tools));
        for agent in parts.linked.agents_named_in(&reached) {
            events.notify_once(unsupported::of_definition(&agent, &parts.tools));
        }
    }
    render_skills(&parts, target, &rules).await
}

/// Renders each skill that is in the first request, which puts its commands to the rules.
async fn render_skills(
    parts: &SessionParts,
    target: &Target,
    rules: &PermissionRules,
) -> Result<()> {
    let mut skills = vec![target.definition.clone()];
    let mut arguments = target.arguments.as_str();
    if target.definition.kind == Kind::Agent {
        skills = parts.linked.preloaded_skills(&target.definition);
        arguments = "";
    }

    for skill in &skills {
        let skill_use = SkillUse {
            skill,
            arguments,
            agent: "main",
            rules,
        };
        let rendered = parts.renderer.render(skill_use).await;
        rendered.map_err(|halt| halt.error)?;
        check_flow(parts, skill, arguments, rules).await?;
    }
    Ok(())
}

/// If `skill` is a flow, says before which steps it would end. Fails if it checks a step with a
/// command that is not approved, or cannot find its change.
async fn check_flow(
    parts: &SessionParts,
    skill: &Definition,
    arguments: &str,
    rules: &PermissionRules,
) -> Result<()> {
    let Some(declared) = parts.linked.flow_of(skill) else {
        return Ok(());
    };
    let mut rules = rules.clone();
    rules.grant(PermissionRule::grants(&parts.renderer.grants(skill).await?));
    rules
        .deny
        .extend(PermissionRule::denials(&skill.skill().disallowed_tools));

    let plan = FlowPlan::new(skill, declared)?;
    for (index, step) in plan.steps.iter().enumerate() {
        if let Some(command) = &step.declared.verify {
            parts.renderer.verify_command(skill, command).await?;
        }
        parts
            .events
            .notify_once(unmet_need(&plan, index, &rules, parts)?);
    }
    if declared.finds_change() {
        parts.change.find(arguments).await?;
    }
    Ok(())
}
