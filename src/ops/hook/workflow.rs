//! What the hook does for a flow's script, which can read no file and run no command.
//!
//! It links as `run` does, and not from the installed files, since approvals are for a package as it
//! is locked.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use serde_json::Value;

use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Error, Result};
use crate::flow::is_checked_after;
use crate::formats::definition::Definition;
use crate::formats::manifest::flow::Flow;
use crate::host::Area;
use crate::host::claude::workflow::{
    Checked, EnforcedFlow, HEADER, RUNS_DIR, ScriptName, ScriptStart, StepEnding,
};
use crate::link::{Linked, Member};
use crate::ops::load::{self, LinkRequest};
use crate::project::Project;
use crate::runtime::CompiledRun;
use crate::sys::clock::Clock;
use crate::sys::fs;
use crate::sys::http::block_on;
use crate::sys::ids::Ids;

/// Answers the start of a script, with the agents that its steps have now. `None` if it is no flow's.
///
/// `overrides` are those of `run --via claude`.
// Inlined, its large stack frame would be set up for every call of the hook.
#[inline(never)]
pub(super) fn start(
    call: &ScriptStart,
    project: &Project,
    overrides: BTreeMap<String, String>,
) -> Result<Option<Value>> {
    if !is_compiled(&call.script, project)? {
        return Ok(None);
    }
    let request = LinkRequest {
        overrides,
        ..LinkRequest::on_branch()
    };
    let linked = Arc::new(load::link_for_run(
        project,
        load::locked_layer(project)?,
        &request,
    )?);
    let (member, skill, flow) = source_of(&call.script, &linked)?;
    let enforced = match EnforcedFlow::new(&linked, member, skill, flow) {
        Ok(enforced) => enforced,
        Err(reason) => return Ok(Some(ScriptStart::stays_prose(&reason))),
    };

    let run_id = Ids::random().flow();
    let directory = run_dir(project, &run_id);
    block_on(async {
        let run = CompiledRun::open(project, linked.clone(), skill.clone(), &directory).await?;
        // Found out here, a missing approval costs no step's work.
        for step in flow.steps.values() {
            run.approved(step).await?;
        }
        fs::create_private_dir(run.hand_over())?;
        Ok(Some(call.proceed(&enforced, &run_id, run.hand_over())))
    })
}

/// Checks the step that `call` ends, and answers with what came of that.
#[inline(never)]
pub(super) fn end_step(call: &StepEnding, project: Result<Project>) -> Value {
    let mut checked = Checked {
        began: Clock::system().now().as_microsecond(),
        objection: None,
        error: None,
    };
    match project.and_then(|project| objection_to(call, &project)) {
        Ok(objection) => checked.objection = objection,
        Err(error) => checked.error = Some(error.to_string()),
    }
    call.response(&checked)
}

fn objection_to(call: &StepEnding, project: &Project) -> Result<Option<String>> {
    let directory = run_dir(project, call.run_id);
    if !directory.is_dir() {
        let message = format!("no run of `{}` has the id `{}`", call.script, call.run_id);
        return Err(Error::new(Code::FlowFailed, message));
    }

    let linked = Arc::new(load::link(project, &LinkRequest::default())?);
    let (_, skill, flow) = source_of(&call.script, &linked)?;
    let step = call.step_of(flow).ok_or_else(|| outdated(&call.script))?;
    if !is_checked_after(step, call.outcome) {
        return Ok(None);
    }

    block_on(async {
        let run = CompiledRun::open(project, linked.clone(), skill.clone(), &directory).await?;
        run.objection_to(step).await
    })
}

/// Whether skillpm wrote the script `name`, for the project or for the user.
fn is_compiled(name: &ScriptName, project: &Project) -> Result<bool> {
    for scope in [project, &project.user_scope()] {
        let plugin = scope.area(Area::Plugins).join(name.package.as_str());
        if let Some(bytes) = fs::read_bytes(&name.path().under(&plugin))? {
            return Ok(bytes.starts_with(HEADER.trim_end().as_bytes()));
        }
    }
    Ok(false)
}

/// The package, the skill and the declaration that the script `name` was compiled from.
fn source_of<'a>(
    name: &ScriptName,
    linked: &'a Linked,
) -> Result<(&'a Member, &'a Arc<Definition>, &'a Flow)> {
    if let Some(member) = linked.member(name.package.as_str()) {
        for skill in member.definitions() {
            if ScriptName::of(member.name(), skill) == *name
                && let Some(flow) = linked.flow_of(skill)
            {
                return Ok((member, skill, flow));
            }
        }
    }
    Err(outdated(name).into())
}

fn run_dir(project: &Project, run_id: &str) -> PathBuf {
    project.settings.home.join(RUNS_DIR).join(run_id)
}

fn outdated(name: &ScriptName) -> Diagnostic {
    let message = format!("the flow has changed since its script `{name}` was written");
    Diagnostic::error(Code::FlowFailed, message).hint("run `skillpm install`, and start it again")
}
