//! Reading a package: any Claude Code plugin, or any directory of skills or agents, unmodified.

pub(crate) mod agent_plugin;
pub(crate) mod baseline;
pub(crate) mod capability;
pub(crate) mod code;
pub(crate) mod custom;
pub(crate) mod extension;
pub(crate) mod identity;
pub(crate) mod layout;
pub(crate) mod lean;
pub(crate) mod marketplace;
mod metadata;
mod placement;
pub(crate) mod plugin;
mod portion;
pub(crate) mod renamed;
pub(crate) mod rules;
pub(crate) mod supporting;
mod warnings;

use std::collections::BTreeSet;
use std::sync::{Arc, OnceLock};

use semver::Version;

use self::baseline::Baseline;
use self::capability::Capability;
use self::extension::Extensions;
pub(crate) use self::identity::Provenance;
use self::identity::{Identity, as_package_name};
pub(crate) use self::metadata::{PackageMetadata, parse_version};
pub(crate) use self::placement::Placement;
use self::plugin::Plugin;
use self::portion::Portion;
use super::definition::{Definition, Home, Kind};
use super::lockfile::{Locked, PackageSource};
use super::manifest::dependency::PackageParts;
use super::manifest::{self, Manifest};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::digest::Digest;
use crate::base::name::{PackageName, Scope};
use crate::base::path::RelPath;
use crate::base::tree::{File, Tree};
use crate::base::{format, text};

/// A package's files, with the definitions, hooks and servers that were found in them.
pub(crate) struct Package {
    /// The name that it is installed under.
    pub(crate) name: PackageName,
    pub(crate) scope: Scope,
    /// The version that the lock has for it, or with no lock the one that it gives itself.
    pub(crate) version: Option<Version>,
    /// `None` if it was read with no lock: from its author's directory, or from installed files.
    pub(crate) source: Option<PackageSource>,
    /// Its row in the lock, by which reviews know it. `None` if it was read with no lock.
    pub(crate) locked: Option<Arc<Locked>>,
    pub(crate) identity: Identity,
    pub(crate) metadata: PackageMetadata,
    /// All its files. [`lean::files`] are those that are installed.
    pub(crate) tree: Tree,
    /// The directory that messages show its files under, with a final `/`.
    pub(crate) shown: String,
    /// Its definitions, sorted by kind and then by name.
    pub(crate) definitions: Vec<Arc<Definition>>,
    /// The definitions that are left out because their files cannot be read.
    pub(crate) unreadable: Vec<Arc<Definition>>,
    /// The files that a client must not get, since it would load them.
    pub(crate) unselected: Vec<RelPath>,
    pub(crate) extensions: Extensions,
    pub(crate) baseline: Baseline,
    /// The names of the skills that were found beside a skill at its root.
    sibling_skills: BTreeSet<String>,
    layout_warnings: Vec<Diagnostic>,
    placement: Placement,
    nesting: Option<Nesting>,
    /// What its scope asks for of it.
    parts: PackageParts,
    /// What is installed of it. Working that out reads every file, so it waits until it is needed.
    portion: OnceLock<Portion>,
    /// The package as its source has it, if its scope has changed any file.
    fetched: Option<Arc<Package>>,
}

/// How a skill was moved from a package's root.
struct Nesting {
    directory: RelPath,
    /// The package's files before that.
    before: Tree,
}

impl Package {
    /// Reads the package whose files are `tree`. It has a `provenance` if it is in a lock.
    pub(crate) fn read(
        tree: Tree,
        placement: Placement,
        provenance: Option<Provenance>,
    ) -> Result<Self> {
        let context = format!("cannot read the package `{}`", placement.name);
        Self::read_files(tree, placement, provenance).map_err(|error| error.context(context))
    }

    fn read_files(
        tree: Tree,
        placement: Placement,
        provenance: Option<Provenance>,
    ) -> Result<Self> {
        let metadata = PackageMetadata::read(&tree, placement.entry.as_ref())?;
        let plugin = metadata.plugin.as_ref();
        let mut layout = layout::find(&tree, plugin, &placement)?;
        let mut extensions = Extensions::read(&tree, plugin.unwrap_or(&Plugin::default()))?;
        if metadata.agent_plugin.is_some() {
            let warnings = agent_plugin::add_servers(&tree, &placement.name, &mut extensions);
            layout.warnings.extend(warnings);
        }

        let mut definitions = Vec::new();
        let mut unreadable = Vec::new();
        let mut unselected = layout.unselected;
        for found in layout.found {
            let path = found.path.clone();
            let definition = Arc::new(found.into_definition(&placement));
            if definition.is_readable() {
                definitions.push(definition);
            } else {
                unselected.push(path);
                unreadable.push(definition);
            }
        }

        let baseline = Baseline::read(&metadata.manifest, &tree, &definitions);
        let (version, identity) = match &provenance {
            Some(provenance) => {
                let identity = Identity::of(provenance, &tree, metadata.name());
                (provenance.version.clone(), identity)
            }
            None => (metadata.version(), Identity::default()),
        };
        Ok(Self {
            name: placement.name.clone(),
            scope: placement.scope,
            version,
            source: provenance.map(|provenance| provenance.source),
            locked: None,
            identity,
            metadata,
            tree,
            shown: placement.shown.clone(),
            definitions,
            unreadable,
            unselected,
            extensions,
            baseline,
            sibling_skills: layout.sibling_skills,
            layout_warnings: layout.warnings,
            placement,
            nesting: None,
            parts: PackageParts::default(),
            portion: OnceLock::new(),
            fetched: None,
        })
    }

