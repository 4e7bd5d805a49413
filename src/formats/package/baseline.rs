//! A package's own `[overrides]` and `[patches]`, which apply to the packages that it depends on.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::capability::{self, Capability, CapabilityKind};
use crate::base::digest::Digest;
use crate::base::name::{PackageName, is_same_name};
use crate::base::path::RelPath;
use crate::base::text;
use crate::base::tree::Tree;
use crate::formats::definition::document::Document;
use crate::formats::definition::{Definition, Kind};
use crate::formats::manifest::Manifest;
use crate::formats::manifest::file_key::{FileKey, is_path};
use crate::formats::manifest::patch::Patch;

/// Where a package's rules apply, and the texts of its own that they name.
#[derive(Default)]
pub(crate) struct Baseline {
    /// The packages that the rules apply to. There are none if the rules are ignored.
    pub(crate) packages: BTreeSet<PackageName>,
    /// The text of each file that a patch prepends or appends, if the package has it.
    pub(crate) patch_texts: BTreeMap<RelPath, String>,
    /// What each target of an override of a file stands for, if the package has it.
    pub(crate) replacements: BTreeMap<String, Arc<[u8]>>,
}

impl Baseline {
    /// Reads the rules of the package that has `manifest`, the files `tree` and these `definitions`.
    pub(super) fn read(manifest: &Manifest, tree: &Tree, definitions: &[Arc<Definition>]) -> Self {
        let mut baseline = Self::default();
        if !is_declared(manifest) {
            return baseline;
        }
        baseline.packages = manifest.dependencies.keys().cloned().collect();

        for path in manifest.patches.values().flat_map(Patch::files) {
            if let Some((_, file)) = tree.find(path.as_str())
                && let Ok(found) = text::decode(&file.bytes, path)
            {
                let found = text::lf(&found).into_owned();
                baseline.patch_texts.insert(path.clone(), found);
            }
        }
        for arm in manifest.file_overrides.values().flat_map(|rule| &rule.0) {
            if let Some(bytes) = replacement(&arm.target, tree, definitions) {
                baseline.replacements.insert(arm.target.clone(), bytes);
            }
        }
        baseline
    }

    /// Whether its rules apply to any package.
    pub(crate) fn is_in_force(&self) -> bool {
        !self.packages.is_empty()
    }

    /// Returns what the rules of `manifest` let other packages do, each with the key of its rule.
    pub(crate) fn capabilities(&self, manifest: &Manifest) -> BTreeSet<(String, Capability)> {
        let mut all = BTreeSet::new();
        if !self.is_in_force() {
            return all;
        }

        for (key, patch) in &manifest.patches {
            for capability in self.of_patch(patch) {
                all.insert((key.clone(), capability.unseen_in_v1()));
            }
        }
        for (key, rule) in &manifest.file_overrides {
            for arm in &rule.0 {
                for capability in self.of_replacement(key, &arm.target) {
                    all.insert((key.to_string(), capability.unseen_in_v1()));
                }
            }
        }
        all
    }

    fn of_patch(&self, patch: &Patch) -> BTreeSet<Capability> {
        let empty = Document::from_text(String::new());
        let mut capabilities = capability::of_skill(&patch.applied(&empty, &BTreeMap::new()));
        for added in patch.files().filter_map(|path| self.patch_texts.get(path)) {
            // A command that the text leaves open would be closed by any fence of the original.
            let closed = Document::from_text(format!("{added}\n```\n"));
            capabilities.extend(capability::of_skill(&closed));
        }
        capabilities
    }

    /// Prose may become a skill. Anything else may be a script, or declare a hook or a server.
    fn of_replacement(&self, key: &FileKey, target: &str) -> BTreeSet<Capability> {
        let Some(bytes) = self.replacements.get(target) else {
            return BTreeSet::new();
        };
        let path = key.path.to_lowercase();
        let is_prose = [".md", ".txt"].iter().any(|end| path.ends_with(end));
        if is_prose && let Ok(prose) = text::decode(bytes, &target) {
            return capability::of_skill(&Document::from_text(prose.into_owned()));
        }

        let digest = Digest::of(bytes);
        let summary = format!("{target} ({}) in place of {key}", digest.short());
        BTreeSet::from([Capability::plain(CapabilityKind::Program, summary).covering(&digest)])
    }
}

/// Whether `manifest` has rules, and dependencies for them to apply to.
pub(crate) fn is_declared(manifest: &Manifest) -> bool {
    let has_rules = !manifest.overrides.is_empty()
        || !manifest.file_overrides.is_empty()
        || !manifest.patches.is_empty();
    has_rules && !manifest.dependencies.is_empty()
}

/// Returns the package's file `target`, or the body of its agent of that name.
fn replacement(target: &str, tree: &Tree, definitions: &[Arc<Definition>]) -> Option<Arc<[u8]>> {
    if is_path(target) {
        let (path, file) = tree.find(RelPath::new(target).ok()?.as_str())?;
        return match text::decode(&file.bytes, path) {
            Ok(found) => Some(text::lf(&found).as_bytes().into()),
            Err(_) => Some(file.bytes.clone()),
        };
    }

    let agent = definitions
        .iter()
        .find(|found| found.kind == Kind::Agent && is_same_name(&found.name, target))?;
    let body = agent.document.body().trim_start_matches('\n');
    Some(body.as_bytes().into())
}
