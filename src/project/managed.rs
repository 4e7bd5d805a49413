//! What an administrator has put on this machine: policies and definitions.

use std::path::Path;
use std::sync::{Arc, Mutex};

use super::own_definitions;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::format;
use crate::base::name::Scope;
use crate::formats::definition::{Definition, Namespace};
use crate::formats::manifest::policy::{self, Policy};
use crate::sys::fs;
use crate::sys::settings::Settings;
use crate::vet::ReviewSet;

/// The review files that the policies name.
#[derive(Clone, Debug, Default)]
pub(crate) struct SharedReviews {
    pub(crate) sets: Vec<Arc<ReviewSet>>,
    /// One for each file of which an earlier copy is used.
    pub(crate) warnings: Vec<Diagnostic>,
}

/// The policies in force and their reviews, read when first needed. Clones share what was read.
#[derive(Clone, Debug, Default)]
pub(super) struct PolicyCache {
    policies: Arc<Mutex<Option<Vec<Policy>>>>,
    reviews: Arc<Mutex<Option<SharedReviews>>>,
}

impl PolicyCache {
    /// Returns every policy. One that cannot be read is an error, and is never taken for none.
    pub(super) fn get(&self, settings: &Settings) -> Result<Vec<Policy>> {
        let mut cached = self.policies.lock().expect("no holder panics");
        if let Some(policies) = &*cached {
            return Ok(policies.clone());
        }
        let policies = read_policies(settings)?;
        *cached = Some(policies.clone());
        Ok(policies)
    }

    /// Returns the shared reviews, which `fetch` gets the first time.
    pub(super) fn reviews(
        &self,
        fetch: impl FnOnce() -> Result<SharedReviews>,
    ) -> Result<SharedReviews> {
        let mut cached = self.reviews.lock().expect("no holder panics");
        if let Some(reviews) = &*cached {
            return Ok(reviews.clone());
        }
        Ok(cached.insert(fetch()?).clone())
    }

    /// Drops what was read.
    pub(super) fn clear(&self) {
        *self.policies.lock().expect("no holder panics") = None;
        *self.reviews.lock().expect("no holder panics") = None;
    }
}

fn read_policies(settings: &Settings) -> Result<Vec<Policy>> {
    let mut policies = Vec::new();
    for dir in &settings.managed_dirs {
        let path = dir.join(policy::FILE);
        if let Some(source) = fs::read_text(&path)? {
            policy::VERSION.check_declared(&source, &path.display())?;
            let policy: Policy = format::toml(&source, &path.display())?;
            policies.push(policy.read_in(dir)?);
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