    /// Moves a skill that is at the package's root to `skills/NAME/`.
    ///
    /// At the root, Claude Code would name it after the package's directory. The files beside it go
    /// along, so that the paths between them hold. They are copied instead if anything else may look
    /// for them at the root.
    pub(crate) fn with_root_skill_nested(mut self) -> Self {
        let Some(skill) = self.root_skill().cloned() else {
            return self;
        };
        let directory = RelPath::trusted(format!("skills/{}", as_package_name(&skill.name)));
        let is_root_in_use = self.metadata.plugin.is_some()
            || !self.extensions.hooks.is_empty()
            || !self.extensions.servers.is_empty()
            || skill.document.text().contains("CLAUDE_PLUGIN_ROOT");

        let before = self.tree.clone();
        for (path, file) in before.iter() {
            if path.as_str().starts_with(".claude-plugin/") || path.as_str() == manifest::FILE {
                continue;
            }
            if !is_root_in_use || Some(path) == skill.path() {
                self.tree.remove(path);
            }
            self.tree.insert(directory.join(path), file.clone());
        }

        for definition in self.definitions.iter_mut().chain(&mut self.unreadable) {
            let definition = Arc::make_mut(definition);
            if definition.kind == Kind::Skill
                && let Home::Package { path, .. } = &mut definition.home
                && (!is_root_in_use || path.parent().is_root())
            {
                *path = directory.join(path);
                definition.shown = format!("{}{path}", self.shown);
            }
        }
        for definition in &self.unreadable {
            self.unselected.extend(definition.path().cloned());
        }
        self.nesting = Some(Nesting { directory, before });
        self
    }

    fn root_skill(&self) -> Option<&Arc<Definition>> {
        self.of_kind(Kind::Skill)
            .find(|skill| skill.path().is_some_and(|path| path.parent().is_root()))
    }

    /// Returns the name that it is installed under, and then its names at its source.
    pub(crate) fn names(&self) -> impl Iterator<Item = &str> {
        let at_source = self.identity.names.iter().map(String::as_str);
        std::iter::once(self.name.as_str()).chain(at_source)
    }

    /// Returns its `skillpm.toml`, with the dependencies of its `plugin.json` added.
    pub(crate) fn manifest(&self) -> &Manifest {
        &self.metadata.manifest
    }

    /// Returns the name of the definition that a bare `skillpm run` starts.
    pub(crate) fn entry(&self) -> Option<&str> {
        self.manifest().package.as_ref()?.entry.as_deref()
    }

    /// Returns its readable definitions of one kind.
    pub(crate) fn of_kind(&self, kind: Kind) -> impl Iterator<Item = &Arc<Definition>> {
        self.definitions
            .iter()
            .filter(move |definition| definition.kind == kind)
    }

    /// Whether nothing at all marks these files as a package.
    pub(crate) fn is_empty(&self) -> bool {
        self.definitions.is_empty()
            && self.unreadable.is_empty()
            && self.metadata.plugin.is_none()
            && self.manifest().package.is_none()
            && self.capabilities().is_empty()
    }

    /// Whether it is read from a directory, whose files the lock does not pin.
    pub(crate) fn is_live(&self) -> bool {
        matches!(self.source, Some(PackageSource::Folder(_)))
    }

    /// Returns all that it may do besides give a model text.
    pub(crate) fn capabilities(&self) -> BTreeSet<Capability> {
        let mut all = capability::of_extensions(&self.extensions);
        all.extend(capability::of_flows(&self.manifest().flows));

        let mut outside_v1 = Vec::new();
        for definition in &self.definitions {
            if self.was_loaded_in_v1(definition) {
                all.extend(capability::of_definition(definition));
            } else {
                outside_v1.extend(capability::of_definition(definition));
            }
        }
        for (_, capability) in self.baseline.capabilities(self.manifest()) {
            if !all.iter().any(|own| own.digest() == capability.digest()) {
                outside_v1.push(capability);
            }
        }
        for capability in outside_v1 {
            if !all.contains(&capability) {
                all.insert(capability.unseen_in_v1());
            }
        }
        all
    }

    /// Whether skillpm 0.1 loaded `definition`. It did not load a mapped command or a root skill's siblings.
    fn was_loaded_in_v1(&self, definition: &Definition) -> bool {
        match definition.kind {
            Kind::Skill => !self.sibling_skills.contains(&definition.name),
            Kind::Command => !definition.path().is_some_and(layout::is_mapped_command),
            Kind::Agent => true,
        }
    }

    /// Returns a digest of its files, and all that a marketplace added to them.
    fn fingerprint(&self) -> Digest {
        // A live directory's line endings depend on the checkout.
        let files = if self.is_live() {
            with_lf(&self.tree).digest()
        } else {
            self.tree.digest()
        };
        let plugin = match &self.metadata.plugin {
            Some(plugin) => format::to_json(&plugin.fields),
            None => String::new(),
        };
        Digest::of_parts([files.to_string(), plugin])
    }
}

/// Returns `tree` with LF line endings in each file that is text.
fn with_lf(tree: &Tree) -> Tree {
    let mut folded = tree.clone();
    for (path, file) in tree.iter() {
        if std::str::from_utf8(&file.bytes).is_ok() {
            let bytes = text::lf_bytes(&file.bytes).into();
            folded.insert(path.clone(), File { bytes, ..*file });
        }
    }
    folded
}
