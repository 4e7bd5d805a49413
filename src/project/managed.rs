//! What an administrator has put on this machine.

use std::sync::Arc;

use super::own;
use crate::base::diagnostic::Result;
use crate::base::format;
use crate::base::name::Scope;
use crate::formats::definition::{Definition, Namespace};
use crate::formats::manifest::policy::{self, Policy};
use crate::sys::fs;
use crate::sys::settings::Settings;

/// Every policy in force. One that cannot be read stops the command, and is never taken for none.
pub(crate) fn policies(settings: &Settings) -> Result<Vec<Policy>> {
    let mut policies = Vec::new();
    for path in settings
        .managed_dirs()
        .iter()
        .map(|folder| folder.join(policy::FILE))
    {
        if let Some(source) = fs::read_text(&path)? {
            policy::VERSION.check_declared(&source, &path.display())?;
            policies.push(format::toml(&source, &path.display())?);
        }
    }
    Ok(policies)
}

/// The managed definitions, each name from the strongest folder that has it.
pub(crate) fn definitions(settings: &Settings) -> Vec<Arc<Definition>> {
    let mut all: Vec<Arc<Definition>> = Vec::new();
    for folder in settings
        .managed_dirs()
        .iter()
        .flat_map(|folder| [folder.clone(), folder.join(".claude")])
    {
        let mut found = own::read(&folder, Scope::Managed, &Namespace::BOTH, &|path| {
            path.display().to_string()
        });
        found.retain(|new| {
            !all.iter()
                .any(|stronger| (stronger.kind, &stronger.name) == (new.kind, &new.name))
        });
        all.extend(found);
    }
    all
}
