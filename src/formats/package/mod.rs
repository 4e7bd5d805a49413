//! Reading a package: any Claude Code plugin, skill folder or agent folder, unmodified.

pub(crate) mod capability;
pub(crate) mod code;
mod command_map;
pub(crate) mod extension;
pub(crate) mod identity;
pub(crate) mod layout;
mod leftovers;
pub(crate) mod marketplace;
pub(crate) mod plugin;
mod skill_files;

use std::collections::BTreeSet;
use std::sync::Arc;

use semver::Version;

use self::capability::Capability;
use self::extension::Extensions;
use self::identity::Identity;
pub(crate) use self::identity::Provenance;
use self::plugin::{Fields, Plugin};
use super::definition::{Definition, Home, Kind};
use super::manifest::{self, Manifest};
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Location, Result};
use crate::base::digest::Digest;
use crate::base::name::{PackageName, Scope, slug};
use crate::base::path::RelPath;
use crate::base::text;
use crate::base::tree::{File, Tree};
use crate::formats::lockfile::PackageSource;

/// What a package's own files cannot say about it.
#[derive(Clone)]
pub(crate) struct Placement {
    pub(crate) name: PackageName,
    pub(crate) scope: Scope,
    /// What its marketplace entry adds to its manifest.
    pub(crate) entry: Option<Fields>,
    /// Whether the user named this very folder, and not a repository around it.
    pub(crate) plain_markdown_is_commands: bool,
    /// The folder to show its files under, with a final `/`.
    pub(crate) shown: String,
}

/// What a package's manifests say, read without opening its definitions.
pub(crate) struct PackageMetadata {
    pub(crate) plugin: Option<Plugin>,
    /// Its `skillpm.toml`, with the dependencies of its `plugin.json` added.
    pub(crate) manifest: Manifest,
    /// A warning for each key of its `skillpm.toml` that was passed over.
    unknown_keys: Vec<Diagnostic>,
}

impl PackageMetadata {
    pub(crate) fn read(tree: &Tree, entry: Option<&Fields>) -> Result<Self> {
        let plugin = Plugin::read(tree, entry)?;
        let (mut manifest, unknown_keys) = match tree.find(manifest::FILE) {
            Some((path, file)) => {
                manifest::packaged::parse(&text::decode(&file.bytes, path)?, path)?
            }
            None => Default::default(),
        };
        for (name, dependency) in plugin
            .iter()
            .map(Plugin::dependencies)
            .collect::<Result<Vec<_>>>()?
            .concat()
        {
            manifest.dependencies.entry(name).or_insert(dependency);
        }
        Ok(Self {
            plugin,
            manifest,
            unknown_keys,
        })
    }

    pub(crate) fn name(&self) -> Option<&str> {
        let own = self
            .manifest
            .package
            .as_ref()
            .and_then(|package| package.name.as_ref());
        own.map(PackageName::as_str)
            .or_else(|| self.plugin.as_ref()?.text("name"))
    }

    pub(crate) fn version(&self) -> Option<Version> {
        let own = self
            .manifest
            .package
            .as_ref()
            .and_then(|package| package.version.clone());
        own.or_else(|| parse_version(self.plugin.as_ref()?.text("version")?))
    }

    pub(crate) fn description(&self) -> &str {
        let own = self
            .manifest
            .package
            .as_ref()
            .and_then(|package| package.description.as_deref());
        own.or_else(|| self.plugin.as_ref()?.text("description"))
            .unwrap_or_default()
    }
}

/// Accepts `v1.2.3` and `1.2`, which manifests and tags often hold.
pub(crate) fn parse_version(written: &str) -> Option<Version> {
    let written = written.trim().trim_start_matches('v');
    Version::parse(written)
        .or_else(|_| Version::parse(&format!("{written}.0")))
        .ok()
}

pub(crate) struct Package {
    pub(crate) name: PackageName,
    pub(crate) scope: Scope,
    pub(crate) metadata: PackageMetadata,
    pub(crate) tree: Tree,
    /// Sorted by kind, then name.
    pub(crate) definitions: Vec<Arc<Definition>>,
    /// The definitions that are left out because their files cannot be read.
    pub(crate) unreadable: Vec<Arc<Definition>>,
    /// The files that a client must not get, since it would load them.
    pub(crate) unselected: Vec<RelPath>,
    pub(crate) extensions: Extensions,
    pub(crate) shown: String,
    /// Filled in by whoever knows where it came from.
    pub(crate) version: Option<Version>,
    pub(crate) source: Option<PackageSource>,
    pub(crate) identity: Identity,
    /// The names of the skills that were found beside a skill at its root.
    sibling_skills: BTreeSet<String>,
    layout_warnings: Vec<Diagnostic>,
}

