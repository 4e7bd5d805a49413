//! The generated agents that let Claude Code resolve an overridden name with no `PACKAGE:` prefix.

use std::collections::{BTreeMap, BTreeSet};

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
    let own_files = own_agent_files(linked, scope);
    let mut files = BTreeMap::new();
    for name in linked.layer(scope).manifest.overrides.keys() {
        let Some(agent) = bare_agent(linked, scope, name) else {
            continue;
        };
        let stem = free_name(&slug(name), |stem| {
            let file_name = format!("{stem}.md");
            files.contains_key(&file_name) || own_files.contains(&file_name)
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

/// The names of the files that hold the agents of `scope`, in lower case, since a disk may ignore case.
fn own_agent_files(linked: &Linked, scope: Scope) -> BTreeSet<String> {
    let mut names = BTreeSet::new();
    for own in &linked.layer(scope).own {
        let id = DefinitionId::of(own);
        let path = id.path().unwrap_or_default().to_lowercase();
        if let Some((directory, name)) = path.rsplit_once('/')
            && directory.ends_with("agents")
        {
            names.insert(name.to_owned());
        }
    }
    names
}
