//! `run --dry-run`: what a run would start, and with which model.

use crate::base::diagnostic::Result;
use crate::link::Linked;
use crate::link::report::{self, CallNode};
use crate::model::Model;
use crate::runtime::{RunOptions, Target};
use crate::sys::settings::Settings;

/// What a run would do.
pub(crate) struct RunPreview {
    /// The target with all that it calls, or `None` for a prompt to the main agent.
    pub(crate) calls: Option<CallNode>,
    /// The model, or why none is set up. That does not fail a dry run.
    pub(crate) model: Result<Model>,
}

impl RunPreview {
    /// Returns the preview of a run that starts `target`.
    pub(super) fn new(
        linked: &Linked,
        target: Option<&Target>,
        options: &RunOptions,
        settings: &Settings,
    ) -> Self {
        let calls = target.map(|target| {
            if options.steps {
                report::graph_with_steps(linked, &target.called, &target.resolution)
            } else {
                report::graph(linked, &target.called, &target.resolution)
            }
        });
        Self {
            calls,
            model: Model::for_run(options.model.as_deref(), settings),
        }
    }
}
