//! `publish`: adding a package's version to a static registry.

use std::path::{Path, PathBuf};

use semver::Version;
use serde::Serialize;

use super::check::{DraftPackage, lint};
use super::registry::address_for_writing;
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Error, Result, bail};
use crate::base::digest::Digest;
use crate::base::name::PackageName;
use crate::base::path::RelPath;
use crate::formats::address::{http_url, without_credentials};
use crate::formats::manifest::dependency::BUILTIN;
use crate::formats::manifest::origin::{Origin, Repo};
use crate::formats::manifest::{self, Manifest};
use crate::registry::publish::{self, Publisher};
use crate::registry::wire::{GitCommit, Release, Requirement, Unknown};
use crate::source::folder;
use crate::sys::fs::canonicalize_lenient;
use crate::sys::settings::Settings;

/// What marks the top of a package that is to be published. A `SKILL.md` does not, so that
/// publishing from inside a skill takes the whole package.
const ROOT_MARKERS: [&str; 3] = [manifest::FILE, ".claude-plugin", ".git"];

/// What is to be published, and where.
pub(crate) struct PublishRequest {
    /// The package's directory, or `None` for the package that the working directory is in.
    pub(crate) directory: Option<PathBuf>,
    /// A URL, a directory, or the name under which a directory was added.
    pub(crate) registry: String,
    /// Whether to stop once the package is linted and packed.
    pub(crate) dry_run: bool,
}

/// A release that was packed. It is the JSON of `publish`.
#[derive(Serialize)]
pub(crate) struct Publication {
    pub(crate) name: PackageName,
    pub(crate) version: Version,
    pub(crate) digest: Digest,
    pub(crate) files: Vec<RelPath>,
    /// The size of the archive.
    pub(crate) bytes: usize,
    /// False for a dry run, and if the registry already had these very files.
    pub(crate) published: bool,
    pub(crate) diagnostics: Vec<Diagnostic>,
    /// The URL or the real path of the registry.
    #[serde(skip)]
    pub(crate) registry: String,
}

/// Lints, packs and publishes a package. The paths in `request` start from `cwd`.
pub(crate) fn publish(
    request: &PublishRequest,
    cwd: &Path,
    settings: &Settings,
) -> Result<Publication> {
    let root = match &request.directory {
        Some(directory) => cwd.join(directory),
        None => package_root(cwd).to_owned(),
    };
    let registry = address_for_writing(&request.registry, cwd, settings)?;
    let draft = read_draft(&root, &registry, settings)?;
    let package = &draft.package;

    let Some((_, version)) = package.metadata.name().zip(package.metadata.version()) else {
        bail!(
            Code::PublishRefused,
            "the package in `{}` needs a name and a version to be published", root.display();
            "set them under `[package]` in `skillpm.toml`, or start one with `skillpm new`"
        );
    };
    let (errors, diagnostics) = lint(&draft).into_iter().partition(Diagnostic::is_error);
    Error::all(errors)?;

    let release = Release {
        version,
        description: package.metadata.description().to_owned(),
        digest: package.tree.digest(),
        dependencies: requirements(package.manifest())?,
        yanked: false,
        yank_reason: None,
        unknown: Unknown::new(),
    };
    let archive = publish::pack(&package.name, &release.version, &package.tree)?;
    let published = if request.dry_run {
        false
    } else {
        Publisher::open(&registry, settings)?.publish(&package.name, &release, &archive)?
    };

    Ok(Publication {
        name: package.name.clone(),
        version: release.version,
        digest: release.digest,
        files: package.tree.paths().cloned().collect(),
        bytes: archive.len(),
        published,
        diagnostics,
        registry,
    })
}

/// Returns the nearest directory from `cwd` upwards that has a root marker, or else `cwd`.
fn package_root(cwd: &Path) -> &Path {
    for directory in cwd.ancestors() {
        if ROOT_MARKERS
            .iter()
            .any(|name| directory.join(name).exists())
        {
            return directory;
        }
    }
    cwd
}

/// Reads the package in `root`. If `registry` is a directory in it, that is no part of it.
fn read_draft(root: &Path, registry: &str, settings: &Settings) -> Result<DraftPackage> {
    let mut files = folder::read_to_publish(root, settings)?;

    let registry = canonicalize_lenient(Path::new(registry));
    if let Ok(inner) = RelPath::between(&canonicalize_lenient(root), &registry) {
        let of_registry = files.tree.within(&inner).map(|(path, _)| path.clone());
        for path in of_registry.collect::<Vec<_>>() {
            files.tree.remove(&path);
        }
    }
    DraftPackage::read(root, files)
}

/// Returns the dependencies of `manifest` as an index lists them, so that anyone can find them.
fn requirements(manifest: &Manifest) -> Result<Vec<Requirement>> {
    let mut requirements = Vec::new();
    for (name, dependency) in &manifest.dependencies {
        let mut git = None;
        let registry = match dependency.request(&manifest.registries)?.origin {
            Some(Origin::Builtin) => Some(BUILTIN.to_owned()),
            Some(Origin::Registry(address)) if is_remote_registry(&address)? => {
                Some(without_credentials(&address))
            }
            // A registry on disk is taken for the one that is published to.
            Some(Origin::Registry(_)) | None => None,
            Some(Origin::Repo(repo)) => {
                git = Some(GitCommit::of(name, &repo)?);
                None
            }
        };

        requirements.push(Requirement {
            name: name.clone(),
            package: dependency.package.clone(),
            version: dependency.version.clone(),
            registry,
            git,
            unknown: Unknown::new(),
        });
    }
    Ok(requirements)
}

/// Returns whether `address` means the same registry on any machine.
fn is_remote_registry(address: &str) -> Result<bool> {
    match Repo::of_registry(address)? {
        Some(repo) => Ok(!repo.place.is_local()),
        None => Ok(http_url(address).is_some()),
    }
}
