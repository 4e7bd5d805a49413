//! Telling a name that a model read in a definition from one that it made up.

use std::sync::Arc;

use super::parts::SessionParts;
use crate::base::diagnostic::{Location, Result};
use crate::formats::definition::{Definition, Namespace, reference};
use crate::formats::tool::BuiltinTool;
use crate::link::{Linked, is_claude_code_command};
use crate::runtime::transcript::{Audit, DefinitionUse};

/// Returns where a definition that the session has used spells `name`, which nothing provides.
///
/// Every agent's definitions count, since a caller passes on what its own say.
pub(super) fn place_of(parts: &SessionParts, name: &str) -> Result<Option<Location>> {
    if names_something_else(&parts.linked, name) {
        return Ok(None);
    }
    let Some(audit) = Audit::read(&parts.session, parts.workspace.settings())? else {
        return Ok(None);
    };

    for used in audit.agents.iter().flat_map(|agent| &agent.definitions) {
        for definition in texts_of(&parts.linked, used) {
            if let Some(span) = reference::spelling_of(name, &definition) {
                return Ok(Some(definition.locate(span)));
            }
        }
    }
    Ok(None)
}

/// Whether `name` is that of something which exists, and which the model only asked the wrong tool for.
fn names_something_else(linked: &Linked, name: &str) -> bool {
    let mut namespaces = Namespace::BOTH.into_iter();
    namespaces.any(|namespace| linked.find(namespace, name).is_some())
        || BuiltinTool::from_name(name).is_some()
        || is_claude_code_command(name)
}

/// Returns the definition that `used` records: as its file has it, and then as patches leave it.
fn texts_of(linked: &Linked, used: &DefinitionUse) -> Vec<Arc<Definition>> {
    let home = used.package.as_ref().and_then(|name| linked.member(name));
    let resolution = linked.resolve(used.kind.namespace(), &used.called, home);
    let candidates = linked.definitions().chain(resolution.started());
    candidates
        .filter(|definition| definition.shown == used.path)
        .cloned()
        .collect()
}
