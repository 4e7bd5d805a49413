//! `info NAME`: one skill, command or agent, as it is linked.

use serde::Serialize;

use super::load::{self, LinkRequest};
use super::why::resolve_typed;
use crate::base::code::Code;
use crate::base::diagnostic::{Result, bail};
use crate::base::name::Scope;
use crate::formats::definition::Kind;
use crate::link::Linked;
use crate::project::Project;

/// The definition that a name is bound to. It is `definition` in the JSON of `info`.
#[derive(Serialize)]
pub(crate) struct LinkedDefinition {
    /// The name that was asked for, with its package.
    pub(crate) name: String,
    pub(crate) bound_to: String,
    pub(crate) kind: Kind,
    pub(crate) description: String,
    pub(crate) path: String,
    pub(crate) scope: Scope,
    pub(crate) model: Option<String>,
    /// An agent's tool limit. `None` is no limit.
    pub(crate) tools: Option<Vec<String>>,
    /// Its Markdown, after overrides and patches.
    pub(crate) text: String,
}

/// Returns the definition that `typed` means in `project`, even if a package has that name too.
pub(crate) fn definition(project: &Project, typed: &str) -> Result<LinkedDefinition> {
    describe(&load::link(project, &LinkRequest::default())?, typed)
}

/// Returns the definition that `typed` means in `linked`.
pub(super) fn describe(linked: &Linked, typed: &str) -> Result<LinkedDefinition> {
    let resolution = resolve_typed(linked, typed)?;
    let Some(winner) = resolution.winner() else {
        bail!(
            Code::InvalidArgument,
            "`{typed}` resolves to nothing";
            "see why with `skillpm why {typed}`"
        );
    };
    Ok(LinkedDefinition {
        name: resolution.qualified(),
        bound_to: winner.qualified(),
        kind: winner.kind,
        description: winner.description(),
        path: winner.shown.clone(),
        scope: winner.scope,
        model: winner.model().map(str::to_owned),
        tools: winner.agent().tools.clone(),
        text: winner.document.text().to_owned(),
    })
}