impl Package {
    pub(crate) fn read(
        tree: Tree,
        placement: Placement,
        provenance: Option<Provenance>,
    ) -> Result<Self> {
        let Placement {
            name,
            scope,
            entry,
            plain_markdown_is_commands,
            shown,
        } = placement;
        let in_package =
            |error: crate::Error| error.context(format!("cannot read the package `{name}`"));
        let about = PackageMetadata::read(&tree, entry.as_ref()).map_err(in_package)?;
        let layout = layout::find(
            &tree,
            name.as_str(),
            about.plugin.as_ref(),
            plain_markdown_is_commands,
        )
        .map_err(in_package)?;
        let extensions =
            Extensions::read(&tree, about.plugin.as_ref().unwrap_or(&Plugin::default()))
                .map_err(in_package)?;

        let mut definitions = Vec::new();
        let mut unreadable = Vec::new();
        let mut unselected = layout.unselected;
        for found in layout.found {
            let definition = Arc::new(Definition {
                kind: found.kind,
                shown: format!("{shown}{}", found.shown()),
                name: found.name,
                scope,
                home: Home::Package {
                    name: name.clone(),
                    path: found.path.clone(),
                },
                document: found.document,
            });
            if definition.is_readable() {
                definitions.push(definition);
            } else {
                unselected.push(found.path);
                unreadable.push(definition);
            }
        }

        let (version, identity) = match &provenance {
            Some(provenance) => (
                provenance.version.clone(),
                Identity::of(provenance, &tree, about.name()),
            ),
            None => (about.version(), Identity::default()),
        };
        Ok(Self {
            definitions,
            unreadable,
            unselected,
            version,
            source: provenance.map(|provenance| provenance.source),
            identity,
            sibling_skills: layout.sibling_skills,
            layout_warnings: layout.warnings,
            name,
            scope,
            metadata: about,
            tree,
            extensions,
            shown,
        })
    }

    /// With a skill at its root moved to `skills/NAME/`. Claude Code would name it after the package's folder.
    ///
    /// The skills beside it move along, so that the paths between them hold.
    pub(crate) fn with_root_skill_nested(mut self) -> Self {
        let at_root = self
            .of_kind(Kind::Skill)
            .find(|it| it.path().is_some_and(|path| path.parent().is_root()));
        let Some(skill) = at_root.cloned() else {
            return self;
        };
        let name = PackageName::new(&skill.name)
            .map_or_else(|_| slug(&skill.name), |name| name.to_string());
        let folder = RelPath::trusted(format!("skills/{name}"));

        let is_only_a_skill = self.metadata.plugin.is_none()
            && self.extensions.hooks.is_empty()
            && self.extensions.servers.is_empty();
        // What else may look for a file at the root still finds it there.
        let moves = is_only_a_skill && !skill.document.text().contains("CLAUDE_PLUGIN_ROOT");
        for (path, file) in self.tree.clone().iter() {
            if !path.as_str().starts_with(".claude-plugin/") && path.as_str() != manifest::FILE {
                if moves || Some(path) == skill.path() {
                    self.tree.remove(path);
                }
                self.tree.insert(folder.join(path), file.clone());
            }
        }

        for definition in self.definitions.iter_mut().chain(&mut self.unreadable) {
            let definition = Arc::make_mut(definition);
            if let (Kind::Skill, Home::Package { path, .. }) =
                (definition.kind, &mut definition.home)
                && (moves || path.parent().is_root())
            {
                *path = folder.join(path);
                definition.shown = format!("{}{path}", self.shown);
            }
        }
        self.unselected
            .extend(self.unreadable.iter().filter_map(|it| it.path()).cloned());
        self
    }

    /// Every name that it goes by: the one that it is installed under, and those at its source.
    pub(crate) fn names(&self) -> impl Iterator<Item = &str> {
        [self.name.as_str()]
            .into_iter()
            .chain(self.identity.names.iter().map(String::as_str))
    }

