//! `hook`: Claude Code asks, before each `Agent` or `Skill` call, where it should go.
//!
//! It reads only what is on disk in the two scopes, so it never waits for a lock or a network. The
//! calls of a flow's script are apart, in [`workflow`].

mod workflow;

use std::collections::BTreeMap;

use serde_json::Value;

use super::load::{self, Branch, LinkRequest};
use crate::base::diagnostic::{Error, Result};
use crate::host::claude::hook::{CallDecision, ClientCall};
use crate::host::claude::workflow::{ScriptStart, StepEnding};
use crate::link::{BindingRule, report};
use crate::project::Project;
use crate::sys::settings::Settings;

/// The variable in which `run --via claude` gives the hook its `--override`s, as a JSON object.
pub(super) const OVERRIDES_VARIABLE: &str = "SKILLPM_RUN_OVERRIDES";

/// Returns what to print for the client about `event`, if anything. A link that fails denies the call.
///
/// `read_settings` is called only if the event is a call that skillpm has a say in.
pub(crate) fn answer(
    event: &Value,
    read_settings: impl FnOnce() -> Result<Settings>,
) -> Option<Value> {
    if let Some(call) = StepEnding::parse(event) {
        return Some(workflow::end_step(
            &call,
            open_project(event, read_settings()),
        ));
    }
    if let Some(call) = ScriptStart::parse(event) {
        let project = open_project(event, read_settings());
        let answer =
            project.and_then(|project| workflow::start(&call, &project, run_overrides(&project)));
        return answer.unwrap_or_else(|error| Some(ScriptStart::cannot_start(&error)));
    }

    let call = ClientCall::parse(event)?;
    let project = open_project(event, read_settings());
    let decision = match project.and_then(|project| decide(&call, &project)) {
        Ok(decision) => decision,
        Err(error) => CallDecision::link_failed(&error),
    };
    call.response(decision)
}

/// Opens the project in which the client was started, or else the one that it now works in.
fn open_project(event: &Value, settings: Result<Settings>) -> Result<Project> {
    let settings = settings?;
    let directory = settings.var("CLAUDE_PROJECT_DIR").or(event["cwd"].as_str());
    Project::open(directory.unwrap_or("."), &settings)
}

fn decide(call: &ClientCall, project: &Project) -> Result<CallDecision> {
    let request = LinkRequest {
        overrides: run_overrides(project),
        branch: Branch::ReadFor {
            namespace: call.namespace,
            name: call.name.to_owned(),
        },
        ..LinkRequest::default()
    };
    let policies = project.policies()?;
    if policies.is_empty()
        && let Some(decision) = decide_without_packages(call, project, &request)?
    {
        return Ok(decision);
    }

    let linked = load::link_installed(project, &request)?;
    let resolution = linked.resolve(call.namespace, call.name, None);
    for policy in &policies {
        if report::is_protected(&linked, &resolution, policy) {
            Error::all(report::violations(&linked, policy))?;
        }
    }
    Ok(call.decide(&linked, &resolution))
}

/// Decides the commonest case quickly: an unconditional override to one of the project's own
/// definitions. That beats every package, so none need be read.
fn decide_without_packages(
    call: &ClientCall,
    project: &Project,
    request: &LinkRequest,
) -> Result<Option<CallDecision>> {
    let Some(linked) = load::link_without_packages(project, call.namespace, request)? else {
        return Ok(None);
    };
    // A patched winner is in a package's file, and an `also` arm may name a package.
    let manifest = &linked.layer(project.scope).manifest;
    let mut overrides = manifest.overrides.values();
    if !manifest.patches.is_empty() || overrides.any(|arms| arms.additions().next().is_some()) {
        return Ok(None);
    }

    let resolution = linked.resolve(call.namespace, call.name, None);
    let is_own = resolution
        .winner()
        .is_some_and(|winner| winner.scope == project.scope);
    if is_own && resolution.rule == BindingRule::Override && !resolution.depends_on_branch {
        Ok(Some(call.decide(&linked, &resolution)))
    } else {
        Ok(None)
    }
}

fn run_overrides(project: &Project) -> BTreeMap<String, String> {
    let Some(json) = project.settings.var(OVERRIDES_VARIABLE) else {
        return BTreeMap::new();
    };
    serde_json::from_str(json).unwrap_or_default()
}
