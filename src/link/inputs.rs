//! What the scopes hold, as the linker is given it.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use super::replaced_file::ReplacedFile;
use crate::base::diagnostic::{Diagnostic, Location};
use crate::base::name::Scope;
use crate::base::path::RelPath;
use crate::formats::definition::Definition;
use crate::formats::definition::document::Document;
use crate::formats::manifest::patch::Patch;
use crate::formats::manifest::source::ManifestSource;
use crate::formats::manifest::{Host, Manifest};
use crate::formats::package::Package;
use crate::formats::saved_edit::{EditedFile, SavedEdits};

/// Everything that is linked.
#[derive(Clone, Default)]
pub(crate) struct LinkInputs {
    /// The definitions that an administrator has installed.
    pub(crate) managed: Vec<Arc<Definition>>,
    pub(crate) project: Layer,
    pub(crate) user: Layer,
    /// The target of each name that `run --override` binds.
    pub(crate) run_overrides: BTreeMap<String, String>,
    /// The directory in which a hint tells the user to add a missing definition.
    pub(crate) hint_dir: &'static str,
}

impl LinkInputs {
    /// The layer of `scope`. Only the user and the project have one, so any other gets the
    /// project's.
    pub(crate) fn layer(&self, scope: Scope) -> &Layer {
        match scope {
            Scope::User => &self.user,
            Scope::Project | Scope::Managed | Scope::Builtin => &self.project,
        }
    }
}

/// All that the project, or the user, brings to a link.
#[derive(Clone, Default)]
pub(crate) struct Layer {
    pub(crate) manifest: Manifest,
    /// The manifest's text, to point into.
    pub(crate) source: ManifestSource,
    /// The scope's Claude Code directory, as a prompt should name it.
    pub(crate) claude_dir: String,
    /// The scope's own definitions, those that cannot be read included.
    pub(crate) own: Vec<Arc<Definition>>,
    pub(crate) packages: Vec<Arc<Package>>,
    /// The text of each file that a patch prepends or appends.
    pub(crate) patch_texts: BTreeMap<RelPath, String>,
    /// The edits that the scope has saved of its packages' files.
    pub(crate) saved_edits: SavedEdits,
    /// The overrides of files that its packages have had applied.
    pub(crate) replaced_files: Vec<ReplacedFile>,
    /// The files of its own that a change is about to create, which overrides may name already.
    pub(crate) unwritten: BTreeMap<PathBuf, Vec<u8>>,
    /// Why some of its baselines' overrides of files were not applied.
    pub(crate) baseline_problems: Vec<Diagnostic>,
}

impl Layer {
    /// Whether the manifest lists `host` among those to install for.
    pub(crate) fn installs_for(&self, host: Host) -> bool {
        self.manifest.project.hosts.contains(&host)
    }

    /// Whether an override has replaced `file`, so that an edit of it has no effect.
    pub(crate) fn replaces(&self, file: &EditedFile) -> bool {
        let mut replaced = self.replaced_files.iter();
        replaced.any(|other| other.package == file.package && other.path == file.path)
    }

    /// Where the manifest gives `setting` under `[project]`.
    pub(crate) fn locate(&self, setting: &str) -> Option<Location> {
        self.source.key("project", setting)
    }

    /// `original` with `patch`, which is one of this layer's, applied to it.
    pub(crate) fn patched(&self, original: &Document, patch: &Patch) -> Document {
        patch.applied(original, &self.patch_texts)
    }
}
