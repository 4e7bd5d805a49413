//! `run --dry-run`: what a run would start, with which model, and what it would warn of.

use std::sync::Arc;

use super::request::Runner;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::link::Linked;
use crate::link::report::{self, CallNode};
use crate::model::Model;
use crate::project::Project;
use crate::runtime::{self, RunOptions, Target};
use crate::sys::http::block_on;

/// What a run would do.
pub(crate) struct RunPreview {
    /// The target with all that it calls, or `None` for a prompt to the main agent.
    pub(crate) calls: Option<CallNode>,
    /// `None` if none is set up.
    pub(crate) model: Option<Model>,
}

/// Returns the preview of a run that starts `target`.
///
/// What would keep a session from starting, such as a missing key or approval, goes to `warn`. It
/// does not fail a dry run, which is also used where there is neither.
pub(super) fn preview(
    project: &Project,
    linked: Linked,
    target: Option<&Target>,
    runner: Runner,
    options: &RunOptions,
    warn: impl Fn(&[Diagnostic]),
) -> Result<RunPreview> {
    let calls = target.map(|target| {
        if options.steps {
            report::graph_with_steps(&linked, &target.called, &target.resolution)
        } else {
            report::graph(&linked, &target.called, &target.resolution)
        }
    });

    if runner == Runner::Skillpm {
        let rehearsal = runtime::rehearse(project, Arc::new(linked), target, options);
        warn(&block_on(async { Ok(rehearsal.await) })?);
    }

    let model = match Model::for_run(options.model.as_deref(), &project.settings) {
        Ok(model) => Some(model),
        Err(error) => {
            warn(&error.into_warnings().collect::<Vec<_>>());
            None
        }
    };
    Ok(RunPreview { calls, model })
}
