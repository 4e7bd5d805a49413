//! `list`: the installed packages, and what they cost.

use super::load::{self, LinkRequest};
use super::sync::{self, Inventory};
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::name::Scope;
use crate::project::Project;

/// What one scope holds.
pub(crate) struct ListedScope {
    pub(crate) scope: Scope,
    pub(crate) inventory: Inventory,
}

/// Returns what the project `here` and the user have installed, or `only` one of them.
pub(crate) fn list(here: &Project, only: Option<Scope>) -> Result<Vec<ListedScope>> {
    let mut listed = Vec::new();
    for project in load::scopes(here, only) {
        let inventory = match sync::read_stamp(&project) {
            Some(stamp) if load::authored_root(&project).is_none() => stamp.inventory,
            Some(_) | None => read_inventory(&project)?,
        };
        listed.push(ListedScope {
            scope: project.scope,
            inventory,
        });
    }
    Ok(listed)
}

/// Reads the packages that the lock of `project` pins, and warns of those that it lacks.
fn read_inventory(project: &Project) -> Result<Inventory> {
    let mut layer = load::locked_layer(project)?;
    let warnings = load::add_authored(project, &mut layer, |_| true);
    let linked = load::link_one_scope(project, layer, &LinkRequest::default())?;
    let mut inventory = Inventory::of(&linked, project.scope);
    inventory.advice.extend(warnings);

    for name in linked.layer(project.scope).manifest.dependencies.keys() {
        if linked.member(name.as_str()).is_none() {
            let message = format!("`{name}` is not installed yet");
            let hint = format!("run `skillpm install{}`", project.flag());
            let warning = Diagnostic::warning(Code::NotInstalled, message).hint(hint);
            inventory.advice.push(warning);
        }
    }
    Ok(inventory)
}
