//! The generated agents that let Claude Code resolve an overridden name with no `PACKAGE:` prefix.

use std::collections::BTreeMap;

use super::address::address;
use super::project_file::strip_plugin_privileges;
use crate::base::name::{QualifiedName, Scope, slug};
use crate::formats::definition::document::Document;
use crate::formats::definition::{Field, Namespace};
use crate::host::file_name::free_name;
use crate::host::rewrite::{render_for_client, with_description};
use crate::link::{DefinitionId, Linked};

/// The text of each agent that `scope` generates, by its file name.
pub(super) fn files(linked: &Linked, scope: Scope) -> BTreeMap<String, String> {
    let mut files = BTreeMap::new();
    for name in linked.layer(scope).manifest.overrides.keys() {
        let Some(agent) = bare_agent(linked, scope, name) else {
            continue;
        };
        let stem = free_name(&slug(name), |stem| {
            let file_name = format!("{stem}.md");
            files.contains_key(&file_name) || is_own_agent_file(linked, scope, &file_name)
        });
        files.insert(format!("{stem}.md"), agent.text().to_owned());
    }
    files
}

/// The agent to generate for the override of `name`, if it needs one.
fn bare_agent(linked: &Linked, scope: Scope, name: &str) -> Option<Document> {
    if !QualifiedName::parse(name).is_bare() || linked.own(scope, Namespace::Agents, name).is_some()
    {
        return None;
    }
    let resolution = linked.resolve(Namespace::Agents, name, None);
    let winner = resolution.winner()?;

    let document = render_for_client(linked, winner, |used| address(linked, scope, used));
    let document = strip_plugin_privileges(linked, document, winner).with(Field::Name, name);
    Some(with_description(document, winner).normalised())
}

/// Whether `scope` has an agent of its own in `file_name`, on a disk that may ignore letter case.
fn is_own_agent_file(linked: &Linked, scope: Scope, file_name: &str) -> bool {
    let suffix = format!("agents/{file_name}");
    linked.layer(scope).own.iter().any(|own| {
        let id = DefinitionId::of(own);
        id.path()
            .is_some_and(|path| path.to_lowercase().ends_with(&suffix))
    })
}
