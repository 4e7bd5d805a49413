//! What a command wants changed in a scope.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::Permissions;
use std::path::PathBuf;
use std::sync::Arc;

use serde::Serialize;

use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::name::PackageName;
use crate::formats::definition::Definition;
use crate::formats::manifest::edit::Editor;
use crate::formats::manifest::file_key::FileKey;
use crate::formats::manifest::origin::Origin;
use crate::formats::manifest::patch::PatchKey;
use crate::formats::manifest::rules::Arm;
use crate::formats::saved_edit::{EditedFile, SavedEdits};
use crate::ops::load::LanguagePin;
use crate::ops::resolve::UpgradePolicy;

/// All that a command wants changed, held in memory. To undo an edit, go back to a clone.
#[derive(Clone)]
pub(crate) struct Edits {
    /// The manifest, with the edits so far.
    pub(crate) editor: Editor,
    pub(crate) upgrade: UpgradePolicy,
    /// Whether a package whose source fails to give an update may stay as it is locked.
    pub(crate) keeps_unreachable: bool,
    /// Whether a package may move only to a release that the reviews accept.
    pub(crate) only_reviewed: bool,
    /// Whether the manifest has been rewritten to reach the newest releases.
    pub(crate) takes_latest: bool,
    /// What the user typed to ask for each of `requested`, as a suggested command has it.
    pub(crate) typed_specs: BTreeMap<PackageName, String>,
    pub(crate) language: LanguagePin,
    /// The packages that the user asked for by name. A yes approves their capabilities.
    pub(crate) requested: BTreeSet<PackageName>,
    /// The dependencies that are to get a range from whichever version is chosen.
    pub(crate) unversioned: BTreeSet<PackageName>,
    /// The saved edits of packages' files that the scope is to have.
    pub(crate) saved_edits: SavedEdits,
    /// The files to create, which become the user's own.
    pub(crate) new_files: BTreeMap<PathBuf, NewFile>,
    /// The definitions in `new_files`.
    pub(crate) new_definitions: Vec<Arc<Definition>>,
    /// The installed files that may be replaced, since their hand edits are kept elsewhere.
    pub(crate) released: BTreeSet<PathBuf>,
    /// The new text of CLAUDE.md, if the command has edited it.
    pub(crate) instructions: Option<String>,
    /// The edits to tell the user of. Those of dependencies show as changes of packages instead.
    pub(crate) reported: Vec<ReportedEdit>,
    /// What the command itself has to say.
    pub(crate) diagnostics: Vec<Diagnostic>,
}

impl Edits {
    /// Returns no edits to the manifest in `editor`, or to `saved_edits`.
    pub(super) fn new(editor: Editor, saved_edits: SavedEdits) -> Self {
        Self {
            editor,
            upgrade: UpgradePolicy::Needed,
            keeps_unreachable: false,
            only_reviewed: false,
            takes_latest: false,
            typed_specs: BTreeMap::new(),
            language: LanguagePin::Keep,
            requested: BTreeSet::new(),
            unversioned: BTreeSet::new(),
            saved_edits,
            new_files: BTreeMap::new(),
            new_definitions: Vec::new(),
            released: BTreeSet::new(),
            instructions: None,
            reported: Vec::new(),
            diagnostics: Vec::new(),
        }
    }

    /// Adds `arms` to the override of `name`, and returns that name as the manifest spells it.
    pub(crate) fn bind(&mut self, name: &str, arms: Vec<Arm>) -> Result<String> {
        let manifest = self.editor.manifest()?;
        let (key, old) = match (FileKey::parse(name), manifest.overrides.by_name(name)) {
            (Some(file), _) => (name.to_owned(), manifest.file_overrides.get(&file)),
            (None, Some((key, rule))) => (key.clone(), Some(rule)),
            (None, None) => (name.to_owned(), None),
        };
        let mut rule = old.cloned().unwrap_or_default();

        for arm in arms {
            self.reported.push(ReportedEdit::Bind {
                name: key.clone(),
                arm: arm.clone(),
            });
            rule.set(arm);
        }
        self.editor.set_override(&key, &rule);
        self.language = LanguagePin::Refresh;
        Ok(key)
    }

    /// Removes the saved edit of `file`, if there is one.
    pub(crate) fn remove_saved_edit(&mut self, file: &EditedFile) {
        if let Some((file, _)) = self.saved_edits.remove_entry(file) {
            self.reported.push(ReportedEdit::RemoveEdit { file });
        }
    }

    /// Removes the whole patch that the manifest has under `key`.
    pub(crate) fn remove_patch(&mut self, key: &str) {
        self.editor.remove(&["patches"], key);
        self.reported.push(ReportedEdit::Unpatch {
            name: key.to_owned(),
        });
    }
}

/// A file that a command makes for the user.
#[derive(Clone)]
pub(crate) struct NewFile {
    pub(crate) bytes: Vec<u8>,
    /// For a copy, the permissions of the original.
    pub(crate) mode: Option<Permissions>,
}

/// One edit that the user is told of. Paths are as messages show them.
#[derive(Clone)]
pub(crate) enum ReportedEdit {
    /// An override gains or replaces an arm.
    Bind { name: String, arm: Arm },
    /// An override loses an arm.
    Unbind { name: String, arm: Arm },
    /// A definition or a file is made for an override to bind to, from `original` or else a description.
    CreateStandIn {
        path: String,
        original: Option<String>,
    },
    /// A copy of the skill `original` is given its flow.
    DeclareFlow { name: String, original: String },
    /// One key of a patch is set to `value`, which is TOML.
    Patch {
        name: String,
        key: PatchKey,
        value: String,
    },
    /// A whole patch is removed.
    Unpatch { name: String },
    /// One key of a patch is removed.
    UnpatchKey { name: String, key: PatchKey },
    /// A hand edit is saved, in the file at `path`.
    SaveEdit { file: EditedFile, path: String },
    /// A saved edit is carried over to another release.
    MergeEdit { file: EditedFile },
    /// A saved edit goes, since the package's file is now the same without it.
    RetireEdit { file: EditedFile },
    /// A saved edit is removed.
    RemoveEdit { file: EditedFile },
    /// A package's definition is left out.
    Disable { name: String },
    /// A package's definition is no longer left out.
    Enable { name: String },
    /// An installed definition becomes the user's own file.
    Eject { name: String, path: String },
    /// The project's hosts are set.
    SetHosts { hosts: Vec<String> },
    /// A registry is added. Its `address` has no credentials.
    AddRegistry {
        name: String,
        kind: RegistryKind,
        address: String,
    },
    /// A registry is removed.
    RemoveRegistry { name: String },
}

/// What kind of place an entry of `[registries]` is.
#[derive(Clone, Copy, Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub(crate) enum RegistryKind {
    /// A static registry.
    Registry,
    /// A repository with a Claude marketplace.
    Marketplace,
}

impl RegistryKind {
    /// Returns the kind of `origin`.
    pub(crate) fn of(origin: &Origin) -> Self {
        match origin {
            Origin::Builtin | Origin::Registry(_) => Self::Registry,
            Origin::Repo(_) => Self::Marketplace,
        }
    }
}
