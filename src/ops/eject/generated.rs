//! Ejecting an agent that skillpm generated among the scope's own. It stays where it is.

use std::path::{Path, PathBuf};

use super::adopt;
use crate::apply::{FileOwner, owner_of_file};
use crate::base::diagnostic::Result;
use crate::formats::definition::Kind;
use crate::formats::definition::document::Document;
use crate::formats::install_record;
use crate::formats::manifest::Host;
use crate::host::Area;
use crate::link::Linked;
use crate::ops::sync::{self, Edits, NewDefinition};
use crate::project::Project;
use crate::sys::fs::canonicalize_lenient;

/// Returns the generated agent in the file at `path`, if that is one.
pub(super) fn at_path(project: &Project, path: &Path) -> Result<Option<NewDefinition>> {
    match owner_of_file(path, project)? {
        FileOwner::Edited(source) | FileOwner::Skillpm(source) => {
            Ok(read(project, path.to_owned(), &source, ""))
        }
        FileOwner::Nobody | FileOwner::User => Ok(None),
    }
}

/// Returns the generated agent `name`, if there is one and it has been edited by hand.
///
/// An intact one holds nothing that its package's file does not.
pub(super) fn edited_with_name(project: &Project, name: &str) -> Result<Option<NewDefinition>> {
    let path = canonicalize_lenient(&sync::own_path(project, Kind::Agent, name));
    match owner_of_file(&path, project)? {
        FileOwner::Edited(source) => Ok(read(project, path, &source, name)),
        FileOwner::Skillpm(_) | FileOwner::Nobody | FileOwner::User => Ok(None),
    }
}

/// Returns the agent in `source` without skillpm's marker, unless `path` is another host's.
fn read(
    project: &Project,
    path: PathBuf,
    source: &str,
    default_name: &str,
) -> Option<NewDefinition> {
    let agents = canonicalize_lenient(&project.area(Area::Agents(Host::Claude)));
    if path.parent() != Some(&agents) {
        return None;
    }

    let document = Document::from_text(install_record::unmark(source));
    Some(NewDefinition {
        kind: Kind::Agent,
        name: document.name().unwrap_or(default_name).to_owned(),
        path,
        document,
    })
}

/// Makes the generated `agent` the user's own.
pub(super) fn eject(
    project: &Project,
    edits: &mut Edits,
    linked: &Linked,
    agent: NewDefinition,
) -> Result<()> {
    let name = agent.name.clone();
    edits.released.insert(agent.path.clone());
    adopt::remove_rules(edits, linked, std::slice::from_ref(&name))?;
    adopt::create(project, edits, &name, agent)
}
