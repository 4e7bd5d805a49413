//! `publish` and `yank`.

use std::path::Path;

use semver::Version;
use serde::Serialize;

use super::lint::{lint, read_package};
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Error, Result, bail};
use crate::base::digest::Digest;
use crate::base::name::PackageName;
use crate::base::path::RelPath;
use crate::formats::address::{http_url, without_credentials};
use crate::formats::manifest::Manifest;
use crate::formats::manifest::dependency::Dependency;
use crate::formats::manifest::origin::Origin;
use crate::registry::publish::{self, Publisher};
use crate::registry::wire::{Release, Requirement, Unknown};
use crate::source::folder;
use crate::sys::fs::canonicalize_lenient;
use crate::sys::settings::Settings;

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
}

pub(crate) fn publish(
    root: &Path,
    registry: &str,
    dry_run: bool,
    settings: &Settings,
) -> Result<Publication> {
    let mut files = folder::read_to_publish(root, settings)?;
    // A registry in the package's own folder is no part of it.
    if let Ok(inner) = RelPath::between(
        &canonicalize_lenient(root),
        &canonicalize_lenient(Path::new(registry)),
    ) {
        let published: Vec<_> = files
            .tree
            .within(&inner)
            .map(|(path, _)| path.clone())
            .collect();
        for path in &published {
            files.tree.remove(path);
        }
    }

    let package = read_package(root, files)?;
    let Some(version) = package
        .metadata
        .version()
        .filter(|_| package.metadata.name().is_some())
    else {
        bail!(Code::Todo,
            "the package in `{}` needs a name and a version to be published", root.display();
            "set them under `[package]` in `skillpm.toml`, or start one with `skillpm new`"
        );
    };
    let (errors, diagnostics) = lint(&package).into_iter().partition(Diagnostic::is_error);
    Error::all(errors)?;

    let (name, manifest, digest) = (
        package.name.clone(),
        package.manifest(),
        package.tree.digest(),
    );
    let dependencies = manifest
        .dependencies
        .iter()
        .map(|(name, dependency)| requirement(name, dependency, manifest))
        .collect::<Result<_>>()?;
    let release = Release {
        version: version.clone(),
        description: package.metadata.description().to_owned(),
        digest: digest.clone(),
        dependencies,
        yanked: false,
        unknown: Unknown::new(),
    };
    let archive = publish::pack(&name, &version, &package.tree)?;
    let published =
        !dry_run && Publisher::open(registry, settings)?.publish(&name, &release, &archive)?;
    Ok(Publication {
        name,
        version,
        digest,
        files: package.tree.paths().cloned().collect(),
        bytes: archive.len(),
        published,
        diagnostics,
    })
}

/// Whoever installs the release must be able to find its dependencies, and a registry on disk is taken for this one.
fn requirement(
    name: &PackageName,
    dependency: &Dependency,
    manifest: &Manifest,
) -> Result<Requirement> {
    let registry = match dependency.request(&manifest.registries)?.origin {
        Some(Origin::Repo(_)) => bail!(Code::Todo,
            "the dependency `{name}` is not from a static registry, so the package cannot be published";
            "publish `{name}` too, and depend on a version of it"
        ),
        Some(Origin::Registry(address)) => {
            http_url(&address).map(|_| without_credentials(&address))
        }
        builtin => builtin.map(|builtin| builtin.to_string()),
    };
    Ok(Requirement {
        name: name.clone(),
        package: dependency.package.clone(),
        version: dependency.version.clone(),
        registry,
        unknown: Unknown::new(),
    })
}

/// `release` is `NAME@VERSION`.
pub(crate) fn yank(
    release: &str,
    registry: &str,
    yanked: bool,
    settings: &Settings,
) -> Result<(PackageName, Version)> {
    let Some((name, version)) = release.split_once('@').and_then(|(name, version)| {
        Some((name, Version::parse(version.trim_start_matches('v')).ok()?))
    }) else {
        bail!(Code::Todo, "`{release}` is not one release"; "write it like `my-package@1.2.3`");
    };
    if !registry.contains("://") && !Path::new(registry).is_dir() {
        bail!(Code::Todo, "there is no registry in `{registry}`"; "give the folder that it was published to");
    }
    let name = PackageName::new(name)?;
    Publisher::open(registry, settings)?
        .set_yanked(&name, &version, yanked)
        .map(|()| (name, version))
}
