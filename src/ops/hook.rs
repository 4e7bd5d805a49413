//! `skillpm hook`: Claude Code asks, before each `Agent` or `Skill` call, where it should go.
//!
//! It reads only what is on disk in the two scopes, so it never waits for a lock or a network.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde_json::Value;

use super::load::{self, Branch};
use crate::base::diagnostic::{Error, Result};
use crate::formats::definition::Namespace;
use crate::formats::package::{Package, Placement};
use crate::host::hook::{self, Call};
use crate::host::metadata;
use crate::link::resolution::Rule;
use crate::link::{Inputs, Layer, Linked};
use crate::project::installed::{self, InstalledPlugin};
use crate::project::{Project, managed};

/// How `run --via claude` tells the hook of its `--override`s, as a JSON object.
pub(super) const OVERRIDES_VARIABLE: &str = "SKILLPM_RUN_OVERRIDES";

/// What to print for the client, if anything. A link that cannot be made denies the call.
pub(crate) fn answer(event: &Value, project: impl FnOnce() -> Result<Project>) -> Option<Value> {
    let call = Call::of(event)?;
    project()
        .and_then(|project| decide(&call, &project))
        .unwrap_or_else(|error| {
            Some(hook::deny(&format!(
                "skillpm: {error}\nStop, and tell the user."
            )))
        })
}

fn decide(call: &Call, project: &Project) -> Result<Option<Value>> {
    let (settings, user) = (&project.settings, project.user_scope());
    let run_overrides: BTreeMap<_, _> = settings
        .var(OVERRIDES_VARIABLE)
        .and_then(|json| serde_json::from_str(json).ok())
        .unwrap_or_default();
    let inputs = Inputs {
        managed: managed::definitions(settings),
        project: project.saved_layer(&[call.space])?,
        user: Layer::default(),
        run_overrides,
    };
    let policies = project.policies()?;

    // An override to one of the project's own definitions beats every package, so none need be read.
    let bare = Linked::new(inputs);
    let fixed = bare.resolve(call.space, call.name, None);
    let is_plain = policies.is_empty()
        && bare.inputs.project.manifest.patches.is_empty()
        && !bare.may_read_language();
    if is_plain
        && fixed.rule == Rule::Override
        && !fixed.varies
        && fixed
            .winner()
            .is_some_and(|winner| winner.scope == project.scope)
    {
        return Ok(call.answer(&bare, &fixed));
    }

    let mut linked = Linked::new(Inputs {
        project: installed(project)?,
        user: installed(&user)?,
        ..bare.inputs
    });
    let branch = if linked.resolve(call.space, call.name, None).varies {
        Branch::Read
    } else {
        Branch::Ignore
    };
    load::measure(project, &mut linked, branch)?;
    let resolution = linked.resolve(call.space, call.name, None);
    for policy in policies
        .iter()
        .filter(|policy| linked.is_protected(&resolution, policy))
    {
        Error::all(linked.violations(policy))?;
    }
    Ok(call.answer(&linked, &resolution))
}

/// A scope with its packages as they are installed for the client.
fn installed(scope: &Project) -> Result<Layer> {
    if scope.overlaps_user_scope() {
        return Ok(Layer::default());
    }
    let read = |InstalledPlugin { name, tree }| {
        let placement = Placement {
            shown: load::shown(scope, &name),
            name,
            scope: scope.scope,
            entry: None,
            plain_markdown_is_commands: false,
        };
        let mut package = Package::read(tree, placement, None)?;
        metadata::restore(&mut package);
        Ok(Arc::new(package))
    };
    let packages = installed::plugins(scope)?
        .into_iter()
        .map(read)
        .collect::<Result<_>>()?;
    Ok(Layer {
        packages,
        ..scope.saved_layer(&Namespace::BOTH)?
    })
}
