//! Where a package came from, and what it is, whatever name it is installed under.

use percent_encoding::percent_decode_str;
use semver::Version;

use super::marketplace::{self, Marketplace};
use crate::base::name::{PackageName, is_same_name, slug};
use crate::base::tree::Tree;
use crate::formats::lockfile::{Locked, PackageSource, Pin};
use crate::formats::manifest::origin::{Place, RefKind, Repo};

/// What the lock knows of a package, and its own files cannot be trusted to say.
#[derive(Clone, Debug)]
pub(crate) struct Provenance {
    pub(super) source: PackageSource,
    pub(super) version: Option<Version>,
    /// The name that the source was asked for.
    asked_name: PackageName,
    /// Where the files were taken from, at any version. `None` for a package from a registry.
    repo: Option<Repo>,
    /// Whether a marketplace's entry added to its manifest.
    has_marketplace_entry: bool,
}

impl From<&Locked> for Provenance {
    fn from(locked: &Locked) -> Self {
        Self {
            source: locked.source.clone(),
            version: locked.version.clone(),
            asked_name: locked.upstream_name().clone(),
            repo: pinned_repo(&locked.pin),
            has_marketplace_entry: locked.entry.is_some(),
        }
    }
}

/// A package's names at its source, and where that source is. Policy goes by this.
#[derive(Clone, Debug, Default)]
pub(crate) struct Identity {
    /// The name that a registry or marketplace lists it under, and the one that it gives itself.
    pub(crate) names: Vec<String>,
    /// Its registry, repository, archive or directory, at any version.
    source: Option<PackageSource>,
}

impl Identity {
    /// Works out the identity of the package whose files are `tree`, and which calls itself `own_name`.
    ///
    /// The name that was asked for counts only if the source lists the package under it. A
    /// repository of one package gives that package for any name.
    pub(super) fn of(provenance: &Provenance, tree: &Tree, own_name: Option<&str>) -> Self {
        let asked_name = provenance.asked_name.to_string();
        let Some(repo) = &provenance.repo else {
            return Self {
                names: vec![asked_name],
                source: Some(provenance.source.clone()),
            };
        };

        // Only a marketplace leads from the place that was asked to another one.
        let asked_source = provenance.source.to_string();
        let pinned_source = repo.to_source();
        let is_where_asked = asked_source
            .strip_prefix(&pinned_source.to_string())
            .is_some_and(|rest| rest.is_empty() || rest.starts_with('#'));
        let is_listed = !is_where_asked
            || provenance.has_marketplace_entry
            || is_marketplace_listing(tree, &asked_name);
        let is_inside_its_marketplace = is_listed && asked_source.contains(repo.place.address());

        let mut names = Vec::new();
        match own_name {
            Some(name) => names.push(as_package_name(name)),
            None if is_inside_its_marketplace => {}
            None => names.extend(directory_name(repo)),
        }
        if (is_listed || names.is_empty()) && !names.contains(&asked_name) {
            names.push(asked_name);
        }
        Self {
            names,
            source: Some(pinned_source),
        }
    }

    /// Makes the identity of a package of which only the names are known.
    pub(crate) fn named(names: Vec<String>) -> Self {
        Self {
            names,
            source: None,
        }
    }

    /// Whether it is the package called `name`.
    pub(crate) fn is(&self, name: &str) -> bool {
        self.names.iter().any(|own| is_same_name(own, name))
    }

    /// Whether both are one package from one source, though perhaps at two versions.
    pub(crate) fn is_same_as(&self, other: &Self) -> bool {
        self.source == other.source && self.names.iter().any(|name| other.is(name))
    }
}

/// Returns the place that `pin` is in, less its commit. A package from a registry has none.
fn pinned_repo(pin: &Pin) -> Option<Repo> {
    let (place, subdir) = match pin {
        Pin::Git { git, subdir, .. } => {
            let place = Place::Git {
                url: git.clone(),
                reference: None,
                kind: RefKind::Any,
            };
            (place, subdir)
        }
        Pin::Archive { archive, subdir } => (Place::Archive(archive.clone()), subdir),
        Pin::Folder { path, subdir } => (Place::Folder(path.clone()), subdir),
        Pin::Registry {} => return None,
    };
    Some(Repo {
        place,
        subdir: subdir.clone(),
    })
}

/// Whether `tree` is also a marketplace, with an entry called `name`.
fn is_marketplace_listing(tree: &Tree, name: &str) -> bool {
    let Some(file) = tree.get(marketplace::FILE) else {
        return false;
    };
    Marketplace::parse(&file.bytes, &marketplace::FILE)
        .is_ok_and(|marketplace| marketplace.entry(name).is_some())
}

/// Returns the name that its address gives a package. A path such as `.` gives none.
fn directory_name(repo: &Repo) -> Option<String> {
    if !repo.subdir.is_root() {
        return Some(as_package_name(repo.subdir.file_name()));
    }

    let without_query = repo.place.address().split('?').next()?;
    let mut name = without_query
        .rsplit(['/', '\\', ':'])
        .find(|part| !matches!(*part, "" | ".git"))?;
    for ending in [".git", ".tar.gz", ".tgz"] {
        name = name.strip_suffix(ending).unwrap_or(name);
    }
    if matches!(name, "." | "..") {
        return None;
    }

    let decoded = percent_decode_str(name).decode_utf8_lossy();
    Some(as_package_name(&decoded))
}

/// Returns `name` as `install` turns it into a package's name: unchanged if it is valid, else a slug.
pub(super) fn as_package_name(name: &str) -> String {
    if PackageName::new(name).is_ok() {
        name.to_owned()
    } else {
        slug(name)
    }
}
