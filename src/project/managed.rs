//! What an administrator has put on this machine: policies and definitions.

use std::path::Path;
use std::sync::{Arc, Mutex};

use super::own_definitions;
use crate::base::diagnostic::Result;
use crate::base::format;
use crate::base::name::Scope;
use crate::formats::definition::{Definition, Namespace};
use crate::formats::manifest::policy::{self, Policy};
use crate::sys::fs;
use crate::sys::settings::Settings;

/// The policies in force, read from disk when first needed. Clones share what was read.
#[derive(Clone, Debug, Default)]
pub(super) struct PolicyCache(Arc<Mutex<Option<Vec<Policy>>>>);

impl PolicyCache {
    /// Returns every policy. One that cannot be read is an error, and is never taken for none.
    pub(super) fn get(&self, settings: &Settings) -> Result<Vec<Policy>> {
        let mut cached = self.0.lock().expect("no holder panics");
        if let Some(policies) = &*cached {
            return Ok(policies.clone());
        }
        let policies = read_policies(settings)?;
        *cached = Some(policies.clone());
        Ok(policies)
    }

    /// Drops what was read.
    pub(super) fn clear(&self) {
        *self.0.lock().expect("no holder panics") = None;
    }
}

fn read_policies(settings: &Settings) -> Result<Vec<Policy>> {
    let mut policies = Vec::new();
    for dir in &settings.managed_dirs {
        let path = dir.join(policy::FILE);
        if let Some(source) = fs::read_text(&path)? {
            policy::VERSION.check_declared(&source, &path.display())?;
            policies.push(format::toml(&source, &path.display())?);
        }
    }
    Ok(policies)
}

/// Returns the managed definitions, each name from the strongest directory that has it.
pub(crate) fn definitions(settings: &Settings) -> Vec<Arc<Definition>> {
    let mut all: Vec<Arc<Definition>> = Vec::new();
    for managed_dir in &settings.managed_dirs {
        for dir in [managed_dir.clone(), managed_dir.join(".claude")] {
            let mut found =
                own_definitions::read(&dir, Scope::Managed, &Namespace::BOTH, &show_in_full);
            found.retain(|new| !all.iter().any(|stronger| has_same_name(stronger, new)));
            all.extend(found);
        }
    }
    all
}

fn show_in_full(path: &Path) -> String {
    path.display().to_string()
}

fn has_same_name(a: &Definition, b: &Definition) -> bool {
    a.kind == b.kind && a.name == b.name
}