    pub(crate) fn manifest(&self) -> &Manifest {
        &self.metadata.manifest
    }

    pub(crate) fn entry(&self) -> Option<&str> {
        self.manifest().package.as_ref()?.entry.as_deref()
    }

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

    pub(crate) fn capabilities(&self) -> BTreeSet<Capability> {
        let mut all = capability::of_extensions(&self.extensions);
        let (old, new): (Vec<_>, Vec<_>) = self
            .definitions
            .iter()
            .partition(|it| self.was_loaded_in_v1(it));
        all.extend(
            old.into_iter()
                .flat_map(|definition| capability::of_definition(definition)),
        );
        for capability in new
            .into_iter()
            .flat_map(|definition| capability::of_definition(definition))
        {
            if !all.contains(&capability) {
                all.insert(capability.unseen_in_v1());
            }
        }
        all.extend(capability::of_flows(&self.manifest().flows));
        all
    }

    /// Whether skillpm 0.1 loaded `definition`. It did not load a mapped command or a root skill's siblings.
    fn was_loaded_in_v1(&self, definition: &Definition) -> bool {
        match definition.kind {
            Kind::Skill => !self.sibling_skills.contains(&definition.name),
            Kind::Command => !definition.path().is_some_and(command_map::is_mapped),
            Kind::Agent => true,
        }
    }

    /// Whether it is read from a folder, which the lock does not pin.
    pub(crate) fn is_live(&self) -> bool {
        matches!(self.source, Some(PackageSource::Folder(_)))
    }

    /// What an approval of this package covers: its files, and all that a marketplace added to them.
    pub(crate) fn fingerprint(&self) -> Digest {
        let plugin = self
            .metadata
            .plugin
            .as_ref()
            .map(|plugin| crate::base::format::to_json(&plugin.fields));
        // A live folder's line endings depend on the checkout.
        let files = if self.is_live() {
            with_lf(&self.tree).digest()
        } else {
            self.tree.digest()
        };
        Digest::of_parts([files.to_string(), plugin.unwrap_or_default()])
    }

    /// What someone who installs it should know: what is left out or passed over, and hidden text.
    pub(crate) fn warnings(&self) -> Vec<Diagnostic> {
        let mut warnings = self.arrival_warnings();
        warnings.extend(
            self.unreadable
                .iter()
                .filter_map(|definition| definition.left_out()),
        );
        warnings
    }

    /// The warnings that a sync gives only once. The linker repeats those of unreadable files.
    pub(crate) fn arrival_warnings(&self) -> Vec<Diagnostic> {
        let hidden = self
            .tree
            .iter()
            .filter(|(_, file)| !file.bytes.is_ascii())
            .filter_map(|(path, file)| {
                let source = &text::decode(&file.bytes, path).ok()?;
                let (at, c) = source
                    .char_indices()
                    .find(|(_, c)| text::is_invisible(*c))?;
                let message = format!(
                    "`{}` holds the invisible character U+{:04X}, which can hide instructions",
                    self.name,
                    u32::from(c)
                );
                let at = Location::new(
                    format!("{}{path}", self.shown),
                    source,
                    at..at + c.len_utf8(),
                );
                Some(
                    Diagnostic::warning(Code::Todo, message)
                        .at(at)
                        .hint("read the file before you use the package"),
                )
            });
        let unknown_keys = self.metadata.unknown_keys.iter().map(|warning| Diagnostic {
            message: format!("`{}`: {}", self.name, warning.message),
            ..warning.clone()
        });
        self.layout_warnings
            .iter()
            .cloned()
            .chain(unknown_keys)
            .chain(
                self.definitions
                    .iter()
                    .flat_map(|definition| definition.invalid_settings()),
            )
            .chain(hidden)
            .collect()
    }
}

/// `tree` with LF line endings in each file that is text.
fn with_lf(tree: &Tree) -> Tree {
    let mut folded = tree.clone();
    for (path, file) in tree
        .iter()
        .filter(|(_, file)| std::str::from_utf8(&file.bytes).is_ok())
    {
        folded.insert(
            path.clone(),
            File {
                bytes: text::lf_bytes(&file.bytes).into(),
                ..*file
            },
        );
    }
    folded
}
