//! What a package is, whatever name it is installed under. Policy goes by this.

use percent_encoding::percent_decode_str;

use super::marketplace::{self, Marketplace};
use crate::base::name::{PackageName, match_key, slug};
use crate::base::tree::Tree;
use crate::formats::lockfile::{Locked, Pin};
use crate::formats::manifest::origin::{Origin, Place, RefKind, Repo};

/// A package's names at its source, and where that source is.
#[derive(Clone, Debug, Default)]
pub(crate) struct Identity {
    /// The name that a registry or marketplace lists it under, and the one that it gives itself.
    pub(crate) names: Vec<String>,
    /// Its registry, repository, archive or folder, at any version.
    address: String,
}

impl Identity {
    /// The identity of the package whose files are `tree`, and which calls itself `own_name`.
    ///
    /// The manifest's key and its `package` count only where the source was asked for that name. A
    /// repository of one package gives that package for any name.
    pub(crate) fn of(locked: &Locked, tree: &Tree, own_name: Option<&str>) -> Self {
        let asked = locked.upstream_name().to_string();
        let Some(repo) = pinned_repo(&locked.pin) else {
            return Self {
                names: vec![asked],
                address: locked.source.clone(),
            };
        };
        let address = Origin::Repo(repo.clone()).to_string();

        let is_where_asked =
            locked.source == address || locked.source.starts_with(&format!("{address}#"));
        let is_listed = !is_where_asked || locked.entry.is_some() || lists(tree, &asked);
        let is_in_its_marketplace = is_listed && locked.source.contains(repo.place.address());

        let mut names = Vec::new();
        match own_name {
            Some(name) => names.push(slug_unless_valid(name)),
            None if is_in_its_marketplace => {}
            None => names.extend(folder_name(&repo)),
        }
        if (is_listed || names.is_empty()) && !names.contains(&asked) {
            names.push(asked);
        }
        Self { names, address }
    }

    /// The identity of a package of which only the names are known.
    pub(crate) fn named(names: Vec<String>) -> Self {
        Self {
            names,
            address: String::new(),
        }
    }

    /// Whether it is the package called `name`.
    pub(crate) fn is(&self, name: &str) -> bool {
        self.names
            .iter()
            .any(|own| match_key(own) == match_key(name))
    }

    /// Whether both are one package from one source, though perhaps at two versions.
    pub(crate) fn is_same_as(&self, other: &Self) -> bool {
        self.address == other.address && self.names.iter().any(|name| other.is(name))
    }
}

/// `None` for a package from a registry.
fn pinned_repo(pin: &Pin) -> Option<Repo> {
    let (place, subdir) = match pin {
        Pin::Git { git, subdir, .. } => (
            Place::Git {
                url: git.clone(),
                reference: None,
                kind: RefKind::Any,
            },
            subdir,
        ),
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
fn lists(tree: &Tree, name: &str) -> bool {
    let Some(file) = tree.get(marketplace::FILE) else {
        return false;
    };
    Marketplace::parse(&file.bytes, &marketplace::FILE)
        .is_ok_and(|market| market.entry(name).is_some())
}

/// The name of a package that has none of its own. `None` for a path such as `.`, which spells none.
fn folder_name(repo: &Repo) -> Option<String> {
    if !repo.subdir.is_root() {
        return Some(slug_unless_valid(repo.subdir.file_name()));
    }
    let address = repo.place.address().split('?').next()?;
    let mut name = address
        .rsplit(['/', '\\', ':'])
        .find(|part| !matches!(*part, "" | ".git"))?;
    for ending in [".git", ".tar.gz", ".tgz"] {
        name = name.strip_suffix(ending).unwrap_or(name);
    }

    if matches!(name, "." | "..") {
        return None;
    }
    Some(slug_unless_valid(
        &percent_decode_str(name).decode_utf8_lossy(),
    ))
}

/// `name` as `install` turns it into a package's name.
fn slug_unless_valid(name: &str) -> String {
    if PackageName::new(name).is_ok() {
        name.to_owned()
    } else {
        slug(name)
    }
}
