//! From what a user typed after `install` to the dependencies that it stands for.

use std::collections::BTreeMap;
use std::path::Path;

use super::lookup::RegistryLookup;
use super::selection::{FoundPackage, PackageSelection};
use super::{repository, typed};
use crate::base::code::Code;
use crate::base::diagnostic::{Result, bail};
use crate::base::name::PackageName;
use crate::formats::manifest::dependency::{BUILTIN, Dependency, Registry};
use crate::formats::manifest::origin::{Origin, Place, Repo};
use crate::formats::manifest::range::Range;
use crate::formats::manifest::spec::Spec;
use crate::project::Project;
use crate::source::Sources;

/// Finds the packages that a typed spec stands for.
pub(crate) struct PackageFinder<'a> {
    project: &'a Project,
    lookup: RegistryLookup<'a>,
    /// The directory that typed paths start from.
    cwd: &'a Path,
}

impl<'a> PackageFinder<'a> {
    /// Returns a finder that knows `scope_registries` and the user's own.
    pub(crate) fn new(
        project: &'a Project,
        sources: &'a Sources<'a>,
        scope_registries: BTreeMap<String, Registry>,
        cwd: &'a Path,
    ) -> Result<Self> {
        Ok(Self {
            project,
            lookup: RegistryLookup::with_user_scope(project, sources, scope_registries)?,
            cwd,
        })
    }

    /// Returns every registry that a found package may name.
    pub(crate) fn registries(&self) -> &BTreeMap<String, Registry> {
        &self.lookup.registries
    }

    /// Reads `text` as a spec. A path or a pasted URL becomes a repository that a manifest can hold.
    pub(crate) fn parse(&self, text: &str) -> Result<Spec> {
        match Spec::parse(text, |path| self.cwd.join(path).is_dir())? {
            Spec::Repo { mut repo, version } => {
                repo.place = typed::for_manifest(&repo.place, self.project, self.cwd);
                Ok(Spec::Repo { repo, version })
            }
            Spec::Pasted { url, ref_and_path } => Ok(Spec::Repo {
                repo: typed::pasted_repo(&url, &ref_and_path, self.lookup.sources)?,
                version: None,
            }),
            named @ Spec::Named { .. } => Ok(named),
        }
    }

    /// Returns each package that `spec` and `selection` stand for.
    pub(crate) fn find(
        &self,
        spec: Spec,
        selection: &PackageSelection,
    ) -> Result<Vec<FoundPackage>> {
        match spec {
            Spec::Named {
                name,
                registry,
                version,
            } => self.find_named(name, registry.as_deref(), version, selection),
            Spec::Repo { repo, version } => self.find_in_repo(&repo, version, selection),
            Spec::Pasted { url, ref_and_path } => {
                let repo = typed::pasted_repo(&url, &ref_and_path, self.lookup.sources)?;
                self.find_in_repo(&repo, None, selection)
            }
        }
    }

    /// Returns the registry called `name`, if there is one and `selection` chooses plugins.
    pub(in crate::ops) fn registry_to_choose_from(
        &self,
        name: &PackageName,
        selection: &PackageSelection,
    ) -> Option<Origin> {
        if !selection.all && selection.plugins.is_empty() {
            return None;
        }
        self.lookup.named(name.as_str()).ok()
    }

    /// A name is a package's. It may also be a registry's that `selection` chooses from, or a
    /// directory's.
    fn find_named(
        &self,
        name: PackageName,
        registry: Option<&str>,
        version: Option<Range>,
        selection: &PackageSelection,
    ) -> Result<Vec<FoundPackage>> {
        if registry.is_none()
            && let Some(origin) = self.registry_to_choose_from(&name, selection)
        {
            let names = self.choose_from_registry(&origin, selection)?;
            return FoundPackage::each(&names, &from_registry(name.as_str(), version));
        }
        if selection.plugin_other_than(&name).is_some() {
            bail!(
                Code::InvalidArgument,
                "`--plugin` chooses from a marketplace, and `{name}` is not one";
                "write `PLUGIN@REGISTRY`, or give a repository"
            );
        }

        let registry = match registry {
            Some(registry) => {
                self.require_in_registry(&name, registry)?;
                registry
            }
            None => match self.lookup.only_registry_with(&name) {
                Ok(registry) => registry,
                Err(_) if self.is_only_a_directory(&name) => {
                    let directory = Place::Folder(name.to_string());
                    let place = typed::for_manifest(&directory, self.project, self.cwd);
                    return self.find_in_repo(&place.into(), version, selection);
                }
                Err(error) => return Err(error),
            },
        };
        let dependency = from_registry(registry, version);
        Ok(vec![FoundPackage { name, dependency }])
    }

    fn find_in_repo(
        &self,
        repo: &Repo,
        version: Option<Range>,
        selection: &PackageSelection,
    ) -> Result<Vec<FoundPackage>> {
        repository::find(self.project, self.lookup.sources, repo, version, selection)
    }

    /// Returns the names that `selection` takes from a registry or a marketplace.
    fn choose_from_registry(
        &self,
        origin: &Origin,
        selection: &PackageSelection,
    ) -> Result<Vec<String>> {
        if let Origin::Repo(repo) = origin {
            let found = self.find_in_repo(repo, None, selection)?;
            Ok(found.iter().map(|found| found.name.to_string()).collect())
        } else if selection.all {
            let listings = self.lookup.sources.listings(origin)?;
            Ok(listings.into_iter().map(|listing| listing.name).collect())
        } else {
            Ok(selection.plugins.clone())
        }
    }

    fn require_in_registry(&self, package: &PackageName, registry: &str) -> Result<()> {
        let sources = self.lookup.sources;
        let origin = self.lookup.named(registry)?;
        if let Origin::Repo(repo) = &origin {
            // A marketplace may hold a plugin that it does not list, and only a fetch finds that.
            sources.fetch(repo, package)?;
        } else if !sources.offers(&origin, package)? {
            let searched = [(registry, &origin)];
            return Err(self.lookup.unknown_package(package, &searched).into());
        }
        Ok(())
    }

    fn is_only_a_directory(&self, name: &PackageName) -> bool {
        self.cwd.join(name.as_str()).is_dir() && self.lookup.is_in_no_registry(name)
    }
}

/// Returns the entry of a package from `registry`. The built-in one goes without saying.
fn from_registry(registry: &str, version: Option<Range>) -> Dependency {
    let mut dependency = Dependency {
        version,
        ..Dependency::default()
    };
    if registry != BUILTIN {
        dependency.registry = Some(registry.to_owned());
    }
    dependency
}
