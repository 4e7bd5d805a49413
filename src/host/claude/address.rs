//! How to spell a name so that Claude Code finds the definition that the linker chose.

use crate::base::name::{QualifiedName, Scope, is_same_name};
use crate::formats::definition::reference::Via;
use crate::formats::definition::{Definition, Namespace};
use crate::link::{Linked, Resolution, Use};

/// The spelling that leads Claude Code to the winner of `used`, in a file that `scope` installs.
///
/// It is `None` if the name should stay as it is written.
pub(in crate::host) fn address(linked: &Linked, scope: Scope, used: &Use) -> Option<String> {
    let Use {
        reference,
        resolution,
    } = used;
    let winner = resolution.winner()?;

    // The client finds these by itself: a file of the scope's own, and a bare name in `skills:`.
    let is_own_file = winner.package().is_none()
        && is_same_name(&winner.name, &reference.name)
        && resolution.patches.is_empty();
    let is_bare_preload = reference.via == Via::Preload
        && QualifiedName::parse(&reference.name).is_bare()
        && !resolution.rule.is_override();
    if is_own_file || is_bare_preload {
        return None;
    }

    if let Some(address) = plugin_address(linked, resolution) {
        Some(address)
    } else if bare_agent_holds(linked, scope, resolution, winner) {
        Some(resolution.name.clone())
    } else {
        Some(winner.qualified())
    }
}

/// `PACKAGE:NAME`, if that package's plugin has a file for the name. The file holds the winner.
pub(super) fn plugin_address(linked: &Linked, resolution: &Resolution) -> Option<String> {
    let member = linked.member(resolution.package.as_ref()?.as_str())?;
    if member.provides(resolution.namespace, &resolution.name) {
        Some(resolution.qualified())
    } else {
        None
    }
}

/// Whether `scope` generates an agent under the bare name of `resolution`, and it is `winner`.
fn bare_agent_holds(
    linked: &Linked,
    scope: Scope,
    resolution: &Resolution,
    winner: &Definition,
) -> bool {
    let name = &resolution.name;
    let is_generated = resolution.namespace == Namespace::Agents
        && linked
            .layer(scope)
            .manifest
            .overrides
            .by_name(name)
            .is_some()
        && linked.own(scope, Namespace::Agents, name).is_none();
    if !is_generated {
        return false;
    }
    let bare = linked.resolve(Namespace::Agents, name, None);
    bare.winner().is_some_and(|held| **held == *winner)
}
