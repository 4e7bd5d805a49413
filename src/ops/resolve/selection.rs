//! What a user chooses from a source, and what is found there.

use crate::base::diagnostic::Result;
use crate::base::name::PackageName;
use crate::formats::manifest::dependency::Dependency;

/// Which packages of a source to take. The default is its only one.
#[derive(Default)]
pub(crate) struct PackageSelection {
    /// The entries of a marketplace that `--plugin` names.
    pub(crate) plugins: Vec<String>,
    /// Whether to take every package.
    pub(crate) all: bool,
    /// The definitions that `--only` names. With none, every definition is taken.
    pub(crate) only: Vec<String>,
    /// The name to install the one package under.
    pub(crate) rename: Option<String>,
}

impl PackageSelection {
    /// Returns the first `--plugin` that is not `name`.
    pub(super) fn plugin_other_than(&self, name: &PackageName) -> Option<&String> {
        self.plugins.iter().find(|plugin| *plugin != name.as_str())
    }
}

/// A package that was found, with the entry that a manifest needs for it.
pub(crate) struct FoundPackage {
    /// Its name at the source.
    pub(crate) name: PackageName,
    pub(crate) dependency: Dependency,
}

impl FoundPackage {
    /// Returns a package for each of `names`, all with the same entry.
    pub(super) fn each(names: &[String], dependency: &Dependency) -> Result<Vec<Self>> {
        let mut found = Vec::new();
        for name in names {
            found.push(Self {
                name: PackageName::new(name)?,
                dependency: dependency.clone(),
            });
        }
        Ok(found)
    }
}
