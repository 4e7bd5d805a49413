//! Which registry a package comes from, when its entry in a manifest does not say.

use std::collections::BTreeMap;

use super::relative;
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Result, bail};
use crate::base::name::PackageName;
use crate::base::text::quoted;
use crate::formats::lockfile::{Locked, Pin};
use crate::formats::manifest::Manifest;
use crate::formats::manifest::dependency::{self, BUILTIN, Dependency, Registry};
use crate::formats::manifest::origin::{Origin, PackageRequest};
use crate::project::Project;
use crate::source::Sources;
use crate::sys::parallel;

/// The registries that a package's name may be looked up in.
pub(crate) struct RegistryLookup<'a> {
    pub(crate) sources: &'a Sources<'a>,
    /// Those that were added, by name.
    pub(crate) registries: BTreeMap<String, Registry>,
}

impl<'a> RegistryLookup<'a> {
    /// Returns the lookup for a name that the user typed: in the user's registries and in
    /// `scope_registries`, which win where both have a name.
    pub(crate) fn with_user_scope(
        project: &Project,
        sources: &'a Sources<'a>,
        scope_registries: BTreeMap<String, Registry>,
    ) -> Result<Self> {
        let mut registries = project.user_scope().manifest()?.registries;
        registries.extend(scope_registries);
        Ok(Self {
            sources,
            registries,
        })
    }

    /// Returns each registry with its name, the built-in one first.
    pub(crate) fn all(&self) -> Vec<(&str, &Origin)> {
        let mut all = vec![(BUILTIN, &Origin::Builtin)];
        for (name, Registry(origin)) in &self.registries {
            all.push((name, origin));
        }
        all
    }

    /// Asks the registries at once, and returns each one's name with its answer, the built-in one first.
    pub(crate) fn ask_all<T: Send>(
        &self,
        ask: impl Fn(&Origin) -> T + Sync + Send,
    ) -> Vec<(&str, T)> {
        // The built-in one answers from memory, sooner than a thread starts.
        let mut answers = vec![(BUILTIN, ask(&Origin::Builtin))];
        let added: Vec<_> = self.registries.iter().collect();
        answers.extend(parallel::map(&added, |&(name, Registry(origin))| {
            (name.as_str(), ask(origin))
        }));
        answers
    }

    /// Returns the registry that is called `name`.
    pub(crate) fn named(&self, name: &str) -> Result<Origin> {
        dependency::registry(name, &self.registries)
    }

    /// Returns the name of the one registry that has `package`.
    pub(super) fn only_registry_with(&self, package: &PackageName) -> Result<&str> {
        let answers = self.ask_all(|origin| self.sources.offers(origin, package));

        let mut having = Vec::new();
        for (name, answer) in answers {
            match answer {
                Ok(true) => having.push(name),
                Ok(false) => {}
                Err(error) => {
                    let what = format!("cannot tell whether the registry `{name}` has `{package}`");
                    return Err(error.context(what));
                }
            }
        }

        match having[..] {
            [only] => Ok(only),
            [] => Err(self.unknown_package(package, &self.all()).into()),
            _ => {
                let choices = having.iter().map(|name| format!("{package}@{name}"));
                bail!(
                    Code::AmbiguousPackage,
                    "`{package}` is in more than one registry";
                    "say which you mean: {}", quoted(choices)
                )
            }
        }
    }

    /// Returns whether every registry answers, and none has `package`.
    pub(super) fn is_in_no_registry(&self, package: &PackageName) -> bool {
        self.all()
            .iter()
            .all(|(_, origin)| matches!(self.sources.offers(origin, package), Ok(false)))
    }

    /// Returns the error for a `package` that is in none of the registries that were `searched`.
    pub(super) fn unknown_package(
        &self,
        package: &PackageName,
        searched: &[(&str, &Origin)],
    ) -> Diagnostic {
        let mut known = Vec::new();
        for (_, origin) in searched {
            let listings = self.sources.listings(origin).unwrap_or_default();
            known.extend(listings.into_iter().map(|listing| listing.name));
        }

        let registries = quoted(searched.iter().map(|(name, _)| name));
        let message = format!("there is no package `{package}` in {registries}");
        let hint =
            "look for it with `skillpm search`, or add its registry with `skillpm registry add`";
        Diagnostic::error(Code::UnknownPackage, message).suggest(package.as_str(), known, hint)
    }

    /// Returns the origin of a package that was asked for by name alone.
    ///
    /// `parent` is the origin of the package that asked, and is tried before the registries. If the
    /// lock has one of these origins, it stands, and nothing is fetched.
    pub(super) fn origin_of(
        &self,
        package: &PackageName,
        parent: Option<&Origin>,
        locked: Option<&Locked>,
    ) -> Result<Origin> {
        if let Some(locked) = locked {
            let registries = self.all().into_iter().map(|(_, origin)| origin);
            for origin in parent.into_iter().chain(registries) {
                if origin.to_source() == locked.source {
                    return Ok(origin.clone());
                }
            }
        }

        for origin in parent.into_iter().chain([&Origin::Builtin]) {
            if self.sources.offers(origin, package)? {
                return Ok(origin.clone());
            }
        }
        self.named(self.only_registry_with(package)?)
    }

    /// Returns what a package asks for with `dependency`, which is an entry of its `manifest`.
    ///
    /// The package came from `parent`, and its files are at `pin`.
    pub(super) fn request_of_package(
        &self,
        dependency: &Dependency,
        manifest: &Manifest,
        parent: &Origin,
        pin: &Pin,
    ) -> Result<PackageRequest> {
        let origin = match (&dependency.registry, &dependency.repo) {
            (Some(name), _) if manifest.registries.contains_key(name) => {
                let declared = dependency::registry(name, &manifest.registries)?;
                Some(relative::rebase(declared, parent, pin)?)
            }
            (Some(name), _) => match self.named(name) {
                Ok(origin) => Some(origin),
                Err(_) if self.may_be_marketplace(parent, name) => None,
                Err(error) => return Err(error),
            },
            (None, Some(repo)) => Some(relative::rebase(Origin::Repo(repo.clone()), parent, pin)?),
            (None, None) => None,
        };

        Ok(PackageRequest {
            origin,
            package: dependency.package.clone(),
            version: dependency.version.clone(),
        })
    }

    /// Returns whether `origin` is the marketplace that calls itself `name`, or cannot be asked.
    fn may_be_marketplace(&self, origin: &Origin, name: &str) -> bool {
        let Origin::Repo(repo) = origin else {
            return false;
        };
        match self.sources.market_name(repo) {
            Ok(own_name) => own_name.as_deref() == Some(name),
            Err(_) => true,
        }
    }
}
